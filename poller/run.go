package poller

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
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

// A feed is the poller's copy of a stored feed, guarded by Poller.mu.
type feed struct {
	info store.FeedInfo // the settings follow the store; the status leads it
	site *site

	due   time.Time
	index int // in the agenda, or -1

	turn    *job   // the scheduled poll that is waiting in its site's queue
	polling bool   // a job has started and not ended
	parked  []*job // those that wait for it to end
	removed bool

	unsaved int // polls in a row that the store could not record
}

// An agenda is a heap of the feeds that wait for their turn.
type agenda []*feed

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due.Before(a[j].due) }

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	f := x.(*feed)
	f.index = len(*a)
	*a = append(*a, f)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	f := (*a)[last]
	(*a)[last], f.index = nil, -1
	*a = (*a)[:last]
	return f
}

// Run polls the active feeds on their schedules, and follows changes to them
// in the store. When ctx ends, it abandons its fetches, lets its commits end and
// returns nil.
func (p *Poller) Run(ctx context.Context) error {
	c := &caller{ctx: ctx, work: p.poll}
	if !p.turned.CompareAndSwap(nil, new(time.Now())) {
		return errors.New("the poller is running already")
	}
	defer p.turned.Store(nil)
	changes := p.store.Watch(store.TopicFeeds)
	defer changes.Close()
	if err := p.reload(); err != nil {
		return err
	}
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
		case <-changes.C:
			for _, id := range changes.Take() {
				if err := p.refresh(id, nil); err != nil && !errors.Is(err, store.ErrNotFound) {
					p.settings.Load().Logger.Error("cannot read a changed feed", "id", id, "error", err)
				}
			}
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

// load reads all feeds, unless that has been done.
func (p *Poller) load() error {
	p.syncing.Lock()
	loaded := p.loaded
	p.syncing.Unlock()
	if loaded {
		return nil
	}
	return p.reload()
}

func (p *Poller) reload() error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	p.mu.Lock()
	gone := make(map[int64]bool, len(p.feeds))
	for id := range p.feeds {
		gone[id] = true
	}
	p.mu.Unlock()
	err := p.store.EachFeed(func(info store.FeedInfo) {
		delete(gone, info.ID)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.adopt(info)
	})
	if err != nil {
		return fmt.Errorf("read the feeds: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range gone {
		p.drop(id)
	}
	p.loaded = true
	return nil
}

// refresh reads one feed's settings again, and then calls then, unless nil, with mu held.
func (p *Poller) refresh(id int64, then func(*feed)) error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	info, err := p.store.Feed(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(err, store.ErrNotFound) {
		p.drop(id)
	}
	if err != nil {
		return err
	}
	if f := p.adopt(info); then != nil {
		then(f)
	}
	return nil
}

// The methods below need mu.

func (p *Poller) adopt(info store.FeedInfo) *feed {
	f := p.feeds[info.ID]
	if f == nil {
		f = &feed{info: info, index: -1}
		p.feeds[info.ID] = f
	}
	if f.site == nil || f.info.URL != info.URL {
		f.info.Feed = info.Feed
		p.rehome(f)
	}
	f.info.Feed = info.Feed
	p.plan(f)
	return f
}

// rehome puts f with the site that it is fetched from.
func (p *Poller) rehome(f *feed) {
	s, _ := stateOf(&f.info)
	old := f.site
	if f.site = p.queue.join(cmp.Or(s.status.MovedTo, f.info.URL)); old != nil {
		p.queue.leave(old)
	}
	f.site.pause(s.hold(), p.now())
	if f.site != old {
		f.turn = nil
	}
}

func (p *Poller) drop(id int64) {
	if f := p.feeds[id]; f != nil {
		delete(p.feeds, id)
		f.removed = true
		p.queue.leave(f.site)
		p.plan(f)
	}
}

func (p *Poller) planAll() {
	for _, f := range p.feeds {
		p.plan(f)
	}
}

// plan gives f its place in the agenda, or takes it out.
func (p *Poller) plan(f *feed) {
	if f.index >= 0 {
		heap.Remove(&p.agenda, f.index)
	}
	if p.runner == nil || f.removed || !f.info.Active() {
		f.turn = nil
		return
	}
	if f.polling || f.turn != nil {
		return
	}
	now, id, sched := p.now(), f.info.ID, p.scheduleOf(&f.info.Feed)
	if f.unsaved > 0 {
		f.due = now.Add(min(time.Second<<min(f.unsaved, 10), maxUnsavedWait))
	} else if _, fresh := stateOf(&f.info); fresh {
		f.due = now
	} else if f.due = sched.due(id, &f.info.Status, now); f.due.Before(now) {
		f.due = sched.catchUp(id, len(p.feeds), now)
	}
	if pause := f.site.hold; pause.covers(now) && f.due.Before(pause.until) {
		f.due = sched.catchUp(id, f.site.members, pause.until)
	}
	if heap.Push(&p.agenda, f); f.index == 0 {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Poller) scheduleOf(f *store.Feed) *schedule {
	if f.Schedule != "" {
		s, parsed := p.schedules[f.Schedule]
		if !parsed {
			var err error
			if s, err = parseSchedule(f.Schedule); err != nil {
				p.settings.Load().Logger.Warn("using the default schedule in place of the feed's own", "feed", f.Name, "error", err)
			}
			if len(p.schedules) > len(p.feeds)+64 { // some are no longer used
				clear(p.schedules)
			}
			p.schedules[f.Schedule] = s
		}
		if s != nil {
			return s
		}
	}
	return p.settings.Load().schedule
}
