package notifier

import (
	"context"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
)

// replayPatience is how long a replay is left to the request that began it.
const replayPatience = 5 * time.Minute

// keepFinishingReplays queues the rest of each replay that was cut off, until ctx ends. It begins
// with all of them, since the process that began them may be the one that this has replaced.
func (n *Notifier) keepFinishingReplays(ctx context.Context) {
	began := time.Now()
	for {
		askedBy := time.Now().Add(-replayPatience)
		if askedBy.Before(began) {
			askedBy = began
		}
		if err := n.finishReplays(ctx, askedBy); err != nil && ctx.Err() == nil {
			n.log().Error("the rest of a replay will be queued later", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lane.LongestSleep):
		}
	}
}

func (n *Notifier) finishReplays(ctx context.Context, askedBy time.Time) error {
	if err := history.FinishReplays(ctx, n.store, askedBy); err != nil {
		return fmt.Errorf("finishing a replay: %w", err)
	}
	return nil
}
