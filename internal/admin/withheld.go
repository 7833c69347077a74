package admin

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// filterTime is how long one request may try filters. Costly ones would take
// minutes, of the core that other users' deferred entries are waiting for.
const filterTime = 5 * time.Second

// withheld is notifier.Withheld for a request whose ctx ends after filterTime.
// If that leaves the filters undecided, the reason says so.
func (a *Admin) withheld(ctx context.Context, w store.Webhook, e store.Event) (reason string, decided bool) {
	reason, err := a.notifier.Internal().Withheld(ctx, w, e)
	if err != nil {
		return "its filters take too long to try here; use fewer or shorter regular expressions, or give them a field", false
	}
	return reason, true
}
