package history

import (
	"context"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/store/model"
)

// replaySample is how many of a replay's entries are listed.
const replaySample = 100

// A Replay is the stored entries that a webhook's present settings pass, and that it has not had.
//
// The webhook has had an entry if any version of it was routed there as a new one, whatever became
// of the delivery. It gets the versions that it would have got: the first match, and the updates if it asks.
type Replay struct {
	store   Store
	webhook model.Webhook
	since   time.Time

	read         int64 // the last event that was read, which was fanned out
	awaitsFanOut bool  // fan-out has yet to pass events that are older than the webhook
	entries      []*entry
}

// An entry is what a replay remembers of one, so that it need not keep its text.
type entry struct {
	versions []version
	last     int64 // its last version, chosen or not
	copyOf   int64
	size     int
	had      having // by its last version
}

type version struct {
	number    int64
	as        model.EventType
	undecided bool
}

// ChooseReplay finds the entries from since on. It only reads.
func ChooseReplay(ctx context.Context, st Store, w model.Webhook, since time.Time) (*Replay, error) {
	span, err := st.Span(w.UserID, since, time.Time{})
	if err != nil {
		return nil, err
	}
	from, err := startFor(st, w.UserID, since, w)
	if err != nil {
		return nil, err
	}
	r := &Replay{store: st, webhook: w, since: since, read: span.Routed}
	c := chooser{Replay: r, after: span.After, copies: newCopies(st, from)}
	c.byLast, c.byFirst, c.edits = map[int64]*entry{}, map[int64]*entry{}, map[int64]having{}
	walk := newWalk(ctx, st)
	if c.selection, err = walk.selectFor(w); err != nil {
		return nil, err
	}
	c.selection.replayedTo = w.ID
	err = walk.eachPage(ctx, model.HistoryQuery{UserID: w.UserID, After: from.after, Before: r.read + 1}, func(page []model.Event) (bool, error) {
		progress.Report(ctx, page[0].Number-from.after, r.read-from.after)
		return true, c.readPage(page)
	})
	if err != nil {
		return nil, err
	}
	c.dropWhatItHasHad()
	unrouted, err := st.History(model.HistoryQuery{UserID: w.UserID, After: max(r.read, span.After), Before: w.After + 1, Limit: 1})
	r.awaitsFanOut = len(unrouted) > 0
	return r, err
}

// firstEvents returns the first event of each entry that is to be sent.
func (r *Replay) firstEvents() (versions []version) {
	for _, e := range r.entries {
		if e.copyOf == 0 {
			versions = append(versions, e.versions[0])
		}
	}
	return versions
}

// Count returns how many entries the webhook would get.
func (r *Replay) Count() int { return len(r.firstEvents()) }

// Oldest returns the first of the entries.
func (r *Replay) Oldest() ([]Mention, error) {
	first := r.firstEvents()
	sample := Sample{limit: replaySample}
	for some := range slices.Chunk(first[:min(len(first), replaySample)], firstPage) {
		stored, err := r.store.Versions(numbersOf(some))
		if err != nil {
			return nil, err
		}
		for _, v := range some {
			if found, isStored := stored[v.number]; isStored {
				sample.add(sentAs(&found.Event, v.as))
			}
		}
	}
	return sample.Newest(), nil
}

func numbersOf(versions []version) []int64 {
	numbers := make([]int64, len(versions))
	for i, v := range versions {
		numbers[i] = v.number
	}
	return numbers
}
