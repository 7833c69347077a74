package poller

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// maxUrgent is the most feeds of a call that goes before the scheduled polls,
// since somebody is probably waiting for it.
const maxUrgent = 16

// A Request asks for feeds to be polled now.
type Request struct {
	FeedIDs []int64

	// Refresh leaves out ETag and Last-Modified, and so finds what a server hides
	// behind a wrong 304.
	Refresh bool

	pushed bool // see job
}

// Poll polls feeds now, active or not, with or without [Poller.Run]. It ignores
// their schedules and backoff, but keeps to the limit for each site and to any pause
// that a site has asked a feed's owner for. It starts with the feeds that have waited
// longest. Feeds with one URL and no credentials share a request.
//
// A feed that is being polled is polled again afterwards. So is one that is edited,
// or polled by another node, before its poll is saved.
//
// each, unless nil, gets one result for each id, one at a time; an id that names
// no feed fails with [model.ErrNotFound]. If ctx ends first, Poll abandons its
// fetches, lets its commits end and returns ctx's error.
func (p *Poller) Poll(ctx context.Context, r Request, each func(Result)) error {
	c, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer p.end(c)
	p.syncing.Lock()
	pinned, err := p.pinByID(r.FeedIDs)
	p.syncing.Unlock()
	defer p.unpin(pinned)
	if err != nil {
		return fmt.Errorf("read the feeds: %w", err)
	}
	p.loadHolds()

	c.results = make(chan Result, len(r.FeedIDs))
	p.submitRequest(c, r)
	for range r.FeedIDs {
		select {
		case result := <-c.results:
			if each != nil {
				each(result)
			}
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
	return nil
}

// submitRequest queues the feeds that have waited longest first, so that a site which
// allows only a few requests at a time gets them for different feeds each time.
func (p *Poller) submitRequest(c *call, r Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var jobs []*job
	since, siteOf := map[*job]time.Time{}, map[*job]string{}
	for _, id := range r.FeedIDs {
		j := &job{call: c, feedID: id, refresh: r.Refresh, pushed: r.pushed}
		jobs = append(jobs, j)
		if f := p.feeds[id]; f != nil {
			info := f.info.expand()
			s, _ := stateOf(info)
			since[j], siteOf[j] = s.waitingSince(), firstSite(info)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return since[a].Compare(since[b]) })
	started := map[string]bool{} // by site
	for _, j := range jobs {
		j.firstOfSite = !started[siteOf[j]]
		started[siteOf[j]] = true
	}
	p.submit(jobs, r.pushed || len(r.FeedIDs) <= maxUrgent)
}
