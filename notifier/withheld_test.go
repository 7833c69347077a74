package notifier

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// This test runs on the real clock, since a fake one stands still while filters work.
func TestAskingCostlyFiltersEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	long := store.Event{Type: store.ItemCreated, Entry: store.Entry{ContentHTML: strings.Repeat("word ", 100_000)}}
	w := store.Webhook{AllFeeds: true, Exclude: costlyRules(20)}
	if reason, err := new(Notifier).Internal().Withheld(ctx, w, long); reason != "" || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %q, %v; want the context's error", reason, err)
	}

	// What needs no filter is still answered.
	if reason, err := new(Notifier).Internal().Withheld(ctx, store.Webhook{AllFeeds: true}, long); reason != "" || err != nil {
		t.Errorf("without filters: got %q, %v", reason, err)
	}
	w.AllFeeds = false
	if reason, err := new(Notifier).Internal().Withheld(ctx, w, long); !strings.Contains(reason, "does not follow") || err != nil {
		t.Errorf("for another feed: got %q, %v", reason, err)
	}
}
