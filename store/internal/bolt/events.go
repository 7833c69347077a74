package bolt

import (
	"cmp"
	"errors"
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

// markUnlisted is the value in userEvents of an unlisted event.
var markUnlisted = []byte{1}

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
	swept, sweptErr := t.counter(metaSwept)
	versions := map[int64]model.Version{}
	for _, number := range numbers {
		e, err := t.event(number)
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		alone, aloneErr := t.ids(within(deliveries, number))
		inBatch, batchErr := t.ids(within(batched, number))
		if err := cmp.Or(err, aloneErr, batchErr); err != nil {
			return nil, err
		}
		versions[number] = rules.VersionOf(e, append(alone, inBatch...), swept)
	}
	return versions, sweptErr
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
	t.changed(model.TopicEvents, 0)
	return e, t.putEvent(e)
}

func (t *txn) putEvent(e model.Event) error {
	data, err := record.EncodeEvent(e)
	if err != nil {
		return err
	}
	t.put(events, key(e.Number), data)
	var entryID, mark []byte
	if e.EntryID != 0 {
		entryID = key(int64(e.EntryID))
	}
	if e.Unlisted {
		mark = markUnlisted
	}
	if e.FeedID != 0 {
		t.put(feedEvents, key(e.FeedID, e.Number), entryID)
	}
	if rules.IsItem(e) {
		t.put(userEvents, key(e.UserID, e.Number), mark)
	}
	return nil
}

func (t *txn) dropEventIfUnused(number int64) error {
	if t.has(deliveries, key(number)) || t.has(batched, key(number)) {
		return nil
	}
	head, err := t.eventHead(number)
	if err != nil {
		return err
	}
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

// dropSweptEvents is DropUnusedEvents for those that pruning has passed.
func (t *txn) dropSweptEvents(numbers []int64) error {
	swept, err := t.counter(metaSwept)
	if err != nil {
		return err
	}
	return t.DropUnusedEvents(slices.DeleteFunc(numbers, func(number int64) bool { return number > swept }))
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
