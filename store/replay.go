package store

import (
	"context"
	"time"
)

const reasonCancelled = "cancelled by its owner"

// Retry makes a delivery due at once, under the same id. One that had ended,
// successfully or not, starts its retry schedule afresh.
func (s *Store) Retry(id DeliveryID) (Delivery, error) {
	return s.editDelivery(id, (*txn).requeue)
}

// Cancel fails a pending delivery. One that has ended is returned as it is.
func (s *Store) Cancel(id DeliveryID) (Delivery, error) {
	return s.editDelivery(id, func(t *txn, d Delivery) Delivery { return t.abandon(d, reasonCancelled) })
}

// RetryFailed retries a webhook's deliveries that failed at or after since,
// except tests, and returns how many. It takes one commit for each few hundred.
func (s *Store) RetryFailed(webhookID int64, since time.Time) (int, error) {
	failed := span{bucket: byStatus, prefix: statusPrefix(webhookID, Failed)}
	return s.sweep(context.Background(), failed, func(t *txn, k []byte) visit {
		d := t.indexed(k)
		if d.EndedAt.Before(since) || t.eventHead(d.ID.Event).Test {
			return skipped
		}
		t.requeue(d)
		return counted
	})
}

// CancelPending cancels a webhook's pending deliveries, of one feed unless feedID
// is zero, and returns how many. It takes one commit for each few hundred.
func (s *Store) CancelPending(webhookID, feedID int64) (int, error) {
	pending := span{bucket: byStatus, prefix: statusPrefix(webhookID, Pending)}
	return s.sweep(context.Background(), pending, func(t *txn, k []byte) visit {
		if feedID != 0 && !t.has(feedEvents, key(feedID, part(k, 2))) {
			return skipped
		}
		t.abandon(t.indexed(k), reasonCancelled)
		return counted
	})
}

func (s *Store) editDelivery(id DeliveryID, edit func(*txn, Delivery) Delivery) (Delivery, error) {
	return update(s, func(t *txn) (Delivery, error) {
		d, err := t.delivery(id)
		if err != nil {
			return d, err
		}
		return edit(t, d), nil
	})
}

func (t *txn) requeue(old Delivery) Delivery {
	d := old
	if d.Status != Pending {
		d.Status, d.Reason, d.EndedAt, d.QueuedAt, d.Spent = Pending, "", time.Time{}, t.now, 0
	}
	d.NextAttemptAt = time.Time{}
	t.saveDelivery(old, d)
	return d
}

func (t *txn) abandon(old Delivery, reason string) Delivery {
	if old.Status != Pending {
		return old
	}
	d := old.end(Failed, reason, t.now)
	t.saveDelivery(old, d)
	return d
}
