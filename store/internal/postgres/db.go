// Package postgres keeps the store in a PostgreSQL database that any number of
// processes share. It is the only package of the product that imports pgx. An
// operation locks, loads, asks package rules what follows, and writes; the
// tables are in migrations.
//
// A transaction takes locks in this order, and rows in the order of their ids:
//
//  1. the catalog: exclusive to edit it, and shared for every other write
//  2. the counter "swept", or a record's key
//  3. feeds
//  4. webhooks; that row guards all the webhook's deliveries and announcements
//  5. users; that guards their fan-out, and the deletion of their events
//  6. the event counter, then rows of accounts, and then the change counter
//
// Leases stand outside this order: whoever takes one waits for no lock afterwards.
//
// The counters of 6 are held until the commit, so events and changes become visible
// in the order of their numbers, and a reader that keeps a cursor misses none.
//
// Package store documents what each exported operation guarantees.
package postgres

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

// A DB is one process's use of a database.
type DB struct {
	pool  *pgxpool.Pool
	place string // for messages; it has no password
	hooks backend.Hooks

	readOnly bool

	openedAt time.Time
	renewals *pgxpool.Pool // one connection, so that no amount of work makes a lease late

	id     int64 // in the table writers
	serial int64 // of the last transaction; only the writer's goroutine uses it

	writer    backend.Writer[operation]
	unchanged backend.Unchanged
	follower  follower
	inFlight  inFlight

	refused      []*pgx.QueuedQuery // see [DB.probe]; only the writer's goroutine uses it
	lastRenewals sync.Map           // the error, or nil, of each lease.Kind
}

// Open connects to a database, and creates or upgrades its tables.
func Open(url string, hooks backend.Hooks) (*DB, error) {
	config, err := parseURL(url, pgconn.ValidateConnectTargetSessionAttrsReadWrite)
	if err != nil {
		return nil, err
	}
	db, err := open(config, schema, hooks)
	if err != nil {
		return nil, err
	}
	if err := db.initialise(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// OpenReadOnly opens tables that are up to date, and has the server refuse every
// write. It creates and upgrades nothing: see [ErrNoSchema] and [ErrOldSchema].
// A primary that is set read-only will do, but not a standby, which may be behind.
func OpenReadOnly(url string, hooks backend.Hooks) (*DB, error) {
	config, err := parseURL(url, pgconn.ValidateConnectTargetSessionAttrsPrimary)
	if err != nil {
		return nil, err
	}
	db := &DB{hooks: hooks, readOnly: true}
	if err := db.start(config, schema); err != nil {
		return nil, err
	}
	if err := db.session(context.Background(), db.checkSchema); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// open uses the tables of a schema, which it creates or upgrades.
func open(config *pgxpool.Config, schemaName string, hooks backend.Hooks) (*DB, error) {
	db := &DB{hooks: hooks}
	if err := db.start(config, schemaName); err != nil {
		return nil, err
	}
	if err := db.migrate(schemaName); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// start makes the pools and starts the writer.
func (db *DB) start(config *pgxpool.Config, schemaName string) (err error) {
	db.place = placeOf(config)
	db.openedAt = time.Now()
	db.id = rand.Int64()
	config = config.Copy()
	config.AfterConnect = prepareSession(schemaName, db.readOnly)
	db.pool, err = pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return db.explain(err)
	}
	single := config.Copy()
	single.MinConns, single.MinIdleConns, single.MaxConns = 0, 0, 1
	db.renewals, err = pgxpool.NewWithConfig(context.Background(), single)
	if err != nil {
		db.pool.Close()
		return db.explain(err)
	}
	db.writer.Start(backend.Work[operation]{Commit: db.commitGroup, SaveUnchanged: db.saveUnchanged, Probe: db.probe})
	return nil
}

// Close is a step of package store.
func (db *DB) Close() error {
	if !db.writer.Stop() {
		return nil
	}
	db.follower.stop()
	db.pool.Close()
	db.renewals.Close()
	return nil
}
