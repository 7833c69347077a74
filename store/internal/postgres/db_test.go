package postgres

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/backend"
)

func TestMain(m *testing.M) {
	status := m.Run()
	pgtest.Stop()
	os.Exit(status)
}

var noHooks backend.Hooks

func opened(t *testing.T, open func(string, backend.Hooks) (*DB, error), url string) *DB {
	t.Helper()
	db, err := open(url, noHooks)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// execute runs statements on a connection of their own, and returns how many rows the last one met.
func execute(t *testing.T, url, sql string) int64 {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	tag, err := conn.Exec(t.Context(), sql)
	if err != nil {
		t.Fatal(err)
	}
	return tag.RowsAffected()
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func TestOpeningToReadChangesNothing(t *testing.T) {
	url := pgtest.URL(t)
	if _, err := OpenReadOnly(url, noHooks); !errors.Is(err, ErrNoSchema) {
		t.Errorf("an empty database: %v", err)
	}
	if execute(t, url, `SELECT FROM pg_namespace WHERE nspname = 'feedlatch'`) != 0 {
		t.Error("the schema was created")
	}

	opened(t, Open, url)
	db := opened(t, OpenReadOnly, url)
	if users, err := db.UsersByName("", 0); err != nil || len(users) != 1 {
		t.Errorf("users: %v, %v", users, err)
	}
	wantError(t, db.probe(), "only for reading")
	if err := db.Health().Err; err != nil {
		t.Errorf("health: %v", err)
	}

	execute(t, url, `DELETE FROM feedlatch.goose_db_version WHERE version_id > 1`)
	if _, err := OpenReadOnly(url, noHooks); !errors.Is(err, ErrOldSchema) {
		t.Errorf("an older schema: %v", err)
	}
	execute(t, url, `INSERT INTO feedlatch.goose_db_version (version_id, is_applied) VALUES (1000, true)`)
	_, err := OpenReadOnly(url, noHooks)
	wantError(t, err, "install a newer release")
}

func TestTablesAreNotUpgradedUnderAnOlderNode(t *testing.T) {
	const aNodeRuns = `INSERT INTO feedlatch.members VALUES ('lanes', 1, true, 'older', 'v1', now(), now(), now(), now() + interval '1 hour')`
	url := releasedWithFeeds(t, nil)
	execute(t, url, `UPDATE feedlatch.counters SET value = 1 WHERE name = 'user'`)
	execute(t, url, aNodeRuns)
	_, err := Open(url, noHooks)
	wantError(t, err, "stop every older node")
	if _, err := OpenReadOnly(url, noHooks); !errors.Is(err, ErrOldSchema) {
		t.Errorf("after the refusal: %v", err)
	}

	execute(t, url, `UPDATE feedlatch.members SET expires_at = now()`)
	opened(t, Open, url)

	execute(t, url, `UPDATE feedlatch.members SET expires_at = now() + interval '1 hour'`)
	opened(t, Open, url) // With nothing to upgrade, other nodes may run.
}
