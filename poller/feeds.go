package poller

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// A feed is the poller's copy of a stored feed, guarded by Poller.mu.
type feed struct {
	info store.FeedInfo // the settings follow the store; the status leads it
	site *site

	due   time.Time
	index int // in the agenda, or -1

	turn    *job   // the scheduled poll that is waiting in its site's queue
	polling bool   // a job has started and not ended
	parked  []*job // those that wait for it to end
	removed bool

	unsaved int // polls in a row that the store could not record
}

// syncFeeds reads the feeds that have changed in the store since load. When it
// returns, the poller knows of every edit committed before the call.
func (p *Poller) syncFeeds() {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	for _, id := range p.changes.Take() {
		if err := p.refresh(id); err != nil {
			p.settings.Load().Logger.Error("cannot read a changed feed", "id", id, "error", err)
		}
	}
}

// load reads all feeds and starts to watch them, unless that has been done.
func (p *Poller) load() error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	if p.changes != nil {
		return nil
	}
	changes := p.store.Watch(store.TopicFeeds)
	err := p.store.EachFeed(func(info store.FeedInfo) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.adopt(info)
	})
	if err == nil {
		p.changes = changes
		return nil
	}
	changes.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range p.feeds {
		p.drop(id)
	}
	return fmt.Errorf("read the feeds: %w", err)
}

func (p *Poller) refresh(id int64) error {
	info, err := p.store.Feed(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case errors.Is(err, store.ErrNotFound):
		p.drop(id)
	case err != nil:
		return err
	default:
		p.adopt(info)
	}
	return nil
}

// The methods below need mu.

func (p *Poller) adopt(info store.FeedInfo) {
	f := p.feeds[info.ID]
	if f == nil {
		f = &feed{info: info, index: -1}
		p.feeds[info.ID] = f
	}
	if f.site == nil || f.info.URL != info.URL {
		f.info.Feed = info.Feed
		p.rehome(f)
	}
	f.info.Feed = info.Feed
	p.plan(f)
}

// rehome puts f with the site that it is fetched from.
func (p *Poller) rehome(f *feed) {
	s, _ := stateOf(&f.info)
	old := f.site
	if f.site = p.queue.join(cmp.Or(s.status.MovedTo, f.info.URL)); old != nil {
		p.queue.leave(old)
	}
	f.site.pause(s.hold(), p.now())
	if f.site != old {
		f.turn = nil
	}
}

func (p *Poller) drop(id int64) {
	if f := p.feeds[id]; f != nil {
		delete(p.feeds, id)
		f.removed = true
		p.queue.leave(f.site)
		p.plan(f)
	}
}
