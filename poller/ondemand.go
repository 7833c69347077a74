package poller

import (
	"cmp"
	"context"
	"slices"
)

// maxUrgent is the most feeds of a call that goes before the scheduled polls,
// since somebody is probably waiting for it.
const maxUrgent = 16

// Poll polls the given feeds now, active or not, with or without [Poller.Run].
// It ignores their schedules and backoff, but keeps to the limit for each site
// and to any pause that a site has asked a feed's owner for. It starts with the feeds that have
// waited longest. A feed that is being polled is polled again afterwards, and so
// is one that is edited, or polled by another node, before its poll is saved.
// Feeds with one URL and no credentials share a request.
//
// each, unless nil, gets one result for each id, one at a time; an id that names
// no feed fails with [model.ErrNotFound]. If ctx ends first, Poll abandons its
// fetches, lets its commits end and returns ctx's error.
func (p *Poller) Poll(ctx context.Context, feedIDs []int64, each func(Result)) error {
	return p.pollNow(ctx, feedIDs, job{}, each)
}

// pollNow runs a job like the given one for each feed.
func (p *Poller) pollNow(ctx context.Context, feedIDs []int64, like job, each func(Result)) error {
	c, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer p.end(c)
	if err := p.load(); err != nil { // all of them, since any may carry its site's hold
		return err
	}
	if err := p.markStale(feedIDs); err != nil {
		return err
	}
	p.syncFeeds()
	p.loadHolds()

	c.results = make(chan Result, len(feedIDs))
	jobs := make([]*job, 0, len(feedIDs))
	ordered := p.longestWaitingFirst(feedIDs)
	started := map[string]bool{} // by site
	p.mu.Lock()
	for _, id := range ordered {
		j := new(like)
		j.call, j.feedID = c, id
		if f := p.feeds[id]; f != nil {
			site := firstSite(f.info.expand())
			j.firstOfSite = !started[site]
			started[site] = true
		}
		jobs = append(jobs, j)
	}
	p.submit(jobs, like.pushed || len(feedIDs) <= maxUrgent)
	p.mu.Unlock()

	for range feedIDs {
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
	if len(feedIDs) == 1 {
		return feedIDs
	}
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

// Refresh is Poll without ETag and Last-Modified, so it also finds what a
// server hides behind a wrong 304.
func (p *Poller) Refresh(ctx context.Context, feedIDs []int64, each func(Result)) error {
	return p.pollNow(ctx, feedIDs, job{refresh: true}, each)
}
