package poller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
)

const (
	// maxSleep bounds how long a jump of the clock goes unnoticed. Timers count
	// neither such a jump nor the time that a machine sleeps.
	maxSleep   = 10 * time.Second
	clockSlack = 5 * time.Second

	rereadAfter = time.Second // of a changed feed that could not be read
	stallAfter  = time.Minute
)

// Run polls the active feeds on their schedules, and follows changes to them
// in the store. When ctx ends, it abandons its fetches, lets its commits end and
// returns nil.
func (p *Poller) Run(ctx context.Context) error {
	if !p.heartbeat.CompareAndSwap(nil, new(time.Now())) {
		return errors.New("the poller is running already")
	}
	defer p.heartbeat.Store(nil)
	c, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		p.end(c)
		p.settings.Load().transports.CloseIdleConnections()
	}()
	if err := p.load(); err != nil {
		return err
	}
	p.loadHolds()
	stopSubscriber := p.subscriber.Start(c.ctx)
	defer stopSubscriber()

	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() {
		lease.Keep(c.ctx, p.leases, lease.Sites, p.log(), func(taken []*lease.Lease) { p.startSlots(c.ctx, taken) })
	})
	if p.leases != nil {
		background.Go(func() { p.followHolds(c.ctx) })
	}

	timer := time.NewTimer(0)
	defer timer.Stop()
	var sleep time.Duration
	for {
		synced := p.syncFeeds()
		sleep = p.submitDue(sleep)
		if !synced {
			sleep = min(sleep, rereadAfter)
		}
		p.heartbeat.Store(new(time.Now()))
		timer.Reset(sleep)
		select {
		case <-c.ctx.Done():
			return nil
		case <-p.changes.C:
		case <-p.wake:
		case <-timer.C:
		}
	}
}

// submitDue queues the feeds that are due, and returns for how long to sleep.
// slept is the longest that Run can have slept since the last call.
func (p *Poller) submitDue(slept time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := wallClock()
	passed := now.Sub(p.checkedAt)
	p.checkedAt = now
	if passed < -clockSlack || passed > slept+clockSlack { // the clock has jumped
		p.planAll()
	}
	var due []*job
	sleep := maxSleep
	for p.agenda.Len() > 0 {
		f, _ := p.agenda.Min()
		if wait := f.dueAt().Sub(now); wait > 0 {
			sleep = min(wait, maxSleep)
			break
		}
		if c := p.owned[f.slot]; c != nil {
			f.queued = &job{call: c, feedID: f.id, due: f.dueAt()}
			due = append(due, f.queued)
		}
		p.unlist(f)
	}
	p.submit(due, false)
	return sleep
}

// Stalled reports whether [Poller.Run] is running but has not looked at its
// schedule for a minute.
func (p *Poller) Stalled() bool {
	last := p.heartbeat.Load()
	return last != nil && time.Since(*last) > stallAfter
}
