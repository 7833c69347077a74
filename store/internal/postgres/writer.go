package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxTries = 3 // of a transaction that met a deadlock or a broken connection

	// settleTimeout outlasts a transaction whose COMMIT never arrived.
	settleTimeout = idleTimeout + 5*time.Second
	settleEvery   = 200 * time.Millisecond
)

// An operation is one write. Polls and results that wait together share a
// transaction, which first locks and loads what each of them names. They must
// not return an error once they have written. Any other has a transaction to itself.
type operation struct {
	feed     int64            // of a poll
	delivery model.DeliveryID // of a result
	alone    bool             // no other process may write meanwhile

	// write may run more than once, so it must change nothing outside the transaction.
	write func(*txn) error
}

func (op operation) shares() bool { return op.feed != 0 || op.delivery != model.DeliveryID{} }

// commit runs write in a transaction, beside the writes of other processes.
func (db *DB) commit(write func(*txn) error) error {
	return <-db.writer.Submit(operation{write: write})
}

// commitAlone runs write in a transaction that needs no other lock.
func (db *DB) commitAlone(write func(*txn) error) error {
	return <-db.writer.Submit(operation{alone: true, write: write})
}

// inChunks commits step until it says that it is done, so that a long job never holds up polling.
func inChunks(ctx context.Context, commit func(func(*txn) error) error, step func(*txn) (done bool)) error {
	for done := false; !done; {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := commit(func(t *txn) error {
			done = step(t)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweep is inChunks for a step that goes on from a position, which moves only with a commit.
func sweep[P any](ctx context.Context, db *DB, position P, step func(t *txn, from P) (next P, done bool)) (P, error) {
	var next P
	commit := func(write func(*txn) error) error {
		err := db.commit(write)
		if err == nil {
			position = next
		}
		return err
	}
	err := inChunks(ctx, commit, func(t *txn) (done bool) {
		next, done = step(t, position)
		return done
	})
	return position, err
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
		t.loadFor(writes)
		for i, w := range writes {
			results[i] = w.Op.write(t)
		}
		return nil
	})
	_, databaseFailed := errors.AsType[*databaseError](err)
	if err != nil && !databaseFailed && len(writes) > 1 {
		for i := range writes { // One of them is at fault.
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

func (t *txn) loadFor(writes []backend.Write[operation]) {
	var feeds, webhooks []int64
	var deliveries []model.DeliveryID
	var lanes []leaseKey
	for _, w := range writes {
		if w.Op.feed != 0 {
			feeds = append(feeds, w.Op.feed)
			continue
		}
		webhooks = append(webhooks, w.Op.delivery.Webhook)
		deliveries = append(deliveries, w.Op.delivery)
		lanes = append(lanes, laneOf(w.Op.delivery.Webhook))
	}
	t.lockFeeds(feeds)
	if deliveries == nil {
		return
	}
	// Each statement begins when the one before has its locks, so one round trip does for all.
	t.prefetchWebhooks(webhooks)
	t.prefetchDeliveries(deliveries)
	t.prefetchLeases(lease.Lanes, lanes)
	t.flush()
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
	if _, databaseFailed := errors.AsType[*databaseError](err); databaseFailed {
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
		t.skipLostNumbers()
		t.begin(alone)
		if err := write(t); err != nil {
			return err
		}
		t.saveRest()
		if !t.wrote {
			return nil
		}
		if t.sent == nil {
			t.flush() // See settle.
		}
		changes = slices.Collect(maps.Keys(t.changes))
		t.queued.Queue(`COMMIT`)
		sentCommit = true
		t.flush()
		return nil
	})
	if isLasting(err) && last != nil {
		db.keepRefused(last.sent)
		return err // The server has answered, so there is no doubt to settle.
	}
	if err != nil && sentCommit {
		committed, known := db.settle()
		if !known {
			db.hooks.Changed(changes) // A false alarm costs only a read.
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
func (t *txn) skipLostNumbers() {
	const key = "numbers checked"
	notes := t.conn.PgConn().CustomData()
	if notes[key] != nil {
		return
	}
	t.exec(`WITH restarted AS (
			INSERT INTO counters AS c VALUES ('server', extract(epoch FROM pg_postmaster_start_time()) * 1e6)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE c.value <> excluded.value RETURNING name)
		UPDATE counters SET value = greatest(value, $1) WHERE name IN ('event', 'change') AND EXISTS (SELECT FROM restarted)`,
		backend.Micros(t.now))
	t.flush()
	notes[key] = true
}

func (t *txn) begin(alone bool) {
	t.unsaved = newUnsaved()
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

// settle finds out whether the last transaction committed, since an error from
// COMMIT may be only the loss of its reply. That transaction wrote our row of
// writers before COMMIT was sent, so this statement waits until it has ended.
func (db *DB) settle() (committed, known bool) {
	ctx, cancel := context.WithTimeout(context.Background(), settleTimeout)
	defer cancel()
	for {
		err := db.session(ctx, func(t *txn) error {
			committed = db.serial == t.number(`INSERT INTO writers AS w VALUES ($1, 0, $2)
				ON CONFLICT (id) DO UPDATE SET serial = w.serial RETURNING serial`, db.id, backend.Micros(t.now))
			return nil
		})
		if err == nil {
			return committed, true
		}
		select {
		case <-ctx.Done():
			return false, false
		case <-time.After(settleEvery):
		}
	}
}
