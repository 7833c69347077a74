package bolt

import (
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

// A testDB is a file with the operations that all backends share.
type testDB struct {
	*DB
	shared
}

// shared lies one level deeper than DB, so that DB's own methods come first.
type shared struct{ backend.Shared }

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

func withShared(db *DB) testDB { return testDB{db, shared{backend.Shared{Backend: db}}} }

func reopen(t testing.TB, s testDB) testDB {
	t.Helper()
	storetest.Must(s.Close())
	return openAt(t, Options{Dir: s.dir})
}

func size(s testDB, b bucket) int {
	return ok(view(s.DB, func(t *txn) (int, error) { return len(t.keys(b, nil)), nil }))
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
