package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/pgserver"
)

const (
	// onDemand is a schedule so slow that only the benchmark causes polls.
	onDemand = 365 * 24 * time.Hour

	hookConcurrency = 8
	changedPolls    = `feedlatch_polls_total{outcome="changed"}`
)

// A daemon is a running feedlatch that follows every feed of a farm, and has one
// webhook. Its settings are the defaults, except for the schedule and allow_networks.
type daemon struct {
	*process
	api
	setup
	farm        *farm
	db          *pgserver.Server // nil on bbolt
	binary, dir string
	schedule    time.Duration // from the next restart
	address     string        // of the API and console, if it listens
}

// A setup describes a daemon.
type setup struct {
	serve    farmSetup
	inFile   bool     // list the feeds in the configuration file, in place of importing them
	listen   bool     // serve users, and let their URLs be on loopback
	settings string   // further lines of that file
	env      []string // the daemon's whole environment
	postgres []string // settings of the server, if there is one
}

// newDaemon returns a daemon that has not been started.
func (b *bench) newDaemon(s setup) (_ *daemon, err error) {
	d := &daemon{setup: s, binary: b.binary, schedule: onDemand}
	if d.farm, err = b.startFarm(s.serve); err != nil {
		return nil, err
	}
	if d.dir, err = os.MkdirTemp(b.dir, ""); err != nil {
		return nil, err
	}
	d.api = newAPI(filepath.Join(d.dir, "feedlatch.sock"))
	if b.postgres {
		if d.db, err = b.startPostgres(s.postgres); err != nil {
			return nil, err
		}
	}
	b.onCleanUp(func() { d.stop() })
	if s.listen {
		d.address, err = freeAddress()
	}
	return d, err
}

// startDaemon returns when every feed has had its first poll.
func (b *bench) startDaemon(ctx context.Context, s setup) (*daemon, error) {
	d, err := b.newDaemon(s)
	if err != nil {
		return nil, err
	}
	if err := d.startWithWebhook(ctx); err != nil {
		return nil, err
	}
	if s.inFile {
		return d, d.awaitMetric(ctx, changedPolls, d.farm.feeds)
	}
	return d, d.importFeeds(ctx, d.farm.feeds)
}

func (d *daemon) startWithWebhook(ctx context.Context) error {
	if err := d.restart(ctx); err != nil {
		return err
	}
	return d.post(ctx, "/v1/webhooks", `{"name": "hook", "url": %q, "concurrency": %d}`, d.farm.receiverURL, hookConcurrency)
}

// signInAs makes a key for a user, and returns their client.
func (d *daemon) signInAs(ctx context.Context, user string) (api, error) {
	var added struct{ Key string }
	if err := d.as(user).decode(ctx, http.MethodPost, "/v1/keys", &added); err != nil {
		return api{}, err
	}
	return signIn(ctx, d.address, added.Key)
}

// startPostgres gives each daemon a server of its own, so that all the server's work is that daemon's.
func (b *bench) startPostgres(settings []string) (*pgserver.Server, error) {
	programs, err := pgserver.Find("")
	if err != nil {
		return nil, fmt.Errorf("%w; -postgres needs initdb and postgres in $PATH or /usr/lib/postgresql", err)
	}
	// Not below b.dir: under root, the server runs as a user who may not enter that.
	server, err := pgserver.Start(pgserver.Options{Programs: programs, Parent: b.parent, Settings: settings})
	if err == nil {
		b.onCleanUp(server.Close)
	}
	return server, err
}

// databaseURL returns "" on bbolt.
func (d *daemon) databaseURL() string {
	if d.db == nil {
		return ""
	}
	_, port, _ := net.SplitHostPort(d.db.Address)
	return "postgres:///postgres?" + url.Values{"host": {d.db.Dir}, "port": {port}, "user": {"feedlatch"}}.Encode()
}

func (d *daemon) config() string {
	var b strings.Builder
	fmt.Fprintf(&b, "data_dir: %q\nallow_networks: [127.0.0.0/8]\npolling: {schedule: %s}\n%s", d.dir, d.schedule, d.settings)
	if d.db != nil {
		fmt.Fprintf(&b, "database: %s\n", d.databaseURL())
	}
	if d.listen {
		fmt.Fprintf(&b, "listen: %s\nusers: {allow_networks: [127.0.0.0/8]}\n", d.address)
	}
	if d.inFile {
		b.WriteString("feeds:\n")
		for feed := range d.farm.feeds {
			fmt.Fprintf(&b, "  - name: %s\n    url: %s\n    tags: [news]\n", feedName(feed), d.farm.url(feed))
		}
	}
	return b.String()
}

// restart stops the process, if it runs, and returns when a new one answers.
func (d *daemon) restart(ctx context.Context) (err error) {
	d.stop()
	config := filepath.Join(d.dir, "config.yaml")
	if err := os.WriteFile(config, []byte(d.config()), 0o600); err != nil {
		return err
	}
	cmd := exec.Command(d.binary, "run", "--config", config)
	cmd.Env = append([]string{}, d.env...) // Not nil, which would pass on GOGC and the like.
	if d.process, err = start(cmd, filepath.Join(d.dir, "log")); err != nil {
		return err
	}
	return d.await(ctx, func() error {
		_, err := d.call(ctx, http.MethodGet, "/healthz", "")
		return err
	})
}

// timeStart restarts the daemon, and returns how long it takes to load all feeds.
func (d *daemon) timeStart(ctx context.Context) (seconds, error) {
	if err := d.restart(ctx); err != nil {
		return 0, err
	}
	err := d.poll(ctx, 0) // A poll waits until the feeds are loaded.
	return since(d.began), err
}

// importFeeds adds so many of the farm's feeds in several OPML files, since the API limits their size.
func (d *daemon) importFeeds(ctx context.Context, feeds int) error {
	const perFile = 20_000
	for from := 0; from < feeds; from += perFile {
		to := min(from+perFile, feeds)
		if _, err := d.call(ctx, http.MethodPost, "/v1/opml", d.farm.opml(from, to)); err != nil {
			return err
		}
		if err := d.awaitMetric(ctx, changedPolls, to); err != nil {
			return err
		}
	}
	return nil
}

// cpu returns the CPU time so far of the daemon, and of its PostgreSQL server.
func (d *daemon) cpu() (time.Duration, error) {
	own, err := cpuTime(d.cmd.Process.Pid)
	if err != nil || d.db == nil {
		return own, err
	}
	server, err := familyCPU(d.db.PID())
	return own + server, err
}

// awaitDelivered returns when all published posts have arrived and are in the
// log. It fails if any post was repeated or not owed.
func (d *daemon) awaitDelivered(ctx context.Context) error {
	if err := d.await(ctx, d.farm.missing); err != nil {
		return err
	}
	err := d.await(ctx, func() error { return d.nonePending(ctx) })
	return cmp.Or(err, d.farm.check())
}

func (d *daemon) awaitMetric(ctx context.Context, series string, want int) error {
	return d.await(ctx, func() error {
		value, err := d.metric(ctx, series)
		if err == nil && int(value) != want {
			time.Sleep(100 * time.Millisecond) // On PostgreSQL each reading scans the feeds.
			return fmt.Errorf("%s is %.0f, not %d", series, value, want)
		}
		return err
	})
}
