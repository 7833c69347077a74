// Package admin holds each management operation once, with its validation.
// The REST API and the console are thin layers over it.
//
// An operation acts for a [Caller], to whom another user's objects do not
// exist. Pass its error to [Admin.Describe] before showing it.
package admin

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// Options are the parts that an Admin works on.
type Options struct {
	Store     *store.Store
	Poller    *poller.Poller
	Notifier  *notifier.Notifier
	Settings  Settings
	Version   string
	ListenURL string       // where the console is served; empty without `listen`
	Running   bool         // false if the CLI opened the store itself
	Logger    *slog.Logger // for unexpected errors; nil for the default
	AuditLog  *slog.Logger // nil for Logger

	// Reload applies the configuration again, whole or not at all. It is nil
	// without a daemon.
	Reload func(context.Context) (wire.ReloadResult, error)

	// ReloadRefusedAt returns the time of the last reload if that was refused, or else zero. It may be nil.
	ReloadRefusedAt func() time.Time

	// Health says why the daemon cannot do its work. It may be nil.
	Health func() error

	// ReadDraft reads a configuration file that is to be planned. It may be nil.
	ReadDraft func(wire.Draft) (Draft, error)

	// FileWarning says how the configuration file differs from what is in force,
	// or returns "". It may be nil.
	FileWarning func(context.Context) string
}

// Settings are the options that a reload may change.
type Settings struct {
	Rules      netguard.Rules
	ConfigFile string
	PublicURL  string     // without a slash at its end; may be empty
	Quota      wire.Quota // zero values are the defaults
}

// Admin manages one store. It is safe for concurrent use.
type Admin struct {
	store    *store.Store
	poller   *poller.Poller
	notifier *notifier.Notifier
	options  Options
	started  time.Time

	settings  atomic.Pointer[Settings]
	requests  *turns.Pool // of memory
	importing *turns.Pool // of the feeds that are being added
	spending  allowances  // of users
	// Each node counts failed sign-ins itself, by network, so that a stranger causes no write to the database.
	logins allowances

	samples sync.Map // of *sample, by user id
}

// New returns an Admin. It starts nothing.
func New(o Options) *Admin {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.AuditLog = cmp.Or(o.AuditLog, o.Logger)
	a := &Admin{store: o.Store, poller: o.Poller, notifier: o.Notifier, options: o, started: time.Now()}
	a.requests, a.importing = turns.New(requestMemory), turns.New(importers)
	if o.Store.Leases() != nil {
		a.spending.shared = o.Store
		a.importing.Resize(sharedImporters)
	}
	a.Configure(o.Settings)
	return a
}

// Configure replaces the settings. A lower quota removes nothing.
func (a *Admin) Configure(s Settings) {
	s.Quota = QuotaOrDefaults(s.Quota)
	a.settings.Store(&s)
}

// QuotaOrDefaults returns q with the default for each limit that is zero.
func QuotaOrDefaults(q wire.Quota) wire.Quota {
	return wire.Quota{
		MaxFeeds:          cmp.Or(q.MaxFeeds, 1000),
		MaxWebhooks:       cmp.Or(q.MaxWebhooks, 50),
		MinSchedule:       cmp.Or(q.MinSchedule, wire.Duration(time.Minute)),
		RequestsPerMinute: cmp.Or(q.RequestsPerMinute, 60),
		MaxStorage:        cmp.Or(q.MaxStorage, 1_000_000_000),
	}
}

// checker returns a checker of c's input, under c's limits.
func (a *Admin) checker(c Caller) *validate.Checker {
	return validate.New(a.settings.Load().Rules, c.UserID, time.Duration(a.quota(c).MinSchedule))
}

// fileWarnings tell admin that a reply goes by the settings in force, if the configuration file has others.
func (a *Admin) fileWarnings(ctx context.Context, c Caller) []string {
	if !c.IsAdmin() || a.options.FileWarning == nil {
		return nil
	}
	if warning := a.options.FileWarning(ctx); warning != "" {
		return []string{warning}
	}
	return nil
}
