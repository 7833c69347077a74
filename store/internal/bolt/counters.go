package bolt

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// counters are the records that many writes of one commit change. They are
// decoded once, and saved once at its end.
type counters struct {
	health map[int64]model.Health
	hours  map[int64]model.Hour // what is added to the present hour, by webhook
	totals map[string]int64     // what is added to counters in meta

	users  rules.CountChanges
	listed map[int64]rules.ListedWebhook // see txn.listedWebhook
}

func (t *txn) counter(name string) (int64, error) { return t.number(meta, []byte(name)) }

func (t *txn) setCounter(name string, n int64) { t.put(meta, []byte(name), key(n)) }

// Health implements backend.Catalog.
func (t *txn) Health(webhookID int64) (model.Health, error) {
	if h, changed := t.counters.health[webhookID]; changed {
		return h, nil
	}
	return load[model.Health](t, health, key(webhookID))
}

// SetHealth implements backend.Tx.
func (t *txn) SetHealth(webhookID int64, h model.Health) {
	if t.counters.health == nil {
		t.counters.health = map[int64]model.Health{}
	}
	t.counters.health[webhookID] = h
}

// addActivity adds to the present hour of a webhook's owner.
func (t *txn) addActivity(webhookID int64, added model.Hour) {
	if added == (model.Hour{}) {
		return
	}
	if t.counters.hours == nil {
		t.counters.hours = map[int64]model.Hour{}
	}
	t.counters.hours[webhookID] = rules.AddHours(t.counters.hours[webhookID], added)
}

func (t *txn) addToTotal(name string, n int64) {
	if n == 0 {
		return
	}
	if t.counters.totals == nil {
		t.counters.totals = map[string]int64{}
	}
	t.counters.totals[name] += n
}

// markWaiting writes only when a queue fills or empties.
func (t *txn) markWaiting(webhookID int64, hasPending bool) {
	switch listed := t.has(waiting, key(webhookID)); {
	case hasPending && !listed:
		t.put(waiting, key(webhookID), nil)
	case listed && !hasPending:
		t.delete(waiting, key(webhookID))
	}
}

func (t *txn) saveCounters() error {
	for name, added := range t.counters.totals {
		total, err := t.counter(name)
		if err != nil {
			return err
		}
		t.setCounter(name, total+added)
	}
	// A fan-out may change thousands, and bbolt is slow to take many keys out of order.
	err := t.InBulk(func() error {
		for id, h := range t.counters.health {
			if err := t.saveHealth(id, h); err != nil {
				return err
			}
		}
		return t.saveUserCounts()
	})
	if err != nil {
		return err
	}
	for id, added := range t.counters.hours {
		if err := t.saveActivity(id, added); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) saveHealth(webhookID int64, h model.Health) error {
	w, err := t.listedWebhook(webhookID)
	if err != nil || w.ID == 0 {
		return err
	}
	old, err := load[model.Health](t, health, key(webhookID))
	if err != nil {
		return err
	}
	t.relist(w.With(old), w.With(h))
	t.markWaiting(webhookID, h.Pending > 0)
	_, err = t.putIfChanged(health, key(webhookID), t.encode(h))
	return err
}

func (t *txn) saveActivity(webhookID int64, added model.Hour) error {
	w, err := t.listedWebhook(webhookID)
	if err != nil || w.ID == 0 {
		return err
	}
	k := key(backend.Micros(t.now.Truncate(time.Hour)), w.UserID)
	hour, err := load[model.Hour](t, activity, k)
	if err != nil {
		return err
	}
	t.put(activity, k, t.encode(rules.AddHours(hour, added)))
	return nil
}

// Activity implements store.Database.
func (db *DB) Activity(userID int64, now time.Time) ([]model.Hour, error) {
	return view(db, func(t *txn) ([]model.Hour, error) {
		hours := rules.EmptyHours(now)
		for i, hour := range hours {
			stored, err := load[model.Hour](t, activity, key(backend.Micros(hour.Start), userID))
			if err != nil {
				return nil, err
			}
			hours[i] = rules.AddHours(hour, stored)
		}
		return hours, nil
	})
}

// Stats implements store.Database.
func (db *DB) Stats() (model.Stats, error) {
	return view(db, func(t *txn) (stats model.Stats, err error) {
		stats.Size = t.tx.Size()
		if stats.Users, stats.Feeds, err = t.totals(); err != nil {
			return stats, err
		}
		err = t.scan(within(waiting), func(k, _ []byte) error {
			id := part(k, 0)
			h, err := t.Health(id)
			if err != nil {
				return err
			}
			stats.Pending += h.Pending
			oldest, err := t.firstID(withStatus(id, model.Pending))
			if oldest == 0 {
				return err
			}
			d, err := t.listedDelivery(model.DeliveryID{Webhook: id, Event: oldest})
			stats.OldestPending = rules.OldestPending(stats.OldestPending, d, time.Now())
			return err
		})
		return stats, err
	})
}

func (t *txn) totals() (userCount, feedCount int, err error) {
	u, err := t.counter(metaUsers)
	if err != nil {
		return 0, 0, err
	}
	f, err := t.counter(metaFeeds)
	return int(u), int(f), err
}
