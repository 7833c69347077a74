package notifier

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// A signal is a set of reasons to wake a lane.
type signal uint8

const (
	queued   signal = 1 << iota // something may be due
	edited                      // the webhook has changed, or is gone
	answered                    // a test succeeded
)

// A dispatcher holds the lanes of one Run or Drain, and gives a goroutine to
// those that have work.
type dispatcher struct {
	*Notifier
	ctx      context.Context
	draining bool           // lanes try each delivery once, and wait for nothing but their pace
	awake    sync.WaitGroup // the lanes' goroutines

	mu      sync.Mutex
	lanes   map[int64]*lane
	closed  bool
	summary Summary
	err     error // the first failure of the store, for Drain to return
}

// dispatch returns a dispatcher, to be closed. Two at once would send everything twice.
func (n *Notifier) dispatch(ctx context.Context, draining bool) (*dispatcher, error) {
	d := &dispatcher{Notifier: n, ctx: ctx, draining: draining, lanes: map[int64]*lane{}}
	if !n.running.CompareAndSwap(nil, d) {
		return nil, errRunning
	}
	return d, nil
}

// close waits for the lanes that are awake, and lets no other wake.
func (d *dispatcher) close() {
	d.mu.Lock()
	d.closed = true
	for _, l := range d.lanes {
		l.stopAlarm()
	}
	d.mu.Unlock()
	d.awake.Wait()
	d.settings.Load().transports.CloseIdleConnections()
	d.running.Store(nil)
}

// wakeAll has every lane read its webhook and look at its queue.
func (d *dispatcher) wakeAll() error {
	webhooks, err := d.store.Webhooks(0)
	if err != nil {
		return fmt.Errorf("reading the webhooks: %w", err)
	}
	for _, w := range webhooks {
		d.wake(w.ID, edited)
	}
	return nil
}

// follow passes the store's changes on to the lanes until the context ends.
func (d *dispatcher) follow(webhooks, queues *store.Watcher) {
	for {
		select {
		case <-d.ctx.Done():
			return
		case <-webhooks.C:
		case <-queues.C:
		}
		// In this order a lane hears of an edit before any work that was
		// queued after it, so it never sends that to an old URL.
		work := queues.Take()
		for _, id := range webhooks.Take() {
			d.wake(id, edited)
		}
		for _, id := range work {
			d.wake(id, queued)
		}
	}
}

func (d *dispatcher) wake(webhookID int64, why signal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return
	}
	l := d.lanes[webhookID]
	if l == nil {
		l = newLane(d, webhookID)
		d.lanes[webhookID] = l
	}
	l.signals |= why
	if !l.isAwake {
		l.isAwake = true
		l.stopAlarm()
		d.awake.Go(l.run)
		return
	}
	select {
	case l.poke <- struct{}{}:
	default:
	}
}

func (d *dispatcher) takeSignals(l *lane) signal {
	d.mu.Lock()
	defer d.mu.Unlock()
	signals := l.signals
	l.signals = 0
	return signals
}

// park lets l's goroutine end, unless a signal has come meanwhile. An alarm
// wakes the lane after wait, if that is not zero.
func (d *dispatcher) park(l *lane, wait time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if l.signals != 0 {
		return false
	}
	l.isAwake = false
	switch {
	case l.removed:
		delete(d.lanes, l.id)
	case wait > 0 && !d.closed:
		l.alarm = time.AfterFunc(wait, func() { d.wake(l.id, queued) })
	}
	return true
}

func (d *dispatcher) count(a store.Attempt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a.Status == store.Success {
		d.summary.Succeeded++
	} else {
		d.summary.Failed++
	}
}

func (d *dispatcher) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = cmp.Or(d.err, err)
}
