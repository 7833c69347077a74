package store

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// The tests of this package say how a store behaves, through its exported
// methods alone. They run on bbolt, and with `-tags long` again on PostgreSQL.

var onPostgres bool

func TestMain(m *testing.M) { os.Exit(pgtest.RunTwice(m, &onPostgres)) }

// A testStore is a store that can be opened again, and whose commits are counted.
type testStore struct {
	*Store
	options Options
	commits atomic.Int64
}

// open returns an empty store, whose consistency is checked when the test ends.
func open(t testing.TB) *testStore {
	t.Helper()
	o := newOptions(t)
	t.Cleanup(func() { check(t, o) })
	return openAt(t, o)
}

func newOptions(t testing.TB) Options {
	t.Helper()
	o := Options{Dir: t.TempDir()}
	if onPostgres {
		t.Log("on PostgreSQL")
		o.URL = pgtest.URL(t)
	}
	return o
}

func onlyOnPostgres(t testing.TB) {
	t.Helper()
	if !onPostgres {
		t.Skip("it runs in the round on PostgreSQL")
	}
}

func openAt(t testing.TB, o Options) *testStore {
	t.Helper()
	s := &testStore{options: o}
	o.OnCommit = func(time.Duration) { s.commits.Add(1) }
	s.Store = ok(Open(o))
	s.commits.Store(0)
	t.Cleanup(func() { must(s.Close()) })
	return s
}

func reopen(t testing.TB, s *testStore) *testStore {
	t.Helper()
	must(s.Close())
	return openAt(t, s.options)
}

// check finds what is inconsistent in a closed store. One in PostgreSQL is
// checked through its backup, which must also bring back every row.
func check(t testing.TB, o Options) {
	t.Helper()
	file := Path(o.Dir)
	if o.URL != "" {
		s := ok(Open(o))
		file = backUp(t, s)
		must(s.Close())
	}
	if err := Check(file); err != nil {
		t.Error(err)
	}
	if o.URL != "" {
		before := rowCounts(o.URL)
		ok(Restore(o, file))
		if diff := cmp.Diff(before, rowCounts(o.URL)); diff != "" {
			t.Errorf("rows after a backup and restore:\n%s", diff)
		}
	}
}

func backUp(t testing.TB, s *Store) (file string) {
	var backup bytes.Buffer
	must(s.Backup(&backup))
	file = filepath.Join(t.TempDir(), "backup")
	must(os.WriteFile(file, backup.Bytes(), 0o600))
	return file
}

// rowCounts leaves out the tables that a backup folds into others or has no use for.
func rowCounts(url string) map[string]int {
	ctx := context.Background()
	conn := ok(pgx.Connect(ctx, url))
	defer conn.Close(ctx)
	const tables = `SELECT tablename FROM pg_tables WHERE schemaname = 'feedlatch' AND tablename NOT IN ('writers', 'changes', 'unchanged')`
	counts := map[string]int{}
	for _, table := range ok(pgx.CollectRows(ok(conn.Query(ctx, tables)), pgx.RowTo[string])) {
		counts[table] = ok(pgx.CollectOneRow(ok(conn.Query(ctx, `SELECT count(*) FROM feedlatch.`+table)), pgx.RowTo[int]))
	}
	// A restore counts the bytes afresh, so they check those that were kept in step.
	var user, bytes int
	ok(pgx.ForEachRow(ok(conn.Query(ctx, `SELECT user_id, bytes FROM feedlatch.accounts`)), []any{&user, &bytes}, func() error {
		counts[fmt.Sprint("bytes of user ", user)] = bytes
		return nil
	}))
	return counts
}

// storedFeeds counts the feeds, retired or not.
func storedFeeds(s *testStore) (n int) {
	must(s.EachFeed(func(model.FeedInfo) { n++ }))
	return n
}

func ok[T any](v T, err error) T { return storetest.OK(v, err) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	storetest.Equal(t, what, got, want)
}

func must(err error) { storetest.Must(err) }
