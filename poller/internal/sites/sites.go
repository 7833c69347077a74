// Package sites shares out requests among publishers. A site is a registrable
// domain or an IP address. Each has a few slots, one for each request in flight,
// and can be held, so that it gets none of one user's for a while.
//
// Every request calls [Limiter.Acquire] first. Work that comes in bulk waits with
// [Limiter.Go], which needs no goroutine until the site has a slot for it.
//
// A site takes memory only while it has work or a hold, or was lately slow. The
// package knows nothing of feeds.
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

	// The sites that have a task to start, and a slot for it.
	fastLine, slowLine list.List
	slowLineNext       bool

	running int // tasks
	stalled int // those of them that a slow site keeps waiting
}

type site struct {
	name    string
	taken   int     // slots that are granted
	waiters []*slot // that are not; they go before the tasks

	urgent, other []*task // that have not started

	line  *list.List    // the line that it is in, or nil
	place *list.Element // in that line
}

func (s *site) hasTasks() bool { return len(s.urgent)+len(s.other) > 0 }

// A slot is the right to have one request in flight at a site.
type slot struct {
	site    *site
	granted chan struct{} // closed when it is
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
	l.sweep(time.Now())
	s := l.slotFor(t, name)
	stopWatching := l.watch(t)
	l.mu.Unlock()
	release = sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		stopWatching()
		l.free(s)
	})

	select {
	case <-s.granted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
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

// slotFor returns the slot that t was started with, if that is at the named site,
// or else a new one. t may be nil.
func (l *Limiter) slotFor(t *task, name string) *slot {
	if t != nil && t.reserved != nil {
		reserved := t.reserved
		t.reserved = nil
		if reserved.site.name == name {
			return reserved
		}
		defer l.free(reserved)
	}
	return l.newSlot(l.site(name))
}

// newSlot returns one that is granted as soon as the site has room.
func (l *Limiter) newSlot(s *site) *slot {
	wanted := &slot{s, make(chan struct{})}
	s.waiters = append(s.waiters, wanted)
	l.update(s)
	return wanted
}

// free gives up a slot, granted or not.
func (l *Limiter) free(sl *slot) {
	s := sl.site
	if i := slices.Index(s.waiters, sl); i >= 0 {
		s.waiters = slices.Delete(s.waiters, i, i+1)
	} else {
		s.taken--
	}
	l.update(s)
	l.dispatch()
}

// update must follow any change to a site. It grants free slots to waiters, keeps
// the site in line just while it could start a task, and forgets it once it is idle.
func (l *Limiter) update(s *site) {
	for s.taken < l.perSite && len(s.waiters) > 0 {
		close(popFront(&s.waiters).granted)
		s.taken++
	}
	ready := s.taken < l.perSite && s.hasTasks()
	switch {
	case ready && s.line == nil:
		l.joinLine(s)
	case !ready:
		s.leaveLine()
	}
	if s.taken == 0 && !s.hasTasks() {
		delete(l.sites, s.name)
	}
}

func popFront[T any](queue *[]*T) *T {
	first := (*queue)[0]
	(*queue)[0] = nil // so that it can be collected
	*queue = (*queue)[1:]
	return first
}
