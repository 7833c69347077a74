package admin

import (
	"context"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
)

func TestADryRunSaysWhatItHadNoTimeToTry(t *testing.T) {
	w := store.Webhook{AllFeeds: true, Exclude: []store.Rule{{Match: "sponsored"}}}
	events := []store.Event{{Type: store.ItemCreated, Entry: store.Entry{Title: "Tides"}}}
	if got := (&Admin{notifier: new(notifier.Notifier)}).tryFilters(t.Context(), w, events)[0]; !got.Passes {
		t.Errorf("with time: got %+v", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := (&Admin{notifier: new(notifier.Notifier)}).tryFilters(ended, w, events)[0]; got.Passes || !strings.Contains(string(got.Reason), "too long") {
		t.Errorf("without time: got %+v", got)
	}
}
