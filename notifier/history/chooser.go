package history

import (
	"slices"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A having says what a webhook has really had of an entry.
type having int

const (
	hadNothing having = iota
	hadUpdates        // and only those, as when it was added or mended between two versions
	hadEntry          // as a new one, or Dedupe has held it back
)

// A chooser finds the entries of a replay, in one pass over the events.
type chooser struct {
	*Replay
	after     int64 // the events up to it are before the period
	selection *selection
	copies    *copies

	byLast, byFirst map[int64]*entry // by its last version so far, and by the first that is chosen
	edits           map[int64]having // by the last edit so far of each entry of which the webhook has had anything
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
	hadBy := slices.Clone(e.HadBy)
	var sent *model.Event
	for _, d := range deliveries {
		hadBy = append(hadBy, d.ID.Webhook)
		if d.ID.Webhook == c.webhook.ID {
			sent = new(d.Sends(*e))
			c.noteSent(sent, chosen)
		}
	}
	had := c.havingBy(e, sent)
	if chosen != nil {
		delete(c.byLast, e.Previous)
		c.byLast[e.Number] = chosen
		chosen.last, chosen.had = e.Number, had
	}
	if had != hadNothing || e.Number <= c.after {
		return nil
	}

	choice, err := c.selection.chooseFor(c.webhook.ID, e, hadBy...)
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

// havingBy returns what the webhook had had of an entry by its event e, which it got as sent, if at all.
func (c *chooser) havingBy(e, sent *model.Event) having {
	had, isKnown := c.edits[e.Previous]
	delete(c.edits, e.Previous)
	if !isKnown && c.selection.walk.versions[e.Previous].Reached(c.webhook.ID) {
		had = hadEntry // In doubt too, if that version is from before the pass.
	}
	switch {
	case sent != nil && sent.Type == model.ItemUpdated:
		had = max(had, hadUpdates)
	case sent != nil, had == hadNothing && slices.Contains(e.HadBy, c.webhook.ID):
		had = hadEntry
	}
	if had != hadNothing && e.Type == model.ItemUpdated {
		c.edits[e.Number] = had
	}
	return had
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

// dropWhatItHasHad leaves, of an entry whose updates the webhook has had, only its announcement.
func (c *chooser) dropWhatItHasHad() {
	c.entries = slices.DeleteFunc(c.entries, func(e *entry) bool {
		return e.had == hadEntry || e.had == hadUpdates && e.versions[0].as != model.ItemCreated
	})
	for _, e := range c.entries {
		if e.had == hadUpdates {
			e.versions = e.versions[:1]
		}
	}
}
