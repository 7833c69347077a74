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

// load reads all feeds, unless that has been done.
func (p *Poller) load() error {
	p.syncing.Lock()
	loaded := p.loaded
	p.syncing.Unlock()
	if loaded {
		return nil
	}
	return p.reload()
}

func (p *Poller) reload() error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	p.mu.Lock()
	gone := make(map[int64]bool, len(p.feeds))
	for id := range p.feeds {
		gone[id] = true
	}
	p.mu.Unlock()
	err := p.store.EachFeed(func(info store.FeedInfo) {
		delete(gone, info.ID)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.adopt(info)
	})
	if err != nil {
		return fmt.Errorf("read the feeds: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range gone {
		p.drop(id)
	}
	p.loaded = true
	return nil
}

// refresh reads one feed's settings again, and then calls then, unless nil, with mu held.
func (p *Poller) refresh(id int64, then func(*feed)) error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	info, err := p.store.Feed(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(err, store.ErrNotFound) {
		p.drop(id)
	}
	if err != nil {
		return err
	}
	if f := p.adopt(info); then != nil {
		then(f)
	}
	return nil
}

// The methods below need mu.

func (p *Poller) adopt(info store.FeedInfo) *feed {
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
	return f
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
