package admin

import (
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const maxLimiters = 10_000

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
		if l.each == nil || len(l.each) >= maxLimiters {
			l.each = map[K]*rate.Limiter{}
		}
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

// spend charges c for n requests that feedlatch makes at c's word.
func (a *Admin) spend(c Caller, n int) error {
	if c.IsAdmin() {
		return nil
	}
	perMinute := a.quota(c).RequestsPerMinute
	if wait := a.requests.take(c.UserID, perMinute, n); wait > 0 {
		return rateLimited(wait, fmt.Sprintf("pings, polls and previews are limited to %d a minute", perMinute))
	}
	return nil
}

func rateLimited(wait time.Duration, why string) error {
	seconds := int(math.Ceil(wait.Seconds()))
	err := fail(wire.CodeRateLimited, "%s; try again in %s", why, count(seconds, "second", "seconds"))
	err.RetryAfter = seconds
	return err
}
