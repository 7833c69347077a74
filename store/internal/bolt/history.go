package bolt

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Span implements store.Database.
func (db *DB) Span(userID int64, since, until time.Time) (model.Span, error) {
	return view(db, func(t *txn) (model.Span, error) {
		m, err := t.marks(userID)
		if err != nil {
			return model.Span{}, err
		}
		return rules.NewSpan(m, since, until, t.firstEventSince)
	})
}

// History implements store.Database.
func (db *DB) History(q model.HistoryQuery) ([]model.Event, error) {
	index, owner := userEvents, q.UserID
	if q.FeedID != 0 {
		index, owner = feedEvents, q.FeedID
	}
	s := within(index, owner).from(key(owner, q.After+1))
	if q.Newest {
		s = s.backFrom(key(owner, q.Before))
	}
	return view(db, func(t *txn) ([]model.Event, error) {
		page := rules.HistoryPage{Query: q}
		err := t.scan(s, func(k, mark []byte) error {
			number := lastPart(k)
			switch {
			case number <= q.After, number >= q.Before, page.IsFull():
				return errStop
			case bytes.Equal(mark, markNoItem), q.Listed && bytes.Equal(mark, markUnlisted):
				return nil
			}
			e, err := t.listedEvent(number)
			page.Add(e)
			return err
		})
		return page.Events, err
	})
}

// FeedTags implements store.Database.
func (db *DB) FeedTags(feedIDs []int64) (map[int64][]string, error) {
	return view(db, func(t *txn) (map[int64][]string, error) {
		tags := map[int64][]string{}
		for _, id := range feedIDs {
			f, err := t.Feed(id)
			if err != nil && !errors.Is(err, model.ErrNotFound) {
				return nil, err
			}
			if err == nil && f.RetiredAt.IsZero() {
				tags[id] = f.Tags
			}
		}
		return tags, nil
	})
}

// DeliveriesOf implements store.Database.
func (db *DB) DeliveriesOf(numbers []int64) (map[int64][]model.Delivery, error) {
	return view(db, func(t *txn) (map[int64][]model.Delivery, error) { return t.deliveriesOf(numbers) })
}

func (t *txn) deliveriesOf(numbers []int64) (map[int64][]model.Delivery, error) {
	found := map[int64][]model.Delivery{}
	for _, number := range numbers {
		alone, aloneErr := collect(t, within(deliveries, number), t.decodeDelivery)
		inBatch, batchErr := collect(t, within(batched, number), func(k, first []byte) (model.Delivery, error) {
			return t.listedDelivery(model.DeliveryID{Webhook: lastPart(k), Event: part(first, 0)})
		})
		if err := cmp.Or(aloneErr, batchErr); err != nil {
			return nil, err
		}
		if len(alone)+len(inBatch) > 0 {
			found[number] = append(alone, inBatch...)
		}
	}
	return found, nil
}

// Announcements implements store.Database.
func (db *DB) Announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error) {
	return view(db, func(t *txn) (map[dedupe.Link]dedupe.Announcement, error) { return t.announcements(links) })
}

// SaveReplay implements store.Database.
func (db *DB) SaveReplay(r model.Replay) (model.Replayed, error) {
	return update(db, func(t *txn) (model.Replayed, error) {
		var state rules.ReplayState
		var m rules.Marks
		var errs [5]error
		state.Webhook, errs[0] = t.Webhook(r.Webhook)
		m, errs[1] = t.marks(state.Webhook.UserID)
		state.Swept = m.Expired()
		state.Versions, errs[2] = t.versions(rules.ReplayedVersions(r.Entries...))
		state.Announced, errs[3] = t.announcements(rules.ReplayedLinks(state.Webhook, r.Entries...))
		state.Edited, errs[4] = t.editedSince(r)
		if err := cmp.Or(errs[:]...); err != nil {
			return model.Replayed{}, err
		}
		return backend.SaveReplay(t, r, state)
	})
}

// editedSince returns the entries of a replay's feeds that have an event after r.Read.
func (t *txn) editedSince(r model.Replay) (map[rules.FeedEntry]bool, error) {
	edited, isRead := map[rules.FeedEntry]bool{}, map[int64]bool{}
	for _, entry := range r.Entries {
		feedID := entry.Events[0].FeedID
		if isRead[feedID] {
			continue
		}
		isRead[feedID] = true
		err := t.scan(within(feedEvents, feedID).from(key(feedID, r.Read+1)), func(_, entryID []byte) error {
			if len(entryID) == numberSize {
				edited[rules.FeedEntry{Feed: feedID, Entry: uint64(part(entryID, 0))}] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return edited, nil
}
