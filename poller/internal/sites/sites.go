// Package sites shares out requests among publishers. A site is a registrable
// domain or an IP address. Each has a few slots, one for each request in flight,
// and can be held, so that it gets none of one user's for a while.
//
// Every request calls [Limiter.Acquire] first. Work that comes in bulk waits with
// [Limiter.Go], which needs no goroutine until the site has a slot for it.
//
// A site takes memory only while it has work or a hold, or was lately slow. The
// package knows nothing of feeds, and imports only internal/lib.
package sites

import (
	"container/list"
	"context"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

// Name returns the site that u is on.
func Name(u *url.URL) string {
	host := strings.TrimSuffix(netguard.Hostname(u), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// Of is Name for a URL that is not parsed. It returns "" for an invalid one.
func Of(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return Name(u)
}

// A Limiter decides whose turn it is. It is safe for concurrent use.
type Limiter struct {
	maxTasks int

	mu      sync.Mutex
	perSite int
	sites   map[string]*site
	holds   map[holdKey]Hold
	slowAt  map[string]time.Time // when each slow site last kept a task waiting
	sweptAt time.Time

	// The sites that have a task in their backlog and a slot for it.
	fastLine, slowLine list.List
	slowLineNext       bool

	running map[*task]struct{}
	stalled map[*task]struct{} // those of running that a slow site keeps waiting
}

type site struct {
	name    string
	slots   []*slot   // those that are taken
	waiters list.List // of *slot, for calls of Acquire; they go before the backlog
	backlog backlog

	line  *list.List    // the line that it is in, or nil
	place *list.Element // in that line
}

// A slot is the right to have one request in flight at a site.
type slot struct {
	site    *site
	granted chan struct{} // nil if it was free at once
	place   *list.Element // among the site's waiters
}

// New returns a limiter with perSite slots for each site. It runs no more tasks
// at once than there may be connections.
func New(perSite, connections int) *Limiter {
	return &Limiter{
		maxTasks: min(MaxTasks, connections),
		perSite:  perSite,
		sites:    map[string]*site{},
		holds:    map[holdKey]Hold{},
		slowAt:   map[string]time.Time{},
		running:  map[*task]struct{}{},
		stalled:  map[*task]struct{}{},
	}
}

// SetPerSite changes the number of slots. Requests in flight are left to end.
func (l *Limiter) SetPerSite(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.perSite = n
	for _, s := range l.sites {
		l.update(s)
	}
	l.dispatch()
}

// Acquire waits until the site of u has a slot for one more request. The caller
// makes the request and then calls release; a second call does nothing. To rule
// out deadlock, it must not acquire another slot in between.
//
// The error is ctx's.
func (l *Limiter) Acquire(ctx context.Context, u *url.URL) (release func(), err error) {
	name := Name(u)
	t, _ := ctx.Value(taskKey{}).(*task)

	l.mu.Lock()
	now := time.Now()
	l.sweep(now)
	s := l.request(name, t)
	watch := l.watch(t, now)
	l.mu.Unlock()
	release = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.unwatch(watch)
		l.free(s)
		l.dispatch()
	}

	if s.granted != nil {
		select {
		case <-s.granted:
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
	}
	return release, nil
}

// The methods below need mu.

// sweep forgets holds that are over, and sites that were slow long ago. It does
// the work at most once a minute.
func (l *Limiter) sweep(now time.Time) {
	if now.Sub(l.sweptAt) < time.Minute {
		return
	}
	l.sweptAt = now
	maps.DeleteFunc(l.holds, func(_ holdKey, h Hold) bool { return !h.Covers(now) })
	maps.DeleteFunc(l.slowAt, func(_ string, at time.Time) bool { return now.Sub(at) > rememberSlow })
}

func (l *Limiter) site(name string) *site {
	s := l.sites[name]
	if s == nil {
		s = &site{name: name}
		l.sites[name] = s
	}
	return s
}

// request returns the slot that t was started with, or a free one, or one that
// is still to be granted. t may be nil.
func (l *Limiter) request(name string, t *task) *slot {
	if t != nil && t.reserved != nil {
		reserved := t.reserved
		t.reserved = nil
		if reserved.site.name == name {
			return reserved
		}
		l.free(reserved)
		defer l.dispatch()
	}
	s := l.site(name)
	wanted := &slot{site: s}
	if len(s.slots) < l.perSite {
		s.slots = append(s.slots, wanted)
	} else {
		wanted.granted = make(chan struct{})
		wanted.place = s.waiters.PushBack(wanted)
	}
	l.update(s)
	return wanted
}

// free gives up a slot, granted or not. It does nothing to one that is free.
func (l *Limiter) free(sl *slot) {
	s := sl.site
	if s == nil {
		return
	}
	sl.site = nil
	s.slots = slices.DeleteFunc(s.slots, func(taken *slot) bool { return taken == sl })
	if sl.place != nil {
		s.waiters.Remove(sl.place)
	}
	l.update(s)
}

// update must follow any change to a site. It grants free slots to waiters, keeps
// the site in line just while it could start a task, and forgets it once it is idle.
func (l *Limiter) update(s *site) {
	for len(s.slots) < l.perSite && s.waiters.Len() > 0 {
		next := s.waiters.Remove(s.waiters.Front()).(*slot)
		next.place = nil
		s.slots = append(s.slots, next)
		close(next.granted)
	}
	ready := len(s.slots) < l.perSite && s.backlog.len() > 0
	switch {
	case ready && s.line == nil:
		l.joinLine(s)
	case !ready:
		s.leaveLine()
	}
	if len(s.slots) == 0 && s.backlog.len() == 0 {
		delete(l.sites, s.name)
	}
}
