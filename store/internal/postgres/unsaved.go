package postgres

import (
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The rows of the table counters; see backend.Counters.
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
	alone bool // it has the catalog lock to itself
	wrote bool

	counters   map[string]*lockedCounter
	feeds      map[int64]*feedRow                  // nil for one that does not exist
	webhooks   map[int64]*webhookRow               // likewise
	deliveries map[model.DeliveryID]model.Delivery // without a status for one that does not exist
	epochs     map[leaseKey]int64                  // zero for a lease that is not ours

	hours   map[int64]model.Hour // by user
	last    []func()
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

// counter returns the committed value of a counter.
func (t *txn) counter(name string) int64 {
	return t.number(`SELECT value FROM counters WHERE name = $1`, name)
}

// lockCounter returns a counter. What the caller makes of it is saved with the commit.
func (t *txn) lockCounter(name string) *int64 {
	if t.counters[name] == nil {
		value := t.number(`SELECT value FROM counters WHERE name = $1 FOR UPDATE`, name)
		t.counters[name] = &lockedCounter{value, value}
	}
	return &t.counters[name].value
}

func (t *txn) nextID(counter string) int64 {
	last := t.lockCounter(counter)
	*last++
	return *last
}

// atEnd puts off f, which numbers events, until all else is written. The one
// lock that every process needs is then held for the shortest time.
func (t *txn) atEnd(f func()) { t.last = append(t.last, f) }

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
func (t *txn) saveRest() {
	for _, w := range t.webhooks {
		if w != nil {
			t.saveHealth(w)
		}
	}
	for _, userID := range slices.Sorted(maps.Keys(t.hours)) {
		hour := t.hours[userID]
		hour.Start = t.now.Truncate(time.Hour)
		t.addToHour(backend.UserHour{UserID: userID, Hour: hour})
	}
	for _, f := range t.last {
		f()
	}
	for name, c := range t.counters {
		if c.value != c.stored {
			t.write(`UPDATE counters SET value = $2 WHERE name = $1`, name, c.value)
		}
	}
	t.publishChanges()
}
