package postgres

import (
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// jobsOf returns the deliveries of a query, each with its first event.
func (t *txn) jobsOf(sql string, args ...any) (jobs []model.Job) {
	for scan := range t.query(`SELECT found.*, (SELECT record FROM events WHERE number = found.event) FROM (`+sql+`) AS found`, args...) {
		var event []byte
		d := scanDelivery(scan, &event)
		jobs = append(jobs, model.Job{Delivery: d, Events: []model.Event{intact(record.DecodeEvent(event))}})
	}
	return jobs
}

// withBatch adds a job's events after the first.
func (t *txn) withBatch(job model.Job) (model.Job, error) {
	if len(job.Batch) == 0 {
		return job, nil
	}
	rest := t.eventsWhere(`number = ANY($1) ORDER BY number`, job.Batch)
	if len(rest) != len(job.Batch) {
		return job, backend.NotFound("an event of delivery", job.ID)
	}
	job.Events = append(job.Events, rest...)
	return job, nil
}

// SaveResult implements store.Store.SaveResult.
func (db *DB) SaveResult(url string, r model.Result) <-chan error {
	return db.writer.Submit(operation{delivery: r.ID, write: func(t *txn) error {
		if err := t.checkLease(laneOf(r.ID.Webhook), r.Epoch); err != nil {
			return err
		}
		w := t.lockWebhook(r.ID.Webhook)
		if w == nil {
			return nil
		}
		old, err := t.delivery(r.ID)
		if err != nil {
			t.lockCounter(counterSwept) // A test's event has no delivery yet to keep it.
			if !t.isTest(r.ID.Event) {
				return nil // It was cancelled and pruned meanwhile.
			}
		}
		d := rules.DeliveryAfter(old, r, t.now)
		t.addAttempt(d, r.Attempt)
		t.saveDelivery(old, d)
		urlChanged := url != "" && rules.ReportsTrouble(r) && url != intact(t.webhook(w.id)).URL
		t.applyToWebhook(w, rules.ResultFor(r, d, urlChanged))
		return nil
	}})
}

// addAttempt logs the attempt that d has just had.
func (t *txn) addAttempt(d model.Delivery, attempt model.Attempt) {
	attempt.Number = d.Attempts
	t.writeAttempt(d.ID, attempt)
	if attempt.Number > rules.KeptAttempts {
		t.write(`DELETE FROM attempts WHERE event = $1 AND webhook = $2 AND number = $3`, d.ID.Event, d.ID.Webhook, attempt.Number-rules.KeptAttempts)
	}
}

func (t *txn) writeAttempt(id model.DeliveryID, attempt model.Attempt) {
	t.write(`INSERT INTO attempts VALUES ($1, $2, $3, $4)`, id.Event, id.Webhook, attempt.Number, encode(attempt))
}

// applyToWebhook saves what a result says of its webhook.
func (t *txn) applyToWebhook(row *webhookRow, r model.Result) {
	h, alert := rules.HealthAfter(row.health, r)
	row.health = h
	if alert {
		t.addAlert(rules.FailingAlert(intact(t.webhook(row.id)), h, r.Alert, r.Attempt.At))
	}
	if r.Disable != "" {
		old := intact(t.webhook(row.id))
		w := old
		w.Disabled = r.Disable
		t.saveWebhook(old, w)
	}
}

// alertOfLoss tells the owner of a delivery that failed other than by an attempt.
func (t *txn) alertOfLoss(d model.Delivery) {
	w, h := intact(t.webhook(d.ID.Webhook)), &t.webhooks[d.ID.Webhook].health
	if rules.AlertsOfLoss(*h) {
		h.Alerted = true
		t.addAlert(rules.LossAlert(w, *h, d, t.now))
	}
}

func (t *txn) addAlert(e model.Event) { t.atEnd(func() { t.addEvent(e) }) }

// RecordTest implements store.Store.RecordTest.
func (db *DB) RecordTest(webhookID int64, e model.Event) (job model.Job, err error) {
	err = db.commit(func(t *txn) error {
		w, err := t.webhook(webhookID)
		if err != nil {
			return err
		}
		job = rules.TestJob(w, t.addEvent(rules.TestEvent(w, e)), t.now)
		return nil
	})
	if err != nil {
		return model.Job{}, err
	}
	return job, nil
}
