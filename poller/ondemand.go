package poller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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

	// ActiveOnly treats a feed that is not active as one that does not exist.
	ActiveOnly bool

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
	pinned, err := p.pinCurrent(r.FeedIDs)
	defer p.unpinAfterReads(pinned)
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
	type queued struct {
		*job
		site  string
		since int64
	}
	all := make([]queued, len(r.FeedIDs))
	for i, id := range r.FeedIDs {
		all[i].job = &job{call: c, feedID: id, refresh: r.Refresh, activeOnly: r.ActiveOnly, pushed: r.pushed}
		if f := p.feeds[id]; f != nil {
			all[i].site, all[i].since = f.info.place().site, f.waitsSince()
		}
	}
	slices.SortStableFunc(all, func(a, b queued) int { return cmp.Compare(a.since, b.since) })
	jobs := make([]*job, len(all))
	started := map[string]bool{} // by site
	for i, q := range all {
		q.firstOfSite = !started[q.site]
		started[q.site] = true
		jobs[i] = q.job
	}
	p.submit(jobs, r.pushed || len(r.FeedIDs) <= maxUrgent)
}
