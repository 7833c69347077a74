package postgres

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxTries = 3 // of a transaction that met a deadlock or a broken connection

	// outcomeTimeout outlasts a transaction whose COMMIT never arrived.
	outcomeTimeout = idleTimeout + 5*time.Second
	outcomeEvery   = 200 * time.Millisecond
)

// An operation is one write. Polls, routings and results that wait together share
// a transaction, which first locks and loads what each of them names. Any other
// has a transaction to itself.
type operation struct {
	feed     int64            // of a poll
	delivery model.DeliveryID // of a result
	user     int64            // of a routing
	webhooks []int64          // likewise
	alone    bool             // no other process may write meanwhile

	// write may run more than once, so it must change nothing outside the transaction.
	write func(*txn) error
}

func (op operation) shares() bool {
	return op.feed != 0 || op.user != 0 || op.delivery != model.DeliveryID{}
}

// commit runs write in a transaction, beside the writes of other processes.
func (db *DB) commit(write func(*txn) error) error {
	return <-db.writer.Submit(operation{write: write})
}

// commitAlone runs write in a transaction during which no other process writes.
func (db *DB) commitAlone(write func(*txn) error) error {
	return <-db.writer.Submit(operation{alone: true, write: write})
}

// sweep runs step in one commit after another until it is done, so that a long job
// never holds up polling. step advances a position, which counts once it is
// committed. sweep returns the last that was.
func sweep[P any](ctx context.Context, commit func(func(*txn) error) error, position P, step func(*txn, *P) (done bool, _ error)) (P, error) {
	for done := false; !done; {
		if err := ctx.Err(); err != nil {
			return position, err
		}
		var next P
		err := commit(func(t *txn) (err error) {
			next = position
			done, err = step(t, &next)
			return err
		})
		if err != nil {
			return position, err
		}
		position = next
	}
	return position, nil
}

// inChunks is sweep for a step that needs no position, since it deletes what it has passed.
func inChunks(ctx context.Context, commit func(func(*txn) error) error, step func(*txn) (done bool, _ error)) error {
	_, err := sweep(ctx, commit, struct{}{}, func(t *txn, _ *struct{}) (bool, error) { return step(t) })
	return err
}

// commitGroup commits the writes in their order. Once the database has failed
// one, the rest fail too, rather than each wait for it in turn.
func (db *DB) commitGroup(group []backend.Write[operation]) {
	for len(group) > 0 {
		n := slices.IndexFunc(group, func(w backend.Write[operation]) bool { return !w.Op.shares() })
		if n < 0 {
			n = len(group)
		}
		n = max(n, 1)
		err := db.commitTogether(group[:n])
		group = group[n:]
		if err != nil {
			for _, w := range group {
				w.Result <- err
			}
			return
		}
	}
}

// commitTogether sends each write its result, and returns an error if the database failed.
func (db *DB) commitTogether(writes []backend.Write[operation]) error {
	results := make([]error, len(writes))
	err := db.transact(writes[0].Op.alone, func(t *txn) error {
		if !writes[0].Op.shares() {
			return writes[0].Op.write(t)
		}
		if err := t.loadFor(writes); err != nil {
			return err
		}
		for i, w := range writes {
			before := t.writes
			results[i] = w.Op.write(t)
			// A refusal that has written nothing, as of a stale poll, lets the others go on.
			if t.err != nil || results[i] != nil && t.writes > before {
				return cmp.Or(t.err, results[i])
			}
		}
		return nil
	})
	databaseFailed := isDatabaseError(err)
	if err != nil && !databaseFailed && len(writes) > 1 {
		for i := range writes { // One of them is at fault, so each gets a transaction of its own.
			db.commitGroup(writes[i : i+1])
		}
		return nil
	}
	for i, w := range writes {
		if err != nil {
			results[i] = err
		}
		w.Result <- results[i]
	}
	if databaseFailed {
		return err
	}
	return nil
}

func (t *txn) loadFor(writes []backend.Write[operation]) error {
	var feeds, webhooks, users []int64
	var deliveries []model.DeliveryID
	var lanes, fanOuts []leaseKey
	for _, w := range writes {
		switch op := w.Op; {
		case op.feed != 0:
			feeds = append(feeds, op.feed)
		case op.user != 0:
			webhooks = append(webhooks, op.webhooks...)
			users = append(users, op.user)
			fanOuts = append(fanOuts, fanOutOf(op.user))
		default:
			webhooks = append(webhooks, op.delivery.Webhook)
			deliveries = append(deliveries, op.delivery)
			lanes = append(lanes, laneOf(op.delivery.Webhook))
		}
	}
	if err := t.lockFeeds(feeds); err != nil || deliveries == nil && users == nil {
		return err
	}
	// Each statement begins when the one before has its locks, so one round trip does for all.
	t.prefetchWebhooks(webhooks)
	t.lockUsers(users...)
	t.prefetchDeliveries(deliveries)
	t.prefetchLeases(lease.Lanes, lanes)
	t.prefetchLeases(lease.FanOut, fanOuts)
	return t.flush()
}

// transact commits what write does, and keeps the writer's condition. Only the writer's goroutine calls it.
func (db *DB) transact(alone bool, write func(*txn) error) (err error) {
	db.writer.SetBusy(time.Now())
	defer db.writer.SetBusy(time.Time{})
	for range maxTries {
		err = db.transactOnce(alone, write)
		if !isDeadlock(err) && !isBroken(err) {
			break
		}
	}
	if isDatabaseError(err) {
		db.writer.SetFault(err)
	}
	return err
}

func (db *DB) transactOnce(alone bool, write func(*txn) error) error {
	began := time.Now()
	db.serial++
	var changes []backend.Change
	var sentCommit bool
	var last *txn
	err := db.session(context.Background(), func(t *txn) error {
		last = t
		if err := t.skipLostNumbers(); err != nil {
			return err
		}
		t.begin(alone)
		if err := write(t); err != nil {
			return err
		}
		t.atEnd(t.saveAccounts) // after all that adds events
		if err := t.saveRest(); err != nil || t.writes == 0 {
			return err
		}
		if t.sent == nil { // askOutcome needs our row of writers to be locked before COMMIT is sent.
			if err := t.flush(); err != nil {
				return err
			}
		}
		changes = slices.Collect(maps.Keys(t.changes))
		t.queued.Queue(`COMMIT`)
		sentCommit = true
		return t.flush()
	})
	if isLasting(err) && last != nil {
		db.keepRefused(last.sent)
		return err // The server has refused, so nothing was committed.
	}
	if err != nil && sentCommit {
		committed, known := db.askOutcome()
		if !known {
			db.hooks.Changed(changes) // If nothing changed after all, watchers merely read again.
			const doubt = "%v; the last write may or may not have been saved"
			return &databaseError{fmt.Sprintf(doubt, err), context.DeadlineExceeded}
		}
		if committed {
			err = nil
		}
	}
	if err == nil && sentCommit {
		db.hooks.Committed(changes, time.Since(began))
	}
	return err
}

// skipLostNumbers comes before a connection's first write. A server that has been
// started since the last write may be a promoted standby or a snapshot, which lacks
// commits. The counters then move on to the time, as rules.SafeEventCounter explains.
func (t *txn) skipLostNumbers() error {
	const key = "numbers checked"
	notes := t.conn.PgConn().CustomData()
	if notes[key] != nil {
		return nil
	}
	t.exec(`WITH restarted AS (
			INSERT INTO counters AS c VALUES ('server', extract(epoch FROM pg_postmaster_start_time()) * 1e6)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE c.value <> excluded.value RETURNING name)
		UPDATE counters SET value = greatest(value, $1) WHERE name IN ('event', 'change') AND EXISTS (SELECT FROM restarted)`,
		backend.Micros(t.now))
	if err := t.flush(); err != nil {
		return err
	}
	notes[key] = true
	return nil
}

func (t *txn) begin(alone bool) {
	t.unsaved = newUnsaved()
	t.accounts = map[int64]rules.Account{}
	t.owners = map[int64]int64{}
	t.lockedUsers = map[int64]struct{}{}
	t.alone = alone
	t.exec(`BEGIN`)
	if alone {
		t.exec(`SELECT pg_advisory_xact_lock($1, $2)`, lockClass, lockCatalog)
	} else {
		t.exec(`SELECT pg_advisory_xact_lock_shared($1, $2)`, lockClass, lockCatalog)
	}
	t.exec(`INSERT INTO writers VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET serial = $2, at = $3`,
		t.db.id, t.db.serial, backend.Micros(t.now))
}

// askOutcome finds out whether the last transaction committed, since an error from
// COMMIT may be only the loss of its reply. That transaction wrote our row of
// writers before COMMIT was sent, so this statement waits until it has ended.
func (db *DB) askOutcome() (committed, known bool) {
	ctx, cancel := context.WithTimeout(context.Background(), outcomeTimeout)
	defer cancel()
	for {
		err := db.session(ctx, func(t *txn) error {
			serial, err := t.number(`INSERT INTO writers AS w VALUES ($1, 0, $2)
				ON CONFLICT (id) DO UPDATE SET serial = w.serial RETURNING serial`, db.id, backend.Micros(t.now))
			committed = serial == db.serial
			return err
		})
		if err == nil {
			return committed, true
		}
		select {
		case <-ctx.Done():
			return false, false
		case <-time.After(outcomeEvery):
		}
	}
}
