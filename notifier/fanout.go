package notifier

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

// One transaction fans out about this much, so that polls never wait long for it.
const (
	fanOutEvents     = 500
	fanOutDeliveries = 5000
)

// routing is a router, with the revision of the webhooks that it was built from.
type routing struct {
	router   *route.Router
	webhooks []model.WebhookInfo
	revision int64
	limit    int // events in one transaction
}

// refresh reads the webhooks of a user, or everyone's for zero, if they may have changed.
func (r *routing) refresh(st storage, userID, revision int64) error {
	if r.router != nil && r.revision == revision {
		return nil
	}
	webhooks, err := st.Webhooks(userID)
	if err != nil {
		return err
	}
	*r = routing{route.New(webhooks), webhooks, revision, fanOutLimit(webhooks)}
	return nil
}

// keepFanningOut follows the events until ctx ends.
func (n *Notifier) keepFanningOut(ctx context.Context) {
	events := n.store.Watch(model.TopicEvents)
	defer events.Close()
	defer n.progressed.Store(nil)
	workers := deferredWorkers{wake: map[int64]chan struct{}{}}
	defer workers.running.Wait()

	var routes routing
	n.keepQueuing(ctx, events.C, func() error {
		return n.catchUp(ctx, &routes, func(deferred []int64) {
			n.progressed.Store(new(time.Now()))
			workers.wakeAll(ctx, n, deferred)
		})
	})
}

// keepQueuing calls queue at each signal, and now and then, until ctx ends. A
// failure leaves the events where they were, so a later call makes up for it.
func (n *Notifier) keepQueuing(ctx context.Context, signals <-chan struct{}, queue func() error) {
	var pause time.Duration
	for {
		wait, signalled := lane.LongestSleep, signals
		switch err := queue(); {
		case ctx.Err() != nil:
			return
		case err != nil:
			if pause == 0 {
				n.log().Error("new events are kept, and will be queued later", "error", err)
			}
			pause = lane.BackOff(pause)
			wait, signalled = pause, nil
		case pause != 0:
			pause = 0
			n.log().Info("events are being queued again")
		}
		select {
		case <-ctx.Done():
			return
		case <-signalled:
		case <-time.After(wait):
		}
	}
}

// catchUp fans out all the events that wait, but defers the entries of users
// whose filters are costly. Before each transaction it calls progress with
// the users who have deferred entries.
func (n *Notifier) catchUp(ctx context.Context, r *routing, progress func(deferred []int64)) (err error) {
	defer func() { err = r.resetAfterFault(recover(), err) }()
	for ctx.Err() == nil {
		deferred, err := n.store.DeferredUsers()
		progress(deferred)
		if err != nil {
			return err
		}
		backlog, err := n.store.Backlog(max(r.limit, 1))
		if err != nil || len(backlog.Events) == 0 {
			return err
		}
		if err := r.refresh(n.store, 0, backlog.Revision); err != nil {
			return err
		}
		earlier, err := n.earlierVersions(backlog.Events)
		if err != nil {
			return err
		}
		last := backlog.Events[len(backlog.Events)-1]
		if err := n.saveRouting(ctx, 0, last.Number, r.router.Route(backlog.Events, earlier, deferred)); err != nil {
			return err
		}
	}
	return nil
}

// earlierVersions returns the stored versions that the edits among events follow.
// A user's entries are routed in order, so each is fanned out or among events.
func (n *Notifier) earlierVersions(events []model.Event) (map[int64]model.Version, error) {
	var previous []int64
	for _, e := range events {
		if e.Previous != 0 {
			previous = append(previous, e.Previous)
		}
	}
	if previous == nil {
		return nil, nil
	}
	return n.store.Versions(previous)
}

// resetAfterFault turns a panic into an error. After any error it drops the router,
// which may be half updated.
func (r *routing) resetAfterFault(panicked any, err error) error {
	if panicked != nil {
		err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
	}
	if err == nil {
		return nil
	}
	*r = routing{}
	return fmt.Errorf("fanning out: %w", err)
}

// fanOutLimit returns how many events fit a transaction if each goes to all of
// its owner's webhooks.
func fanOutLimit(webhooks []model.WebhookInfo) int {
	owned, most := map[int64]int{}, 1
	for _, w := range webhooks {
		owned[w.UserID]++
		most = max(most, owned[w.UserID])
	}
	return min(fanOutDeliveries/most, fanOutEvents)
}
