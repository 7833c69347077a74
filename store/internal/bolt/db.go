// Package bolt keeps the store in one bbolt file. It is the only package that
// imports bbolt. An operation loads, asks package rules what follows, and
// writes; format.go lists the buckets and their keys.
//
// Package store documents what each exported operation guarantees.
package bolt

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

// Options configure [Open].
type Options struct {
	Dir string
	backend.Hooks
}

// A DB is an open data directory.
type DB struct {
	dir  string
	lock *os.File // nil unless this may write in dir
	file *bbolt.DB

	hooks     backend.Hooks
	writer    backend.Writer[operation]
	unchanged backend.Unchanged
	damage    atomic.Pointer[damageError] // the first that was met
}

// Open locks a data directory, and opens, creates or upgrades its database.
func Open(o Options) (*DB, error) {
	lock, err := LockDir(o.Dir)
	if err != nil {
		return nil, err
	}
	file, err := openOrCreate(Path(o.Dir))
	if err != nil {
		lock.Close()
		return nil, err
	}
	return start(o, lock, file), nil
}

// OpenReadOnly opens the database of dir for reading, which keeps out writers
// but not other readers. One of an older format is read from a converted copy.
func OpenReadOnly(dir string) (*DB, error) {
	file, version, err := openChecked(Path(dir), true)
	if err == nil && version != latestFormat {
		old := file
		defer old.Close()
		file, err = openTemporary(func(f *os.File) error { return convert(old, version, f) }, true)
	}
	if err != nil {
		return nil, err
	}
	return start(Options{Dir: dir}, nil, file), nil
}

// OpenScratch opens a database that ends when it is closed. It is a new one, unless fill writes a backup.
func OpenScratch(fill func(*os.File) error) (*DB, error) {
	if fill == nil {
		fill = func(f *os.File) error { return edit(f.Name(), initialise) }
	}
	file, err := openTemporary(fill, false)
	if err != nil {
		return nil, err
	}
	return start(Options{Dir: os.TempDir()}, nil, file), nil
}

// openTemporary opens what fill writes, and takes its name away, so that its secrets end with the process.
func openTemporary(fill func(*os.File) error, readOnly bool) (*bbolt.DB, error) {
	f, err := os.CreateTemp("", "feedlatch-scratch-")
	if err == nil {
		defer os.Remove(f.Name())
		err = errors.Join(fill(f), f.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary copy of the database, which needs its size in free space in $TMPDIR: %w", err)
	}
	file, _, err := openChecked(f.Name(), readOnly)
	return file, err
}

func start(o Options, lock *os.File, file *bbolt.DB) *DB {
	db := &DB{dir: o.Dir, lock: lock, file: file, hooks: o.Hooks}
	db.writer.Start(backend.Work[operation]{Commit: db.commitGroup, SaveUnchanged: db.saveUnchanged, Probe: db.probe})
	return db
}

// Close is a step of package store.
func (db *DB) Close() error {
	if !db.writer.Stop() {
		return nil
	}
	defer db.lock.Close()
	return db.file.Close()
}

// Follow does nothing, since no other process has the file.
func (db *DB) Follow() {}

func (db *DB) inspect(read func(*txn) error) error { return db.noteDamage(inspect(db.file, read)) }

// view runs read on a snapshot of the database.
func view[T any](db *DB, read func(*txn) (T, error)) (T, error) { return resultOf(db.inspect, read) }

// update runs write in the next commit. write may run more than once, so it
// must change nothing outside the transaction.
func update[T any](db *DB, write func(*txn) (T, error)) (T, error) { return resultOf(db.commit, write) }

// resultOf has run call f, and returns f's result only if all went well.
func resultOf[T any](run func(operation) error, f func(*txn) (T, error)) (none T, _ error) {
	var result T
	err := run(func(t *txn) (err error) {
		result, err = f(t)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}
