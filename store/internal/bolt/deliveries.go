package bolt

import (
	"bytes"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

func deliveryKey(id model.DeliveryID) []byte { return key(id.Event, id.Webhook) }

func statusPrefix(webhookID int64, status model.Status) []byte {
	return key(webhookID, rules.StatusCode(status))
}

// indexKeys returns a delivery's key in each of deliveryIndexes, or nil where it has none.
func indexKeys(d model.Delivery) (k [len(deliveryIndexes)][]byte) {
	if d.Status == "" {
		return k
	}
	w, e := d.ID.Webhook, d.ID.Event
	k[0] = append(statusPrefix(w, rules.ListedStatus(d)), key(e)...)
	if d.Status != model.Pending {
		k[3] = key(micros(d.EndedAt), e, w)
		return k
	}
	k[1] = key(w, micros(d.NextAttemptAt), e)
	if d.Attempts > 0 {
		k[2] = key(w, micros(d.LastAttemptAt), e)
	}
	return k
}

var deliveryIndexes = [...]bucket{byStatus, queue, tried, ended}

func (t *txn) delivery(id model.DeliveryID) (model.Delivery, error) {
	d, found := load[model.Delivery](t, deliveries, deliveryKey(id))
	d.ID = id
	if !found {
		return d, backend.NotFound("delivery", id)
	}
	return d, nil
}

// indexed returns the delivery that a key of byStatus, queue or tried points to.
func (t *txn) indexed(k []byte) model.Delivery {
	return intact(t.delivery(model.DeliveryID{Webhook: part(k, 0), Event: part(k, 2)}))
}

// oldestPending returns the key in byStatus of a webhook's first pending delivery, or nil.
func (t *txn) oldestPending(webhookID int64) []byte {
	for k := range t.scan(byStatus, statusPrefix(webhookID, model.Pending), nil) {
		return k
	}
	return nil
}

// job returns a delivery with its first event and those numbered in rest.
func (t *txn) job(d model.Delivery, rest []int64) model.Job {
	job := model.Job{Delivery: d, Events: make([]model.Event, 0, 1+len(rest))}
	for _, number := range append([]int64{d.ID.Event}, rest...) {
		job.Events = append(job.Events, intact(t.event(number)))
	}
	return job
}

// saveDelivery replaces old, which has no status for a new delivery. All
// changes come through here, which keeps the indexes and counters in step.
func (t *txn) saveDelivery(old, d model.Delivery) {
	t.put(deliveries, deliveryKey(d.ID), encode(d))
	t.reindex(old, d)
	t.addActivity(d.ID.Webhook, rules.Activity(old, d))
	if rules.DueAtOnce(d) {
		t.changed(model.TopicQueues, d.ID.Webhook)
	}
}

func (t *txn) reindex(old, d model.Delivery) {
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
	rules.Count(t.health(d.ID.Webhook), old, d)
}

// dropDelivery deletes a delivery, its attempts, and the old events that only it kept.
func (t *txn) dropDelivery(d model.Delivery) {
	t.delete(deliveries, deliveryKey(d.ID))
	t.deleteAll(attempts, deliveryKey(d.ID))
	t.reindex(d, model.Delivery{ID: d.ID})
	t.deleteBatch(d)
	swept := t.counter(metaSwept)
	for _, number := range append(d.Batch, d.ID.Event) {
		if number <= swept {
			t.dropEventIfUnused(number)
		}
	}
}

func (t *txn) putBatch(d model.Delivery) {
	for _, number := range d.Batch {
		t.put(batched, key(number, d.ID.Webhook), key(d.ID.Event))
	}
}

func (t *txn) deleteBatch(d model.Delivery) {
	for _, number := range d.Batch {
		t.delete(batched, key(number, d.ID.Webhook))
	}
}
