// Package store keeps feedlatch's state in one bbolt file, or in a PostgreSQL
// database that several processes share: feeds and what is remembered of their
// entries, events, webhooks, deliveries and attempts.
//
// It is the only link between polling and delivering. The hot path is four
// operations: [Store.RecordPoll], [Store.SaveRouting], [Store.NextDue] and
// [Store.SaveResult].
//
// All methods are safe for concurrent use. Unless its comment says otherwise, a
// method that writes is all or nothing, and a nil error means that the change
// is on disk. Concurrent writes share a commit. The store checks that names and
// URLs are unique, and validates nothing else.
// A panic in a callback that runs in a transaction is returned as an error.
//
// This package states the guarantees and hands the work to internal/backend,
// and through it to internal/bolt or internal/postgres. It imports neither poller nor notifier.
package store

import (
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

// Options configure [Open].
type Options struct {
	Dir      string              // created if missing, and locked; with URL it is optional, and holds only passing copies
	URL      string              // postgres://…, in place of a file in Dir
	OnCommit func(time.Duration) // told how long each commit took; must not block

	// ReadOnly creates, upgrades and changes nothing, and makes every write fail. A
	// file of an older format is read from a copy in the temporary directory.
	// Without a database, the error is [ErrNoDatabase].
	ReadOnly bool
}

type db = backend.Shared

// A Store is an open database.
type Store struct {
	db
	dir      string
	dirLock  *os.File // beside PostgreSQL; a bbolt file has its own
	watchers watchers
	pruning  pruning

	concealed *conceal.Backend // db's backend, which wraps the database's own
}

// Open opens a data directory, and creates or upgrades its database. A file
// that is newer, damaged, empty or locked is an error, and is left untouched.
//
// With a URL it creates or upgrades the schema "feedlatch" of that database. Any
// number of stores may have it open, and every guarantee holds among them all. A
// write whose connection breaks is tried again, unless it proves to have been
// committed; if that cannot be learnt, its error says so. No error holds the password.
func Open(o Options) (*Store, error) {
	s := &Store{dir: o.Dir}
	hooks := backend.Hooks{OnCommit: o.OnCommit, OnChange: s.watchers.notify}
	var err error
	switch {
	case o.ReadOnly:
		err = s.openReadOnly(o.URL, hooks)
	case o.URL != "":
		err = s.openPostgres(o.URL, hooks)
	default:
		s.db.Backend, err = bolt.Open(bolt.Options{Dir: o.Dir, Hooks: hooks})
	}
	if err != nil {
		return nil, err
	}
	s.conceal()
	return s, nil
}

func (s *Store) conceal() {
	s.concealed = conceal.New(s.db.Backend)
	s.db.Backend = s.concealed
}

func (s *Store) openPostgres(url string, hooks backend.Hooks) (err error) {
	if s.dir != "" {
		s.dirLock, err = bolt.LockDir(s.dir)
		if err != nil {
			return err
		}
	}
	s.db.Backend, err = postgres.Open(url, hooks)
	if err != nil {
		s.dirLock.Close()
	}
	return err
}

// Close commits what is waiting and releases the database.
func (s *Store) Close() error {
	defer s.dirLock.Close() // which may be nil
	return s.db.Close()
}

// MaskTokens hides what may be a key among the values of the variables of a feed
// that has been read. It must not be given a user's text, since the result confirms a guess.
func (s *Store) MaskTokens(feedID int64, text string) string {
	return s.concealed.Mask(feedID, text)
}

// Leases returns the table of leases, or nil for a file, which has one user.
func (s *Store) Leases() lease.Table {
	if shared, isShared := s.concealed.Backend.(*postgres.DB); isShared {
		return shared.Leases()
	}
	return nil
}
