package bolt

import (
	"bytes"
	"context"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

func deliveryKey(id model.DeliveryID) []byte { return key(id.Event, id.Webhook) }

// deliveryID returns the id with which a key of deliveries or attempts starts.
func deliveryID(k []byte) model.DeliveryID {
	return model.DeliveryID{Event: part(k, 0), Webhook: part(k, 1)}
}

// indexedID returns the id that a key of byStatus, queue or tried points to.
func indexedID(k []byte) model.DeliveryID {
	return model.DeliveryID{Webhook: part(k, 0), Event: part(k, 2)}
}

func statusKey(webhookID int64, status model.Status, event int64) []byte {
	return key(webhookID, rules.StatusCode(status), event)
}

// withStatus returns the span of a webhook's deliveries that are listed under a status.
func withStatus(webhookID int64, status model.Status) span {
	return within(byStatus, webhookID, rules.StatusCode(status))
}

var deliveryIndexes = [...]bucket{byStatus, queue, tried, ended}

// indexKeys returns a delivery's key in each of deliveryIndexes, or nil where it has none.
func indexKeys(d model.Delivery) (k [len(deliveryIndexes)][]byte) {
	if d.Status == "" {
		return k
	}
	w, e := d.ID.Webhook, d.ID.Event
	k[0] = statusKey(w, rules.ListedStatus(d), e)
	if d.Status != model.Pending {
		k[3] = key(backend.Micros(d.EndedAt), e, w)
		return k
	}
	k[1] = key(w, rules.Due(d), e)
	if d.Attempts > 0 {
		k[2] = key(w, backend.Micros(d.LastAttemptAt), e)
	}
	return k
}

// Delivery implements backend.Tx.
func (t *txn) Delivery(id model.DeliveryID) (model.Delivery, error) {
	d, err := load[model.Delivery](t, deliveries, deliveryKey(id))
	d.ID = id
	return d, err
}

func (t *txn) listedDelivery(id model.DeliveryID) (model.Delivery, error) {
	d, err := loadListed[model.Delivery](t, deliveries, deliveryKey(id))
	d.ID = id
	return d, err
}

func (t *txn) decodeDelivery(k, v []byte) (model.Delivery, error) {
	d, err := decode[model.Delivery](t, v)
	d.ID = deliveryID(k)
	return d, err
}

// job returns a delivery with some of its events.
func (t *txn) job(d model.Delivery, numbers []int64) (model.Job, error) {
	job := model.Job{Delivery: d, Events: make([]model.Event, len(numbers))}
	for i, number := range numbers {
		e, err := t.listedEvent(number)
		if err != nil {
			return model.Job{}, err
		}
		job.Events[i] = d.Sends(e)
	}
	return job, nil
}

// SaveDelivery implements backend.Tx.
func (t *txn) SaveDelivery(old, d model.Delivery) error {
	t.addActivity(d.ID.Webhook, rules.Activity(old, d))
	if rules.DueAtOnce(d) {
		t.changed(model.TopicQueues, d.ID.Webhook)
	}
	return t.putDelivery(old, d)
}

// putDelivery is SaveDelivery, but counts no activity and tells no watcher.
func (t *txn) putDelivery(old, d model.Delivery) error {
	if d.Status == "" {
		t.delete(deliveries, deliveryKey(d.ID))
	} else {
		t.put(deliveries, deliveryKey(d.ID), t.encode(d))
	}
	before, after := indexKeys(old), indexKeys(d)
	for i, b := range deliveryIndexes {
		if bytes.Equal(before[i], after[i]) {
			continue
		}
		if before[i] != nil {
			t.delete(b, before[i])
		}
		if after[i] != nil {
			t.put(b, after[i], nil)
		}
	}
	if err := t.logDelivery(old, d); err != nil {
		return err
	}
	h, err := t.Health(d.ID.Webhook)
	if err != nil {
		return err
	}
	rules.Count(&h, old, d)
	t.SetHealth(d.ID.Webhook, h)
	return t.countDelivery(old, d)
}

// dropDelivery deletes a delivery, its attempts, and the old events that only it kept.
func (t *txn) dropDelivery(d model.Delivery) error {
	t.RemoveBatch(d)
	if err := t.putDelivery(d, model.Delivery{ID: d.ID}); err != nil {
		return err
	}
	if err := t.deleteAll(within(attempts, d.ID.Event, d.ID.Webhook)); err != nil {
		return err
	}
	owner, err := t.ownerOf(d.ID)
	if err != nil {
		return err
	}
	return t.dropExpiredEvents(owner, rules.EventsOf(d))
}

// DropDeliveries implements backend.Tx.
func (t *txn) DropDeliveries(all []model.Delivery) error {
	for _, d := range all {
		if err := t.dropDelivery(d); err != nil {
			return err
		}
	}
	return nil
}

// AddBatch implements backend.Tx.
func (t *txn) AddBatch(d model.Delivery) {
	for _, number := range d.Batch {
		t.put(batched, key(number, d.ID.Webhook), key(d.ID.Event))
	}
}

// RemoveBatch implements backend.Tx.
func (t *txn) RemoveBatch(d model.Delivery) {
	for _, number := range d.Batch {
		t.delete(batched, key(number, d.ID.Webhook))
	}
}

// AddAttempt implements backend.Tx.
func (t *txn) AddAttempt(id model.DeliveryID, a model.Attempt) {
	t.put(attempts, key(id.Event, id.Webhook, int64(a.Number)), t.encode(a))
}

// RemoveAttempt implements backend.Tx.
func (t *txn) RemoveAttempt(id model.DeliveryID, number int) {
	t.delete(attempts, key(id.Event, id.Webhook, int64(number)))
}

// EditDelivery is a step of package store.
func (db *DB) EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (d model.Delivery, changed bool, err error) {
	d, err = update(db, func(t *txn) (d model.Delivery, err error) {
		d, changed, err = backend.EditDelivery(t, id, edit)
		return d, err
	})
	return d, changed && err == nil, err
}

// EditDeliveries is a step of package store.
func (db *DB) EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error) {
	selected := withStatus(s.Webhook, s.Status)
	if s.Waiting {
		selected = withDueTime(s.Webhook)
	}
	return db.sweepAndCount(ctx, selected, func(t *txn, k []byte) (bool, error) {
		id := indexedID(k)
		isOfAnotherFeed := func(event int64) bool { return s.FeedID != 0 && !t.has(feedEvents, key(s.FeedID, event)) }
		if isOfAnotherFeed(id.Event) {
			return false, nil
		}
		if s.NoTests {
			if isTest, err := t.IsTest(id.Event); err != nil || isTest {
				return false, err
			}
		}
		d, err := t.listedDelivery(id)
		if err != nil || slices.ContainsFunc(d.Batch, isOfAnotherFeed) {
			return false, err
		}
		_, changed, err := backend.EditDelivery(t, id, edit)
		return changed, err
	})
}
