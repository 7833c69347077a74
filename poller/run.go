package poller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// maxSleep bounds how long a jump of the clock goes unnoticed. Timers count
	// neither such a jump nor the time that a machine sleeps.
	maxSleep   = 10 * time.Second
	clockSlack = 5 * time.Second

	rereadAfter = time.Second // of feeds that could not be read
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
	feeds, users := p.store.Watch(model.TopicFeeds), p.store.Watch(model.TopicUsers)
	defer func() {
		p.syncing.Lock() // A slot may still be being read.
		defer p.syncing.Unlock()
		feeds.Close()
		users.Close()
	}()
	p.follow(feeds)
	defer p.follow(nil)
	p.owners.follow(users)
	defer p.owners.follow(nil)
	p.loadHolds()
	stopSubscriber := p.subscriber.Start(c.ctx)
	defer stopSubscriber()

	var background sync.WaitGroup
	defer background.Wait()
	unreadable := make(chan error, 1) // only a file, with its one slot, can be
	background.Go(func() {
		lease.Keep(c.ctx, p.leases, lease.Sites, p.log(), func(taken []*lease.Lease) {
			if err := p.startSlots(taken); err != nil {
				unreadable <- err
			}
		})
	})
	if p.leases != nil {
		background.Go(func() { p.followHolds(c.ctx) })
	}

	timer := time.NewTimer(0)
	defer timer.Stop()
	defer p.faults.Delete(c)
	var sleep time.Duration
	for {
		p.syncing.Lock()
		err = p.syncFeeds()
		p.syncing.Unlock()
		err = cmp.Or(err, p.syncQuotas())
		sleep = p.submitDue(sleep)
		if err != nil {
			p.noteFault(c, fmt.Errorf("cannot read a changed feed or user: %w", err))
			sleep = min(sleep, rereadAfter)
		} else {
			p.faults.Delete(c)
		}
		p.heartbeat.Store(new(time.Now()))
		timer.Reset(sleep)
		select {
		case <-c.ctx.Done():
			return nil
		case err := <-unreadable:
			c.cancel()
			return err
		case <-feeds.C:
		case <-users.C:
		case <-p.wake:
		case <-timer.C:
		}
	}
}

// noteFault keeps a reader's error for [Poller.Fault], and logs the first of a series.
func (p *Poller) noteFault(reader any, err error) {
	if _, failedBefore := p.faults.Swap(reader, err); !failedBefore {
		p.log().Error("some feeds may not be polled; trying again until they can be read", "error", err)
	}
}

// Fault returns why some of the feeds that [Poller.Run] is to poll cannot be read, or nil.
func (p *Poller) Fault() error {
	for _, fault := range p.faults.Range {
		err, _ := fault.(error)
		return err
	}
	return nil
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
			f.queued = &job{call: c, feedID: f.id, due: f.dueAt(), pushed: f.pushed}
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
