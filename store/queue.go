package store

import (
	"context"
	"math"
	"time"
)

const (
	// keptAttempts bounds the log of a delivery that a receiver puts off for ever.
	keptAttempts = 1000

	// clockSlack is how far ahead an attempt must lie to prove that the clock went back.
	clockSlack = time.Minute
)

// Claim returns a webhook's next due delivery, leaving out those for whose first
// event busy is true. It writes nothing, so after a crash the delivery is due
// again. If none is due, the job has no events and next is when one will be, or
// zero. A delivery last tried in the future is due, since the clock went back.
func (s *Store) Claim(webhookID int64, now time.Time, busy func(event int64) bool) (job Job, next time.Time, err error) {
	err = inspect(s.db, func(t *txn) error {
		fresh := firstFree(t.scan(queue, key(webhookID, 0), nil), busy)
		retry := firstFree(t.scan(queue, key(webhookID), key(webhookID, 1)), busy)
		if retry != nil && part(retry, 1) > micros(now) {
			next = time.UnixMicro(part(retry, 1)).UTC()
			retry = firstFree(t.scanBack(tried, key(webhookID), key(webhookID, math.MaxInt64)), busy)
			if retry != nil && part(retry, 1) <= micros(now.Add(clockSlack)) {
				retry = nil
			}
		}
		if fresh == nil || retry != nil && part(retry, 2) < part(fresh, 2) {
			fresh = retry
		}
		if fresh != nil {
			job, next = t.claimed(fresh), time.Time{}
		}
		return nil
	})
	return job, next, err
}

// ClaimProbe is [Store.Claim] for the pending delivery least recently tried, due or not.
func (s *Store) ClaimProbe(webhookID int64, busy func(event int64) bool) (Job, error) {
	return view(s, func(t *txn) (Job, error) {
		if k := firstFree(t.scan(tried, key(webhookID), nil), busy); k != nil {
			return t.claimed(k), nil
		}
		return Job{}, nil
	})
}

func (t *txn) claimed(k []byte) Job {
	d := t.indexed(k)
	return t.job(d, d.Batch)
}

func firstFree(index func(func(k, v []byte) bool), busy func(event int64) bool) []byte {
	for k := range index {
		if busy == nil || !busy(part(k, 2)) {
			return k
		}
	}
	return nil
}

// Finish saves an attempt, its delivery's new state and the webhook's health in
// one transaction. It returns at once; results commit in the order given, and
// the channel receives one value when this one has, or has failed to. A
// delivery that was cancelled meanwhile stays so unless the attempt succeeded.
func (s *Store) Finish(r Result) <-chan error {
	return s.submit(func(t *txn) error {
		if t.get(webhooks, key(r.ID.Webhook)) == nil {
			return nil
		}
		old, err := t.delivery(r.ID)
		if err != nil && !t.eventHead(r.ID.Event).Test {
			return nil // It was cancelled and pruned meanwhile.
		}
		d, attempt := old.after(r, t.now), r.Attempt
		attempt.Number = d.Attempts
		t.put(attempts, key(r.ID.Event, r.ID.Webhook, int64(attempt.Number)), encode(attempt))
		if attempt.Number > keptAttempts {
			t.delete(attempts, key(r.ID.Event, r.ID.Webhook, int64(attempt.Number-keptAttempts)))
		}
		t.saveDelivery(old, d)
		if d.Status == Pending {
			t.hour(r.ID.Webhook).Retried++
		}
		t.noteResult(r)
		return nil
	})
}

// after returns the delivery as a result leaves it.
func (d Delivery) after(r Result, now time.Time) Delivery {
	if d.Status == "" { // a test, which was never queued
		d.Status, d.QueuedAt = Pending, r.Attempt.At
	}
	d.Attempts++
	d.LastAttemptAt, d.LastCode, d.LastError = r.Attempt.At, r.Attempt.Code, r.Attempt.Error
	if r.Spent {
		d.Spent++
	}
	switch {
	case r.Status == Success, r.Status == Failed && d.Status == Pending:
		return d.end(r.Status, r.Reason, now)
	case d.Status == Pending && !r.NextAttemptAt.IsZero():
		d.NextAttemptAt = r.NextAttemptAt
	}
	return d
}

// noteResult records what a result says of its webhook.
func (t *txn) noteResult(r Result) {
	h := t.health(r.ID.Webhook)
	h.LastAttemptedAt, h.LastCode, h.LastError = r.Attempt.At, r.Attempt.Code, r.Attempt.Error
	if r.Status == Success {
		h.LastSucceededAt, h.Alerted = r.Attempt.At, false
	}
	if r.Lane != nil {
		h.Lane = *r.Lane
	}
	if r.Disable == "" && r.Alert == "" {
		return
	}
	w, err := t.webhook(r.ID.Webhook)
	must(err)
	if r.Alert != "" && !h.Alerted {
		h.Alerted = true
		alert := Alert{Reason: r.Alert, Since: r.Attempt.At, WebhookID: w.ID, WebhookName: w.Name}
		if !h.Lane.DownSince.IsZero() {
			alert.Since = h.Lane.DownSince
		}
		t.addEvent(Event{Type: WebhookFailing, UserID: w.UserID, Alert: alert})
	}
	if r.Disable != "" {
		old := w
		w.Disabled = r.Disable
		t.saveWebhook(old, w)
	}
}

// Release makes every pending delivery of a webhook due at once, so that they go
// out oldest first. It takes one commit for each few hundred.
func (s *Store) Release(ctx context.Context, webhookID int64) error {
	waiting := span{bucket: queue, prefix: key(webhookID), from: key(webhookID, 1)}
	_, err := s.sweep(ctx, waiting, func(t *txn, k []byte) visit {
		t.requeue(t.indexed(k))
		return counted
	})
	return err
}

// RecordTest stores e as a test for one webhook. Nothing is queued: the
// delivery appears when its one attempt is given to [Store.Finish].
func (s *Store) RecordTest(webhookID int64, e Event) (Job, error) {
	return update(s, func(t *txn) (Job, error) {
		w, err := t.webhook(webhookID)
		if err != nil {
			return Job{}, err
		}
		e.Test, e.UserID = true, w.UserID
		stored := t.addEvent(e)
		d := Delivery{ID: DeliveryID{webhookID, stored.Number}, Status: Pending, QueuedAt: t.now}
		return Job{d, []Event{stored}}, nil
	})
}
