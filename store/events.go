package store

import (
	"bytes"
	"cmp"
	"math"
	"slices"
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
	record := t.get(events, key(number))
	if record == nil {
		return Event{}, notFound("event", number)
	}
	return decodeEvent(record), nil
}

// encodeEvent writes a line of JSON and then, as they are, the entry's summary
// and content. They are most of an event, and every delivery reads them.
func encodeEvent(e Event) []byte {
	summary, content := e.Entry.Summary, e.Entry.ContentHTML
	e.Entry.Summary, e.Entry.ContentHTML = "", ""
	line := encode(e)
	if summary == "" && content == "" {
		return line
	}
	return slices.Concat(line, key(int64(len(summary)), int64(len(content))), []byte(summary), []byte(content))
}

func decodeEvent(record []byte) Event {
	line, rest, _ := bytes.Cut(record, newline)
	e := decode[Event](line)
	if len(rest) > 0 {
		texts, summary := string(rest[2*8:]), part(rest, 0)
		if summary+part(rest, 1) != int64(len(texts)) {
			panic("an event's text has the wrong length")
		}
		e.Entry.Summary, e.Entry.ContentHTML = texts[:summary], texts[summary:]
	}
	return e
}

var newline = []byte("\n")

// eventHead is the part of an Event that indexes and pruning need.
type eventHead struct {
	CreatedAt time.Time `json:"created"`
	UserID    int64     `json:"user"`
	FeedID    int64     `json:"feedId"`
	Test      bool      `json:"test"`
}

func decodeHead(record []byte) eventHead {
	line, _, _ := bytes.Cut(record, newline)
	return decode[eventHead](line)
}

func (t *txn) eventHead(number int64) eventHead {
	if record := t.get(events, key(number)); record != nil {
		return decodeHead(record)
	}
	return eventHead{}
}

func (t *txn) addEvent(e Event) Event {
	e.Number = t.counter(metaEvent) + 1
	if e.CreatedAt.IsZero() {
		e.CreatedAt = t.now
	}
	t.setCounter(metaEvent, e.Number)
	t.put(events, key(e.Number), encodeEvent(e))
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
		return k == nil || !decodeHead(v).CreatedAt.Before(at)
	}))
}
