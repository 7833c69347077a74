package postgres

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Event implements store.Store.Event.
func (db *DB) Event(number int64) (model.Event, error) {
	found, err := read(db, func(t *txn) ([]model.Event, error) { return t.eventsWhere(`number = $1`, number), nil })
	return only(found, err, "event", number)
}

// Events implements store.Store.Events.
func (db *DB) Events(userID, after int64, limit int) ([]model.Event, error) {
	return read(db, func(t *txn) ([]model.Event, error) {
		return t.eventsWhere(`user_id = $1 AND item AND number > $2 ORDER BY user_id, number LIMIT $3`, userID, after, rules.PageSize(limit)), nil
	})
}

func (t *txn) eventsWhere(condition string, args ...any) (all []model.Event) {
	for scan := range t.query(`SELECT record FROM events WHERE `+condition, args...) {
		var data []byte
		scan(&data)
		all = append(all, intact(record.DecodeEvent(data)))
	}
	return all
}

func (t *txn) isTest(number int64) bool {
	return t.exists(`SELECT FROM events WHERE number = $1 AND test`, number)
}

// addEvent takes the last lock; see [txn.atEnd].
func (t *txn) addEvent(e model.Event) model.Event {
	e = rules.NumberEvent(e, t.nextID(counterEvent), t.now)
	t.writeEvent(e)
	t.changed(model.TopicEvents, 0)
	return e
}

func (t *txn) writeEvent(e model.Event) {
	t.write(`INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		e.Number, e.UserID, e.FeedID, backend.Micros(e.CreatedAt), rules.IsItem(e), e.Test, encoded(record.EncodeEvent(e)))
}

// dropUnusedEvents deletes those of the events that no delivery refers to.
// Without the lock, two processes that each delete one of an event's last two
// deliveries would both keep it for the other's.
func (t *txn) dropUnusedEvents(numbers []int64) {
	if len(numbers) == 0 {
		return
	}
	t.lockCounter(counterSwept)
	t.write(`DELETE FROM events WHERE number = ANY($1)
		AND NOT EXISTS (SELECT FROM pending WHERE event = number)
		AND NOT EXISTS (SELECT FROM ended WHERE event = number)
		AND NOT EXISTS (SELECT FROM batched WHERE event = number)`, numbers)
}

// dropSweptEvents is dropUnusedEvents for those that pruning has passed.
func (t *txn) dropSweptEvents(numbers []int64) {
	var passed []int64
	for _, number := range numbers {
		if number <= *t.lockCounter(counterSwept) {
			passed = append(passed, number)
		}
	}
	t.dropUnusedEvents(passed)
}

func (t *txn) firstEventSince(at time.Time) int64 {
	var lowest, highest int64
	first(t.query(`SELECT coalesce(min(number), 0), (SELECT value FROM counters WHERE name = 'event') FROM events`), &lowest, &highest)
	number, err := rules.FirstEventSince(at, lowest, highest, func(number int64) (time.Time, bool, error) {
		var data []byte
		if !first(t.query(`SELECT record FROM events WHERE number >= $1 ORDER BY number LIMIT 1`, number), &data) {
			return time.Time{}, false, nil
		}
		return intact(record.DecodeHead(data)).CreatedAt, true, nil
	})
	must(err)
	return number
}
