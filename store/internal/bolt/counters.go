package bolt

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// counters are the records that many writes of one commit change. They are
// decoded once, and saved once at its end.
type counters struct {
	health map[int64]*model.Health
	hours  map[int64]model.Hour // by webhook
	totals map[string]int64     // what is added to counters in meta
}

// health returns a webhook's health. What the caller changes in it is saved with the commit.
func (t *txn) health(webhookID int64) *model.Health {
	if t.counters.health[webhookID] == nil {
		if t.counters.health == nil {
			t.counters.health = map[int64]*model.Health{}
		}
		h, _ := load[model.Health](t, health, key(webhookID))
		t.counters.health[webhookID] = &h
	}
	return t.counters.health[webhookID]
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

func (t *txn) saveCounters() {
	for name, added := range t.counters.totals {
		t.setCounter(name, t.counter(name)+added)
	}
	for id, h := range t.counters.health {
		if t.get(webhooks, key(id)) != nil {
			t.putIfChanged(health, key(id), encode(h))
			t.markWaiting(id, h.Pending > 0)
		}
	}
	for id, added := range t.counters.hours {
		w, found := load[struct{ User int64 }](t, webhooks, key(id))
		if !found {
			continue
		}
		k := key(micros(t.now.Truncate(time.Hour)), w.User)
		h, _ := load[model.Hour](t, activity, k)
		t.put(activity, k, encode(rules.AddHours(h, added)))
	}
}

// Activity implements store.Store.Activity.
func (db *DB) Activity(userID int64, now time.Time) ([]model.Hour, error) {
	return view(db, func(t *txn) ([]model.Hour, error) {
		hours := rules.EmptyHours(now)
		for i, hour := range hours {
			stored, _ := load[model.Hour](t, activity, key(micros(hour.Start), userID))
			hours[i] = rules.AddHours(hour, stored)
		}
		return hours, nil
	})
}

// Stats implements store.Store.Stats.
func (db *DB) Stats() (model.Stats, error) {
	return view(db, func(t *txn) (model.Stats, error) {
		stats := model.Stats{Size: t.tx.Size(), Users: int(t.counter(metaUsers)), Feeds: int(t.counter(metaFeeds))}
		for entry := range t.scan(waiting, nil, nil) {
			id := part(entry, 0)
			stats.Pending += t.health(id).Pending
			k := t.oldestPending(id)
			if k == nil {
				continue
			}
			stats.OldestPending = rules.OldestPending(stats.OldestPending, t.indexed(k), time.Now())
		}
		return stats, nil
	})
}
