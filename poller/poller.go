// Package poller fetches feeds and web pages on their schedules, tells new entries
// from those seen before, and records what is to be announced.
//
// A poll that finds something is one transaction of the store: what is now known
// of the entries, the validators and the events are saved together or not at
// all. A poll that finds nothing causes no transaction. A store must have only
// one Poller at a time; those of stores in one database share the feeds.
//
// Other programs are promised [New], [Poller.Run], [Poller.Close] and the [Options]
// that the embedding guide shows. The other exports are for feedlatch's own packages.
//
// poll.go follows one poll from request to commit, and sources.go lists the kinds
// of document.
package poller

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/btree"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/poller/internal/websub"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const defaultMaxBody = 50_000_000

// Options configure a Poller. The zero value of each is its default.
type Options struct {
	Schedule  string        // of feeds that have none; "@every 15m"
	PerHost   int           // requests at once to one site; 2
	Timeout   time.Duration // of one fetch, with its redirects and body; 30 seconds
	MaxBody   int64         // bytes of one document, decompressed; 50 MB
	UserAgent string        // one that names feedlatch
	Proxy     string        // an http, https or socks5 URL; none
	NoProxy   []string      // domains, addresses and ranges that are reached without it

	// PublicURL is where hubs reach [Poller.WebSub]. With it, Run subscribes to
	// the hubs that feeds name, and polls a feed when its hub pushes.
	PublicURL string

	AllowNetworks []netip.Prefix // private ranges that admin's feeds may reach
	UserNetworks  []netip.Prefix // the same for other users' feeds

	// UserQuota has the limits of users other than admin who have none of their
	// own. A zero field is no limit.
	UserQuota model.Quota

	Logger *slog.Logger // [slog.Default]
	OnPoll func(Result) // called after each poll, from many goroutines at once
}

// An Outcome is how a poll ended.
type Outcome string

// The outcomes of a poll.
const (
	Changed   Outcome = "changed"   // a different document was read and recorded
	Unchanged Outcome = "unchanged" // a 304, or the same bytes as before
	Failed    Outcome = "failed"
	Held      Outcome = "held" // the feed was not fetched, because its site asked for a pause or its owner's storage is full
)

// A Result describes one poll.
type Result struct {
	FeedID   int64
	Name     string // the feed's, if it was polled
	Outcome  Outcome
	Err      error                     // with Failed and Held
	Verdicts map[model.VerdictKind]int // with Changed
	Gap      bool                      // with Changed: posts may have come and gone since the last poll
	Overdue  bool                      // with Held: the feed has not been read for its FailingAfter, or waits for storage
	Lag      time.Duration             // how long after it was due a scheduled poll started
}

// settings are options, checked and with their defaults. They are never changed.
type settings struct {
	Options
	schedule   *timespec.Schedule
	transports *netguard.Transports
	client     *fetch.Client
}

// A Poller polls the feeds of one store. Its methods are safe for concurrent use.
type Poller struct {
	store    *store.Store
	leases   lease.Table // nil unless the store is shared
	settings atomic.Pointer[settings]
	sites    *sites.Limiter
	pools    pools
	wake     chan struct{} // tells Run that another feed is now due first

	subscriber *websub.Subscriber
	audiences  sync.Map // an *audience by user id

	heartbeat    atomic.Pointer[time.Time] // when Run's loop last went round; nil without Run
	storeFailing atomic.Bool               // so that it is logged once
	shortageLog  rate.Sometimes            // for a lack of open files
	variableLog  rate.Sometimes            // for feeds that lack a variable

	// syncing is held from reading a feed's settings until they are applied, so
	// that older ones never replace newer. It is taken before mu.
	syncing sync.Mutex
	changes *store.Watcher // of feeds; nil without Run. Guarded by syncing
	unread  []int64        // feeds that have changed, and could not be read. Guarded by syncing

	stopping sync.Mutex // held while slots are stopped; it is taken before mu
	owners   owners
	faults   sync.Map // an error for each reader of feeds that is failing
	madeAt   time.Time

	mu        sync.Mutex
	closed    bool
	calls     map[*call]struct{} // those that have not returned
	owned     [256]*call         // by slot: the call that makes its scheduled polls, or nil unless Run has its lease and has read it
	feeds     map[int64]*trackedFeed
	mostFeeds int                           // that the map has had
	schedules map[string]*timespec.Schedule // parsed, by their text; nil for an invalid one
	agenda    *btree.BTreeG[*trackedFeed]   // ordered by dueBefore
	checkedAt time.Time                     // when Run last looked at the agenda, by the wall clock
}

// New returns a Poller for st. It reads nothing and starts nothing.
func New(st *store.Store, o Options) (*Poller, error) {
	p := &Poller{
		store:     st,
		leases:    st.Leases(),
		madeAt:    wallClock(),
		sites:     sites.New(1, netguard.MaxConnections()*3/4), // the rest is for previews and idle connections
		pools:     newPools(),
		wake:      make(chan struct{}, 1),
		calls:     map[*call]struct{}{},
		feeds:     map[int64]*trackedFeed{},
		agenda:    newAgenda(),
		schedules: map[string]*timespec.Schedule{},

		variableLog: rate.Sometimes{First: 10, Interval: time.Minute},
		shortageLog: rate.Sometimes{Interval: time.Hour},
	}
	p.subscriber = p.newSubscriber()
	if err := p.Configure(o); err != nil {
		return nil, err
	}
	return p, nil
}

// Configure replaces the options. Requests in flight end under the old ones.
// After an error nothing has changed.
func (p *Poller) Configure(o Options) error {
	s, err := newSettings(o)
	if err != nil {
		return err
	}
	p.apply(s)
	return nil
}

func (p *Poller) apply(s *settings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.settings.Swap(s)
	p.sites.SetPerSite(s.PerHost)
	if old == nil {
		return
	}
	old.transports.CloseIdleConnections()
	if old.UserQuota.MinSchedule != s.UserQuota.MinSchedule {
		p.planAgain(func(f *trackedFeed) bool { return f.user != model.AdminID })
	}
	if old.Schedule != s.Schedule || old.PublicURL != s.PublicURL {
		p.planAll()
	}
	if old.PublicURL != s.PublicURL {
		p.subscriber.Review()
	}
}

func newSettings(o Options) (*settings, error) {
	if o.PerHost < 0 || o.Timeout < 0 || o.MaxBody < 0 {
		return nil, errors.New("per_host, timeout and max_body cannot be negative; leave one out for its default")
	}
	if !httpguts.ValidHeaderFieldValue(o.UserAgent) {
		return nil, errors.New("the user agent must be one line of text")
	}
	o.Schedule = cmp.Or(o.Schedule, "@every 15m")
	o.PerHost = cmp.Or(o.PerHost, 2)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.MaxBody = cmp.Or(o.MaxBody, defaultMaxBody)
	o.UserAgent = cmp.Or(o.UserAgent, "feedlatch (feed poller)")
	o.Logger = cmp.Or(o.Logger, slog.Default())

	defaultSchedule, err := timespec.ParseSchedule(o.Schedule)
	if err != nil {
		return nil, fmt.Errorf("default schedule: %w", err)
	}
	o.PublicURL, err = weburl.Base(o.PublicURL)
	if err != nil {
		return nil, fmt.Errorf("public URL: %w", err)
	}
	rules := netguard.Rules{AdminNetworks: slices.Clone(o.AllowNetworks), UserNetworks: slices.Clone(o.UserNetworks)}
	transports, err := netguard.NewTransports(rules, o.Proxy, o.NoProxy...)
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	client := &fetch.Client{Network: transports, UserAgent: o.UserAgent, Timeout: o.Timeout, MaxBody: o.MaxBody}
	return &settings{Options: o, schedule: defaultSchedule, transports: transports, client: client}, nil
}

// Close ends all calls of Run, Poll and Preview as if their contexts had
// ended, and waits for their commits. Then it closes its connections. The
// store stays open. Later calls of those methods fail.
//
// Close may be called more than once, but not from OnPoll. It returns nil.
func (p *Poller) Close() error {
	p.mu.Lock()
	p.closed = true
	calls := slices.Collect(maps.Keys(p.calls))
	p.mu.Unlock()
	for _, c := range calls {
		p.end(c)
	}
	p.settings.Load().transports.CloseIdleConnections()
	return nil
}

func (p *Poller) log() *slog.Logger { return p.settings.Load().Logger }

// wallClock returns the time without its monotonic reading. Schedules follow
// the wall clock, also when it jumps.
func wallClock() time.Time { return time.Now().Round(0) }
