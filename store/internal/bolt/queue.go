package bolt

import (
	"iter"
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// NextDue implements store.Store.NextDue.
func (db *DB) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error) {
	err = db.inspect(func(t *txn) error {
		heads := rules.Heads{
			AtOnce:   firstFree(t.scan(queue, key(webhookID, 0), nil), busy),
			Earliest: firstFree(t.scan(queue, key(webhookID), key(webhookID, 1)), busy),
		}
		if heads.Earliest.At.After(now) { // Otherwise it cannot matter.
			heads.LastTried = firstFree(t.scanBack(tried, key(webhookID), key(webhookID, math.MaxInt64)), busy)
		}
		var event int64
		event, next = rules.NextDue(heads, now)
		job = t.queuedJob(webhookID, event)
		return nil
	})
	return job, next, err
}

// NextProbe implements store.Store.NextProbe.
func (db *DB) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return view(db, func(t *txn) (model.Job, error) {
		leastRecent := firstFree(t.scan(tried, key(webhookID), nil), busy)
		return t.queuedJob(webhookID, leastRecent.Event), nil
	})
}

// firstFree returns the first delivery that is not busy in a scan of queue or tried.
func firstFree(index iter.Seq2[[]byte, []byte], busy func(event int64) bool) rules.Queued {
	for k := range index {
		event := part(k, 2)
		if busy == nil || !busy(event) {
			return rules.Queued{Event: event, At: time.UnixMicro(part(k, 1)).UTC()}
		}
	}
	return rules.Queued{}
}

// queuedJob returns a delivery that an index lists, with all its events. For event zero it returns none.
func (t *txn) queuedJob(webhookID, event int64) model.Job {
	if event == 0 {
		return model.Job{}
	}
	d := intact(t.delivery(model.DeliveryID{Webhook: webhookID, Event: event}))
	return t.job(d, d.Batch)
}

// SaveResult implements store.Store.SaveResult.
func (db *DB) SaveResult(url string, r model.Result) <-chan error {
	return db.writer.Submit(func(t *txn) error {
		if t.get(webhooks, key(r.ID.Webhook)) == nil {
			return nil
		}
		old, err := t.delivery(r.ID)
		if err != nil && !t.eventHead(r.ID.Event).Test {
			return nil // It was cancelled and pruned meanwhile.
		}
		d := rules.DeliveryAfter(old, r, t.now)
		t.addAttempt(d, r.Attempt)
		t.saveDelivery(old, d)
		urlChanged := url != "" && rules.ReportsTrouble(r) && url != intact(t.webhook(r.ID.Webhook)).URL
		t.applyToWebhook(rules.ResultFor(r, d, urlChanged))
		return nil
	})
}

// addAttempt logs the attempt that d has just had.
func (t *txn) addAttempt(d model.Delivery, attempt model.Attempt) {
	attempt.Number = d.Attempts
	t.put(attempts, key(d.ID.Event, d.ID.Webhook, int64(attempt.Number)), encode(attempt))
	if attempt.Number > rules.KeptAttempts {
		t.delete(attempts, key(d.ID.Event, d.ID.Webhook, int64(attempt.Number-rules.KeptAttempts)))
	}
}

// applyToWebhook saves what a result says of its webhook.
func (t *txn) applyToWebhook(r model.Result) {
	stored := t.health(r.ID.Webhook)
	h, alert := rules.HealthAfter(*stored, r)
	*stored = h
	if alert {
		w := intact(t.webhook(r.ID.Webhook))
		t.addEvent(rules.FailingAlert(w, h, r.Alert, r.Attempt.At))
	}
	if r.Disable != "" {
		old := intact(t.webhook(r.ID.Webhook))
		w := old
		w.Disabled = r.Disable
		t.saveWebhook(old, w)
	}
}

// alertOfLoss tells the owner of a delivery that failed other than by an attempt.
func (t *txn) alertOfLoss(d model.Delivery) {
	w, h := intact(t.webhook(d.ID.Webhook)), t.health(d.ID.Webhook)
	if rules.AlertsOfLoss(*h) {
		h.Alerted = true
		t.addEvent(rules.LossAlert(w, *h, d, t.now))
	}
}

// RecordTest implements store.Store.RecordTest.
func (db *DB) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	return update(db, func(t *txn) (model.Job, error) {
		w, err := t.webhook(webhookID)
		if err != nil {
			return model.Job{}, err
		}
		return rules.TestJob(w, t.addEvent(rules.TestEvent(w, e)), t.now), nil
	})
}
