package admin

import (
	"context"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestADryRunSaysWhatItHadNoTimeToTry(t *testing.T) {
	w := model.Webhook{AllFeeds: true, Exclude: []model.Rule{{Match: "sponsored"}}}
	events := []model.Event{{Type: model.ItemCreated, Entry: model.Entry{Title: "Tides"}}}
	if got := (&Admin{notifier: new(notifier.Notifier)}).tryFilters(t.Context(), w, events)[0]; !got.Passes {
		t.Errorf("with time: got %+v", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := (&Admin{notifier: new(notifier.Notifier)}).tryFilters(ended, w, events)[0]; got.Passes || !strings.Contains(string(got.Reason), "too long") {
		t.Errorf("without time: got %+v", got)
	}
}
