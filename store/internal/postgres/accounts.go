package postgres

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// lockClassUser goes with a user's id. That lock guards the user's marks, and the
// amending and deleting of their events. A poll does not need it.
const lockClassUser = 0x66656566

// lockUsers locks users before any statement that follows.
func (t *txn) lockUsers(ids ...int64) {
	if ids = notLoaded(t.lockedUsers, ids); ids != nil {
		t.exec(`SELECT pg_advisory_xact_lock($1, id::bit(32)::int) FROM unnest($2::bigint[]) AS id`, lockClassUser, slices.Sorted(slices.Values(ids)))
	}
}

// lockOwners is lockUsers for the users of some events.
func (t *txn) lockOwners(events []int64) {
	t.exec(`SELECT pg_advisory_xact_lock($1, user_id::bit(32)::int)
		FROM (SELECT DISTINCT user_id FROM events WHERE number = ANY($2) ORDER BY user_id) AS owners`, lockClassUser, events)
}

// marksColumns are the columns of a rules.Marks, for a query that has accounts as a.
const marksColumns = `coalesce(a.bytes, 0), coalesce(a.last, 0), coalesce(a.routed, 0), coalesce(a.swept, 0), coalesce(a.passed, 0), coalesce(a.settled, 0),
	(SELECT value FROM counters WHERE name = 'event'), (SELECT value FROM counters WHERE name = 'swept'), (SELECT value FROM counters WHERE name = 'cursor')`

// marksInto returns the variables for marksColumns.
func marksInto(m *rules.Marks) []any {
	a := &m.Account
	return []any{&a.Bytes, &a.Last, &a.Routed, &a.Swept, &a.Passed, &a.Settled, &m.Last, &m.Swept, &m.Cursor}
}

// prefetchMarks reads a user's marks, with the transaction's changes, during the next round trip.
func (t *txn) prefetchMarks(userID int64, m *rules.Marks) {
	t.prefetch(func(row pgx.Row) error {
		err := row.Scan(marksInto(m)...)
		m.Account = m.Account.Plus(t.accounts[userID])
		return err
	}, `SELECT `+marksColumns+` FROM (SELECT) AS always LEFT JOIN accounts a ON user_id = $1`, userID)
}

func (t *txn) marks(userID int64) (rules.Marks, error) {
	var m rules.Marks
	t.prefetchMarks(userID, &m)
	err := t.flush()
	return m, err
}

// Account is a step of package store.
func (db *DB) Account(userID int64) (rules.Account, error) {
	m, err := read(db, func(t *txn) (rules.Marks, error) { return t.marks(userID) })
	return m.Account, err
}

// ChangeAccount implements backend.Tx. The changes of one commit are saved once, at its end.
func (t *txn) ChangeAccount(userID int64, change rules.Account) {
	t.writes++
	t.accounts[userID] = t.accounts[userID].Plus(change)
}

// countDelivery changes the account of a delivery's owner. If its webhook is gone, its event says who that is.
func (t *txn) countDelivery(old, d model.Delivery) (err error) {
	change := rules.DeliveryChange(old, d)
	if change == (rules.Account{}) {
		return nil
	}
	if w := t.webhooks[d.ID.Webhook]; w != nil {
		t.owners[w.id] = w.user
	} else if t.owners[d.ID.Webhook] == 0 {
		t.owners[d.ID.Webhook], err = t.number(`SELECT user_id FROM events WHERE number = $1`, d.ID.Event)
	}
	t.ChangeAccount(t.owners[d.ID.Webhook], change)
	return err
}

// saveAccounts is rules.Account.Plus on the server, so it need not wait for a row before the commit.
func (t *txn) saveAccounts() error {
	for _, userID := range slices.Sorted(maps.Keys(t.accounts)) {
		c := t.accounts[userID]
		t.write(`INSERT INTO accounts AS a VALUES ($1, $2, $3, $4, $5, $6, nullif($7::bigint, 0)) ON CONFLICT (user_id) DO UPDATE
			SET bytes = a.bytes + $2, last = greatest(a.last, $3), routed = greatest(a.routed, $4),
				swept = greatest(a.swept, $5), passed = greatest(a.passed, $6), settled = least(a.settled, excluded.settled)`,
			userID, c.Bytes, c.Last, c.Routed, c.Swept, c.Passed, c.Settled)
	}
	return t.err
}

// Rewind is a step of package store. It is one statement, so it loses no delivery that is settled meanwhile.
func (db *DB) Rewind(userID int64) error {
	return db.commit(func(t *txn) error {
		t.lockUsers(userID)
		t.write(`UPDATE accounts SET passed = settled - 1, settled = NULL WHERE user_id = $1 AND settled <= passed`, userID)
		return nil
	})
}

// DropOldest is a step of package store.
func (db *DB) DropOldest(userID, limit int64) error {
	return db.commit(func(t *txn) error {
		owned, err := t.CountWebhooks(userID)
		if err != nil {
			return err
		}
		before, err := t.marks(userID)
		if err != nil {
			return err
		}
		held, err := t.lockHeldEvents(userID, before.Account, rules.RoomChunk(int(owned.Total+owned.Retired)))
		if err != nil {
			return err
		}
		m, err := t.marks(userID)
		if err != nil || m.Account.Bytes <= limit || m.Account.Passed != before.Account.Passed {
			return err // Another process is making room too.
		}
		m.Account.Routed = before.Account.Routed // No later event was read.
		return backend.MakeRoom(t, userID, m.Account, held, limit)
	})
}

// lockHeldEvents returns the next events of an account. It locks the webhooks that hold them, and the user.
func (t *txn) lockHeldEvents(userID int64, a rules.Account, limit int) ([]rules.HeldEvent, error) {
	var numbers []int64
	held, err := collect(t, func(row pgx.Row) (e rules.HeldEvent, _ error) {
		var size int
		err := row.Scan(&e.Number, &e.IsItem, &size)
		e.Size = rules.StoredEventSize(size)
		numbers = append(numbers, e.Number)
		return e, err
	}, `SELECT number, item, octet_length(record) `+eventsBetween+` LIMIT $4`, userID, a.Passed, a.Routed, limit)
	if err != nil {
		return nil, err
	}
	holders, err := t.numbers(`SELECT webhook FROM deliveries WHERE event = ANY($1) UNION SELECT webhook FROM batched WHERE event = ANY($1)`, numbers)
	if err != nil {
		return nil, err
	}
	t.prefetchWebhooks(holders)
	t.lockUsers(userID)
	found, err := t.deliveriesOf(numbers)
	// A webhook that is not locked has been removed, or has got a replay since. What is settled of it is left for later.
	isLeft := func(d model.Delivery) bool { return t.webhooks[d.ID.Webhook] == nil && !rules.IsOwed(d) }
	for i, e := range held {
		held[i].Deliveries = slices.DeleteFunc(found[e.Number], isLeft)
	}
	return held, err
}

// removeAccount deletes the account of a user who is being removed, unless it still counts something.
func (t *txn) removeAccount(userID int64) {
	t.write(`DELETE FROM accounts WHERE user_id = $1 AND bytes = 0`, userID)
}
