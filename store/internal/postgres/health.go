package postgres

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/feedlatch/feedlatch/store/model"
)

// Health implements store.Database.
func (db *DB) Health() model.Condition {
	if db.readOnly {
		return model.Condition{Err: db.checkServer()}
	}
	c := db.writer.Condition()
	c.Err = cmp.Or(c.Err, db.follower.fault(), db.renewalFault())
	return c
}

// renewalFault returns why a kind of lease is not being renewed. Without leases a node does no work.
func (db *DB) renewalFault() error {
	for _, last := range db.lastRenewals.Range {
		if err, failed := last.(error); failed {
			return err
		}
	}
	return nil
}

// keepRefused keeps the statements of a transaction, but for its COMMIT, for [DB.probe].
func (db *DB) keepRefused(statements []*pgx.QueuedQuery) {
	db.refused = slices.DeleteFunc(statements, func(s *pgx.QueuedQuery) bool { return s.SQL == `COMMIT` })
	for _, s := range db.refused {
		for i, argument := range s.Arguments {
			if data, ok := argument.([]byte); ok {
				s.Arguments[i] = bytes.Clone(data) // It may be the caller's.
			}
		}
	}
}

// probe succeeds if writing works again. On a full disk small writes go on fitting
// into pages that exist, so there must be room, and the refused transaction must pass.
func (db *DB) probe() error {
	if db.refused != nil {
		if err := db.session(context.Background(), (*txn).checkRoom); err != nil {
			return err
		}
		// A conflict with what has been stored since is no fault of the server.
		if err := db.session(context.Background(), db.repeatRefused); isDatabaseError(err) {
			return err
		}
		db.refused = nil
	}
	return db.transact(false, func(t *txn) error {
		t.writes++ // our row of writers
		return nil
	})
}

// repeatRefused sends the refused statements again, but no COMMIT, so they are rolled back.
func (db *DB) repeatRefused(t *txn) error {
	for _, s := range db.refused {
		t.exec(s.SQL, s.Arguments...)
	}
	return t.flush()
}

// checkRoom fails if the database's disk has not 4 MB to spare. It changes nothing:
// the server puts the rows of a function in a temporary file, which ends with the query.
func (t *txn) checkRoom() error {
	ctx, cancel := context.WithTimeout(t.ctx, t.timeout)
	defer cancel()
	_, err := t.conn.Exec(ctx, `SET LOCAL work_mem = '64kB'; SET LOCAL temp_tablespaces = '';
		SELECT count(*) FROM unnest(array_fill(repeat('x', 1000), ARRAY[4000]))`)
	if err == nil || hasCode(err, "53400") { // temp_file_limit may forbid finding out.
		return nil
	}
	return t.db.explain(err)
}

// checkServer finds out, without a write, whether the server would take one.
func (db *DB) checkServer() error {
	return db.session(context.Background(), func(t *txn) error {
		// reset_val is what the setting would be without this session's own.
		takesNoWrites, err := t.exists(`SELECT FROM pg_settings WHERE name = 'default_transaction_read_only' AND (reset_val = 'on' OR pg_is_in_recovery())`)
		if err != nil {
			return err
		}
		if takesNoWrites {
			return db.explain(pgconn.ErrReadOnlyConnection)
		}
		return t.checkRoom()
	})
}
