package console

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
)

func TestMain(m *testing.M) {
	m.Run()
	pgtest.Stop()
}

// onBothDatabases runs a test with admin signed in.
func onBothDatabases(t *testing.T, test func(*testing.T, *site, *visitor)) {
	run := func(t *testing.T, database store.Options) {
		s := siteOn(t, database)
		_, key := s.user("admin")
		test(t, s, s.signIn(key))
	}
	t.Run("file", func(t *testing.T) { run(t, store.Options{Dir: t.TempDir()}) })
	t.Run("PostgreSQL", func(t *testing.T) {
		long.Only(t)
		run(t, store.Options{URL: pgtest.URL(t)})
	})
}
