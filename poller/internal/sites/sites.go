// Package sites shares out requests among publishers and users. A site is a
// registrable domain or an IP address. Each has a few slots, one for each request in
// flight, which users take in turns. It can be held, so that it gets none of one
// user's for a while.
//
// Every request calls [Limiter.Acquire] first. Work that comes in bulk waits with
// [Limiter.Go], which needs no goroutine until the site has a slot for it.
//
// A site takes memory only while it has work or a hold, or was lately slow. The
// package knows nothing of feeds.
package sites

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
)

// A Limiter decides whose turn it is. It is safe for concurrent use.
type Limiter struct {
	tasks         *turns.Pool
	stalledWeight int64

	mu      sync.Mutex
	perSite int64
	sites   map[string]*site
	queues  map[queueKey]*queue
	aside   map[userSite]int // requests that have given up their slots for now
	holds   map[userSite]Hold
	slowAt  map[string]time.Time // when each slow site last kept a task waiting
	sweptAt time.Time
}

type userSite struct {
	user int64
	site string
}

type site struct {
	slots *turns.Pool
	uses  int // the Slots that are not released, granted or not

	blocked int     // requests that wait for a slot
	idle    []*Slot // granted to queues that still wait for their turn
}

// A Slot is the right to have one request in flight at a site.
type Slot struct {
	userSite
	limiter      *Limiter
	claim        *turns.Claim
	stopWatching func() // nil unless it is a task's
	released     bool
}

// New returns a limiter with perSite slots for each site. It runs about as many
// tasks at once as there may be connections, at most.
func New(perSite, connections int) *Limiter {
	most := int64(min(MaxTasks, connections))
	return &Limiter{
		tasks:         turns.New(allWeight),
		stalledWeight: (allWeight + most - 1) / most,
		perSite:       int64(perSite),
		sites:         map[string]*site{},
		queues:        map[queueKey]*queue{},
		aside:         map[userSite]int{},
		holds:         map[userSite]Hold{},
		slowAt:        map[string]time.Time{},
	}
}

// SetPerSite changes the number of slots. Requests in flight are left to end.
func (l *Limiter) SetPerSite(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.perSite = int64(n)
	for _, s := range l.sites {
		s.slots.Resize(l.perSite)
	}
}

// Acquire waits until a site has a slot for one more request of the user's,
// which goes before their tasks. The caller makes the request and then releases the
// slot. To rule out deadlock, it must wait for nothing else in between but by [Slot.Aside].
//
// The error is ctx's.
func (l *Limiter) Acquire(ctx context.Context, user int64, site string) (*Slot, error) {
	wanted := userSite{user, site}
	t, _ := ctx.Value(taskKey{}).(*task)

	l.mu.Lock()
	l.sweep(time.Now())
	s := l.slotFor(t, wanted)
	if t != nil {
		s.stopWatching = l.watch(t)
	}
	l.mu.Unlock()

	if s.wait(ctx) != nil {
		s.Release()
		return nil, ctx.Err()
	}
	return s, nil
}

// wait returns when the slot is granted, or ctx ends.
func (s *Slot) wait(ctx context.Context) error {
	if s.claim.Try(1) {
		return nil
	}
	s.countBlocked(1)
	defer s.countBlocked(-1)
	return s.claim.Wait(ctx, 1)
}

func (s *Slot) countBlocked(change int) {
	l := s.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sites[s.site].blocked += change
	l.freeIdle(l.sites[s.site])
}

// Release gives up the slot. A second call does nothing.
func (s *Slot) Release() {
	s.limiter.mu.Lock()
	defer s.limiter.mu.Unlock()
	s.limiter.free(s)
}

// Aside leaves the slot to other users while wait runs, and then waits to have it again.
// Meanwhile the user starts no task at the site, or they could open any number of requests.
func (s *Slot) Aside(ctx context.Context, wait func() error) error {
	s.countAside(1)
	defer s.countAside(-1)
	s.claim.Release()
	if err := wait(); err != nil {
		return err
	}
	return s.wait(ctx)
}

func (s *Slot) countAside(change int) {
	l := s.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	l.aside[s.userSite] += change
	if l.aside[s.userSite] > 0 {
		return
	}
	delete(l.aside, s.userSite)
	for _, urgent := range []bool{true, false} {
		if q := l.queues[queueKey{s.userSite, urgent}]; q != nil {
			l.advance(q)
		}
	}
}

// The methods below need mu.

// sweep forgets holds that are over, and sites that were slow long ago. It does
// the work at most once a minute.
func (l *Limiter) sweep(now time.Time) {
	if now.Sub(l.sweptAt) < time.Minute {
		return
	}
	l.sweptAt = now
	maps.DeleteFunc(l.holds, func(_ userSite, h Hold) bool { return !h.Covers(now) })
	maps.DeleteFunc(l.slowAt, func(_ string, at time.Time) bool { return now.Sub(at) > rememberSlow })
}

// slotFor returns the slot that t was started with, if that is at the wanted site,
// or else a new one. t may be nil.
func (l *Limiter) slotFor(t *task, wanted userSite) *Slot {
	if t != nil && t.reserved != nil {
		reserved := t.reserved
		t.reserved = nil
		if reserved.site == wanted.site {
			return reserved
		}
		l.free(reserved)
	}
	return l.newSlot(wanted, true)
}

// newSlot returns one whose claim holds nothing yet.
func (l *Limiter) newSlot(wanted userSite, urgent bool) *Slot {
	s := l.sites[wanted.site]
	if s == nil {
		s = &site{slots: turns.NewSlots(l.perSite)}
		l.sites[wanted.site] = s
	}
	s.uses++
	return &Slot{userSite: wanted, limiter: l, claim: claimOn(s.slots, wanted.user, urgent)}
}

func claimOn(p *turns.Pool, user int64, urgent bool) *turns.Claim {
	if urgent {
		return p.Urgently(user)
	}
	return p.For(user)
}

// freeIdle takes a site's idle slots back if a request waits for one. That request
// may be of the very task whose turn their queues wait for.
func (l *Limiter) freeIdle(s *site) {
	for s.blocked > 0 && len(s.idle) > 0 {
		l.free(s.idle[0])
		s.idle = s.idle[1:]
	}
}

// free gives up a slot, granted or not, and forgets its site once that is idle.
func (l *Limiter) free(s *Slot) {
	if s.released {
		return
	}
	s.released = true
	s.claim.Release()
	if s.stopWatching != nil {
		s.stopWatching()
	}
	l.sites[s.site].uses--
	if l.sites[s.site].uses == 0 {
		delete(l.sites, s.site)
	}
}
