package notifier

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// This test runs on the real clock, since a fake one stands still while filters work.
func TestAskingCostlyFiltersEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	long := model.Event{Type: model.ItemCreated, Entry: model.Entry{ContentHTML: strings.Repeat("word ", 100_000)}}
	w := model.Webhook{AllFeeds: true, Exclude: costlyRules(20)}
	if reason, err := WhyWithheld(ctx, w, nil, long, model.Version{}); reason != "" || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %q, %v; want the context's error", reason, err)
	}

	// What needs no filter is still answered.
	if reason, err := WhyWithheld(ctx, model.Webhook{AllFeeds: true}, nil, long, model.Version{}); reason != "" || err != nil {
		t.Errorf("without filters: got %q, %v", reason, err)
	}
	w.AllFeeds = false
	if reason, err := WhyWithheld(ctx, w, nil, long, model.Version{}); !strings.Contains(reason, "does not follow") || err != nil {
		t.Errorf("for another feed: got %q, %v", reason, err)
	}
}
