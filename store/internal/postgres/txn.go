package postgres

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
)

// maxQueued bounds the statements that wait for the next round trip.
const maxQueued = 2000

// A txn is a connection in the store's terms. A statement without a result is
// queued, and travels with the next query or the commit, so that a transaction
// reads its own writes and takes few round trips.
//
// A round trip returns its error, which is also kept in err. After that nothing
// more is sent, so nothing commits, and it is the result of [DB.session].
type txn struct {
	db      *DB
	ctx     context.Context
	conn    *pgx.Conn
	timeout time.Duration // for each round trip, or zero
	now     time.Time
	queued  *pgx.Batch
	sent    []*pgx.QueuedQuery // since [txn.begin]
	err     error

	// These are for a transaction that writes.
	unsaved
	accounts    map[int64]rules.Account // changes, by user
	owners      map[int64]int64         // by webhook
	lockedUsers map[int64]struct{}
}

// session runs use on a connection of the pool, and rolls back what it leaves open.
func (db *DB) session(ctx context.Context, use func(*txn) error) error {
	return db.sessionOn(ctx, db.pool, use)
}

func (db *DB) sessionOn(ctx context.Context, pool *pgxpool.Pool, use func(*txn) error) error {
	waiting, cancel := context.WithTimeout(ctx, roundTripTimeout)
	conn, err := pool.Acquire(waiting)
	cancel()
	if err != nil {
		return db.explain(err)
	}
	defer conn.Release() // which closes a connection that is still in a transaction
	t := &txn{db: db, ctx: ctx, conn: conn.Conn(), timeout: roundTripTimeout, now: time.Now().UTC(), queued: new(pgx.Batch)}
	err = backend.CatchBug(func() error { return use(t) })
	err = cmp.Or(t.err, err)
	t.rollBack()
	if isWrongSession(err) {
		db.reconnect()
	} else if t.conn.IsClosed() {
		pool.Reset() // What ended this connection has probably ended the others.
	}
	return err
}

func (t *txn) rollBack() {
	const idle = 'I'
	if t.conn.IsClosed() || t.conn.PgConn().TxStatus() == idle {
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	_, _ = t.conn.Exec(ctx, `ROLLBACK`) // If it fails, the pool closes the connection.
}

// read runs statements that each see the database as it then is. It runs them
// again if the connection turns out to be broken.
func read[T any](db *DB, statements func(*txn) (T, error)) (none T, _ error) {
	var result T
	use := func(t *txn) (err error) {
		result, err = statements(t)
		return err
	}
	err := db.session(context.Background(), use)
	if isBroken(err) {
		err = db.session(context.Background(), use)
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

const beginSnapshot = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`

// view is read on one snapshot, which costs a round trip more.
func view[T any](db *DB, statements func(*txn) (T, error)) (T, error) {
	return read(db, func(t *txn) (T, error) {
		t.exec(beginSnapshot)
		return statements(t)
	})
}

// Now implements backend.Catalog.
func (t *txn) Now() time.Time { return t.now }

// exec queues a statement that changes no table.
func (t *txn) exec(sql string, args ...any) {
	t.queued.Queue(sql, args...)
	if t.queued.Len() >= maxQueued {
		t.err = t.flush()
	}
}

// write queues a statement that changes a table. Text goes in as []byte, never as a string.
func (t *txn) write(sql string, args ...any) {
	t.writes++
	t.exec(sql, args...)
}

// encode returns the record of a value to write. Its failure is that of the write.
func (t *txn) encode(v any) []byte {
	data, err := record.Encode(v)
	t.err = cmp.Or(t.err, err)
	return data
}

// prefetch queues a query, whose rows go to each during the next round trip. each must make no statement.
func (t *txn) prefetch(each func(pgx.Row) error, sql string, args ...any) {
	t.queued.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := each(rows); err != nil {
				if rows.Err() == nil {
					t.err = err // It is not pgx's, so flush must not blame the server.
				}
				return err
			}
		}
		return nil
	})
}

// flush makes a round trip with all that is queued.
func (t *txn) flush() error {
	batch := t.queued
	t.queued = new(pgx.Batch)
	if t.err != nil {
		return t.err
	}
	if t.counters != nil {
		t.sent = append(t.sent, batch.QueuedQueries...)
	}
	ctx := t.ctx
	if t.timeout != 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, t.timeout)
		defer cancel()
	}
	if err := t.conn.SendBatch(ctx, batch).Close(); err != nil && t.err == nil {
		t.err = t.db.explain(err)
	}
	return t.err
}

// query passes the rows of a statement to each, which must make no statement.
func (t *txn) query(each func(pgx.Row) error, sql string, args ...any) error {
	t.prefetch(each, sql, args...)
	return t.flush()
}

// into returns what scans a row into variables. Without a row they stay as they are.
func into(variables ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(variables...) }
}

// collect returns what scan makes of each row of a query.
func collect[T any](t *txn, scan func(pgx.Row) (T, error), sql string, args ...any) (all []T, _ error) {
	err := t.query(func(row pgx.Row) error {
		v, err := scan(row)
		all = append(all, v)
		return err
	}, sql, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// first returns what scan makes of the first row of a query, or the zero value.
func first[T any](t *txn, scan func(pgx.Row) (T, error), sql string, args ...any) (none T, _ error) {
	all, err := collect(t, scan, sql, args...)
	if len(all) == 0 {
		return none, err
	}
	return all[0], nil
}

// readAll is [read] for one query.
func readAll[T any](db *DB, scan func(pgx.Row) (T, error), sql string, args ...any) ([]T, error) {
	return read(db, func(t *txn) ([]T, error) { return collect(t, scan, sql, args...) })
}

// only returns the one object that a query found. If there was none, the error names it by kind and key.
func only[T any](found []T, err error, kind string, key any) (none T, _ error) {
	if len(found) == 0 {
		return none, cmp.Or(err, backend.NotFound(kind, key))
	}
	return found[0], nil
}

func (t *txn) exists(sql string, args ...any) (bool, error) {
	return first(t, func(pgx.Row) (bool, error) { return true, nil }, sql, args...)
}

// number returns the one column of a query's first row, or zero.
func (t *txn) number(sql string, args ...any) (int64, error) {
	return first(t, scanValue[int64], sql, args...)
}

func (t *txn) numbers(sql string, args ...any) ([]int64, error) {
	return collect(t, scanValue[int64], sql, args...)
}

// scanValue reads a row of one column.
func scanValue[T any](row pgx.Row) (v T, err error) {
	err = row.Scan(&v)
	return v, err
}

// scanRecord reads a row whose one column is a record.
func scanRecord[T any](row pgx.Row) (T, error) { return scanRecordAfter[T](row) }

// scanRecordAfter reads a row that ends with a record, and the columns before it into variables.
func scanRecordAfter[T any](row pgx.Row, variables ...any) (none T, _ error) {
	var data []byte
	if err := row.Scan(append(variables, &data)...); err != nil {
		return none, err
	}
	return decode[T](data)
}

func decode[T any](data []byte) (T, error) {
	v, err := record.Decode[T](data)
	return v, damaged(err)
}

// damaged returns nil if cause is nil. It does not wrap cause, which must never pass for [model.ErrNotFound].
func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the database holds a damaged record (%s); put a backup in its place with `feedlatch restore FILE`", cause.Error())
}

// moreColumns is a row with further columns, after those that its reader knows.
type moreColumns struct {
	pgx.Row
	variables []any
}

func withColumns(row pgx.Row, variables ...any) pgx.Row { return moreColumns{row, variables} }

func (r moreColumns) Scan(variables ...any) error {
	return r.Row.Scan(append(variables, r.variables...)...)
}
