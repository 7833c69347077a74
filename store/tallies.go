package store

import (
	"time"
)

const activityHours = 24

// An Hour counts what became of one user's deliveries in it.
type Hour struct {
	Start     time.Time `json:"-"`
	Succeeded int64     `json:"succeeded,omitempty"`
	Retried   int64     `json:"retried,omitempty"` // attempts after which the delivery stayed pending
	Failed    int64     `json:"failed,omitempty"`
}

// Stats describe the whole store.
type Stats struct {
	Pending       int64     // deliveries
	OldestPending time.Time // when the one that has waited longest at the head of a queue was queued
	Size          int64     // bytes of the file that are in use or free for reuse
}

// tallies are the counters that many writes of one commit change. They are
// decoded once, and saved once at its end.
type tallies struct {
	health map[int64]*Health
	hours  map[int64]*Hour // by webhook
}

func (t *txn) health(webhookID int64) *Health {
	if t.tallies.health[webhookID] == nil {
		if t.tallies.health == nil {
			t.tallies.health = map[int64]*Health{}
		}
		h, _ := load[Health](t, health, key(webhookID))
		t.tallies.health[webhookID] = &h
	}
	return t.tallies.health[webhookID]
}

// hour returns what this commit adds to the present hour for a webhook.
func (t *txn) hour(webhookID int64) *Hour {
	if t.tallies.hours[webhookID] == nil {
		if t.tallies.hours == nil {
			t.tallies.hours = map[int64]*Hour{}
		}
		t.tallies.hours[webhookID] = &Hour{}
	}
	return t.tallies.hours[webhookID]
}

func (h *Health) count(status Status, n int64) {
	switch status {
	case Pending:
		h.Pending += n
	case Success:
		h.Succeeded += n
	case Failed:
		h.Failed += n
	}
}

func (t *txn) saveTallies() {
	for id, h := range t.tallies.health {
		if t.get(webhooks, key(id)) != nil {
			t.putIfChanged(health, key(id), encode(h))
		}
	}
	for id, added := range t.tallies.hours {
		w, found := load[struct{ User int64 }](t, webhooks, key(id))
		if !found {
			continue
		}
		k := key(micros(t.now.Truncate(time.Hour)), w.User)
		h, _ := load[Hour](t, activity, k)
		h.Succeeded += added.Succeeded
		h.Retried += added.Retried
		h.Failed += added.Failed
		t.put(activity, k, encode(h))
	}
}

// Activity returns a user's last 24 hours, oldest first, ending with the one that holds now.
func (s *Store) Activity(userID int64, now time.Time) ([]Hour, error) {
	return view(s, func(t *txn) ([]Hour, error) {
		hours := make([]Hour, activityHours)
		for i := range hours {
			start := now.UTC().Truncate(time.Hour).Add(time.Duration(i+1-activityHours) * time.Hour)
			hours[i], _ = load[Hour](t, activity, key(micros(start), userID))
			hours[i].Start = start
		}
		return hours, nil
	})
}

// Stats reads one counter and one delivery for each webhook.
func (s *Store) Stats() (Stats, error) {
	return view(s, func(t *txn) (Stats, error) {
		stats := Stats{Size: t.tx.Size()}
		for _, id := range t.webhookIDs(0) {
			stats.Pending += t.health(id).Pending
			for k := range t.scan(byStatus, statusPrefix(id, Pending), nil) {
				if at := t.indexed(k).QueuedAt; stats.OldestPending.IsZero() || at.Before(stats.OldestPending) {
					stats.OldestPending = at
				}
				break
			}
		}
		return stats, nil
	})
}
