package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

func TestAReleasedFileMovesToPostgreSQLAndBack(t *testing.T) {
	long.Only(t)
	t.Parallel()
	database := "FEEDLATCH_DATABASE=" + pgtest.URL(t)
	in, m := openOld(t, format1)
	succeed(t, os.Rename(in.path("data/feedlatch.db"), in.path("released.db")))
	in.env = append(in.env, database)
	in.run("restore", "released.db")
	in.run("backup", "moved.db")

	back := newHome(t, t.TempDir())
	back.run("restore", in.path("moved.db"))
	decode := orFail(t, decodeJSON[any])
	holdsAll(t, "", decode(m.Contents), decode(contents(t, back.path("data"), m.WrittenAt)))

	finishOldDeliveries(t, in, m)
	if _, err := os.Stat(in.path("data/feedlatch.db")); err == nil {
		t.Error("a file was used beside PostgreSQL")
	}
}

func TestCommandsSayWhatIsWrongWithPostgreSQL(t *testing.T) {
	long.Only(t)
	t.Parallel()
	server := pgtest.OwnServer(t)
	url := server.URL("postgres")
	h := newHome(t, t.TempDir())
	says := func(database string, wanted ...string) {
		t.Helper()
		h.write("config.yaml", "database: "+database)
		for _, command := range []string{"run", "status", "doctor", "backup copy.db"} {
			output := h.fails(1, strings.Fields(command)...)
			mentions(t, output, wanted...)
			if strings.Contains(output, server.Password) {
				t.Errorf("%s shows the password:\n%s", command, output)
			}
		}
	}
	says(strings.Replace(url, server.Password, server.Password+"x", 1), "password authentication failed", "check the user and password")
	mentions(t, h.fails(1, "feeds", "list", "--json"), `"unavailable"`)
	says(strings.Replace(url, server.Password, "12/"+server.Password, 1), "percent-encode")
	says(server.URL("missing"), "createdb")

	h.write("config.yaml", "database: "+url)
	mentions(t, h.fails(1, "compact"), "vacuumdb")
	h.run("users", "add", "ann")
	mentions(t, h.run("doctor"), "is consistent", "on PostgreSQL's disk")
	h.run("backup", "copy.db")
	other := newHome(t, t.TempDir())
	other.write("config.yaml", "database: "+url)
	daemon := other.daemon()
	mentions(t, h.fails(1, "restore", "copy.db"), "nothing was restored", "in use by another process", "stop every node")
	daemon.stop()
	mentions(t, h.run("restore", "copy.db"), "DROP SCHEMA feedlatch_replaced_")

	succeed(t, server.Exec("postgres", "INSERT INTO feedlatch.goose_db_version (version_id, is_applied) VALUES (99, true)"))
	says(url, "schema version 99", "install a newer release")
	server.Stop()
	says(url, "connection refused", "check that PostgreSQL runs")
}

func TestADaemonOutlastsACrashOfPostgreSQL(t *testing.T) {
	long.Only(t)
	t.Parallel()
	server := pgtest.OwnServer(t)
	in := newInstallation(t)
	in.write("config.yaml", `
database: `+server.URL("postgres")+`
listen: 127.0.0.1:0
allow_networks: [127.0.0.1/32]
feeds: [{name: news, url: "`+in.publisher.URL+`/news"}]
webhooks: [{name: ci, url: "`+in.receiver.URL+`/ci"}]`)
	in.publisher.publish("news", "Old")
	daemon := in.daemon()
	address := daemon.await(`listen=(http://\S+)`)[1]
	awaitHealth := func(status int) {
		t.Helper()
		for deadline := time.Now().Add(waitLimit); ; time.Sleep(50 * time.Millisecond) {
			reply := orFail(t, http.Get)(address + "/healthz")
			reply.Body.Close()
			if reply.StatusCode == status {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("/healthz is %d, want %d\n%s", reply.StatusCode, status, daemon.output())
			}
		}
	}
	in.run("feeds", "poll", "news")
	awaitHealth(http.StatusOK)

	server.Stop()
	awaitHealth(http.StatusServiceUnavailable)
	in.publisher.publish("news", "New")
	in.fails(1, "feeds", "poll", "news")
	mentions(t, in.fails(1, "feeds", "list", "--json"), `"unavailable"`)
	succeed(t, server.Resume())
	awaitHealth(http.StatusOK)

	in.run("feeds", "poll", "news")
	in.receiver.await("ci", func(r []request) bool { return len(r) > 0 })
	daemon.stop()
	sent := in.receiver.await("ci", func([]request) bool { return true })
	if len(sent) != 1 || !strings.Contains(string(sent[0].body), `"New"`) || strings.Contains(daemon.output(), server.Password) {
		t.Errorf("%d deliveries, the first with %s; the log:\n%s", len(sent), sent[0].body, daemon.output())
	}
}

func TestATrialRunLeavesTheRealDatabaseAlone(t *testing.T) {
	long.Only(t)
	t.Parallel()
	in := newInstallation(t)
	in.env = append(in.env, "FEEDLATCH_DATABASE="+pgtest.URL(t))
	in.daemon("--feed", in.publisher.URL+"/news", "--webhook", in.receiver.URL+"/ci").stop()
	demo := start(t, in.command("demo"))
	demo.await(`http://127\.0\.0\.1`)
	demo.stop()
	if feeds := in.run("feeds", "list", "--json"); strings.Contains(feeds, "127.0.0.1") {
		t.Errorf("the database has feeds: %s", feeds)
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
