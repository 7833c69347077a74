package poller

import (
	"cmp"
	"context"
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
	if err := p.load(); err != nil { // all of them, since any may carry its site's hold
		return err
	}
	if err := p.markStale(r.FeedIDs); err != nil {
		return err
	}
	p.syncFeeds()
	p.loadHolds()

	c.results = make(chan Result, len(r.FeedIDs))
	jobs := make([]*job, 0, len(r.FeedIDs))
	ordered := p.longestWaitingFirst(r.FeedIDs)
	started := map[string]bool{} // by site
	p.mu.Lock()
	for _, id := range ordered {
		j := &job{call: c, feedID: id, refresh: r.Refresh, pushed: r.pushed}
		if f := p.feeds[id]; f != nil {
			site := firstSite(f.info.expand())
			j.firstOfSite = !started[site]
			started[site] = true
		}
		jobs = append(jobs, j)
	}
	p.submit(jobs, r.pushed || len(r.FeedIDs) <= maxUrgent)
	p.mu.Unlock()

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

// longestWaitingFirst orders feeds so that a site which allows only a few
// requests at a time gets them for different feeds each time.
func (p *Poller) longestWaitingFirst(feedIDs []int64) []int64 {
	since := make(map[int64]int64, len(feedIDs))
	for _, id := range feedIDs {
		p.mu.Lock()
		if f := p.feeds[id]; f != nil {
			s, _ := stateOf(f.info.expand())
			since[id] = s.waitingSince().UnixMicro()
		}
		p.mu.Unlock()
	}
	return slices.SortedStableFunc(slices.Values(feedIDs), func(a, b int64) int { return cmp.Compare(since[a], since[b]) })
}
