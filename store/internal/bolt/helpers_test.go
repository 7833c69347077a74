package bolt

import (
	"context"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// A testDB is a file with the operations that package store makes of its steps.
type testDB struct {
	*DB
	shared
}

// shared lies one level deeper than DB, so that DB's own methods come first.
type shared struct{ StoreOperations }

// StoreOperations are the methods of store.Store that these tests use.
type StoreOperations interface {
	AddUser(string) (model.User, error)
	SetUserDisabled(int64, bool) error
	RemoveUser(int64) error
	AddKey(model.Key) (model.Key, error)
	RemoveKey(int64) error
	AddFeed(model.Feed, int) (model.Feed, error)
	UpdateFeed(int64, func(*model.Feed) error) (model.Feed, error)
	AddWebhook(model.Webhook, int) (model.Webhook, error)
	RemoveWebhook(int64, func(model.Webhook) error) error
	ApplyFile([]model.Feed, []model.Webhook) ([]model.Change, error)
	Release(context.Context, int64) error
	CancelPending(webhookID, feedID int64) (int, error)
	EditUndelivered(model.UndeliveredEdit) (model.Delivery, int, error)
	Prune(context.Context, time.Duration) (int, error)
}

// NewStore is store.New. Package store imports this one, so store_test.go, which is outside it, sets this.
var NewStore func(*DB) StoreOperations

// open returns a store in a new directory, whose file is checked when the test ends.
func open(t testing.TB) testDB { return openAt(t, Options{Dir: t.TempDir()}) }

func openAt(t testing.TB, o Options) testDB {
	t.Helper()
	s := ok(Open(o))
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if err := Check(Path(o.Dir)); err != nil {
			t.Error(err)
		}
	})
	return withShared(s)
}

func withShared(db *DB) testDB { return testDB{db, shared{NewStore(db)}} }

func reopen(t testing.TB, s testDB) testDB {
	t.Helper()
	storetest.Must(s.Close())
	return openAt(t, Options{Dir: s.dir})
}

func size(s testDB, b bucket) int {
	return ok(view(s.DB, func(t *txn) (int, error) { return len(ok(t.keys(within(b)))), nil }))
}

// commits returns how many transactions the file has had.
func commits(s testDB) int {
	return ok(view(s.DB, func(t *txn) (int, error) { return t.tx.ID(), nil }))
}

func ok[T any](v T, err error) T { return storetest.OK(v, err) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	storetest.Equal(t, what, got, want)
}
