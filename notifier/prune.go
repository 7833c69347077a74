package notifier

import (
	"context"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/lane"
)

// pruneInterval lets the log outgrow its retention by about a tenth at most.
func pruneInterval(retention time.Duration) time.Duration {
	return min(max(retention/10, time.Second), 10*time.Minute)
}

// keepPruning prunes until ctx ends. It sleeps first, so that after a long
// stop the lanes get to try what would otherwise expire untried.
func (n *Notifier) keepPruning(ctx context.Context) {
	_ = n.store.SaveRetention(n.settings.Load().retention) // Each pruning tries again, and reports.
	var last time.Time
	for {
		interval := pruneInterval(n.settings.Load().retention)
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(interval, lane.LongestSleep)):
		}
		if time.Since(last) < interval {
			continue
		}
		last = time.Now()
		if err := n.prune(ctx); err != nil && ctx.Err() == nil {
			n.log().Error("old deliveries stay for now", "error", err)
		}
	}
}

func (n *Notifier) prune(ctx context.Context) error {
	expired, err := n.store.Prune(ctx, n.settings.Load().retention)
	n.lost.Add(int64(expired))
	if expired > 0 {
		n.log().Warn("deliveries expired unsent; `feedlatch deliveries list --status failed` has them", "count", expired)
	}
	if err != nil {
		return fmt.Errorf("pruning: %w", err)
	}
	return nil
}
