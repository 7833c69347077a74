package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"time"
)

// keepConnections is the setting that makes Miniflux "pooled".
const keepConnections = "DATABASE_MIN_CONNS=20"

// A miniflux is that feed reader, following every feed of a farm.
type miniflux struct {
	*farm
	*process
	api
	db     *postgres
	binary string
}

// minifluxRows compares our costs with those of Miniflux and its database
// together. By default Miniflux keeps one idle connection, and has PostgreSQL
// fork for the rest, so it is also measured with all twenty kept.
func (b *bench) minifluxRows(ctx context.Context, ours304, oursNew seconds) (rows []row, err error) {
	db, err := b.startPostgres()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	m, err := b.newMiniflux(ctx, db, b.size(500))
	if err != nil {
		return nil, err
	}
	defer m.close()
	cost := func(kind pollKind) (seconds, error) {
		return medianOf(b.fewRounds(), func() (seconds, error) { return m.round(kind, m.reader(ctx)) })
	}
	for _, pooled := range []bool{false, true} {
		name := "Miniflux"
		if pooled {
			name = "Miniflux, pooled"
			if err := m.restart(ctx, keepConnections); err != nil {
				return rows, err
			}
		}
		theirs304, err := cost(notModified)
		if err != nil {
			return rows, err
		}
		theirsNew, err := cost(newEntry)
		if err != nil {
			return rows, err
		}
		rows = append(rows,
			compare("Poll answered 304, CPU", ours304, theirs304, name).row,
			compare("New entry, from fetch to log, CPU", oursNew, theirsNew, name).atMost(1.0/20))
	}
	return rows, nil
}

// newMiniflux returns when every feed has had its first poll. It must be closed.
func (b *bench) newMiniflux(ctx context.Context, db *postgres, feeds int, settings ...string) (m *miniflux, err error) {
	m = &miniflux{binary: b.miniflux, db: db}
	if m.farm, err = newFarm(feeds, fewHosts); err != nil {
		return nil, err
	}
	err = m.restart(ctx, settings...)
	if err == nil {
		err = m.subscribe(ctx)
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *miniflux) close() {
	m.stop()
	m.farm.close()
}

func (m *miniflux) socket() string { return filepath.Join(m.db.Dir, "miniflux.sock") }

// restart leaves Miniflux its defaults, but for where it listens and what it may reach.
func (m *miniflux) restart(ctx context.Context, settings ...string) (err error) {
	m.stop()
	cmd := exec.Command(m.binary)
	cmd.Env = append(settings,
		"DATABASE_URL="+m.db.address("postgres"), "LISTEN_ADDR="+m.socket(),
		"RUN_MIGRATIONS=1", "CREATE_ADMIN=1", "ADMIN_USERNAME=bench", "ADMIN_PASSWORD="+rand.Text(),
		"FETCHER_ALLOW_PRIVATE_NETWORKS=1", "INTEGRATION_ALLOW_PRIVATE_NETWORKS=1")
	if m.process, err = start(cmd, m.db.Dir); err != nil {
		return err
	}
	return m.await(ctx, 50*time.Millisecond, func() error {
		_, err := newAPI(m.socket(), http.Header{}).call(ctx, http.MethodGet, "/healthcheck", nil)
		return err
	})
}

// subscribe turns the webhook on, which the API cannot do, and adds the feeds.
// It uses a key, since a password would cost a bcrypt for each call.
func (m *miniflux) subscribe(ctx context.Context) error {
	key := rand.Text()
	m.api = newAPI(m.socket(), http.Header{"X-Auth-Token": {key}})
	if err := m.db.execute(fmt.Sprintf(`
		INSERT INTO api_keys (user_id, token, description) SELECT id, '%s', 'bench' FROM users;
		UPDATE integrations SET webhook_enabled = true, webhook_url = '%s', webhook_secret = '%s'`,
		key, m.hookURL(0), rand.Text())); err != nil {
		return err
	}
	if err := inParallel(m.feeds(), 4, func(feed int) error {
		_, err := m.call(ctx, http.MethodPost, "/v1/feeds", fmt.Appendf(nil, `{"feed_url": %q}`, m.url(feed)))
		return err
	}); err != nil {
		return err
	}
	return m.db.execute("VACUUM ANALYZE") // as autovacuum would have by the time it mattered
}

func (m *miniflux) cpu() (time.Duration, error) { return m.cpuWith(m.db) }

// reader hands all feeds to Miniflux's workers in one call, as its scheduler would.
func (m *miniflux) reader(ctx context.Context) reader {
	return func(pollKind, []get) (effort, error) {
		if err := m.db.execute("UPDATE feeds SET next_check_at = now() - interval '1 hour'"); err != nil {
			return effort{}, err
		}
		before := m.tally()
		spent, err := measure(m.cpu, func() error {
			if _, err := m.call(ctx, http.MethodPut, "/v1/feeds/refresh", nil); err != nil {
				return err
			}
			return m.await(ctx, 5*time.Millisecond, func() error {
				if polled := m.tally().since(before).polls(); polled < m.feeds() {
					return fmt.Errorf("only %d of %d feeds were polled", polled, m.feeds())
				}
				return m.missing()
			})
		})
		if err != nil {
			return spent, err
		}
		// Its last few writes go uncounted, but must not meet the next round.
		return spent, m.await(ctx, 50*time.Millisecond, func() error {
			return m.db.execute("SELECT 1 / (count(*) = 0)::int FROM feeds WHERE next_check_at < now()")
		})
	}
}
