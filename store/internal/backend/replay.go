package backend

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A DeliveryEdit returns what becomes of a delivery, and whether to save that.
// It may run more than once.
type DeliveryEdit func(d model.Delivery, now time.Time, isTest func() bool) (_ model.Delivery, changed bool)

// A Selection is the deliveries of one webhook that are listed under a status.
type Selection struct {
	Webhook int64
	Status  model.Status // see rules.ListedStatus
	Waiting bool         // only those that have a due time; for Pending
	FeedID  int64        // only those that hold nothing but this feed, unless zero; for Pending
}

func retry(d model.Delivery, now time.Time, _ func() bool) (model.Delivery, bool) {
	return rules.Retry(d, now), true
}

func release(d model.Delivery, _ time.Time, _ func() bool) (model.Delivery, bool) {
	d.NextAttemptAt = time.Time{}
	return d, true
}

func cancel(d model.Delivery, now time.Time, _ func() bool) (model.Delivery, bool) {
	return rules.Cancel(d, now)
}

// Retry implements store.Store.Retry.
func (s Shared) Retry(id model.DeliveryID) (model.Delivery, error) {
	d, _, err := s.EditDelivery(id, retry)
	return d, err
}

// Cancel implements store.Store.Cancel.
func (s Shared) Cancel(id model.DeliveryID) (model.Delivery, error) {
	d, _, err := s.EditDelivery(id, cancel)
	return d, err
}

// Release implements store.Store.Release.
func (s Shared) Release(ctx context.Context, webhookID int64) error {
	_, err := s.EditDeliveries(ctx, Selection{Webhook: webhookID, Status: model.Pending, Waiting: true}, release)
	return err
}

// CancelPending implements store.Store.CancelPending.
func (s Shared) CancelPending(webhookID, feedID int64) (int, error) {
	return s.EditDeliveries(context.Background(), Selection{Webhook: webhookID, Status: model.Pending, FeedID: feedID}, cancel)
}

// EditUndelivered implements store.Store.EditUndelivered.
func (s Shared) EditUndelivered(e model.UndeliveredEdit) (one model.Delivery, total int, err error) {
	edit := func(d model.Delivery, now time.Time, isTest func() bool) (model.Delivery, bool) {
		return rules.EditUndelivered(d, e, now, isTest)
	}
	if e.Event != 0 {
		one, changed, err := s.EditDelivery(model.DeliveryID{Webhook: e.WebhookID, Event: e.Event}, edit)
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
		n, err := s.EditDeliveries(context.Background(), Selection{Webhook: e.WebhookID, Status: status}, edit)
		total += n
		if err != nil {
			return one, total, err
		}
	}
	return one, total, nil
}
