package bolt

import (
	"context"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// EditDelivery implements backend.Steps.
func (db *DB) EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (_ model.Delivery, changed bool, _ error) {
	d, err := update(db, func(t *txn) (model.Delivery, error) {
		d, err := t.delivery(id)
		if err != nil {
			return d, err
		}
		d, changed = t.editDelivery(d, edit)
		return d, nil
	})
	return d, changed && err == nil, err
}

// EditDeliveries implements backend.Steps.
func (db *DB) EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error) {
	selected := span{bucket: byStatus, prefix: statusPrefix(s.Webhook, s.Status)}
	if s.Waiting {
		selected = span{bucket: queue, prefix: key(s.Webhook), from: key(s.Webhook, 1)}
	}
	return db.sweep(ctx, selected, func(t *txn, k []byte) visit {
		isOfAnotherFeed := func(event int64) bool { return s.FeedID != 0 && !t.has(feedEvents, key(s.FeedID, event)) }
		if isOfAnotherFeed(part(k, 2)) {
			return skipped
		}
		d := t.indexed(k)
		if slices.ContainsFunc(d.Batch, isOfAnotherFeed) {
			return skipped
		}
		if _, changed := t.editDelivery(d, edit); !changed {
			return skipped
		}
		return counted
	})
}

func (t *txn) editDelivery(old model.Delivery, edit backend.DeliveryEdit) (_ model.Delivery, changed bool) {
	d, changed := edit(old, t.now, t.eventHead(old.ID.Event).Test)
	if changed {
		t.saveDelivery(old, d)
	}
	return d, changed
}
