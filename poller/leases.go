package poller

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/model"
)

// Pollers that share a database divide its feeds by slot, which the store keeps for
// each feed by its site. A poller reads the feeds of a slot when it takes that, and forgets
// them when it gives it back. With a file, one slot has all the feeds.

const (
	maxRereadWait = time.Minute // of a slot that could not be read

	// maxSaveWait is how long a slot's handover waits for the times of its last polls to be saved.
	maxSaveWait = 2 * time.Second

	// manyFeeds is how many must be forgotten at once for their memory to be worth a collection.
	manyFeeds = 10_000
)

// startSlots reads newly taken slots, and starts the polls of each as soon as it is read.
// It tries until it has read them or they have ended, but returns a file's error,
// which waiting does not mend.
func (p *Poller) startSlots(taken []*lease.Lease) error {
	for _, l := range taken {
		l.ReleaseAfter(p.stopSlots)
	}
	// A node gives back its highest slots, so one that others soon join has not read those yet.
	unread := slices.SortedFunc(slices.Values(taken), func(a, b *lease.Lease) int { return cmp.Compare(a.Slot, b.Slot) })
	defer p.faults.Delete(taken[0])
	began := time.Now()
	for wait := rereadAfter; ; wait = min(2*wait, maxRereadWait) {
		var failure error
		unread = slices.DeleteFunc(unread, func(l *lease.Lease) bool {
			err := p.startSlot(l)
			if err == nil || l.Err() != nil {
				return true
			}
			failure = fmt.Errorf("read the feeds: %w", err)
			return false
		})
		if failure == nil {
			p.log().Debug("read the feeds of newly taken slots", "slots", len(taken), "took", time.Since(began))
			return nil
		}
		if p.leases == nil {
			return failure
		}
		p.noteFault(taken[0], failure)
		select {
		case <-unread[0].Done():
		case <-time.After(wait):
		}
	}
}

// startSlot puts a slot's feeds on the agenda: after an error, those that it could read.
func (p *Poller) startSlot(l *lease.Lease) error {
	p.syncing.Lock()
	defer p.syncing.Unlock()
	if l.Err() != nil {
		return nil
	}
	pinned, err := p.pin(func(visit func(int, model.FeedInfo)) error {
		return p.store.EachFeedIn(l.Slot, func(f model.FeedInfo) { visit(l.Slot, f) })
	})
	defer p.unpin(pinned)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owned[l.Slot] == nil && l.Err() == nil && !p.closed {
		p.owned[l.Slot] = p.newCall(l)
	}
	return err
}

// logMissingVariable warns of a feed that only this node's environment keeps from being
// polled. Other nodes may have the variable, and show nothing wrong with the feed.
func (p *Poller) logMissingVariable(f *model.Feed) {
	if p.leases == nil || f.MissingVariable == "" {
		return
	}
	elsewhere := f.Standing
	elsewhere.MissingVariable = ""
	if !elsewhere.Active() {
		return
	}
	p.variableLog.Do(func() {
		p.log().Error("a feed of this node is not polled, because a variable is unset here or has another value; "+
			"give every node the same variables", "feed", f.Name, "variable", f.MissingVariable)
	})
}

// stopSlots returns when the polls of every slot whose lease has ended are over, and
// its feeds forgotten. Slots end together, so one pass over the feeds serves many.
func (p *Poller) stopSlots() {
	p.stopping.Lock()
	defer p.stopping.Unlock()
	ended := p.disown()
	if ended == nil {
		return
	}
	for _, c := range ended {
		p.end(c)
	}
	p.saveUnchanged()
	if forgotten, kept := p.forgetUnneeded(); forgotten >= manyFeeds && kept > 0 {
		go debug.FreeOSMemory() // A quiet node would not collect for minutes.
	}
}

// disown takes the slots whose leases have ended out of owned, and returns their calls.
func (p *Poller) disown() (ended []*call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for slot, c := range p.owned {
		if c != nil && lease.From(c.ctx).Err() != nil {
			ended = append(ended, c)
			p.owned[slot] = nil
		}
	}
	return ended
}

// saveUnchanged lets a slot's next node see the polls that found nothing, or it would repeat them.
func (p *Poller) saveUnchanged() {
	saved := make(chan struct{})
	go func() {
		defer close(saved)
		p.store.SaveUnchanged()
	}()
	select {
	case <-saved:
	case <-time.After(maxSaveWait):
	}
}

// forgetUnneeded is forget for all the feeds of slots that Run no longer has.
func (p *Poller) forgetUnneeded() (forgotten, kept int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	agenda := newAgenda() // Filling one in order is much faster than deleting from it.
	p.agenda.Scan(func(f *trackedFeed) bool {
		if p.owned[f.slot] != nil {
			agenda.Load(f)
		} else {
			f.due = 0
		}
		return true
	})
	p.agenda = agenda

	before := len(p.feeds)
	p.mostFeeds = 0 // so that the map is copied only once
	for _, f := range p.feeds {
		if !p.isNeeded(f) {
			p.forget(f)
		} else if p.owned[f.slot] == nil {
			p.unschedule(f)
		}
	}
	p.shrink()
	return before - len(p.feeds), len(p.feeds)
}

// concernsOthers reports whether other nodes must hear of a poll. One that was asked
// for may be of another node's feed.
func (p *Poller) concernsOthers(r *report) bool { return p.leases != nil && !r.job.scheduled() }
