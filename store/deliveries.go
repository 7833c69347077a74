package store

import (
	"context"
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Retry makes a delivery due at once, under the same id. One that had ended,
// successfully or not, starts its retry schedule afresh. Its next attempt waits
// for neither Digest, Limit nor Hours.
func (s *Store) Retry(id model.DeliveryID) (model.Delivery, error) {
	d, _, err := s.steps.EditDelivery(id, func(d model.Delivery, now time.Time) (model.Delivery, bool) {
		return rules.Retry(d, now), true
	})
	return d, err
}

// Cancel fails a pending delivery. One that has ended is returned as it is.
func (s *Store) Cancel(id model.DeliveryID) (model.Delivery, error) {
	return s.CancelUpTo(id, math.MaxInt)
}

// CancelUpTo is [Store.Cancel], but also returns as it is one that holds more than so many events.
func (s *Store) CancelUpTo(id model.DeliveryID, events int) (model.Delivery, error) {
	d, _, err := s.steps.EditDelivery(id, func(d model.Delivery, now time.Time) (model.Delivery, bool) {
		if d.Size() > events {
			return d, false
		}
		return rules.Cancel(d, now)
	})
	return d, err
}

// CancelPending cancels a webhook's pending deliveries, of one feed unless feedID
// is zero, and returns how many. A digest that holds another feed's entry too
// stays whole. It takes one commit for each few hundred.
func (s *Store) CancelPending(webhookID, feedID int64) (int, error) {
	pending := backend.Selection{Webhook: webhookID, Status: model.Pending, FeedID: feedID}
	return s.steps.EditDeliveries(context.Background(), pending, rules.Cancel)
}

// Release makes every pending delivery of a webhook due at once, so that they go
// out oldest first. Digest, Limit and Hours still apply. It takes one commit for each few hundred.
func (s *Store) Release(ctx context.Context, webhookID int64) error {
	waiting := backend.Selection{Webhook: webhookID, Status: model.Pending, Waiting: true}
	_, err := s.steps.EditDeliveries(ctx, waiting, func(d model.Delivery, _ time.Time) (model.Delivery, bool) {
		d.NextAttemptAt = time.Time{}
		return d, true
	})
	return err
}

// EditUndelivered retries or dismisses what e selects. It returns how many
// deliveries it changed and, with e.Event, that one as it left it. It never changes
// one that has succeeded, however lately, and retries a test only by its Event.
// It takes one commit for each few hundred.
func (s *Store) EditUndelivered(e model.UndeliveredEdit) (one model.Delivery, total int, err error) {
	edit := func(d model.Delivery, now time.Time) (model.Delivery, bool) {
		return rules.EditUndelivered(d, e, now)
	}
	if e.Event != 0 {
		one, changed, err := s.steps.EditDelivery(model.DeliveryID{Webhook: e.WebhookID, Event: e.Event}, edit)
		if changed {
			total = 1
		}
		return one, total, err
	}
	statuses := []model.Status{model.Failed}
	if e.Dismissed && !e.Dismiss {
		statuses = append(statuses, rules.Dismissed)
	}
	for _, status := range statuses {
		failed := backend.Selection{Webhook: e.WebhookID, Status: status, FeedID: e.FeedID, NoTests: !e.Dismiss}
		n, err := s.steps.EditDeliveries(context.Background(), failed, edit)
		total += n
		if err != nil {
			return one, total, err
		}
	}
	return one, total, nil
}
