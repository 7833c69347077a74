package postgres

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Event implements store.Database.
func (db *DB) Event(number int64) (model.Event, error) {
	found, err := readAll(db, scanEvent, `SELECT record FROM events WHERE number = $1`, number)
	return only(found, err, "event", number)
}

// LastEvents implements store.Database.
func (db *DB) LastEvents(feedID int64, entryIDs []uint64) (map[uint64]int64, error) {
	ids := make([]int64, len(entryIDs))
	for i, id := range entryIDs {
		ids[i] = int64(id)
	}
	return read(db, func(t *txn) (map[uint64]int64, error) {
		last := map[uint64]int64{}
		err := t.query(func(row pgx.Row) error {
			var id, number int64
			err := row.Scan(&id, &number)
			last[uint64(id)] = number
			return err
		}, `SELECT id, number FROM unnest($2::bigint[]) AS id,
			LATERAL (SELECT number FROM events WHERE feed = $1 AND entry = id AND entry <> 0 ORDER BY feed DESC, entry DESC, number DESC LIMIT 1) AS last`,
			feedID, ids)
		return last, err
	})
}

// Versions implements store.Database.
func (db *DB) Versions(numbers []int64) (map[int64]model.Version, error) {
	return read(db, func(t *txn) (map[int64]model.Version, error) { return t.versions(numbers) })
}

func (t *txn) versions(numbers []int64) (map[int64]model.Version, error) {
	versions := map[int64]model.Version{}
	err := t.query(func(row pgx.Row) error {
		var delivered []int64
		var swept int64
		e, err := scanEvent(withColumns(row, &delivered, &swept))
		versions[e.Number] = rules.VersionOf(e, delivered, swept)
		return err
	}, `SELECT record,
			ARRAY(SELECT webhook FROM deliveries WHERE event = number UNION ALL SELECT webhook FROM batched WHERE event = number),
			(SELECT value FROM counters WHERE name = 'swept')
		FROM events WHERE number = ANY($1)`, numbers)
	return versions, err
}

// AmendEvents implements backend.Tx.
func (t *txn) AmendEvents(numbers []int64, amend func(*model.Event)) error {
	stored, err := collect(t, scanEvent, `SELECT record FROM events WHERE number = ANY($1)`, numbers)
	if err != nil {
		return err
	}
	t.queueLock(counterSwept) // Whoever deletes events holds it.
	for _, e := range stored {
		amend(&e)
		data, err := record.EncodeEvent(e)
		if err != nil {
			return err
		}
		t.write(`UPDATE events SET record = $2 WHERE number = $1`, e.Number, data)
	}
	return nil
}

func scanEvent(row pgx.Row) (model.Event, error) {
	data, err := scanValue[[]byte](row)
	if err != nil {
		return model.Event{}, err
	}
	return decodeEvent(data)
}

func decodeEvent(data []byte) (model.Event, error) {
	e, err := record.DecodeEvent(data)
	return e, damaged(err)
}

// IsTest implements backend.Tx.
func (t *txn) IsTest(number int64) (bool, error) {
	t.queueLock(counterSwept)
	return t.exists(`SELECT FROM events WHERE number = $1 AND test`, number)
}

// LastEvent implements backend.Catalog.
func (t *txn) LastEvent() (int64, error) { return t.counter(counterEvent) }

// AddAlert implements backend.Tx.
func (t *txn) AddAlert(e model.Event) error {
	t.atEnd(func() error {
		_, err := t.addEvent(e)
		return err
	})
	return nil
}

// addEvent returns e with its number. It takes the last lock; see [txn.atEnd].
func (t *txn) addEvent(e model.Event) (model.Event, error) {
	number, err := t.addToCounter(counterEvent, 1)
	if err != nil {
		return e, err
	}
	e = rules.NumberEvent(e, number, t.now)
	t.changed(model.TopicEvents, 0)
	return e, t.writeEvent(e)
}

func (t *txn) writeEvent(e model.Event) error {
	data, err := record.EncodeEvent(e)
	if err != nil {
		return err
	}
	t.write(`INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		e.Number, e.UserID, e.FeedID, backend.Micros(e.CreatedAt), rules.IsItem(e), e.Test, data, int64(e.EntryID), e.Unlisted)
	return nil
}

// DropUnusedEvents implements backend.Tx.
func (t *txn) DropUnusedEvents(numbers []int64) error {
	t.dropUnusedEvents(numbers)
	return t.err
}

// dropUnusedEvents deletes those of the events that no delivery refers to.
// Without the lock, two processes that each delete one of an event's last two
// deliveries would both keep it for the other's.
func (t *txn) dropUnusedEvents(numbers []int64) {
	if len(numbers) == 0 {
		return
	}
	t.queueLock(counterSwept)
	t.write(`DELETE FROM events WHERE number = ANY($1)
		AND NOT EXISTS (SELECT FROM pending WHERE event = number)
		AND NOT EXISTS (SELECT FROM ended WHERE event = number)
		AND NOT EXISTS (SELECT FROM batched WHERE event = number)`, numbers)
}

// dropSweptEvents is dropUnusedEvents for those that pruning has passed.
func (t *txn) dropSweptEvents(numbers []int64) error {
	if len(numbers) == 0 {
		return nil
	}
	swept, err := t.lockCounter(counterSwept)
	if err != nil {
		return err
	}
	t.dropUnusedEvents(slices.DeleteFunc(numbers, func(number int64) bool { return number > *swept }))
	return nil
}

func (t *txn) firstEventSince(at time.Time) (int64, error) {
	var lowest, highest int64
	err := t.query(into(&lowest, &highest), `SELECT coalesce(min(number), 0), (SELECT value FROM counters WHERE name = 'event') FROM events`)
	if err != nil {
		return 0, err
	}
	return rules.FirstEventSince(at, lowest, highest, func(number int64) (time.Time, bool, error) {
		data, err := first(t, scanValue[[]byte], `SELECT record FROM events WHERE number >= $1 ORDER BY number LIMIT 1`, number)
		if data == nil {
			return time.Time{}, false, err
		}
		head, err := record.DecodeHead(data)
		return head.CreatedAt, true, damaged(err)
	})
}
