// Package pgtest gives tests PostgreSQL databases. A test that asks for one runs
// only with -tags long. If no server is installed it is skipped, or fails when CI=true.
package pgtest

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgserver"
)

var shared struct {
	once   sync.Once
	server *pgserver.Server
	err    error
}

func start(settings ...string) (*pgserver.Server, error) {
	programs, err := pgserver.Find("")
	if err != nil {
		return nil, err
	}
	// Like most servers, it sorts text otherwise than Go does.
	return pgserver.Start(pgserver.Options{Programs: programs, Locale: "en-US", Settings: settings})
}

// Start starts the test binary's one server, which skips fsync, unless it runs
// already. Call it before [URL] is called in a synctest bubble.
func Start() error {
	shared.once.Do(func() {
		shared.server, shared.err = start("fsync=off", "full_page_writes=off", "max_connections=300")
	})
	return shared.err
}

// Stop ends that server, if it was started. TestMain calls it after the tests.
func Stop() {
	if shared.server != nil {
		shared.server.Close()
	}
}

// MaySkip reports whether err lets tests be skipped.
func MaySkip(err error) bool {
	return errors.Is(err, pgserver.ErrNotInstalled) && os.Getenv("CI") != "true"
}

func require(t testing.TB, err error) {
	t.Helper()
	if MaySkip(err) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Require skips or fails a test that cannot have a server.
func Require(t testing.TB) {
	t.Helper()
	long.Only(t)
	require(t, Start())
}

// URL returns a new, empty database on the test binary's server.
func URL(t testing.TB) string {
	t.Helper()
	Require(t)
	name, err := shared.server.NewDatabase()
	require(t, err)
	t.Cleanup(func() { require(t, shared.server.Exec("postgres", "DROP DATABASE "+name+" WITH (FORCE)")) })
	return shared.server.URL(name)
}

// OwnServer returns a server with the default settings, which the test may stop and resume.
func OwnServer(t testing.TB) *pgserver.Server {
	t.Helper()
	long.Only(t)
	server, err := start()
	require(t, err)
	t.Cleanup(server.Close)
	return server
}

// Pooled returns a new, empty database on the test binary's server, behind a
// PgBouncer with those settings. reload changes them.
func Pooled(t testing.TB, settings string) (url string, reload func(settings string)) {
	t.Helper()
	url = URL(t)
	pooler, err := shared.server.StartPooler(settings)
	require(t, err)
	t.Cleanup(pooler.Close)
	return strings.Replace(url, shared.server.Address, pooler.Address, 1), func(settings string) { require(t, pooler.Reload(settings)) }
}
