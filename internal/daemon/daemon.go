// Package daemon wires the store, the poller and the notifier together, and
// starts, reloads and stops them.
package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// How long to wait for a command that has locked the database, and how often to try.
	lockWait = 30 * time.Second
	lockPoll = 25 * time.Millisecond

	slowOpen = 10 * time.Second
)

// ErrRunning means that a daemon has the data directory.
var ErrRunning = errors.New("a feedlatch daemon is running on this data directory")

// Options configure [Open].
type Options struct {
	Config *config.Config
	Logger *slog.Logger

	// Load reads the configuration again. With it the daemon listens, and is
	// meant to be run; without it, it serves one command.
	Load func() (*config.Config, error)

	// KeepPermissions makes a stored allow_private override the configuration's.
	// It is for `run --feed`, which only guesses that setting.
	KeepPermissions bool

	// Control is served in place of the data directory's socket, if it is not nil.
	Control net.Listener
	// Public is served in place of the address in `listen`, if it is not nil.
	Public net.Listener
}

// A Daemon is an open data directory with all that works on it.
type Daemon struct {
	Admin *admin.Admin

	store    *store.Store
	poller   *poller.Poller
	notifier *notifier.Notifier
	metrics  *metrics
	log      *slog.Logger
	auditLog *slog.Logger // nil for log
	load     func() (*config.Config, error)

	keepsPermissions bool

	socket, public net.Listener // public is nil without `listen`
	certificate    atomic.Pointer[tls.Certificate]
	perFeedMetrics atomic.Bool
	refusedAt      atomic.Pointer[time.Time] // of the last reload, unless it succeeded

	reloading      sync.Mutex
	first, current *config.Config // at the start, and after the last reload
	applied        []model.Change // what applying first changed
	hasOtherFile   bool           // first's feeds and webhooks were left aside; see file.go
	isCommand      bool           // it serves one command's requests
	hadConflict    bool           // that command found the file in conflict with what is stored
	fileNote       string         // see [Daemon.fileWarning]
	fileNoteFor    string         // the versions of the file and of what is applied that fileNote is about
}

// Open opens the store and applies the configuration's feeds and webhooks. It
// polls and sends nothing. A file that conflicts with what is stored is a
// [*config.Error].
func Open(ctx context.Context, o Options) (*Daemon, error) {
	d := newDaemon(o)
	slow := time.AfterFunc(slowOpen, func() { d.log.Warn("still opening the database; a large one takes minutes if it is being upgraded") })
	s, err := openStore(ctx, store.Options{Dir: o.Config.DataDir, URL: o.Config.Database, OnCommit: d.metrics.committed})
	slow.Stop()
	if err != nil {
		return nil, err
	}
	err = d.assemble(s)
	if err == nil {
		err = d.applyFirst()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func newDaemon(o Options) *Daemon {
	c := o.Config
	d := &Daemon{log: o.Logger, load: o.Load, socket: o.Control, public: o.Public, metrics: newMetrics(), first: c, current: c}
	d.keepsPermissions = o.KeepPermissions
	d.perFeedMetrics.Store(c.PerFeedMetrics)
	return d
}

// assemble makes the parts that work on s. Even after an error, Close closes s.
func (d *Daemon) assemble(s *store.Store) (err error) {
	c := d.first
	d.store = s
	d.poller, err = poller.New(d.store, d.pollerOptions(c))
	if err != nil {
		return err
	}
	d.notifier, err = notifier.New(d.store, d.notifierOptions(c))
	if err != nil {
		return err
	}
	options := admin.Options{
		Store: d.store, Poller: d.poller, Notifier: d.notifier, Settings: adminSettings(c),
		Version: version.Version(), Logger: d.log, AuditLog: d.auditLog, Health: d.health, FileWarning: d.fileWarning, ReadDraft: d.readDraft,
	}
	if d.load != nil {
		options.Running, options.Reload, options.ReloadRefusedAt = true, d.Reload, d.reloadRefusedAt
		if err := d.listen(c); err != nil {
			return err
		}
	}
	options.ListenURL = d.listenURL()
	d.Admin = admin.New(options)
	return nil
}

// applyFirst applies the file that the daemon was opened with, and logs what that changes.
func (d *Daemon) applyFirst() (err error) {
	d.applied, err = d.apply(d.first)
	d.logChanges(d.applied, nil)
	for _, warning := range d.strandedQueues(d.applied) {
		d.log.Warn(warning)
	}
	return err
}

// OpenToRead opens a store that refuses writes. If a daemon has its file, the error is [ErrRunning].
func OpenToRead(ctx context.Context, o store.Options) (*store.Store, error) {
	o.ReadOnly = true
	return openStore(ctx, o)
}

// openStore waits for a command that has the store, but not for a daemon.
func openStore(ctx context.Context, o store.Options) (*store.Store, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for {
		s, err := store.Open(o)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, fmt.Errorf("%w; run this with sudo or as the directory's owner, or choose another with --data-dir", err)
		case !errors.Is(err, model.ErrLocked):
			return s, err
		case Answers(ctx, o.Dir):
			return nil, fmt.Errorf("%s: %w", o.Dir, ErrRunning)
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w, such as `feedlatch once`; try again when that has ended", err)
		}
	}
}

func (d *Daemon) pollerOptions(c *config.Config) poller.Options {
	o := c.Poller
	o.Logger, o.OnPoll = d.log, d.metrics.polled
	quota := admin.QuotaOrDefaults(c.Quota)
	o.UserQuota = model.Quota{MinSchedule: time.Duration(quota.MinSchedule), MaxStorage: int64(quota.MaxStorage)}
	o.UserAgent = cmp.Or(o.UserAgent, userAgent())
	return o
}

func (d *Daemon) notifierOptions(c *config.Config) notifier.Options {
	o := c.Notifier
	o.Logger, o.OnAttempt, o.UserAgent = d.log, d.metrics.attempted, userAgent()
	return o
}

func adminSettings(c *config.Config) admin.Settings {
	return admin.Settings{Rules: c.Rules, ConfigFile: c.Path, PublicURL: strings.TrimRight(c.Poller.PublicURL, "/"), Quota: c.Quota}
}

func userAgent() string { return "feedlatch/" + version.Version() }

// Store returns the daemon's store, which Close closes.
func (d *Daemon) Store() *store.Store { return d.store }

// Added reports whether opening the daemon stored that "feed" or "webhook" for the first time.
func (d *Daemon) Added(kind, name string) bool {
	return slices.Contains(d.applied, model.Change{Kind: kind, Name: name, Action: "added"})
}

// Run polls, delivers and serves until ctx ends, and reloads whenever hangups
// receives. It returns when the work in flight is finished or released.
func (d *Daemon) Run(ctx context.Context, hangups <-chan os.Signal) error {
	tuneCollector(d.poller)
	defer runtime.KeepAlive(heapFloor)
	d.logStart()
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return d.poller.Run(ctx) })
	g.Go(func() error { return d.notifier.Run(ctx) })
	g.Go(func() error { return d.serve(ctx, d.socket, d.localHandler()) })
	if d.public != nil {
		g.Go(func() error { return d.serve(ctx, d.public, d.publicHandler()) })
	}
	g.Go(func() error { d.supervise(ctx); return nil })
	g.Go(func() error { d.reloadOn(ctx, hangups); return nil })
	err := g.Wait()
	d.log.Info("stopped")
	return err
}

func (d *Daemon) logStart() {
	attrs := []any{"version", version.Version(), "data_dir", d.first.DataDir}
	if d.first.Path != "" {
		attrs = append(attrs, "config", d.first.Path)
	}
	if url := d.URL(); url != "" {
		attrs = append(attrs, "listen", url)
	}
	c, err := d.count()
	d.log.Info("started", append(attrs, "feeds", c.feeds.Total, "webhooks", c.webhooks)...)
	if err == nil && (c.feeds.Total == 0 || c.webhooks == 0) {
		d.log.Info("nothing will be announced until there are a feed and a webhook; " +
			"add them with `feedlatch feeds add URL` and `feedlatch webhooks add URL`")
	}
}

// Close releases the data directory. Run must have returned.
func (d *Daemon) Close() error {
	for _, l := range []net.Listener{d.socket, d.public} {
		if l != nil {
			l.Close()
		}
	}
	if d.socket != nil {
		os.Remove(socketPath(d.first.DataDir))
	}
	if d.poller != nil {
		d.poller.Close()
	}
	return d.store.Close()
}
