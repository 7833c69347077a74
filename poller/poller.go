// Package poller fetches RSS, Atom and JSON feeds on their schedules, tells new
// entries from those seen before, and records what is to be announced.
//
// A poll that finds something is one transaction of the store: what is now known
// of the entries, the validators and the events are saved together or not at
// all. A poll that finds nothing causes no transaction. A store must have only
// one Poller at a time.
package poller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
)

// Options configure a Poller. The zero value of each is its default.
type Options struct {
	Schedule  string        // of feeds that have none; [DefaultSchedule]
	PerHost   int           // requests at once to one site; 2
	Timeout   time.Duration // of one fetch, with its redirects and body; 30 seconds
	MaxBody   int64         // bytes of one document, decompressed; 50 MB
	UserAgent string        // one that names feedlatch
	Proxy     string        // an http, https or socks5 URL; none

	AllowNetworks []netip.Prefix // private ranges that admin's feeds may reach
	UserNetworks  []netip.Prefix // the same for other users' feeds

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
	Held      Outcome = "held" // the feed was not fetched, because its site asked for a pause
)

// A Result describes one poll.
type Result struct {
	FeedID   int64
	Outcome  Outcome
	Err      error                     // with Failed and Held
	Verdicts map[store.VerdictKind]int // with Changed
	Lag      time.Duration             // how long after it was due a scheduled poll started
}

// settings are options, checked and with their defaults. They are never changed.
type settings struct {
	Options
	schedule   *schedule
	userAgent  []string
	errTimeout error
	transports *netguard.Transports
	transport  func(netguard.Permit) http.RoundTripper
}

// A Poller polls the feeds of one store. Its methods are safe for concurrent use.
type Poller struct {
	store    *store.Store
	settings atomic.Pointer[settings]
	now      func() time.Time // the wall clock, which can jump
	room     room
	parsers  chan struct{} // bounds the documents that are being parsed
	wake     chan struct{} // tells Run that the earliest turn has changed

	turned       atomic.Pointer[time.Time] // when Run's loop last did; nil without Run
	storeFailing atomic.Bool

	// syncing is held from reading a feed's settings until they are applied, so
	// that older ones never replace newer. It is taken before mu.
	syncing sync.Mutex
	changes *store.Watcher // nil until the feeds are read; then it lasts as long as the store

	mu        sync.Mutex
	feeds     map[int64]*feed
	schedules map[string]*schedule
	runner    *caller // nil without Run
	agenda    agenda
	queue     queue
}

// New returns a Poller for st. It reads nothing and starts nothing.
func New(st *store.Store, o Options) (*Poller, error) {
	p := &Poller{
		store:     st,
		now:       func() time.Time { return time.Now().Round(0) },
		room:      newRoom(),
		parsers:   make(chan struct{}, runtime.GOMAXPROCS(0)+3), // the three largest bodies cannot take them all
		wake:      make(chan struct{}, 1),
		feeds:     map[int64]*feed{},
		schedules: map[string]*schedule{},
		queue:     queue{sites: map[string]*site{}, deserted: map[*site]bool{}},
	}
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
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.settings.Swap(s)
	if old == nil {
		return nil
	}
	old.transports.CloseIdleConnections()
	if old.Schedule != s.Schedule {
		p.planAll()
	}
	for _, site := range p.queue.sites {
		p.offer(site, false)
	}
	p.dispatch()
	return nil
}

func newSettings(o Options) (s *settings, err error) {
	if o.PerHost < 0 || o.Timeout < 0 || o.MaxBody < 0 {
		return nil, errors.New("per_host, timeout and max_body cannot be negative; leave one out for its default")
	}
	if !httpguts.ValidHeaderFieldValue(o.UserAgent) {
		return nil, errors.New("the user agent must be one line of text")
	}
	o.Schedule = cmp.Or(o.Schedule, DefaultSchedule)
	o.PerHost = cmp.Or(o.PerHost, 2)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.MaxBody = cmp.Or(o.MaxBody, 50_000_000)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	s = &settings{
		Options:    o,
		userAgent:  []string{cmp.Or(o.UserAgent, "feedlatch (feed poller)")},
		errTimeout: fmt.Errorf("the server did not finish answering within %s; raise polling.timeout if it is only slow", o.Timeout),
	}
	if s.schedule, err = parseSchedule(o.Schedule); err != nil {
		return nil, fmt.Errorf("default schedule: %w", err)
	}
	rules := netguard.Rules{AdminNetworks: slices.Clone(o.AllowNetworks), UserNetworks: slices.Clone(o.UserNetworks)}
	if s.transports, err = netguard.NewTransports(rules, o.Proxy); err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	s.transport = s.transports.For
	return s, nil
}

// Poll polls the given feeds now, active or not, with or without [Poller.Run].
// It ignores their schedules and backoff, but keeps to the limit for each site
// and to any pause that a site has asked for. A feed that is being polled is
// polled again afterwards.
//
// each, unless nil, gets one result for each id, one at a time; an id that names
// no feed fails with [store.ErrNotFound]. If ctx ends first, Poll abandons its
// fetches, lets its commits end and returns ctx's error.
func (p *Poller) Poll(ctx context.Context, feedIDs []int64, each func(Result)) error {
	if err := p.load(); err != nil { // any feed may carry its site's Retry-After
		return err
	}
	p.syncFeeds()
	c := &caller{ctx: ctx, work: p.poll, results: make(chan Result, len(feedIDs))}
	defer p.dismiss(c)
	for _, id := range feedIDs {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.mu.Lock()
		if f := p.feeds[id]; f != nil {
			p.enqueue(&job{feed: f, caller: c}, len(feedIDs) <= maxUrgent)
		} else {
			c.results <- Result{FeedID: id, Outcome: Failed, Err: store.ErrNotFound}
		}
		p.mu.Unlock()
	}
	for range feedIDs {
		select {
		case r := <-c.results:
			if r.Outcome == Held {
				p.observe(r)
			}
			if each != nil {
				each(r)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Preview fetches f and returns what a poll would read from it. It keeps to the
// same limits for each site as a poll, and reads and writes nothing in the store.
// For an HTML page the error is a *[PageError].
func (p *Poller) Preview(ctx context.Context, f store.Feed) (Document, error) {
	var preview Document
	c := &caller{ctx: ctx, results: make(chan Result, 1), work: func(j *job) Result {
		r, err := p.fetch(j, "", validators{})
		defer r.body.release()
		if err != nil {
			return Result{Err: err}
		}
		p.parsers <- struct{}{}
		defer func() { <-p.parsers }()
		doc, err := r.parse(nil)
		if err == nil {
			preview = doc.export(f.ByGUID)
		}
		return Result{Err: err}
	}}

	p.mu.Lock()
	visitor := &feed{info: store.FeedInfo{Feed: f}, site: p.queue.join(f.URL), index: -1}
	p.enqueue(&job{feed: visitor, caller: c}, true)
	p.mu.Unlock()
	defer func() {
		p.dismiss(c)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.queue.leave(visitor.site)
	}()
	select {
	case r := <-c.results:
		return preview, r.Err
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
}

func (p *Poller) observe(r Result) {
	if onPoll := p.settings.Load().OnPoll; onPoll != nil {
		onPoll(r)
	}
}
