package admin

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// filterTime is how long one request may try filters. Costly ones would take
// minutes, of the core that other users' deferred entries are waiting for.
const filterTime = 5 * time.Second

// withheld is notifier.WhyWithheld for a request whose ctx ends after filterTime.
// If that leaves the filters undecided, the reason says so.
func withheld(ctx context.Context, w model.Webhook, e model.Event) (reason string, decided bool) {
	reason, err := notifier.WhyWithheld(ctx, w, e)
	if err != nil {
		return "its filters take too long to try here; use fewer or shorter regular expressions, or give them a field", false
	}
	return reason, true
}
