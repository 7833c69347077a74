// Package notifier announces the events in a store to webhooks, at least once.
//
// Fan-out turns each event into a delivery for every webhook that wants it.
// Each user has a backlog of their own, and users take turns.
// Each webhook then has a lane, which renders, signs and sends its deliveries
// in order, and retries those that fail. All that must outlive the process is
// in the store, so a crash costs at most a repeat under the same id.
package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const defaultTimeout = 10 * time.Second

var errRunning = errors.New("the notifier is already running")

// Options configure a [Notifier]. The zero value of each is its default.
type Options struct {
	// Retries are the waits between a delivery's attempts, for webhooks without
	// a list of their own. Nil means the format's list, or else 1m, 5m, 15m, 1h,
	// 3h, 6h and 12h. With nil, a failure while the receiver is down uses up no
	// retry. An empty list means a single attempt.
	Retries []time.Duration

	Timeout   time.Duration // of one request; 10 seconds
	Retention time.Duration // of the log, and of what stays pending; 30 days
	UserAgent string
	Proxy     string   // an http, https or socks5 URL; the environment is never read
	NoProxy   []string // domains, addresses and ranges that are reached without it

	AllowNetworks []netip.Prefix // private ranges that admin's webhooks may reach
	UserNetworks  []netip.Prefix // the same for all other users

	MailRelay       string   // the smtp:// or smtps:// URL that mailto: webhooks are sent through
	MailFrom        string   // such as "Feeds <feeds@example.org>"; a relay needs it
	UserMailDomains []string // to which users other than admin may send mail

	Logger *slog.Logger

	// OnAttempt is told of each attempt once it is on disk. It is called from
	// many goroutines, and the webhook's lane waits for it.
	OnAttempt func(model.Result)
}

// settings are options with their defaults filled in. They never change.
type settings struct {
	lane.Settings
	retention time.Duration
}

// storage is the operations of [store.Store] that a notifier uses. Tests wrap it to make writes fail.
type storage interface {
	lane.Store
	history.Store
	Watch(model.Topic) *store.Watcher
	User(id int64) (model.User, error)
	BacklogUsers() ([]int64, error)
	Backlog(userID int64, limit int) (model.Backlog, error)
	WaitingWebhooks() ([]int64, error)
	SaveRouting(userID, through int64, r model.Routing) error
	RecordTest(webhookID int64, e model.Event) (model.Job, error)
	Prune(ctx context.Context, retention time.Duration) (expired int, err error)
	SaveRetention(retention time.Duration) error
}

// A Notifier delivers the events of one store. It is safe for concurrent use.
type Notifier struct {
	store    storage
	leases   lease.Table // nil unless the store is shared
	settings atomic.Pointer[settings]
	running  atomic.Bool                // Run or Drain; two at once would send everything twice
	env      atomic.Pointer[lane.Env]   // of the last Run or Drain
	lanes    atomic.Pointer[ownedLanes] // nil without Run
	backlogs atomic.Pointer[backlogs]   // likewise
	lost     atomic.Int64               // see Summary.Lost

	fanOutMemory, fanOutReading *turns.Pool
}

// New returns a notifier for st. It reads nothing and starts nothing. From
// now on st is pruned by Run and Drain, and no longer by itself.
func New(st *store.Store, opts Options) (*Notifier, error) {
	n := &Notifier{store: st, leases: st.Leases(), fanOutMemory: turns.New(fanOutBytes), fanOutReading: turns.NewSlots(fanOutReaders)}
	if err := n.Configure(opts); err != nil {
		return nil, err
	}
	st.TakeOverPruning()
	return n, nil
}

// Configure replaces the options for all attempts that have not begun.
// After an error the old ones stay in force.
func (n *Notifier) Configure(opts Options) error {
	if opts.Timeout < 0 || opts.Retention < 0 || len(opts.Retries) > 0 && slices.Min(opts.Retries) < 0 {
		return errors.New("the timeout, the retention and the waits between retries cannot be negative")
	}
	rules := netguard.Rules{AdminNetworks: slices.Clone(opts.AllowNetworks), UserNetworks: slices.Clone(opts.UserNetworks)}
	transports, err := netguard.NewTransports(rules, opts.Proxy, opts.NoProxy...)
	if err != nil {
		return fmt.Errorf("proxy: %w", err)
	}
	relay, err := send.NewRelay(opts.MailRelay, opts.MailFrom, opts.UserMailDomains)
	if err != nil {
		return fmt.Errorf("mail: %w", err)
	}
	old := n.settings.Swap(&settings{
		retention: cmp.Or(opts.Retention, model.DefaultRetention),
		Settings: lane.Settings{
			Client: send.Client{
				Transports: transports,
				Relay:      relay,
				Timeout:    cmp.Or(opts.Timeout, defaultTimeout),
				UserAgent:  cmp.Or(opts.UserAgent, "feedlatch"),
			},
			Retries:   slices.Clone(opts.Retries),
			Logger:    cmp.Or(opts.Logger, slog.Default()),
			OnAttempt: opts.OnAttempt,
		},
	})
	if old != nil {
		old.Client.Transports.CloseIdleConnections()
	}
	return nil
}

// begin starts a Run or Drain, which must call end.
func (n *Notifier) begin() (*lane.Env, error) {
	if !n.running.CompareAndSwap(false, true) {
		return nil, errRunning
	}
	env := lane.NewEnv(n.store, func() *lane.Settings { return &n.settings.Load().Settings })
	n.env.Store(env)
	return env, nil
}

func (n *Notifier) end() {
	n.settings.Load().Client.Transports.CloseIdleConnections()
	n.running.Store(false)
}

// Run fans out, sends and prunes until ctx ends. It then starts no further
// request, lets those in flight end, which takes at most the timeout, saves
// their results and returns nil. It fails only if it cannot begin.
//
// The notifiers of stores in one database share the work.
func (n *Notifier) Run(ctx context.Context) error {
	env, err := n.begin()
	if err != nil {
		return err
	}
	defer n.end()
	edits, queues := n.store.Watch(model.TopicWebhooks), n.store.Watch(model.TopicQueues)
	defer edits.Close()
	defer queues.Close()
	lanes := make(ownedLanes, lease.Lanes.SlotsIn(n.leases))
	n.lanes.Store(&lanes)
	defer n.lanes.Store(nil)

	if _, err := n.store.WaitingWebhooks(); err != nil {
		return fmt.Errorf("reading the webhooks: %w", err)
	}
	var loops sync.WaitGroup
	loops.Go(func() {
		lease.Keep(ctx, n.leases, lease.Lanes, n.log(), func(taken []*lease.Lease) { n.startLanes(ctx, env, lanes, taken) })
	})
	loops.Go(func() { n.keepFanningOut(ctx) })
	loops.Go(func() { lease.KeepOne(ctx, n.leases, lease.Pruning, n.log(), n.keepUp) })
	keepWaking(ctx, lanes, edits, queues)
	loops.Wait()
	return nil
}

// keepUp does the work that is neither fan-out nor sending, until ctx ends.
func (n *Notifier) keepUp(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { n.keepFinishingReplays(ctx) })
	n.keepPruning(ctx)
	loops.Wait()
}

// keepWaking passes the store's changes on to the lanes until ctx ends.
func keepWaking(ctx context.Context, lanes ownedLanes, edits, queues *store.Watcher) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-edits.C:
		case <-queues.C:
		}
		// Queues are read first and edits passed on first. So a lane hears of an edit
		// before any delivery that was queued after it, and never sends one to an old URL.
		queued := queues.Take()
		for _, id := range edits.Take() {
			lanes.Wake(id, lane.Edited)
		}
		for _, id := range queued {
			lanes.Wake(id, lane.Queued)
		}
	}
}

// Stalled reports whether Run has been stuck for a minute, as it is behind a
// disk that hangs. Receivers that hang do not stall it, nor do costly filters.
func (n *Notifier) Stalled() bool {
	b := n.backlogs.Load()
	return b != nil && time.Since(b.waitingSince()) > 2*lane.LongestSleep
}

func (n *Notifier) log() *slog.Logger { return n.settings.Load().Logger }
