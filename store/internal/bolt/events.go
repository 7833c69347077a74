package bolt

import (
	"cmp"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Event implements store.Database.
func (db *DB) Event(number int64) (model.Event, error) {
	return view(db, func(t *txn) (model.Event, error) { return t.event(number) })
}

// The values in userEvents of the events that are not listed items.
var (
	markUnlisted = []byte{1}
	markNoItem   = []byte{2}
)

func eventsAfter(userID, number int64) span {
	return within(userEvents, userID).from(key(userID, number+1))
}

// eventsBetween returns up to limit of a user's events above after and up to through, or all for zero.
func (t *txn) eventsBetween(userID, after, through int64, limit int) (numbers []int64, _ error) {
	err := t.scan(eventsAfter(userID, after).upTo(limit), func(k, _ []byte) error {
		if lastPart(k) > through {
			return errStop
		}
		numbers = append(numbers, lastPart(k))
		return nil
	})
	return numbers, err
}

// LastEvents implements store.Database. It passes the feed's index once, newest first, and reads no event.
func (db *DB) LastEvents(feedID int64, entryIDs []uint64) (map[uint64]int64, error) {
	return view(db, func(t *txn) (map[uint64]int64, error) {
		last, missing := map[uint64]int64{}, map[uint64]bool{}
		for _, id := range entryIDs {
			missing[id] = true
		}
		err := t.scan(within(feedEvents, feedID).backFrom(key(feedID+1)), func(k, v []byte) error {
			if len(missing) == 0 {
				return errStop
			}
			if len(v) == numberSize && missing[uint64(part(v, 0))] {
				id := uint64(part(v, 0))
				last[id] = lastPart(k)
				delete(missing, id)
			}
			return nil
		})
		return last, err
	})
}

// Versions implements store.Database.
func (db *DB) Versions(numbers []int64) (map[int64]model.Version, error) {
	return view(db, func(t *txn) (map[int64]model.Version, error) { return t.versions(numbers) })
}

func (t *txn) versions(numbers []int64) (map[int64]model.Version, error) {
	versions := map[int64]model.Version{}
	for _, number := range numbers {
		e, err := t.event(number)
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		alone, aloneErr := t.ids(within(deliveries, number))
		inBatch, batchErr := t.ids(within(batched, number))
		m, marksErr := t.marks(e.UserID)
		if err := cmp.Or(err, aloneErr, batchErr, marksErr); err != nil {
			return nil, err
		}
		versions[number] = rules.VersionOf(e, append(alone, inBatch...), m.Expired())
	}
	return versions, nil
}

// AmendEvents implements backend.Tx.
func (t *txn) AmendEvents(numbers []int64, amend func(*model.Event)) error {
	for _, number := range numbers {
		e, err := t.event(number)
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		amend(&e)
		t.ChangeAccount(e.UserID, rules.Account{Bytes: -t.eventSize(number)})
		if err := t.putEvent(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) event(number int64) (model.Event, error) {
	data, err := t.get(events, key(number))
	if data == nil {
		return model.Event{}, cmp.Or(err, backend.NotFound("event", number))
	}
	return t.decodeEvent(data)
}

// listedEvent returns an event that an index or a delivery names, so that its absence is damage.
func (t *txn) listedEvent(number int64) (model.Event, error) {
	e, err := t.event(number)
	if errors.Is(err, model.ErrNotFound) {
		return e, t.damaged(err)
	}
	return e, err
}

func (t *txn) decodeEvent(data []byte) (model.Event, error) {
	e, err := record.DecodeEvent(data)
	return e, t.damaged(err)
}

// eventHead returns the zero head if there is no such event.
func (t *txn) eventHead(number int64) (record.EventHead, error) {
	data, err := t.get(events, key(number))
	if data == nil {
		return record.EventHead{}, err
	}
	head, err := record.DecodeHead(data)
	return head, t.damaged(err)
}

// IsTest implements backend.Tx.
func (t *txn) IsTest(number int64) (bool, error) {
	head, err := t.eventHead(number)
	return head.Test, err
}

// LastEvent implements backend.Catalog.
func (t *txn) LastEvent() (int64, error) { return t.counter(metaEvent) }

// AddAlert implements backend.Tx.
func (t *txn) AddAlert(e model.Event) error {
	_, err := t.addEvent(e)
	return err
}

// addEvent returns e with its number.
func (t *txn) addEvent(e model.Event) (model.Event, error) {
	last, err := t.LastEvent()
	if err != nil {
		return e, err
	}
	e = rules.NumberEvent(e, last+1, t.now)
	t.setCounter(metaEvent, e.Number)
	t.changed(model.TopicEvents, e.UserID)
	return e, t.putEvent(e)
}

func (t *txn) putEvent(e model.Event) error {
	data, err := record.EncodeEvent(e)
	if err == nil {
		t.putEventRecord(e, data)
	}
	return err
}

// putEventRecord counts the whole record in its user's account, so one that it replaces must be taken off.
func (t *txn) putEventRecord(e model.Event, data []byte) {
	var entryID, mark []byte
	if e.EntryID != 0 {
		entryID = key(int64(e.EntryID))
	}
	switch {
	case !rules.IsItem(e):
		mark = markNoItem
	case e.Unlisted:
		mark = markUnlisted
	}
	t.put(events, key(e.Number), data)
	t.put(userEvents, key(e.UserID, e.Number), mark)
	if e.FeedID != 0 {
		t.put(feedEvents, key(e.FeedID, e.Number), entryID)
	}
	t.ChangeAccount(e.UserID, rules.Account{Bytes: rules.StoredEventSize(len(data)), Last: e.Number})
}

// eventSize returns what a stored event counts for, and reads none of its text.
func (t *txn) eventSize(number int64) int64 {
	var stored []byte
	t.bbolt(func() { stored = t.bucket(events).Get(key(number)) })
	return rules.StoredEventSize(len(stored) - crc32.Size)
}

func (t *txn) dropEventIfUnused(number int64) error {
	if t.has(deliveries, key(number)) || t.has(batched, key(number)) {
		return nil
	}
	head, err := t.eventHead(number)
	if err != nil || head.Number == 0 {
		return err
	}
	t.ChangeAccount(head.UserID, rules.Account{Bytes: -t.eventSize(number)})
	t.delete(events, key(number))
	t.delete(feedEvents, key(head.FeedID, number))
	t.delete(userEvents, key(head.UserID, number))
	return nil
}

// DropUnusedEvents implements backend.Tx.
func (t *txn) DropUnusedEvents(numbers []int64) error {
	for _, number := range numbers {
		if err := t.dropEventIfUnused(number); err != nil {
			return err
		}
	}
	return nil
}

// dropExpiredEvents is DropUnusedEvents for those of a user's events that have expired.
func (t *txn) dropExpiredEvents(userID int64, numbers []int64) error {
	m, err := t.marks(userID)
	if err != nil {
		return err
	}
	return t.DropUnusedEvents(slices.DeleteFunc(numbers, func(number int64) bool { return number > m.Expired() }))
}

func (t *txn) firstEventSince(at time.Time) (int64, error) {
	lowest, lowestErr := t.firstID(within(events))
	highest, highestErr := t.LastEvent()
	if err := cmp.Or(lowestErr, highestErr); err != nil {
		return 0, err
	}
	return rules.FirstEventSince(at, lowest, highest, func(from int64) (time.Time, bool, error) {
		number, err := t.firstID(within(events).from(key(from)))
		if number == 0 {
			return time.Time{}, false, err
		}
		head, err := t.eventHead(number)
		return head.CreatedAt, true, err
	})
}
