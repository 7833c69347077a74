package postgres

import (
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The rows of the table counters; see backend.Counters. One that gives out ids has the name of their kind.
const (
	counterEvent    = "event"
	counterCursor   = "cursor"
	counterSwept    = "swept"
	counterRevision = "revision"
	counterRestored = "restored"
	counterChange   = "change" // counts the commits that watchers hear of
	counterUser     = "user"
	counterKey      = "key"
	counterFeed     = "feed"
	counterWebhook  = "webhook"
	counterListed   = "listed" // how many feeds are not retired
)

// unsaved is what a transaction has locked and loaded, and what it writes once
// at its end, however many of its operations change it.
type unsaved struct {
	alone  bool // it has the catalog lock to itself
	writes int

	counters   map[string]*lockedCounter
	feeds      map[int64]*feedRow                  // nil for one that does not exist
	webhooks   map[int64]*webhookRow               // likewise
	deliveries map[model.DeliveryID]model.Delivery // without a status for one that does not exist
	epochs     map[leaseKey]int64                  // zero for a lease that is not ours

	hours   map[int64]model.Hour // by user
	counts  rules.CountChanges   // see recountFeed
	last    []func() error       // see atEnd
	changes map[backend.Change]struct{}
}

type lockedCounter struct{ stored, value int64 }

func newUnsaved() unsaved {
	return unsaved{
		counters:   map[string]*lockedCounter{},
		feeds:      map[int64]*feedRow{},
		webhooks:   map[int64]*webhookRow{},
		deliveries: map[model.DeliveryID]model.Delivery{},
		epochs:     map[leaseKey]int64{},
		hours:      map[int64]model.Hour{},
		changes:    map[backend.Change]struct{}{},
	}
}

// notLoaded returns the keys that cache lacks, and enters them as not existing. The caller then loads them.
func notLoaded[K comparable, V any](cache map[K]V, keys []K) (missing []K) {
	for _, k := range keys {
		if _, loaded := cache[k]; !loaded {
			var none V
			cache[k] = none
			missing = append(missing, k)
		}
	}
	return missing
}

// counter returns the committed value of a counter.
func (t *txn) counter(name string) (int64, error) {
	return t.number(`SELECT value FROM counters WHERE name = $1`, name)
}

const counterToLock = `SELECT value FROM counters WHERE name = $1 FOR UPDATE`

// lockCounter returns a counter. What the caller makes of it is saved with the commit.
func (t *txn) lockCounter(name string) (*int64, error) {
	if t.counters[name] == nil {
		value, err := t.number(counterToLock, name)
		if err != nil {
			return nil, err
		}
		t.counters[name] = &lockedCounter{value, value}
	}
	return &t.counters[name].value, nil
}

// queueLock locks a counter whose value is not needed, before any statement that follows.
func (t *txn) queueLock(name string) {
	if t.counters[name] == nil {
		t.exec(counterToLock, name)
	}
}

func (t *txn) setCounter(name string, n int64) error {
	value, err := t.lockCounter(name)
	if err == nil {
		*value = n
	}
	return err
}

// addToCounter returns the counter's new value.
func (t *txn) addToCounter(name string, n int64) (int64, error) {
	value, err := t.lockCounter(name)
	if err != nil {
		return 0, err
	}
	*value += n
	return *value, nil
}

// atEnd puts off f, which takes the event counter, until all else is written. The
// one lock that every process needs is then held for the shortest time.
func (t *txn) atEnd(f func() error) { t.last = append(t.last, f) }

func (t *txn) changed(topic model.Topic, id int64) {
	t.changes[backend.Change{Topic: topic, ID: id}] = struct{}{}
}

// addActivity adds to a user's present hour.
func (t *txn) addActivity(userID int64, added model.Hour) {
	if added != (model.Hour{}) {
		t.hours[userID] = rules.AddHours(t.hours[userID], added)
	}
}

func (t *txn) addToHour(h backend.UserHour) {
	t.write(`INSERT INTO activity AS a VALUES ($1, $2, $3, $4, $5) ON CONFLICT (hour, user_id) DO UPDATE
		SET succeeded = a.succeeded + $3, retried = a.retried + $4, failed = a.failed + $5`,
		backend.Micros(h.Start), h.UserID, h.Succeeded, h.Retried, h.Failed)
}

// saveRest queues all that is unsaved.
func (t *txn) saveRest() error {
	if err := t.saveWebhooks(); err != nil {
		return err
	}
	for _, userID := range slices.Sorted(maps.Keys(t.hours)) {
		hour := t.hours[userID]
		hour.Start = t.now.Truncate(time.Hour)
		t.addToHour(backend.UserHour{UserID: userID, Hour: hour})
	}
	for _, f := range t.last {
		if err := f(); err != nil {
			return err
		}
	}
	for name, c := range t.counters {
		if c.value != c.stored {
			t.write(`UPDATE counters SET value = $2 WHERE name = $1`, name, c.value)
		}
	}
	t.publishChanges()
	return t.err
}
