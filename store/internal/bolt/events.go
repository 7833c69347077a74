package bolt

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Event implements store.Store.Event.
func (db *DB) Event(number int64) (model.Event, error) {
	return view(db, func(t *txn) (model.Event, error) { return t.event(number) })
}

// Events implements store.Store.Events.
func (db *DB) Events(userID, after int64, limit int) ([]model.Event, error) {
	return view(db, func(t *txn) (page []model.Event, _ error) {
		for k := range t.scan(userEvents, key(userID), key(userID, max(after, 0)+1)) {
			if len(page) == rules.PageSize(limit) {
				break
			}
			e, err := t.event(part(k, 1))
			if err != nil {
				return nil, err
			}
			page = append(page, e)
		}
		return page, nil
	})
}

func (t *txn) event(number int64) (model.Event, error) {
	data := t.get(events, key(number))
	if data == nil {
		return model.Event{}, backend.NotFound("event", number)
	}
	return decodeEvent(data), nil
}

func (t *txn) eventHead(number int64) record.EventHead {
	if data := t.get(events, key(number)); data != nil {
		return decodeHead(data)
	}
	return record.EventHead{}
}

func (t *txn) addEvent(e model.Event) model.Event {
	e = rules.NumberEvent(e, t.counter(metaEvent)+1, t.now)
	t.setCounter(metaEvent, e.Number)
	t.putEvent(e)
	t.changed(model.TopicEvents, 0)
	return e
}

func (t *txn) putEvent(e model.Event) {
	t.put(events, key(e.Number), encoded(record.EncodeEvent(e)))
	if e.FeedID != 0 {
		t.put(feedEvents, key(e.FeedID, e.Number), nil)
	}
	if rules.IsItem(e) {
		t.put(userEvents, key(e.UserID, e.Number), nil)
	}
}

func (t *txn) dropEventIfUnused(number int64) {
	if t.has(deliveries, key(number)) || t.has(batched, key(number)) {
		return
	}
	head := t.eventHead(number)
	t.delete(events, key(number))
	t.delete(feedEvents, key(head.FeedID, number))
	t.delete(userEvents, key(head.UserID, number))
}

func (t *txn) firstEventSince(at time.Time) int64 {
	var lowest int64
	for k := range t.scan(events, nil, nil) {
		lowest = part(k, 0)
		break
	}
	number, err := rules.FirstEventSince(at, lowest, t.counter(metaEvent), func(number int64) (time.Time, bool, error) {
		for _, v := range t.scan(events, nil, key(number)) {
			return decodeHead(v).CreatedAt, true, nil
		}
		return time.Time{}, false, nil
	})
	must(err)
	return number
}
