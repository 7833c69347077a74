package store

import (
	"cmp"
	"math"
	"sort"
	"time"
)

// Event returns one event.
func (s *Store) Event(number int64) (Event, error) {
	return view(s, func(t *txn) (Event, error) { return t.event(number) })
}

// Events returns up to limit of a user's item events numbered above after,
// oldest first. Tests are not among them.
func (s *Store) Events(userID, after int64, limit int) ([]Event, error) {
	return view(s, func(t *txn) (page []Event, _ error) {
		for k := range t.scan(userEvents, key(userID), key(userID, max(after, 0)+1)) {
			if len(page) == cmp.Or(limit, defaultPage) {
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

func (t *txn) event(number int64) (Event, error) {
	e, found := load[Event](t, events, key(number))
	if !found {
		return e, notFound("event", number)
	}
	return e, nil
}

// eventHead is the part of an Event that indexes and pruning need.
type eventHead struct {
	CreatedAt time.Time `json:"created"`
	UserID    int64     `json:"user"`
	FeedID    int64     `json:"feedId"`
	Test      bool      `json:"test"`
}

func (t *txn) eventHead(number int64) eventHead {
	head, _ := load[eventHead](t, events, key(number))
	return head
}

func (t *txn) addEvent(e Event) Event {
	e.Number = t.counter(metaEvent) + 1
	if e.CreatedAt.IsZero() {
		e.CreatedAt = t.now
	}
	t.setCounter(metaEvent, e.Number)
	t.put(events, key(e.Number), encode(e))
	if e.FeedID != 0 {
		t.put(feedEvents, key(e.FeedID, e.Number), nil)
	}
	if !e.Test && (e.Type == ItemCreated || e.Type == ItemUpdated) {
		t.put(userEvents, key(e.UserID, e.Number), nil)
	}
	t.changed(TopicEvents, 0)
	return e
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

// firstEventSince bisects for the lowest number that no event before at has
// reached. Events are numbered in the order of their creation.
func (t *txn) firstEventSince(at time.Time) int64 {
	first, _ := t.bucket(events).Cursor().First()
	if first == nil {
		return math.MaxInt64
	}
	low := part(first, 0)
	return low + int64(sort.Search(int(t.counter(metaEvent)+1-low), func(i int) bool {
		k, v := t.bucket(events).Cursor().Seek(key(low + int64(i)))
		return k == nil || !decode[eventHead](v).CreatedAt.Before(at)
	}))
}
