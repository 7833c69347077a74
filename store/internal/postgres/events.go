package postgres

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// eventsBetween selects the events of user $1 above $2 and up to $3. With ANY, only the user's index gives the order.
const eventsBetween = `FROM events WHERE user_id = ANY(ARRAY[$1::bigint]) AND number > $2 AND number <= $3 ORDER BY user_id, number`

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
		var m rules.Marks
		e, err := scanEvent(withColumns(row, append(marksInto(&m), &delivered)...))
		versions[e.Number] = rules.VersionOf(e, delivered, m.Expired())
		return err
	}, `SELECT record, `+marksColumns+`,
			ARRAY(SELECT webhook FROM deliveries WHERE event = number UNION ALL SELECT webhook FROM batched WHERE event = number)
		FROM events LEFT JOIN accounts a USING (user_id) WHERE number = ANY($1)`, numbers)
	return versions, err
}

// AmendEvents implements backend.Tx. Their user must be locked.
func (t *txn) AmendEvents(numbers []int64, amend func(*model.Event)) error {
	stored, err := collect(t, scanValue[[]byte], `SELECT record FROM events WHERE number = ANY($1)`, numbers)
	if err != nil {
		return err
	}
	for _, old := range stored {
		e, err := decodeEvent(old)
		if err != nil {
			return err
		}
		amend(&e)
		data, err := record.EncodeEvent(e)
		if err != nil {
			return err
		}
		t.write(`UPDATE events SET record = $2 WHERE number = $1`, e.Number, data)
		t.ChangeAccount(e.UserID, rules.Account{Bytes: int64(len(data) - len(old))})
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
	t.lockOwners([]int64{number})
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
	t.changed(model.TopicEvents, e.UserID)
	return e, t.writeEvent(e)
}

func (t *txn) writeEvent(e model.Event) error {
	data, err := record.EncodeEvent(e)
	if err != nil {
		return err
	}
	var rows eventRows
	rows.add(e, data)
	t.writeEvents(&rows)
	return nil
}

// eventRows are the columns of new events, so that one statement inserts many.
type eventRows struct {
	numbers, users, feeds, created, entries []int64
	items, tests, unlisted                  []bool
	records                                 [][]byte
	bytes                                   int
}

func (r *eventRows) add(e model.Event, data []byte) {
	r.numbers = append(r.numbers, e.Number)
	r.users = append(r.users, e.UserID)
	r.feeds = append(r.feeds, e.FeedID)
	r.created = append(r.created, backend.Micros(e.CreatedAt))
	r.entries = append(r.entries, int64(e.EntryID))
	r.items = append(r.items, rules.IsItem(e))
	r.tests = append(r.tests, e.Test)
	r.unlisted = append(r.unlisted, e.Unlisted)
	r.records = append(r.records, data)
	r.bytes += len(data)
}

// writeEvents inserts the rows, and empties them.
func (t *txn) writeEvents(r *eventRows) {
	if r.numbers == nil {
		return
	}
	t.write(`INSERT INTO events SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[],
		$5::boolean[], $6::boolean[], $7::bytea[], $8::bigint[], $9::boolean[])`,
		r.numbers, r.users, r.feeds, r.created, r.items, r.tests, r.records, r.entries, r.unlisted)
	for i, data := range r.records {
		t.ChangeAccount(r.users[i], rules.Account{Bytes: rules.StoredEventSize(len(data)), Last: r.numbers[i]})
	}
	*r = eventRows{}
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
	t.lockOwners(numbers)
	t.err = t.query(func(row pgx.Row) error {
		var userID int64
		var size int
		err := row.Scan(&userID, &size)
		t.ChangeAccount(userID, rules.Account{Bytes: -rules.StoredEventSize(size)})
		return err
	}, `DELETE FROM events WHERE number = ANY($1)
		AND NOT EXISTS (SELECT FROM pending WHERE event = number)
		AND NOT EXISTS (SELECT FROM ended WHERE event = number)
		AND NOT EXISTS (SELECT FROM batched WHERE event = number)
		RETURNING user_id, octet_length(record)`, numbers)
}

// dropExpiredEvents is dropUnusedEvents for those that have expired.
func (t *txn) dropExpiredEvents(numbers []int64) error {
	if len(numbers) == 0 {
		return nil
	}
	t.lockOwners(numbers)
	var expired []int64
	err := t.query(func(row pgx.Row) error {
		var number, userID int64
		var m rules.Marks
		err := row.Scan(append(marksInto(&m), &number, &userID)...)
		m.Account = m.Account.Plus(t.accounts[userID])
		if swept := t.counters[counterSwept]; swept != nil {
			m.Swept = swept.value
		}
		if number <= m.Expired() {
			expired = append(expired, number)
		}
		return err
	}, `SELECT `+marksColumns+`, number, user_id FROM events LEFT JOIN accounts a USING (user_id) WHERE number = ANY($1)`, numbers)
	if err != nil {
		return err
	}
	return t.DropUnusedEvents(expired)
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
