// Package store keeps feedlatch's state in one bbolt file: feeds and what is
// remembered of their entries, events, webhooks, deliveries and attempts.
//
// It is the only link between polling and delivering. The hot path is four
// operations: [Store.RecordPoll], [Store.FanOut], [Store.Claim] and
// [Store.Finish].
//
// All methods are safe for concurrent use. Unless its comment says otherwise, a
// method that writes is all or nothing, and a nil error means that the change
// is on disk. Concurrent writes share a commit. The store checks that names and
// URLs are unique, and validates nothing else.
package store

import (
	"errors"
	"fmt"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
)

var (
	// ErrNotFound means that no such object is stored.
	ErrNotFound = errors.New("not found")
	// ErrLocked means that another process has the data directory open.
	ErrLocked = errors.New("in use by another process")
	// ErrQuota means that the user already has as many objects as the quota allows.
	ErrQuota = errors.New("quota reached")
)

// Options configure [Open].
type Options struct {
	Dir      string              // created if missing
	OnCommit func(time.Duration) // told how long each commit took; must not block
}

// A Store is an open data directory.
type Store struct {
	dir  string
	lock *os.File
	db   *bolt.DB

	writer    writer
	watchers  watchers
	unchanged unchangedPolls
}

// Open opens a data directory, and creates or upgrades its database. A file
// that is newer, damaged, empty or locked is an error, and is left untouched.
func Open(o Options) (*Store, error) {
	lock, err := lockDir(o.Dir)
	if err != nil {
		return nil, err
	}
	db, err := openOrCreate(Path(o.Dir), migrations)
	if err != nil {
		lock.Close()
		return nil, err
	}
	s := &Store{dir: o.Dir, lock: lock, db: db}
	s.startWriter(o.OnCommit)
	return s, nil
}

// Close commits what is waiting and releases the data directory.
func (s *Store) Close() error {
	if !s.stopWriter() {
		return nil
	}
	return errors.Join(s.db.Close(), s.lock.Close())
}

// view runs read on a snapshot of the database.
func view[T any](s *Store, read func(*txn) (T, error)) (result T, err error) {
	err = inspect(s.db, func(t *txn) (err error) {
		result, err = read(t)
		return err
	})
	return result, err
}

// update runs write in the next commit. write may run more than once, so it
// must change nothing outside the transaction.
func update[T any](s *Store, write func(*txn) (T, error)) (T, error) {
	var result T
	err := s.commit(func(t *txn) (err error) {
		result, err = write(t)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

func notFound(kind string, id any) error {
	return fmt.Errorf("%s %v: %w", kind, id, ErrNotFound)
}
