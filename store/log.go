package store

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Event returns one event.
func (s *Store) Event(number int64) (model.Event, error) {
	return s.db.Event(number)
}

// Events returns up to limit of a user's item events numbered above after,
// oldest first. Tests are not among them.
func (s *Store) Events(userID, after int64, limit int) ([]model.Event, error) {
	return s.db.Events(userID, after, limit)
}

// Fate returns what became of an event for a webhook.
func (s *Store) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return s.db.Fate(webhookID, e)
}

// Delivery returns a delivery with its events, and its last 1,000 attempts in order.
func (s *Store) Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error) {
	return s.db.Delivery(id)
}

// Deliveries returns a page of the log, newest first, each delivery with only
// its first event, and the cursor of the next page or zero. A page of one feed
// may be short, even empty, before the end.
func (s *Store) Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error) {
	return s.db.Deliveries(q)
}

// Activity returns a user's last 24 hours, oldest first, ending with the one that holds now.
func (s *Store) Activity(userID int64, now time.Time) ([]model.Hour, error) {
	return s.db.Activity(userID, now)
}
