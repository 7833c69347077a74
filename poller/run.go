package poller

import (
	"container/heap"
	"context"
	"errors"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

const (
	// maxSleep bounds how long a jump of the clock goes unnoticed. Timers count
	// neither such a jump nor the time that a machine sleeps.
	maxSleep   = 10 * time.Second
	clockSlack = 5 * time.Second
	stallAfter = time.Minute
)

// Run polls the active feeds on their schedules, and follows changes to them
// in the store. When ctx ends, it abandons its fetches, lets its commits end and
// returns nil.
func (p *Poller) Run(ctx context.Context) error {
	c := &caller{ctx: ctx, work: p.poll}
	if !p.turned.CompareAndSwap(nil, new(time.Now())) {
		return errors.New("the poller is running already")
	}
	defer p.turned.Store(nil)
	if err := p.load(); err != nil {
		return err
	}
	p.syncFeeds()
	p.setRunner(c)
	defer func() {
		p.setRunner(nil)
		p.dismiss(c)
		p.settings.Load().transports.CloseIdleConnections()
	}()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for last, sleep := p.now(), time.Duration(0); ; timer.Reset(sleep) {
		select {
		case <-ctx.Done():
			return nil
		case <-p.changes.C:
			p.syncFeeds()
		case <-p.wake:
		case <-timer.C:
		}
		now := p.now()
		passed := now.Sub(last)
		last, sleep = now, p.turn(now, passed < -clockSlack || passed > sleep+clockSlack)
		p.turned.Store(new(time.Now()))
	}
}

// turn queues the feeds that are due, and returns for how long to sleep.
func (p *Poller) turn(now time.Time, jumped bool) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if jumped {
		p.planAll()
	}
	p.queue.sweep(now)
	for len(p.agenda) > 0 {
		if wait := p.agenda[0].due.Sub(now); wait > 0 {
			return min(wait, maxSleep)
		}
		f := heap.Pop(&p.agenda).(*feed)
		f.turn = &job{feed: f, caller: p.runner, due: f.due}
		p.enqueue(f.turn, false)
	}
	return maxSleep
}

// Stalled reports whether [Poller.Run] is running but has not looked at its
// schedule for a minute.
func (p *Poller) Stalled() bool {
	turned := p.turned.Load()
	return turned != nil && time.Since(*turned) > stallAfter
}

// NextPoll returns when f is to be polled, which is now if it is overdue, or the
// zero time if it is not active. It works without [Poller.Run].
func (p *Poller) NextPoll(f store.FeedInfo) time.Time {
	if !f.Active() {
		return time.Time{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	s, fresh := stateOf(&f)
	next := now
	if !fresh {
		next = later(now, p.scheduleOf(&f.Feed).due(f.ID, &f.Status, now))
	}
	pause := s.hold()
	if known := p.feeds[f.ID]; known != nil && known.info.URL == f.URL && known.info.Schedule == f.Schedule {
		if pause = known.site.hold; known.index >= 0 && !fresh {
			next = later(now, known.due)
		}
	}
	if pause.covers(now) {
		next = later(next, pause.until)
	}
	return next
}

func (p *Poller) setRunner(c *caller) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runner = c
	for _, f := range p.feeds {
		f.turn = nil
	}
	p.planAll()
}
