package poller

import (
	"cmp"
	"context"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

// Pollers that share a database divide its feeds by site. Each knows the settings
// of every feed, but keeps up only with the statuses of its own: it reads the
// others again when it takes them over, or is asked to poll them. With a file, one
// slot has all the sites.

// maxRereadSingly is the most feeds that are read again by a query each.
const maxRereadSingly = 100

// slotOf goes by the feed's own URL, on which all nodes agree, and not by where it has moved to.
func (p *Poller) slotOf(f *model.Feed) uint8 {
	return uint8(lease.SlotOf(xxhash.Sum64String(sites.Of(f.URL)), lease.Sites.SlotsIn(p.leases)))
}

// startSlots puts the feeds of newly taken slots on the agenda. Each slot is
// given back only when its polls have ended.
func (p *Poller) startSlots(ctx context.Context, taken []*lease.Lease) {
	for p.leases != nil && ctx.Err() == nil && p.rereadAll() != nil {
		select {
		case <-ctx.Done():
		case <-time.After(rereadAfter):
		}
	}
	started := make([]*call, len(p.owned))
	for _, l := range taken {
		started[l.Slot], _ = p.begin(l) // nil if the poller is closed
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range taken {
		p.owned[l.Slot] = started[l.Slot]
		l.ReleaseAfter(func() { p.stopSlot(l.Slot) })
	}
	now := wallClock()
	for _, f := range p.feeds {
		if started[f.slot] != nil {
			f.queued, f.retries = nil, 0
			p.plan(f, f.info.expand(), now)
		}
	}
}

// stopSlot leaves the slot's feeds on the agenda, from which each is dropped when it is due.
func (p *Poller) stopSlot(slot int) {
	p.mu.Lock()
	c := p.owned[slot]
	p.owned[slot] = nil
	p.mu.Unlock()
	if c != nil {
		p.end(c)
	}
}

func (p *Poller) rereadAll() error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	return p.store.EachFeed(p.putFeed)
}

// markStale has the next syncFeeds bring these feeds up to date with other nodes' polls.
func (p *Poller) markStale(feedIDs []int64) error {
	if p.leases == nil {
		return nil
	}
	if len(feedIDs) > maxRereadSingly {
		return p.rereadAll()
	}
	p.syncing.Lock()
	defer p.syncing.Unlock()
	p.unread = append(p.unread, feedIDs...)
	return nil
}

// adoptsStatus reports whether what another node's poll may have stored replaces
// the known status. It takes over a hold in any case, and needs syncing and mu.
func (p *Poller) adoptsStatus(f *trackedFeed, known *model.FeedStatus, stored *model.FeedInfo) bool {
	s, _ := stateOf(stored)
	if h := s.note.hold; h.Site != "" && !h.own {
		p.sites.Hold(stored.UserID, h.Hold)
	}
	// The time only orders polls that found nothing, which leave the revision as it is.
	order := cmp.Or(cmp.Compare(stored.Status.Revision, known.Revision), stored.Status.LastPollAt.Compare(known.LastPollAt))
	if f.polling && order > 0 {
		p.unread = append(p.unread, stored.ID) // Read it again, since the end of the poll overwrites the status.
	}
	return !f.polling && (p.owned[f.slot] == nil || order >= 0)
}

// concernsOthers reports whether other nodes must hear of a poll. One that was asked
// for may be of another node's feed, and a site's hold applies to all nodes.
func (p *Poller) concernsOthers(r *report) bool {
	return p.leases != nil && (!r.job.scheduled() || r.Outcome == Failed && r.note.hold.Site != "")
}
