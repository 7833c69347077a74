// Package store keeps feedlatch's state in one bbolt file, or in a PostgreSQL
// database that several processes share: feeds and what is remembered of their
// entries, events, webhooks, deliveries and attempts.
//
// It is the only link between polling and delivering, and imports neither
// poller nor notifier. A post passes through [Store.RecordPoll], and then
// through Backlog, SaveRouting, NextDue and SaveResult of [Database].
//
// The operations of [Database] are implemented twice, in internal/bolt and
// internal/postgres. The other methods of [Store] are written once for both.
//
// All are safe for concurrent use. Unless its comment says otherwise, an
// operation that writes is all or nothing, and a nil error means that the change
// is on disk. Concurrent writes share a commit. The store checks that names and
// URLs are unique, and validates nothing else.
//
// A callback named edit or check runs in the transaction, so no other write comes
// between what it sees and what is saved. It holds up every other write, may run
// more than once, and must not call the store. If it returns an error or panics,
// nothing is saved and the operation returns an error.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/bolt"
	"github.com/feedlatch/feedlatch/store/internal/conceal"
	"github.com/feedlatch/feedlatch/store/internal/postgres"
	"github.com/feedlatch/feedlatch/store/model"
)

// The names of package model that a program needs to embed feedlatch.
type (
	// A Feed is a URL that a user follows.
	Feed = model.Feed
	// A Webhook is a user's receiver, and what it wants to hear of.
	Webhook = model.Webhook
)

const (
	// AdminID is the user that always exists.
	AdminID = model.AdminID
	// TopicEvents is the topic that says that there are new events.
	TopicEvents = model.TopicEvents
)

// ErrNoDatabase means that there is nothing to open for reading: no file, or no tables.
var ErrNoDatabase = errors.New("nothing is stored yet")

// Options configure [Open].
type Options struct {
	Dir      string              // created if missing, and locked; with URL it is optional, and holds only temporary files
	URL      string              // postgres://…, in place of a file in Dir
	OnCommit func(time.Duration) // told how long each commit took; must not block

	// ReadOnly creates, upgrades and changes nothing, and makes every write fail. A
	// file of an older format is read from a copy in the temporary directory.
	// Without a database, the error is [ErrNoDatabase].
	ReadOnly bool
}

// A Store is an open database. Its methods are those of [Database], and the ones below.
type Store struct {
	Database
	steps steps

	raw       implementation // what Database and steps wrap; it has references in place of tokens
	concealer *conceal.Concealer

	dir      string
	dirLock  *os.File // beside PostgreSQL; a bbolt file has its own
	watchers *watchers
	pruning  selfPruning
}

// Open opens a data directory, and creates or upgrades its database. A file
// that is newer, damaged, empty or locked is an error, and is left untouched.
//
// With a URL it creates or upgrades the schema "feedlatch" of that database. Any
// number of stores may have it open, and every guarantee holds among them all. A
// write whose connection breaks is tried again, unless it proves to have been
// committed; if that cannot be learnt, its error says so. No error holds the password.
func Open(o Options) (*Store, error) {
	watchers := new(watchers)
	hooks := backend.Hooks{OnCommit: o.OnCommit, OnChange: watchers.notify}
	var (
		db      implementation
		dirLock *os.File
		err     error
	)
	switch {
	case o.ReadOnly:
		db, err = openReadOnly(o, hooks)
	case o.URL != "":
		db, dirLock, err = openPostgres(o, hooks)
	default:
		db, err = bolt.Open(bolt.Options{Dir: o.Dir, Hooks: hooks})
	}
	if err != nil {
		return nil, err
	}
	s := New(db)
	s.watchers = watchers
	s.dirLock = dirLock
	if exists(o.Dir) { // A backup of a read-only store must not create it.
		s.dir = o.Dir
	}
	return s, nil
}

// New returns the store of an open backend, whose changes it cannot watch. It is
// exported for the tests of the backends; programs call [Open].
func New(db implementation) *Store {
	concealer := conceal.New(db.Feed)
	wrapped := concealed{db, concealer}
	return &Store{Database: wrapped, steps: wrapped, raw: db, concealer: concealer, watchers: new(watchers)}
}

func openPostgres(o Options, hooks backend.Hooks) (db implementation, dirLock *os.File, err error) {
	if o.Dir != "" {
		dirLock, err = bolt.LockDir(o.Dir)
		if err != nil {
			return nil, nil, err
		}
	}
	db, err = postgres.Open(o.URL, hooks)
	if err != nil {
		dirLock.Close()
		return nil, nil, err
	}
	return db, dirLock, nil
}

func openReadOnly(o Options, hooks backend.Hooks) (implementation, error) {
	if o.URL == "" {
		db, err := bolt.OpenReadOnly(o.Dir)
		if errors.Is(err, fs.ErrNotExist) && !exists(Path(o.Dir)) {
			return nil, fmt.Errorf("%w in %s", ErrNoDatabase, o.Dir)
		}
		return db, err
	}
	db, err := postgres.OpenReadOnly(o.URL, hooks)
	switch {
	case errors.Is(err, postgres.ErrNoSchema):
		return nil, fmt.Errorf("%w: %w", ErrNoDatabase, err)
	case errors.Is(err, postgres.ErrOldSchema):
		return nil, fmt.Errorf("%w; `feedlatch run` or `feedlatch once` upgrades them", err)
	}
	return db, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// OpenScratch opens a store that is thrown away when it is closed, and is kept in
// the temporary directory until then. It is a copy of original, or new if that is nil.
func OpenScratch(original *Store) (*Store, error) {
	var fill func(*os.File) error
	if original != nil {
		fill = func(f *os.File) error { return original.Backup(f) }
	}
	db, err := bolt.OpenScratch(fill)
	if err != nil {
		return nil, err
	}
	return New(db), nil
}

// Outdated reports whether [Open] would upgrade the database, and only reads.
// One that is missing, locked or unreadable is not outdated.
func Outdated(o Options) bool {
	if o.URL == "" {
		return bolt.Outdated(Path(o.Dir))
	}
	db, err := postgres.OpenReadOnly(o.URL, backend.Hooks{})
	if err == nil {
		db.Close()
	}
	return errors.Is(err, postgres.ErrOldSchema)
}

// Close commits what is waiting and releases the database.
func (s *Store) Close() error {
	defer s.dirLock.Close() // which may be nil
	return s.steps.Close()
}

// Leases returns the table of leases, or nil for a file, which only one process can open.
func (s *Store) Leases() lease.Table {
	if shared, isShared := s.raw.(*postgres.DB); isShared {
		return shared.Leases()
	}
	return nil
}
