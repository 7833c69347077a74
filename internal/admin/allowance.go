package admin

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// An allowance is so many requests a minute, which come back evenly. It is kept
// as a record whose value is its size, and which expires when it is whole again.

// afterSpending spends n of an allowance, or all of it if n is more. If too little
// is left it spends nothing, and returns how long to wait.
func afterSpending(r model.Record, perMinute, n int, now time.Time) (_ model.Record, wait time.Duration) {
	size := strconv.Itoa(perMinute)
	var owed time.Duration
	if string(r.Value) == size {
		owed = min(max(r.ExpiresAt.Sub(now), 0), time.Minute)
	}
	owed += time.Duration(float64(min(n, perMinute)) / float64(perMinute) * float64(time.Minute))
	if owed > time.Minute {
		return r, owed - time.Minute
	}
	return model.Record{Value: []byte(size), ExpiresAt: now.Add(owed)}, 0
}

// maxAllowances bounds the memory of one set of [allowances].
const maxAllowances = 100_000

// allowances keeps one for each key. They are in the database if other nodes may
// spend them too, and in memory if there are none or the database takes no writes.
type allowances struct {
	shared *store.Store // nil for memory alone

	mu   sync.Mutex
	each map[string]model.Record
}

// take is [afterSpending] on key's allowance.
func (l *allowances) take(key string, perMinute, n int) (wait time.Duration) {
	if l.shared != nil {
		err := l.shared.UpdateRecord(key, func(r *model.Record) error {
			*r, wait = afterSpending(*r, perMinute, n, time.Now())
			return nil
		})
		if err == nil {
			return wait
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.makeRoom()
	l.each[key], wait = afterSpending(l.each[key], perMinute, n, time.Now())
	return wait
}

// spent returns how much of key's allowance has not come back yet.
func (l *allowances) spent(key string) int {
	l.mu.Lock()
	r := l.each[key]
	l.mu.Unlock()
	if l.shared != nil {
		r, _ = l.shared.Record(key)
	}
	perMinute, _ := strconv.Atoi(string(r.Value))
	return int(math.Ceil(max(time.Until(r.ExpiresAt), 0).Minutes() * float64(perMinute)))
}

// makeRoom forgets the allowances that are whole, which loses nothing. Only if most
// are in use, as in a flood from many addresses, does it forget them all.
func (l *allowances) makeRoom() {
	if l.each != nil && len(l.each) < maxAllowances {
		return
	}
	now := time.Now()
	maps.DeleteFunc(l.each, func(_ string, r model.Record) bool { return !r.ExpiresAt.After(now) })
	if l.each == nil || len(l.each) > maxAllowances/2 {
		l.each = map[string]model.Record{}
	}
}

func requestsKey(userID int64) string { return fmt.Sprint("allowance/requests/", userID) }

// spend charges c for n requests that feedlatch makes because c asked, and not
// because they were due. Every operation that can cause one must call it first.
func (a *Admin) spend(c Caller, n int) error {
	if n > 0 {
		c.Idle(0) // The poller and the notifier have turns of their own.
	}
	if c.IsAdmin() || n == 0 {
		return nil
	}
	perMinute := a.quota(c).RequestsPerMinute
	if wait := a.spending.take(requestsKey(c.UserID), perMinute, n); wait > 0 {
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
	if wait := a.spending.take(fmt.Sprint("allowance/imports/", c.UserID), perMinute, n); wait > 0 {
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
