package notifier

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// One transaction fans out about this much, so that polls never wait long for it.
const (
	fanOutEvents     = 500
	fanOutDeliveries = 5000
)

// routing is a router, with what tells whether it is out of date.
type routing struct {
	router   *router
	revision int64
	limit    int // events a transaction
}

// keepFanningOut follows the events until ctx ends. A failure leaves the
// cursor where it was, so a later turn makes up for it.
func (n *Notifier) keepFanningOut(ctx context.Context) {
	events := n.store.Watch(store.TopicEvents)
	defer events.Close()
	turn := func() { n.turned.Store(new(time.Now())) }
	defer n.turned.Store(nil)

	var routes routing
	var pause time.Duration
	for {
		wait, arrived := longestSleep, events.C
		switch err := n.catchUp(ctx, &routes, turn); {
		case err != nil:
			if pause == 0 {
				n.log().Error("new events are kept, and will be queued later", "error", err)
			}
			pause = backOff(pause)
			wait, arrived = pause, nil
		case pause != 0:
			pause = 0
			n.log().Info("events are being queued again")
		}
		turn()
		select {
		case <-ctx.Done():
			return
		case <-arrived:
		case <-time.After(wait):
		}
	}
}

// catchUp fans out all the events that wait, calling turn before each transaction.
func (n *Notifier) catchUp(ctx context.Context, r *routing, turn func()) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
		if err != nil {
			*r = routing{}
			err = fmt.Errorf("fanning out: %w", err)
		}
	}()
	for ctx.Err() == nil {
		turn()
		backlog, err := n.store.Backlog(max(r.limit, 1))
		if err != nil || len(backlog.Events) == 0 {
			return err
		}
		if r.router == nil || r.revision != backlog.Revision {
			webhooks, err := n.store.Webhooks(0)
			if err != nil {
				return err
			}
			*r = routing{newRouter(webhooks), backlog.Revision, fanOutLimit(webhooks)}
		}
		last := backlog.Events[len(backlog.Events)-1]
		if err := n.fanOut(last.Number, r.router.route(backlog.Events)); err != nil {
			return err
		}
	}
	return nil
}

// fanOutLimit returns how many events fit a transaction if each goes to all of
// its owner's webhooks.
func fanOutLimit(webhooks []store.WebhookInfo) int {
	owned, most := map[int64]int{}, 1
	for _, w := range webhooks {
		owned[w.UserID]++
		most = max(most, owned[w.UserID])
	}
	return min(fanOutDeliveries/most, fanOutEvents)
}
