package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
)

// How long Drain and FanOut go on with the entries of users whose filters are costly.
const (
	drainCostlyFor  = time.Minute
	fanOutCostlyFor = 2 * time.Second
)

// A Summary is what a [Notifier.Drain] did.
type Summary struct {
	Succeeded, Failed int // attempts

	// Lost counts the deliveries that failed other than by an attempt: they
	// expired, their webhook was retired, or its filters were too costly.
	Lost int
}

// Drain fans out, tries each delivery that is due once, prunes and returns.
// It keeps to a service's pace, but leaves for a later call the queue of a
// receiver that asks for a pause, or that is down and lets a request time out.
// It also leaves the entries that costly filters have not reached in a minute,
// and whatever the notifier of another store in the same database has taken on.
//
// A receiver's failure is counted and logged. An error means that the store
// failed, that the process ran out of open files, that ctx ended, or that Run
// or another Drain is under way.
func (n *Notifier) Drain(ctx context.Context) (Summary, error) {
	env, err := n.begin()
	if err != nil {
		return Summary{}, err
	}
	defer n.end()
	leases, giveBack, err := lease.Borrow(ctx, n.leases, lease.Lanes, n.log())
	if err != nil {
		return Summary{}, err
	}
	defer giveBack()
	lanes := lane.NewDrainer(env, leases)
	n.lost.Store(0)
	err = n.drain(ctx, lanes)
	succeeded, failed := lanes.Attempts()
	return Summary{Succeeded: succeeded, Failed: failed, Lost: int(n.lost.Load())}, err
}

func (n *Notifier) drain(ctx context.Context, lanes *lane.Drainer) error {
	var leftSome bool
	round := func(p patience) (fanOutErr error) {
		leftSome, fanOutErr = n.fanOutOnce(ctx, p)
		waiting, err := n.store.WaitingWebhooks()
		if err != nil {
			return fmt.Errorf("reading the webhooks: %w", err)
		}
		return cmp.Or(fanOutErr, lanes.Drain(waiting), ctx.Err())
	}
	// All else is sent before costly filters get their time.
	hasty := patience{until: time.Now()}
	if err := round(hasty); err != nil {
		return err
	}
	if leftSome {
		if err := round(patience{until: time.Now().Add(drainCostlyFor), finishes: true}); err != nil {
			return err
		}
	}
	pruneErr := n.withLease(ctx, lease.Pruning, func(ctx context.Context) error {
		return errors.Join(n.finishReplays(ctx, time.Now()), n.prune(ctx))
	})
	// The last round sends the rest of a replay, and the alerts that the others and pruning raised.
	return cmp.Or(round(hasty), pruneErr)
}

// FanOut turns the events that wait into pending deliveries, and sends nothing.
// Run and Drain do so by themselves, and it leaves to them the entries that
// costly filters have not reached in two seconds.
func (n *Notifier) FanOut(ctx context.Context) error {
	_, err := n.fanOutOnce(ctx, patience{until: time.Now().Add(fanOutCostlyFor)})
	return err
}
