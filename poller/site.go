package poller

import (
	"container/list"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// A site is a registrable domain or an IP address.
type site struct {
	name    string
	members int // feeds, previews and requests that refer to it
	busy    int // requests in flight
	slow    bool
	hold    hold
	waiting list.List     // of *job
	guests  list.List     // of chan struct{}: redirected jobs, which go before those waiting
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
	if s.members--; s.members > 0 {
		return
	}
	if s.hold == (hold{}) {
		delete(q.sites, s.name)
	} else {
		q.deserted[s] = true
	}
}

// sweep drops the sites that were kept only for a hold that is now over.
func (q *queue) sweep(now time.Time) {
	for s := range q.deserted {
		if !s.hold.covers(now) {
			if delete(q.deserted, s); s.members == 0 {
				delete(q.sites, s.name)
			}
		}
	}
}

// A heldError says that no request was made because of a hold.
type heldError struct {
	site string
	hold hold
}

func (e *heldError) Error() string {
	return fmt.Sprintf("%s asked for a pause; try again after %s", e.site, e.hold.until.UTC().Format(time.RFC3339))
}

// visit waits until the site that a job is redirected to can take a request. The
// job gives up its last site first, so two that redirect to each other cannot deadlock.
func (p *Poller) visit(ctx context.Context, j *job, rawURL string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if siteName(rawURL) == j.site.name {
		return nil
	}
	p.vacate(j)
	p.dispatch()
	s := p.queue.join(rawURL)
	if s.busy < p.settings.Load().PerHost {
		s.busy++
	} else {
		admitted := make(chan struct{})
		guest := s.guests.PushBack(admitted)
		p.mu.Unlock()
		select {
		case <-admitted:
		case <-ctx.Done():
		}
		p.mu.Lock()
		select {
		case <-admitted:
		default:
			s.guests.Remove(guest)
			p.queue.leave(s)
			return ctx.Err()
		}
	}
	if j.site = s; s.hold.covers(p.now()) {
		return &heldError{s.name, s.hold}
	}
	return nil
}

// vacate ends a job's request at its site. It needs mu.
func (p *Poller) vacate(j *job) {
	s := j.site
	if j.site = nil; s.guests.Len() > 0 && s.busy <= p.settings.Load().PerHost {
		close(s.guests.Remove(s.guests.Front()).(chan struct{}))
	} else {
		s.busy--
		p.offer(s, false)
	}
	p.queue.leave(s)
}
