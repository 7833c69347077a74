package store

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Backlog returns about limit of the oldest events that await fan-out. It
// divides the events of one poll only into hundreds, so batches stay whole.
func (s *Store) Backlog(limit int) (model.Backlog, error) {
	return s.db.Backlog(limit)
}

// Unbatch gives each event of a pending batch a delivery of its own, due at
// once. It is for a webhook whose new format sends one event at a time.
func (s *Store) Unbatch(id model.DeliveryID) error {
	return s.db.Unbatch(id)
}

// NextDue returns a webhook's next due delivery, leaving out those for whose first
// event busy is true. It writes nothing, so after a crash the delivery is due
// again. If none is due, the job has no events and next is when one will be, or
// zero. A delivery last tried in the future is due, since the clock went back.
func (s *Store) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error) {
	return s.db.NextDue(webhookID, now, busy)
}

// NextProbe is [Store.NextDue] for the pending delivery least recently tried, due or not.
func (s *Store) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return s.db.NextProbe(webhookID, busy)
}

// Release makes every pending delivery of a webhook due at once, so that they go
// out oldest first. Digest, Limit and Hours still apply. It takes one commit for each few hundred.
func (s *Store) Release(ctx context.Context, webhookID int64) error {
	return s.db.Release(ctx, webhookID)
}

// RecordTest stores e as a test for one webhook. Nothing is queued: the
// delivery appears when its one attempt is given to [Store.SaveResult].
func (s *Store) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	return s.db.RecordTest(webhookID, e)
}

// Retry makes a delivery due at once, under the same id. One that had ended,
// successfully or not, starts its retry schedule afresh. Its next attempt waits
// for neither Digest, Limit nor Hours.
func (s *Store) Retry(id model.DeliveryID) (model.Delivery, error) {
	return s.db.Retry(id)
}

// Cancel fails a pending delivery. One that has ended is returned as it is.
func (s *Store) Cancel(id model.DeliveryID) (model.Delivery, error) {
	return s.db.Cancel(id)
}

// CancelPending cancels a webhook's pending deliveries, of one feed unless feedID
// is zero, and returns how many. A digest that holds another feed's entry too
// stays whole. It takes one commit for each few hundred.
func (s *Store) CancelPending(webhookID, feedID int64) (int, error) {
	return s.db.CancelPending(webhookID, feedID)
}
