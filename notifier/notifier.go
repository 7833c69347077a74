// Package notifier announces the events in a store to webhooks, at least once.
//
// Fan-out turns each event into a delivery for every webhook that wants it.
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
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
)

const (
	defaultTimeout   = 10 * time.Second
	defaultRetention = 30 * 24 * time.Hour

	// longestSleep bounds every wait for a time of day, because timers notice
	// neither a clock that is set nor a machine that is suspended.
	longestSleep = 30 * time.Second
)

var errRunning = errors.New("the notifier is already running")

// Options configure a [Notifier]. The zero value of each is its default.
type Options struct {
	// Retries are the waits between a delivery's attempts, for webhooks without
	// a list of their own. Nil means the format's list, or else 1m, 5m, 15m, 1h,
	// 3h, 6h and 12h. An empty list means a single attempt.
	Retries []time.Duration

	Timeout   time.Duration // of one request; 10 seconds
	Retention time.Duration // of the log, and of what stays pending; 30 days
	UserAgent string
	Proxy     string // an http, https or socks5 URL; the environment is never read

	AllowNetworks []netip.Prefix // private ranges that admin's webhooks may reach
	UserNetworks  []netip.Prefix // the same for all other users

	Logger *slog.Logger

	// OnAttempt is told of each attempt once it is on disk. It is called from
	// many goroutines, and the webhook's lane waits for it.
	OnAttempt func(store.Result)
}

// settings are options with their defaults filled in. They never change.
type settings struct {
	Options
	transports *netguard.Transports
}

// A Notifier delivers the events of one store. It is safe for concurrent use.
type Notifier struct {
	store    *store.Store
	settings atomic.Pointer[settings]
	running  atomic.Pointer[dispatcher] // of the present Run or Drain
	turned   atomic.Pointer[time.Time]  // when Run's fan-out last turned; nil without Run

	// Tests replace these, to do without sockets and to make writes fail.
	transport func(netguard.Permit) http.RoundTripper
	fanOut    func(through int64, routes []store.Route) error
	finish    func(store.Result) <-chan error
	release   func(ctx context.Context, webhookID int64) error
}

// New returns a notifier for st. It reads nothing and starts nothing.
func New(st *store.Store, opts Options) (*Notifier, error) {
	n := &Notifier{store: st, fanOut: st.FanOut, finish: st.Finish, release: st.Release}
	n.transport = func(p netguard.Permit) http.RoundTripper { return n.settings.Load().transports.For(p) }
	if err := n.Configure(opts); err != nil {
		return nil, err
	}
	return n, nil
}

// Configure replaces the options for all attempts that have not begun.
// After an error the old ones stay in force.
func (n *Notifier) Configure(opts Options) error {
	if opts.Timeout < 0 || opts.Retention < 0 || len(opts.Retries) > 0 && slices.Min(opts.Retries) < 0 {
		return errors.New("the timeout, the retention and the waits between retries cannot be negative")
	}
	rules := netguard.Rules{AdminNetworks: slices.Clone(opts.AllowNetworks), UserNetworks: slices.Clone(opts.UserNetworks)}
	transports, err := netguard.NewTransports(rules, opts.Proxy)
	if err != nil {
		return fmt.Errorf("proxy: %w", err)
	}
	opts.Retries = slices.Clone(opts.Retries)
	opts.Timeout = cmp.Or(opts.Timeout, defaultTimeout)
	opts.Retention = cmp.Or(opts.Retention, defaultRetention)
	opts.UserAgent = cmp.Or(opts.UserAgent, "feedlatch")
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if old := n.settings.Swap(&settings{opts, transports}); old != nil {
		old.transports.CloseIdleConnections()
	}
	return nil
}

// Run fans out, sends and prunes until ctx ends. It then starts no further
// request, lets those in flight end, which takes at most the timeout, saves
// their results and returns nil. It fails only if it cannot begin.
func (n *Notifier) Run(ctx context.Context) error {
	webhooks, queues := n.store.Watch(store.TopicWebhooks), n.store.Watch(store.TopicQueues)
	defer webhooks.Close()
	defer queues.Close()

	d, err := n.dispatch(ctx, false)
	if err != nil {
		return err
	}
	defer d.close()
	if err := d.wakeAll(); err != nil {
		return err
	}
	var loops sync.WaitGroup
	loops.Go(func() { n.keepFanningOut(ctx) })
	loops.Go(func() { n.keepPruning(ctx) })
	d.follow(webhooks, queues)
	loops.Wait()
	return nil
}

// A Summary counts attempts by their outcome.
type Summary struct {
	Succeeded, Failed int
}

// Drain fans out, tries each delivery that is due once, prunes and returns.
// It keeps to a service's pace, but leaves for a later call the queue of a
// receiver that asks for a pause, or that is down and lets a request time out.
//
// A receiver's failure is counted and logged. An error means that the store
// failed, that ctx ended, or that Run or another Drain is under way.
func (n *Notifier) Drain(ctx context.Context) (Summary, error) {
	d, err := n.dispatch(ctx, true)
	if err != nil {
		return Summary{}, err
	}
	defer d.close()

	// The second round sends the alerts that the first one raised.
	var routes routing
	for range 2 {
		d.fail(n.catchUp(ctx, &routes, func() {}))
		d.fail(d.wakeAll())
		d.awake.Wait()
		if err := cmp.Or(d.err, ctx.Err()); err != nil {
			return d.summary, err
		}
	}
	return d.summary, n.prune(ctx)
}

// FanOut turns the events that wait into pending deliveries, and sends nothing.
// Run and Drain do so by themselves.
func (n *Notifier) FanOut(ctx context.Context) error {
	return n.catchUp(ctx, &routing{}, func() {})
}

// Stalled reports whether Run has been stuck for a minute, as it is behind a
// disk that hangs. Receivers that hang do not stall it.
func (n *Notifier) Stalled() bool {
	turned := n.turned.Load()
	return turned != nil && time.Since(*turned) > 2*longestSleep
}

func (n *Notifier) log() *slog.Logger { return n.settings.Load().Logger }

// backOff returns how long to leave a failing store alone, given the last such wait.
func backOff(last time.Duration) time.Duration {
	return min(max(2*last, time.Second), longestSleep)
}
