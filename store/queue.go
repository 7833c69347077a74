package store

import (
	"context"
	"time"
)

// Backlog returns about limit of the oldest events that await fan-out. It
// divides the events of one poll only into hundreds, so batches stay whole.
func (s *Store) Backlog(limit int) (Backlog, error) {
	return s.db.Backlog(limit)
}

// FanOut makes a pending delivery of each route, and marks the events up to
// through as fanned out. Each webhook's routes must be in event order. It
// leaves out removed webhooks, events that were fanned out before, and links
// that Webhook.Dedupe holds back.
func (s *Store) FanOut(through int64, routes []Route) error {
	return s.db.FanOut(through, routes)
}

// Unbatch gives each event of a pending batch a delivery of its own, due at
// once. It is for a webhook whose new format sends one event at a time.
func (s *Store) Unbatch(id DeliveryID) error {
	return s.db.Unbatch(id)
}

// Claim returns a webhook's next due delivery, leaving out those for whose first
// event busy is true. It writes nothing, so after a crash the delivery is due
// again. If none is due, the job has no events and next is when one will be, or
// zero. A delivery last tried in the future is due, since the clock went back.
func (s *Store) Claim(webhookID int64, now time.Time, busy func(event int64) bool) (job Job, next time.Time, err error) {
	return s.db.Claim(webhookID, now, busy)
}

// ClaimProbe is [Store.Claim] for the pending delivery least recently tried, due or not.
func (s *Store) ClaimProbe(webhookID int64, busy func(event int64) bool) (Job, error) {
	return s.db.ClaimProbe(webhookID, busy)
}

// Finish saves an attempt, its delivery's new state and the webhook's health in
// one transaction. It returns at once; results commit in the order given, and
// the channel receives one value when this one has, or has failed to. A
// delivery that was cancelled meanwhile stays so unless the attempt succeeded.
func (s *Store) Finish(r Result) <-chan error {
	return s.db.Finish(r)
}

// Release makes every pending delivery of a webhook due at once, so that they go
// out oldest first. Digest, Limit and Hours still apply. It takes one commit for each few hundred.
func (s *Store) Release(ctx context.Context, webhookID int64) error {
	return s.db.Release(ctx, webhookID)
}

// RecordTest stores e as a test for one webhook. Nothing is queued: the
// delivery appears when its one attempt is given to [Store.Finish].
func (s *Store) RecordTest(webhookID int64, e Event) (Job, error) {
	return s.db.RecordTest(webhookID, e)
}

// Retry makes a delivery due at once, under the same id. One that had ended,
// successfully or not, starts its retry schedule afresh. Its next attempt waits
// for neither Digest, Limit nor Hours.
func (s *Store) Retry(id DeliveryID) (Delivery, error) {
	return s.db.Retry(id)
}

// Cancel fails a pending delivery. One that has ended is returned as it is.
func (s *Store) Cancel(id DeliveryID) (Delivery, error) {
	return s.db.Cancel(id)
}

// RetryFailed retries a webhook's deliveries that failed at or after since,
// except tests and those that were cancelled or dismissed, and returns how many.
// It takes one commit for each few hundred.
func (s *Store) RetryFailed(webhookID int64, since time.Time) (int, error) {
	return s.db.RetryFailed(webhookID, since)
}

// CancelPending cancels a webhook's pending deliveries, of one feed unless feedID
// is zero, and returns how many. A digest that holds another feed's entry too
// stays whole. It takes one commit for each few hundred.
func (s *Store) CancelPending(webhookID, feedID int64) (int, error) {
	return s.db.CancelPending(webhookID, feedID)
}
