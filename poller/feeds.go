package poller

import (
	"cmp"
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/websub"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A trackedFeed is the poller's copy of a stored feed, guarded by Poller.mu. A feed is
// tracked while Run has its slot, and while it is pinned or being polled. In Run's slots,
// an active feed is in one of three states: on the agenda, queued at its site, or being
// polled. There may be millions, so it is kept small.
type trackedFeed struct {
	id, user int64
	info     compactFeed // the settings are read again after each edit; the status comes from the last poll

	due          int64 // its place on the agenda, in Unix nanoseconds; zero if it is not on it
	waitingSince int64 // in Unix microseconds; it orders the feeds that are due together

	queued  *job   // its scheduled poll; replacing it cancels that job
	waiting []*job // for the current poll to end
	polling bool
	pushed  bool  // a hub's push waits for its owner's MinSchedule
	slot    uint8 // among the leases, as it is stored
	retries int32 // polls in a row that could not be made or saved
	pins    int32 // readers and calls that need it, whoever has its slot
}

// firstSite returns the site that a feed's first request goes to.
func firstSite(f *model.FeedInfo) string {
	s, _ := stateOf(f) // which drops a move from an earlier URL
	return weburl.SiteOf(cmp.Or(s.status.MovedTo, f.URL))
}

// pin tracks the feeds that read finds, with their owners' quotas. Even after an error, the
// caller must unpin them, which puts the new ones on the agenda. It needs syncing.
func (p *Poller) pin(read func(visit func(slot int, f model.FeedInfo)) error) (pinned []*trackedFeed, err error) {
	err = read(func(slot int, info model.FeedInfo) {
		p.logMissingVariable(&info.Feed)
		p.mu.Lock()
		defer p.mu.Unlock()
		f := p.putFeed(uint8(slot), &info)
		f.pins++
		pinned = append(pinned, f)
	})
	return pinned, cmp.Or(err, p.syncQuotas())
}

// pinByID is pin for the feeds with these ids, in any slot. It forgets those that are gone.
func (p *Poller) pinByID(ids []int64) ([]*trackedFeed, error) {
	pinned, err := p.pin(func(visit func(int, model.FeedInfo)) error { return p.store.FindFeeds(ids, nil, visit) })
	if err != nil {
		return pinned, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range without(ids, pinned) {
		if f := p.feeds[id]; f != nil {
			p.forget(f)
		}
	}
	return pinned, nil
}

func without(ids []int64, feeds []*trackedFeed) []int64 {
	found := make(map[int64]bool, len(feeds))
	for _, f := range feeds {
		found[f.id] = true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return found[id] })
}

func (p *Poller) unpin(feeds []*trackedFeed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := wallClock() // one time for all, so that followers stay together
	for _, f := range feeds {
		f.pins--
		if f.due == 0 {
			p.plan(f, f.info.expand(), now)
		}
	}
}

// unpinAfterReads is unpin for feeds that have been polled. A read that is under way may have
// their earlier status, which would be taken for the latest if they were forgotten meanwhile.
func (p *Poller) unpinAfterReads(feeds []*trackedFeed) {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	p.unpin(feeds)
}

// reread brings one feed up to date, and reports whether it could.
func (p *Poller) reread(id int64) bool {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	pinned, err := p.pinByID([]int64{id})
	p.unpin(pinned)
	return err == nil
}

// follow says where syncFeeds hears of edits, or with nil that Run has ended.
func (p *Poller) follow(changes *store.Watcher) {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	p.changes, p.unread = changes, nil
}

// syncFeeds reads those of the changed feeds that are tracked or are in Run's slots. What it
// may have missed is read by the next call. It needs syncing, and Run.
func (p *Poller) syncFeeds() error {
	changed := append(p.unread, p.changes.Take()...)
	p.unread = nil
	if len(changed) == 0 {
		return nil
	}
	tracked, others, slots := p.sortOut(changed)
	pinned, err := p.pinByID(tracked)
	if slots != nil {
		arrived, arrivedErr := p.pin(func(visit func(int, model.FeedInfo)) error { return p.store.FindFeeds(others, slots, visit) })
		pinned, err = append(pinned, arrived...), cmp.Or(err, arrivedErr)
	}
	p.unpin(pinned)
	if err != nil {
		p.unread = without(changed, pinned)
	}
	return err
}

// pinCurrent is pinByID, but does not read the feeds that Run is known to have as they are
// stored. That can be known of a file only, since other nodes' edits are heard of late.
func (p *Poller) pinCurrent(ids []int64) ([]*trackedFeed, error) {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	if p.changes == nil || p.leases != nil || p.syncFeeds() != nil {
		return p.pinByID(ids)
	}
	current, others := p.pinOwned(ids)
	read, err := p.pinByID(others)
	return append(current, read...), err
}

// pinOwned pins the feeds in Run's slots, and returns the other ids.
func (p *Poller) pinOwned(ids []int64) (pinned []*trackedFeed, others []int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		if f := p.feeds[id]; f != nil && p.owned[f.slot] != nil {
			f.pins++
			pinned = append(pinned, f)
		} else {
			others = append(others, id)
		}
	}
	return pinned, others
}

// sortOut divides ids into those of tracked feeds and the others, and lists Run's slots.
func (p *Poller) sortOut(ids []int64) (tracked, others []int64, slots []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		if p.feeds[id] != nil {
			tracked = append(tracked, id)
		} else {
			others = append(others, id)
		}
	}
	for slot, c := range p.owned {
		if c != nil {
			slots = append(slots, slot)
		}
	}
	return tracked, others, slots
}

// The methods below need mu.

// putFeed starts to track a feed, or takes over its new settings.
func (p *Poller) putFeed(slot uint8, info *model.FeedInfo) *trackedFeed {
	f := p.feeds[info.ID]
	if f == nil {
		p.restoreHold(info)
		f = &trackedFeed{id: info.ID, user: ownerOf(&info.Feed), slot: slot, info: compact(info)}
		p.feeds[f.id] = f
		p.mostFeeds = max(p.mostFeeds, len(p.feeds))
		p.owners.use(f.user, 1)
		return f
	}
	old := f.info.expand()
	if info.Status.Revision > old.Status.Revision { // Another process has polled it.
		p.restoreHold(info)
	} else {
		info.Status = old.Status
	}
	if f.queued != nil && (slot != f.slot || firstSite(info) != f.info.place().site) {
		f.queued = nil
	}
	f.info, f.slot = compact(info), slot
	if p.owned[slot] != nil {
		p.plan(f, info, wallClock())
	} else {
		p.unschedule(f)
	}
	return f
}

// unschedule ends all that Run has planned for a feed.
func (p *Poller) unschedule(f *trackedFeed) {
	p.unlist(f)
	f.queued, f.pushed = nil, false
	p.subscriber.Follow(f.id, websub.Target{})
}

func (p *Poller) isNeeded(f *trackedFeed) bool {
	return p.owned[f.slot] != nil || f.pins > 0 || f.polling
}

// forget stops tracking a feed. A map keeps the room of what is deleted from it, so it
// is copied whenever it has lost a quarter.
func (p *Poller) forget(f *trackedFeed) {
	p.unschedule(f)
	delete(p.feeds, f.id)
	p.owners.use(f.user, -1)
	if len(p.feeds) < p.mostFeeds/4*3 {
		p.shrink()
	}
}

func (p *Poller) shrink() {
	feeds := make(map[int64]*trackedFeed, len(p.feeds))
	maps.Copy(feeds, p.feeds)
	p.feeds, p.mostFeeds = feeds, len(feeds)
	p.owners.shrink()
}

// KeptFeeds returns how many feeds the poller has in memory.
func (p *Poller) KeptFeeds() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.feeds)
}
