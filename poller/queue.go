package poller

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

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
	work    func(*job) Result // must call Poller.fetched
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
	site  *site           // until its fetch ends
	brisk bool
	timer *time.Timer

	// From its work:
	unsaved bool // the store could not record it
}

// A site is a registrable domain or an IP address.
type site struct {
	name    string
	members int // feeds, previews and requests that refer to it
	busy    int // requests in flight
	slow    bool
	hold    hold
	waiting list.List     // of *job
	line    *list.List    // the one that it stands in, or nil
	place   *list.Element // in that line
}

// A hold is a pause that a site has asked for.
type hold struct{ from, until time.Time }

// covers is false for a hold from the future, so that setting the clock back
// does not prolong it.
func (h hold) covers(now time.Time) bool {
	return now.Before(h.until) && now.After(h.from.Add(-clockSlack))
}

func (s state) hold() hold {
	return hold{s.status.LastPollAt, s.status.LastPollAt.Add(s.note.hold)}
}

func (s *site) pause(h hold, now time.Time) {
	if h.covers(now) && (!s.hold.covers(now) || h.until.After(s.hold.until)) {
		s.hold = h
	}
}

// A queue decides which job starts next. Sites take turns. It is guarded by Poller.mu.
type queue struct {
	sites       map[string]*site
	quick, slow list.List // of the sites that have a job waiting and a request to spare
	jobs, brisk int       // that are running
	slowsTurn   bool
}

func siteName(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

func (q *queue) join(rawURL string) *site {
	name := siteName(rawURL)
	s := q.sites[name]
	if s == nil {
		s = &site{name: name}
		q.sites[name] = s
	}
	s.members++
	return s
}

func (q *queue) leave(s *site) {
	if s.members--; s.members == 0 {
		delete(q.sites, s.name)
	}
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
		j.info, j.site, j.brisk = new(f.info), s, true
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
		err := fmt.Errorf("%s asked for a pause; try again after %s", s.name, s.hold.until.UTC().Format(time.RFC3339))
		c.results <- Result{FeedID: f.info.ID, Outcome: Held, Err: err}
	}
}

func (p *Poller) losePatience(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.site != nil {
		j.brisk, j.site.slow = false, true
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
	s := j.site
	if status, ok := errors.AsType[*statusError](err); ok {
		now := p.now()
		s.pause(hold{now, now.Add(status.hold())}, now)
	}
	if s.slow = !j.brisk; s.slow {
		j.brisk = true
		p.queue.brisk++
	}
	j.site = nil
	s.busy--
	p.offer(s, false)
	p.queue.leave(s)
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
