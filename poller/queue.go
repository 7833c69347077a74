package poller

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// A few brisk jobs keep the processors and the disk busy, and more would only
// fill memory. A job whose server outlasts patience gives its brisk place to
// the next, and its site counts as slow until it answers in time again.
const (
	maxBrisk    = 128
	maxJobs     = 2048
	maxSlowJobs = maxJobs / 2 // a slow site starts no job while this many are running
	patience    = 500 * time.Millisecond

	maxUrgent = 16 // a call of Poll for so few feeds has somebody waiting, and goes first
)

// A caller is one call of Run, Poll or Preview.
type caller struct {
	ctx     context.Context
	work    func(*job) Result // must call Poller.fetch, once
	results chan Result       // with space for all; nil for Run

	dismissed bool // guarded by Poller.mu
	running   sync.WaitGroup
}

// A job is one poll or preview.
type job struct {
	feed   *feed
	caller *caller
	due    time.Time // zero unless it is scheduled

	// From its start:
	info  *store.FeedInfo // its own copy
	home  *site           // the one that it started at, until its fetch ends
	site  *site           // the one that it has a request at, or nil
	brisk bool
	timer *time.Timer

	// From its work:
	unsaved bool // the store could not record it
}

// A queue decides which job starts next. Sites take turns. It is guarded by Poller.mu.
type queue struct {
	sites       map[string]*site
	deserted    map[*site]bool // those that lost their last member after a hold
	quick, slow list.List      // of the sites that have a job waiting and a request to spare
	jobs, brisk int            // that are running
	slowsTurn   bool
}

// next takes the site whose turn it is out of its line, or returns nil.
func (q *queue) next() *site {
	if q.brisk >= maxBrisk || q.jobs >= maxJobs {
		return nil
	}
	line := &q.quick
	if q.slowsTurn = !q.slowsTurn; q.slow.Len() > 0 && q.jobs < maxSlowJobs && (q.slowsTurn || line.Len() == 0) {
		line = &q.slow
	}
	if line.Len() == 0 {
		return nil
	}
	s := line.Remove(line.Front()).(*site)
	s.line, s.place = nil, nil
	return s
}

// enqueue, offer, dispatch and start need mu.

func (p *Poller) enqueue(j *job, urgent bool) {
	p.add(j, urgent)
	p.dispatch()
}

func (p *Poller) add(j *job, urgent bool) {
	s := j.feed.site
	if urgent {
		s.waiting.PushFront(j)
	} else {
		s.waiting.PushBack(j)
	}
	p.offer(s, urgent)
}

// offer puts a site in line if it could start a job.
func (p *Poller) offer(s *site, urgent bool) {
	if s.line == nil && s.waiting.Len() > 0 && s.busy < p.settings.Load().PerHost {
		if s.line = &p.queue.quick; s.slow {
			s.line = &p.queue.slow
		}
		s.place = s.line.PushBack(s)
	}
	if s.line != nil && urgent {
		s.line.MoveToFront(s.place)
	}
}

func (p *Poller) dispatch() {
	for s := p.queue.next(); s != nil; s = p.queue.next() {
		if s.busy < p.settings.Load().PerHost {
			p.start(s.waiting.Remove(s.waiting.Front()).(*job), s)
			p.offer(s, false)
		}
	}
}

// start runs a job from the queue of s, unless something has come between.
func (p *Poller) start(j *job, s *site) {
	f, c, scheduled := j.feed, j.caller, !j.due.IsZero()
	switch {
	case c.dismissed, c.ctx.Err() != nil, scheduled && f.turn != j:
	case f.removed:
		c.results <- Result{FeedID: f.info.ID, Outcome: Failed, Err: store.ErrNotFound}
	case f.polling:
		f.parked = append(f.parked, j)
	case f.site != s:
		p.add(j, true)
	case !s.hold.covers(p.now()):
		f.polling, f.turn = true, nil
		p.plan(f)
		j.info, j.home, j.site, j.brisk = new(f.info), s, s, true
		s.busy++
		s.members++
		p.queue.jobs++
		p.queue.brisk++
		j.timer = time.AfterFunc(patience, func() { p.losePatience(j) })
		c.running.Go(func() { p.finish(j, c.work(j)) })
	case scheduled:
		f.turn = nil
		p.plan(f)
	default:
		c.results <- Result{FeedID: f.info.ID, Outcome: Held, Err: &heldError{s.name, s.hold}}
	}
}

func (p *Poller) losePatience(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.home != nil {
		j.brisk, j.home.slow = false, true
		p.queue.brisk--
		p.dispatch()
	}
}

// fetched frees a job's site for the next request, while the job goes on to
// parse and commit.
func (p *Poller) fetched(j *job, err error) {
	j.timer.Stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	var pause hold
	now := p.now()
	if status, ok := errors.AsType[*statusError](err); ok {
		pause = hold{now, now.Add(status.hold())}
	} else if held, ok := errors.AsType[*heldError](err); ok {
		pause = held.hold
	}
	j.home.pause(pause, now) // it would only send more requests the same way
	if j.home.slow = !j.brisk; j.home.slow {
		j.brisk = true
		p.queue.brisk++
	}
	if j.home = nil; j.site != nil {
		j.site.pause(pause, now)
		p.vacate(j)
	}
	p.dispatch()
}

func (p *Poller) finish(j *job, r Result) {
	p.mu.Lock()
	f := j.feed
	moved := f.info.Status.MovedTo != j.info.Status.MovedTo
	if f.info.Status = j.info.Status; moved && !f.removed {
		p.rehome(f)
	}
	if f.unsaved++; !j.unsaved {
		f.unsaved = 0
	}
	f.polling = false
	p.queue.jobs--
	p.queue.brisk--
	p.plan(f)
	for _, parked := range f.parked {
		p.add(parked, true)
	}
	f.parked = nil
	p.dispatch()
	p.mu.Unlock()

	if j.caller.results != nil && j.caller.ctx.Err() == nil {
		j.caller.results <- r
	}
}

// dismiss drops a caller's waiting jobs, and waits for those that have started.
func (p *Poller) dismiss(c *caller) {
	p.mu.Lock()
	c.dismissed = true
	p.mu.Unlock()
	c.running.Wait()
}
