package poller

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

// A trackedFeed is the poller's copy of a stored feed, guarded by Poller.mu. While Run
// runs, an active feed is in one of three states: on the agenda, queued at its
// site, or being polled. There may be a million, so it is kept small.
type trackedFeed struct {
	id   int64
	info compactFeed // the settings are read again after each edit; the status comes from the last poll

	due          int64 // its place on the agenda, in Unix nanoseconds; zero if it is not on it
	waitingSince int64 // in Unix microseconds; it orders the feeds that are due together

	queued  *job   // its scheduled poll; replacing it cancels that job
	waiting []*job // for the current poll to end
	polling bool
	slot    uint8 // of its site, among the leases
	retries int32 // polls in a row that could not be made or saved
}

// firstSite returns the site that a feed's first request goes to.
func firstSite(f *model.FeedInfo) string {
	s, _ := stateOf(f) // which drops a move from an earlier URL
	return sites.Of(cmp.Or(s.status.MovedTo, f.URL))
}

// load reads all feeds and starts to watch them, unless that has been done.
func (p *Poller) load() error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	if p.changes != nil {
		return nil
	}
	changes := p.store.Watch(model.TopicFeeds)
	err := p.store.EachFeed(p.putFeed)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		err = errClosed
	}
	if err != nil {
		changes.Close()
		clear(p.feeds)
		return fmt.Errorf("read the feeds: %w", err)
	}
	p.changes = changes
	return nil
}

// syncFeeds reads the feeds that have changed in the store since load. If it
// reports true, the poller knows of every edit committed before the call. A feed
// that cannot be read is tried again by the next call.
func (p *Poller) syncFeeds() (complete bool) {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	failedBefore := len(p.unread) > 0
	changed := append(p.changes.Take(), p.unread...)
	slices.Sort(changed)
	p.unread = nil
	for _, id := range slices.Compact(changed) {
		info, err := p.store.Feed(id)
		switch {
		case err == nil:
			p.putFeed(info)
		case errors.Is(err, model.ErrNotFound):
			p.removeFeed(id)
		default:
			if !failedBefore && p.unread == nil {
				p.log().Error("cannot read a changed feed; trying again until it can be read", "id", id, "error", err)
			}
			p.unread = append(p.unread, id)
		}
	}
	return p.unread == nil
}

// putFeed adds a feed, or takes over its new settings.
func (p *Poller) putFeed(info model.FeedInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.feeds[info.ID]
	slot := p.slotOf(&info.Feed)
	if f == nil {
		f = &trackedFeed{id: info.ID}
		p.feeds[info.ID] = f
		p.restoreHold(&info)
	} else {
		old := f.info.expand()
		if p.leases == nil || !p.adoptsStatus(f, &old.Status, &info) {
			info.Status = old.Status
		}
		if f.queued != nil && (slot != f.slot || firstSite(&info) != firstSite(old)) {
			f.queued = nil
		}
	}
	f.info, f.slot = compact(&info), slot
	p.plan(f, &info, wallClock())
}

func (p *Poller) removeFeed(id int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.feeds[id]; f != nil {
		delete(p.feeds, id)
		p.plan(f, f.info.expand(), wallClock())
	}
}
