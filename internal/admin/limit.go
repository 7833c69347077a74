package admin

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const maxLimiters = 100_000

// limiters keeps an allowance a minute for each key.
type limiters[K comparable] struct {
	mu   sync.Mutex
	each map[K]*rate.Limiter
}

// take spends n of key's allowance, or all of it if n is more. If too little is
// left it spends nothing, and returns how long to wait.
func (l *limiters[K]) take(key K, perMinute, n int) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter := l.each[key]
	if limiter == nil || limiter.Burst() != perMinute {
		l.makeRoom()
		limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		l.each[key] = limiter
	}
	now := time.Now()
	reservation := limiter.ReserveN(now, min(n, perMinute))
	wait := reservation.DelayFrom(now)
	if wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}

// spent returns how much of key's allowance has not come back yet.
func (l *limiters[K]) spent(key K) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter := l.each[key]
	if limiter == nil {
		return 0
	}
	return limiter.Burst() - int(limiter.Tokens())
}

// makeRoom forgets the keys whose allowance is whole, which loses nothing. Only if
// most are in use, as in a flood from many addresses, does it forget them all.
func (l *limiters[K]) makeRoom() {
	if l.each != nil && len(l.each) < maxLimiters {
		return
	}
	maps.DeleteFunc(l.each, func(_ K, limiter *rate.Limiter) bool { return limiter.Tokens() >= float64(limiter.Burst()) })
	if l.each == nil || len(l.each) > maxLimiters/2 {
		l.each = map[K]*rate.Limiter{}
	}
}

// spend charges c for n requests that feedlatch makes because c asked, and not
// because they were due. Every operation that can cause one must call it first.
func (a *Admin) spend(c Caller, n int) error {
	if c.IsAdmin() || n == 0 {
		return nil
	}
	perMinute := a.quota(c).RequestsPerMinute
	if wait := a.requests.take(c.UserID, perMinute, n); wait > 0 {
		return rateLimited(wait, fmt.Sprintf("polls, previews, tests, retries and the edits that cause one are limited to %d a minute", perMinute))
	}
	return nil
}

// spendOnImport charges c for the first polls of n imported feeds. They have an
// allowance of their own, so that a user can import all the feeds that they may
// have at once, but cannot have feeds fetched without end by removing them again.
func (a *Admin) spendOnImport(c Caller, n int) error {
	if c.IsAdmin() || n == 0 {
		return nil
	}
	perMinute := a.quota(c).MaxFeeds
	if wait := a.imports.take(c.UserID, perMinute, n); wait > 0 {
		return rateLimited(wait, "imports are limited to "+count(perMinute, "feed", "feeds")+" a minute")
	}
	return nil
}

// feedEditCost is 1 for an edit after which the feed may be fetched at once.
func feedEditCost(old, changed model.Feed) int {
	if needsDiscovery(old, changed) {
		return 1 // even a paused feed's is read, to discover it
	}
	changed.Name, changed.Tags = old.Name, old.Tags
	if !changed.Active() || reflect.DeepEqual(old, changed) {
		return 0
	}
	return 1
}

// webhookEditCost counts the deliveries that an edit makes due at once: a new URL
// or a resumption ends all their waits.
func webhookEditCost(old model.WebhookInfo, changed model.Webhook) int {
	moved := changed.URL != old.URL
	if moved {
		changed.Disabled = "" // as the store will
	}
	if changed.Active() && (moved || !old.Active()) {
		return int(old.Health.Pending)
	}
	return 0
}

func rateLimited(wait time.Duration, why string) error {
	seconds := int(math.Ceil(wait.Seconds()))
	err := fail(wire.CodeRateLimited, "%s; try again in %s", why, count(seconds, "second", "seconds"))
	err.RetryAfter = seconds
	return err
}
