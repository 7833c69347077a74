package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

func TestDoctorSaysThatAFileIsDueForAnUpgrade(t *testing.T) {
	t.Parallel()
	in, _ := openOld(t, format1)
	before := orFail(t, os.ReadFile)(in.path("data/feedlatch.db"))
	mentions(t, in.run("doctor"), "is consistent", "the next start upgrades it")
	if !bytes.Equal(before, orFail(t, os.ReadFile)(in.path("data/feedlatch.db"))) {
		t.Error("the file was changed")
	}
}

func TestDoctorOnlyReadsPostgreSQL(t *testing.T) {
	long.Only(t)
	t.Parallel()
	server := pgtest.OwnServer(t)
	h := newHome(t, t.TempDir())
	h.write("config.yaml", "database: "+server.URL("postgres"))
	mentions(t, h.run("doctor"), "the first run makes")
	h.run("users", "add", "ann")

	succeed(t, server.Exec("postgres", `UPDATE feedlatch.goose_db_version SET version_id = -version_id WHERE version_id > 1`))
	mentions(t, h.run("doctor"), "the next start upgrades it")
	succeed(t, server.Exec("postgres", `UPDATE feedlatch.goose_db_version SET version_id = abs(version_id)`))

	succeed(t, server.Exec("postgres", `ALTER DATABASE postgres SET default_transaction_read_only = on`))
	mentions(t, h.fails(1, "doctor"), "is set read-only")
	h.run("backup", "copy.db")
}
