package store

import (
	"bytes"
	"time"
)

func (id DeliveryID) key() []byte { return key(id.Event, id.Webhook) }

func statusPrefix(webhookID int64, status Status) []byte {
	var code int64
	switch status {
	case Pending:
		code = 1
	case Success:
		code = 2
	case Failed:
		code = 3
	}
	return key(webhookID, code)
}

// indexKeys returns a delivery's key in each of deliveryIndexes, or nil where it has none.
func (d Delivery) indexKeys() (k [len(deliveryIndexes)][]byte) {
	if d.Status == "" {
		return k
	}
	w, e := d.ID.Webhook, d.ID.Event
	k[0] = append(statusPrefix(w, d.Status), key(e)...)
	if d.Status != Pending {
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

func (t *txn) delivery(id DeliveryID) (Delivery, error) {
	d, found := load[Delivery](t, deliveries, id.key())
	if d.ID = id; !found {
		return d, notFound("delivery", id)
	}
	return d, nil
}

// indexed returns the delivery that a key of byStatus, queue or tried points to.
func (t *txn) indexed(k []byte) Delivery {
	d, err := t.delivery(DeliveryID{part(k, 0), part(k, 2)})
	must(err)
	return d
}

// job returns a delivery with its first event and those numbered in rest.
func (t *txn) job(d Delivery, rest []int64) Job {
	job := Job{Delivery: d, Events: make([]Event, 0, 1+len(rest))}
	for _, number := range append([]int64{d.ID.Event}, rest...) {
		e, err := t.event(number)
		must(err)
		job.Events = append(job.Events, e)
	}
	return job
}

// saveDelivery replaces old, which has no status for a new delivery. All
// changes come through here, which keeps the indexes and counters in step.
func (t *txn) saveDelivery(old, d Delivery) {
	t.put(deliveries, d.ID.key(), encode(d))
	t.reindex(old, d)
	switch {
	case d.Status == Pending && d.NextAttemptAt.IsZero():
		t.changed(TopicQueues, d.ID.Webhook)
	case d.Status == Success && old.Status != Success:
		t.hour(d.ID.Webhook).Succeeded++
	case d.Status == Failed && old.Status != Failed:
		t.hour(d.ID.Webhook).Failed++
	}
}

func (t *txn) reindex(old, d Delivery) {
	before, after := old.indexKeys(), d.indexKeys()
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
	h := t.health(d.ID.Webhook)
	h.count(old.Status, -1)
	h.count(d.Status, 1)
}

// dropDelivery deletes a delivery, its attempts, and the old events that only it kept.
func (t *txn) dropDelivery(d Delivery) {
	t.delete(deliveries, d.ID.key())
	t.deleteAll(attempts, d.ID.key())
	t.reindex(d, Delivery{ID: d.ID})
	for _, number := range d.Batch {
		t.delete(batched, key(number, d.ID.Webhook))
	}
	swept := t.counter(metaSwept)
	for _, number := range append(d.Batch, d.ID.Event) {
		if number <= swept {
			t.dropEventIfUnused(number)
		}
	}
}

func (d Delivery) end(status Status, reason string, at time.Time) Delivery {
	d.Status, d.Reason, d.EndedAt, d.NextAttemptAt = status, reason, at, time.Time{}
	return d
}
