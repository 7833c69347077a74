package admin

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// userLimiters keeps an allowance a minute for each user.
type userLimiters interface {
	take(userID int64, perMinute, n int) time.Duration
	spent(userID int64) int
}

// newUserLimiters keeps the allowances in the database if other nodes may spend them too.
func newUserLimiters(st *store.Store, name string) userLimiters {
	if st.Leases() == nil {
		return new(limiters[int64])
	}
	return &sharedLimiters{store: st, name: name}
}

// sharedLimiters keep each allowance as a record, whose value is its size and
// which expires when it is whole again.
type sharedLimiters struct {
	store *store.Store
	name  string
	local limiters[int64] // for while the database takes no writes
}

func (l *sharedLimiters) key(userID int64) string {
	return fmt.Sprintf("allowance/%s/%d", l.name, userID)
}

func (l *sharedLimiters) take(userID int64, perMinute, n int) (wait time.Duration) {
	err := l.store.UpdateRecord(l.key(userID), func(r *model.Record) error {
		*r, wait = afterSpending(*r, perMinute, n, time.Now())
		return nil
	})
	if err != nil {
		return l.local.take(userID, perMinute, n)
	}
	return wait
}

func (l *sharedLimiters) spent(userID int64) int {
	r, _ := l.store.Record(l.key(userID))
	perMinute, _ := strconv.Atoi(string(r.Value))
	return int(math.Ceil(max(time.Until(r.ExpiresAt), 0).Minutes() * float64(perMinute)))
}

// afterSpending is [limiters.take] on a record.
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
