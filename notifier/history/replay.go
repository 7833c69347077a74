package history

import (
	"context"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// replaySample is how many of a replay's entries are listed.
const replaySample = 100

// A Replay is the stored entries that a webhook's present settings pass, and that it has not had.
//
// The webhook has had an entry if any version of it was routed there, whatever became of the
// delivery. It gets the versions that it would have got: the first match, and the updates if it asks.
type Replay struct {
	store   Store
	webhook model.Webhook
	since   time.Time

	read     int64 // the last event that was read, which was fanned out
	isBehind bool  // fan-out has yet to pass events that are older than the webhook
	entries  []*entry
}

// An entry is what a replay remembers of one, so that it need not keep its text.
type entry struct {
	versions []version
	last     int64 // its last version, chosen or not
	copyOf   int64
	size     int
	isHad    bool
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
	c.byLast, c.byFirst, c.hadEdits = map[int64]*entry{}, map[int64]*entry{}, map[int64]bool{}
	walk := newWalk(ctx, st)
	if c.selection, err = walk.selectFor(w); err != nil {
		return nil, err
	}
	err = walk.eachPage(ctx, model.HistoryQuery{UserID: w.UserID, After: from.after, Before: r.read + 1}, func(page []model.Event) (bool, error) {
		progress.Report(ctx, page[0].Number-from.after, r.read-from.after)
		return true, c.readPage(page)
	})
	if err != nil {
		return nil, err
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return e.isHad })
	unrouted, err := st.History(model.HistoryQuery{UserID: w.UserID, After: max(r.read, span.After), Before: w.After + 1, Limit: 1})
	r.isBehind = len(unrouted) > 0
	return r, err
}

type chooser struct {
	*Replay
	after     int64 // the events up to it are before the period
	selection *selection
	copies    *copies

	byLast, byFirst map[int64]*entry // by its last version so far, and by the first that is chosen
	hadEdits        map[int64]bool   // the last edits so far of the entries that the webhook has had
}

func (c *chooser) readPage(page []model.Event) error {
	numbers := make([]int64, len(page))
	for i := range page {
		numbers[i] = page[i].Number
	}
	deliveries, err := c.store.DeliveriesOf(numbers)
	c.copies.beginPage(page)
	for i := 0; i < len(page) && err == nil; i++ {
		err = c.readEvent(&page[i], deliveries[page[i].Number])
	}
	return err
}

func (c *chooser) readEvent(e *model.Event, deliveries []model.Delivery) error {
	chosen := c.byLast[e.Previous]
	if chosen != nil {
		delete(c.byLast, e.Previous)
		chosen.last = e.Number
		c.byLast[e.Number] = chosen
	}
	had := slices.Clone(e.HadBy)
	for _, d := range deliveries {
		had = append(had, d.ID.Webhook)
		if d.ID.Webhook == c.webhook.ID {
			c.noteSent(new(d.Sends(*e)), chosen)
		}
	}
	isHad := slices.Contains(had, c.webhook.ID) || c.hadEarlier(e)
	if isHad && e.Type == model.ItemUpdated {
		c.hadEdits[e.Number] = true
	}
	if isHad && chosen != nil {
		chosen.isHad = true
	}
	if isHad || e.Number <= c.after {
		return nil
	}

	choice, err := c.selection.chooseFor(c.webhook.ID, e, had...)
	if err != nil || choice.As == "" {
		return err
	}
	original, err := c.copies.admit(&c.webhook, sentAs(e, choice.As))
	if chosen == nil {
		chosen = &entry{last: e.Number, copyOf: original}
		c.entries = append(c.entries, chosen)
		c.byLast[e.Number], c.byFirst[e.Number] = chosen, chosen
	}
	chosen.versions = append(chosen.versions, version{e.Number, choice.As, choice.Undecided})
	chosen.size += format.Size([]model.Event{*e})
	return err
}

// hadEarlier reports whether the webhook has had a version before e. An edit that
// an older release stored does not say so itself.
func (c *chooser) hadEarlier(e *model.Event) bool {
	defer delete(c.hadEdits, e.Previous)
	return c.hadEdits[e.Previous] || c.selection.walk.versions[e.Previous].Reached(c.webhook.ID)
}

// noteSent tells Dedupe of an event that the webhook has really got. If that is a copy
// of a chosen entry, the two change places: the webhook has had the post.
// own is e's own entry, if an earlier version of that is chosen.
func (c *chooser) noteSent(e *model.Event, own *entry) {
	if original := c.byFirst[c.copies.ledger.Original(&c.webhook, e)]; original != nil {
		original.copyOf = e.Number
		c.copies.withdraw(&c.webhook, original.versions[0].number, e)
	}
	if own != nil {
		c.copies.withdraw(&c.webhook, own.versions[0].number, e)
	}
	c.copies.ledger.Note(&c.webhook, e, 0)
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
