package postgres

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// eventually waits for another process, whose clock cannot be simulated.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

func writeRecord(db *DB) error {
	return db.UpdateRecord(rand.Text(), func(r *model.Record) error {
		*r = model.Record{Value: []byte("x"), ExpiresAt: time.Now().Add(time.Hour)}
		return nil
	})
}

func renew(t *testing.T, db *DB) error {
	_, err := db.Leases().Renew(t.Context(), lease.Lanes, lease.Request{Member: true})
	return err
}

func TestAStandbyIsPassedOver(t *testing.T) {
	standby := pgtest.OwnServer(t)
	succeed(t, opened(t, Open, standby.URL("postgres")).Close())
	standby.Stop()
	succeed(t, os.WriteFile(filepath.Join(standby.Dir, "data", "standby.signal"), nil, 0o644))
	succeed(t, standby.Resume())
	url := standby.URL("postgres")

	_, err := Open(url, noHooks)
	wantError(t, err, "primary server")
	_, err = OpenReadOnly(url, noHooks)
	wantError(t, err, "primary server")
	wantError(t, opened(t, OpenReadOnly, url+"&target_session_attrs=any").Health().Err, "primary server")
	t.Setenv("PGTARGETSESSIONATTRS", "any")
	wantError(t, writeRecord(opened(t, Open, url)), "primary server")
}

func TestAServerThatTakesNoWritesIsAFaultWhileItLasts(t *testing.T) {
	server := pgtest.OwnServer(t)
	url := server.URL("postgres")
	setReadOnly := func(value string) {
		execute(t, url, `ALTER SYSTEM SET default_transaction_read_only = `+value)
		execute(t, url, `SELECT pg_reload_conf()`)
	}
	db := opened(t, Open, url)
	db.Follow()
	const listeners = `SELECT FROM pg_stat_activity WHERE query LIKE 'LISTEN%'`
	eventually(t, "it listens", func() bool { return execute(t, url, listeners) == 1 })

	setReadOnly("on")
	eventually(t, "an idle node notices", func() bool { return says(db.Health().Err, "read-only") })
	eventually(t, "it stops listening there", func() bool { return execute(t, url, listeners) == 0 })
	wantError(t, opened(t, OpenReadOnly, url).Health().Err, "read-only")

	setReadOnly("off")
	eventually(t, "it recovers", func() bool { return db.Health().Err == nil })
	succeed(t, writeRecord(db))
}

// Sessions that were made on a standby stay there when the address leads to the primary again.
func TestSessionsThatTakeNoWritesAreReplaced(t *testing.T) {
	db := opened(t, Open, pgtest.URL(t)+"&target_session_attrs=any")
	spoil := func() {
		succeed(t, renew(t, db))
		for _, conn := range append(db.pool.AcquireAllIdle(t.Context()), db.renewals.AcquireAllIdle(t.Context())...) {
			_, err := conn.Exec(t.Context(), `SET default_transaction_read_only = on`)
			conn.Release()
			succeed(t, err)
		}
	}
	spoil()
	succeed(t, writeRecord(db))
	spoil()
	wantError(t, renew(t, db), "read-only")
	wantError(t, db.Health().Err, "read-only")
	succeed(t, renew(t, db))
	succeed(t, db.Health().Err)
}

func TestAFaultLastsUntilTheRefusedWriteWouldWork(t *testing.T) {
	url := pgtest.URL(t)
	synctest.Test(t, func(t *testing.T) {
		db := opened(t, Open, url)
		execute(t, url, `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
			CREATE TRIGGER fail BEFORE INSERT ON feedlatch.records EXECUTE FUNCTION fail()`)
		wantError(t, writeRecord(db), "check that its disk has room")
		succeed(t, db.commit(func(t *txn) error { _, err := t.NewID(counterKey); return err }))
		time.Sleep(3 * backend.ProbeEvery)
		synctest.Wait()
		wantError(t, db.Health().Err, "check that its disk has room")

		execute(t, url, `DROP TRIGGER fail ON feedlatch.records`)
		time.Sleep(2 * backend.ProbeEvery)
		synctest.Wait()
		succeed(t, db.Health().Err)
		if execute(t, url, `SELECT FROM feedlatch.records`) != 0 {
			t.Error("the refused write was saved")
		}
	})
}

func TestADiskThatTakesNoFileIsFoundWithoutAWrite(t *testing.T) {
	server := pgtest.OwnServer(t)
	url := server.URL("postgres")
	opened(t, Open, url)
	db := opened(t, OpenReadOnly, url)
	succeed(t, db.Health().Err)
	succeed(t, os.Chmod(filepath.Join(server.Dir, "data", "base", "pgsql_tmp"), 0o500))
	wantError(t, db.Health().Err, "temporary file")
}

func TestNumbersThatAFailoverLostAreNotGivenOutAgain(t *testing.T) {
	server := pgtest.OwnServer(t)
	db := opened(t, Open, server.URL("postgres"))
	number := func(counter string) (n int64) {
		succeed(t, db.commit(func(t *txn) (err error) { n, err = t.addToCounter(counter, 1); return err }))
		return n
	}
	lost := map[string]int64{counterEvent: number(counterEvent), counterChange: number(counterChange)}
	execute(t, server.URL("postgres"), `UPDATE feedlatch.counters SET value = value - 1 WHERE name IN ('event', 'change')`)
	server.Stop()
	succeed(t, server.Resume())
	for counter, last := range lost {
		if n := number(counter); n <= last {
			t.Errorf("the counter %q gave %d after %d", counter, n, last)
		}
	}
}
