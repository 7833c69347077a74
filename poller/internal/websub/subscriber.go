package websub

import (
	"context"
	"log/slog"
	"maps"
	"math"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store"
)

// maxIdle bounds how long a jump of the clock, or another node's change, goes unnoticed.
const maxIdle = time.Hour

// hubTurn stands for a user whose tasks are the requests to hubs, so that those delay no poll.
const hubTurn = math.MaxInt64

// Env is what a Subscriber works with. Its functions are called without a lock.
type Env struct {
	Store    *store.Store
	Sites    *sites.Limiter
	Settings func() Settings

	// Poll polls feeds now, and reports whether each found something.
	Poll func(ctx context.Context, feedIDs []int64, refresh bool) (found bool)
	// Send calls request in the turn of the hub's site, unless that holds the owners
	// of all the feeds. A *fetch.StatusError from request can begin such a hold.
	Send func(ctx context.Context, hub *url.URL, feedIDs []int64, request func() error) error
	// Wants reports whether the stored feed is active and has that target.
	Wants func(feedID int64, t Target) (bool, error)
}

// Settings can change while a Subscriber runs.
type Settings struct {
	PublicURL string // without a slash at its end; empty turns WebSub off
	Client    *fetch.Client
	Logger    *slog.Logger
}

// A Subscriber keeps the subscriptions of the feeds that this node polls, and
// serves the callbacks of all. It is safe for concurrent use.
type Subscriber struct {
	env Env

	mu      sync.Mutex
	ctx     context.Context // nil unless it runs
	work    sync.WaitGroup
	topics  map[string]*topic // by the target's id
	ofFeed  map[int64]*topic
	inboxes *time.Timer // reads the inbox; nil while there is no topic
}

// A topic is a subscription that this node maintains, guarded by Subscriber.mu.
type topic struct {
	id        string
	target    Target
	followers map[int64]time.Time // when each joined; none while it is being given up

	timer       *time.Timer // calls maintain when that is next due
	maintaining bool
	again       bool // something changed while it was being maintained

	pushes
}

// New returns a Subscriber that does not run yet.
func New(env Env) *Subscriber { return &Subscriber{env: env} }

// Start lets s work until stop is called, which waits for what is under way.
// Subscriptions stay in force at their hubs.
func (s *Subscriber) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ctx, s.topics, s.ofFeed = ctx, map[string]*topic{}, map[int64]*topic{}
	return func() {
		cancel()
		s.mu.Lock()
		for _, t := range s.topics {
			s.drop(t)
		}
		s.ctx, s.ofFeed = nil, nil
		s.mu.Unlock()
		s.work.Wait()
	}
}

// Follow says which target a feed has, or the zero one if it has none or this
// node does not poll it. It does no I/O, and nothing unless s runs.
func (s *Subscriber) Follow(feedID int64, target Target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.ofFeed[feedID]
	if s.ctx == nil || old != nil && old.target == target {
		return
	}
	if old != nil {
		delete(s.ofFeed, feedID)
		delete(old.followers, feedID)
		s.maintainSoon(old)
	}
	if target.Hub == "" {
		return
	}
	t := s.topicOf(target)
	s.ofFeed[feedID] = t
	t.followers[feedID] = time.Now()
	if len(t.followers) == 1 {
		s.maintainSoon(t)
	}
}

// JoinedAt returns since when a feed has had its target, or zero unless this node polls it.
func (s *Subscriber) JoinedAt(feedID int64) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.ofFeed[feedID]
	if t == nil {
		return time.Time{}
	}
	return t.followers[feedID]
}

// Review has every subscription looked at, as after a change of the public URL.
func (s *Subscriber) Review() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.topics {
		s.maintainSoon(t)
	}
}

// topicOf returns the target's topic, which it makes if need be. It needs mu.
func (s *Subscriber) topicOf(target Target) *topic {
	id := target.id()
	t := s.topics[id]
	if t == nil {
		t = &topic{id: id, target: target, followers: map[int64]time.Time{}}
		t.limit = rate.NewLimiter(rate.Every(pushEvery), pushBurst)
		s.topics[id] = t
	}
	if s.inboxes == nil {
		s.inboxes = time.AfterFunc(inboxDelay, s.readInbox)
	}
	return t
}

// drop forgets a topic. It needs mu.
func (s *Subscriber) drop(t *topic) {
	delete(s.topics, t.id)
	if t.timer != nil {
		t.timer.Stop()
	}
	if len(s.topics) == 0 && s.inboxes != nil {
		s.inboxes.Stop()
		s.inboxes = nil
	}
}

// maintainSoon has a topic maintained when its hub's site has a turn. It needs mu.
func (s *Subscriber) maintainSoon(t *topic) {
	switch {
	case s.topics[t.id] != t:
	case t.maintaining:
		t.again = true
	default:
		t.maintaining = true
		s.env.Sites.Go(s.ctx, hubTurn, weburl.SiteOf(t.target.Hub), false, func(ctx context.Context) { s.runMaintain(ctx, t) })
	}
}

func (s *Subscriber) runMaintain(ctx context.Context, t *topic) {
	s.mu.Lock()
	if s.topics[t.id] != t {
		s.mu.Unlock()
		return
	}
	s.work.Add(1)
	defer s.work.Done()
	t.again = false
	followers := slices.Sorted(maps.Keys(t.followers))
	s.mu.Unlock()

	next, err := s.maintain(ctx, t.target, followers)
	if err != nil { // The store reports its own failures.
		next = time.Now().Add(firstRetry)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	t.maintaining = false
	if t.timer != nil {
		t.timer.Stop()
	}
	switch {
	case s.topics[t.id] != t:
	case t.again:
		s.maintainSoon(t)
	case next.IsZero() && len(t.followers) == 0:
		s.drop(t)
	default:
		t.timer = time.AfterFunc(min(max(time.Until(next), time.Second), maxIdle), func() { s.wake(t.id) })
	}
}

// wake has a subscription maintained, if this node does that.
func (s *Subscriber) wake(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.topics[id]; t != nil {
		s.maintainSoon(t)
	}
}

// maintain makes the request that is due for a target, if any, and returns when to
// look again. That is zero if this node has no more to do with it.
func (s *Subscriber) maintain(ctx context.Context, target Target, followers []int64) (next time.Time, err error) {
	id, settings, now := target.id(), s.env.Settings(), time.Now().Round(0)
	if settings.PublicURL == "" { // No hub could verify a request, so the lease runs out.
		return time.Time{}, nil
	}
	if len(followers) == 0 {
		wanted, err := s.wantedElsewhere(target)
		if wanted || err != nil {
			return time.Time{}, err
		}
	}

	// The request is saved first, since the hub may call back before it answers.
	var mode, oldError string
	sub, err := s.update(id, func(sub *subscription) {
		oldError = sub.Error
		if len(followers) == 0 {
			mode = sub.leave(now)
		} else {
			mode = sub.keep(target, followers[0], settings.PublicURL, now)
		}
	})
	if err != nil || mode == "" {
		return sub.NextAt, err
	}

	failure := s.request(ctx, settings.Client, &sub, mode, followers)
	if failure != nil && ctx.Err() == nil {
		sub, err = s.update(id, func(sub *subscription) {
			if sub.Asked == mode {
				sub.Refused, sub.Error = true, failure.Error()
			}
		})
	}
	if sub.Error != oldError && sub.Asked == modeSubscribe && sub.Error != "" {
		settings.Logger.Warn("cannot subscribe to a feed's hub; it is still polled", "hub", redact.Origin(target.Hub), "error", sub.Error)
	}
	return sub.NextAt, err
}

// wantedElsewhere reports whether a feed that another node polls needs the subscription.
func (s *Subscriber) wantedElsewhere(target Target) (bool, error) {
	sub, err := s.load(target.id())
	if err != nil || !sub.exists() {
		return false, err
	}
	return s.env.Wants(sub.Follower, target)
}

// Status reports whether a target's lease is in force, and if not, why. There is
// no reason while the hub is being asked.
func (s *Subscriber) Status(target Target) (active bool, reason string) {
	sub, err := s.load(target.id())
	switch {
	case err != nil:
		return false, "the subscription cannot be read from the database"
	case sub.Asked == modeUnsubscribe:
		return false, ""
	case time.Now().Before(sub.LeaseUntil):
		return true, ""
	}
	return false, sub.Error
}
