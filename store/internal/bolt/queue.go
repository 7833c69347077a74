package bolt

import (
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// WaitingWebhooks implements store.Database.
func (db *DB) WaitingWebhooks() ([]int64, error) {
	return view(db, func(t *txn) ([]int64, error) { return t.ids(within(waiting)) })
}

// NextDue implements store.Database.
func (db *DB) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error) {
	err = db.inspect(func(t *txn) error {
		heads, err := t.heads(webhookID, now, busy)
		if err != nil {
			return err
		}
		var event int64
		event, next = rules.NextDue(heads, now)
		job, err = t.queuedJob(webhookID, event)
		return err
	})
	return job, next, err
}

// withDueTime returns the span of a webhook's pending deliveries that have a NextAttemptAt.
func withDueTime(webhookID int64) span {
	return within(queue, webhookID).from(key(webhookID, rules.DueBehind+1))
}

func (t *txn) heads(webhookID int64, now time.Time, busy func(event int64) bool) (h rules.Heads, err error) {
	if h.Earliest, err = t.firstFree(within(queue, webhookID), busy); err != nil {
		return h, err
	}
	if h.Earliest.Event != 0 && h.Earliest.At.UnixMicro() <= rules.DueBehind {
		h.AtOnce = h.Earliest
		h.Earliest, err = t.firstFree(withDueTime(webhookID), busy)
	}
	if err == nil && h.Earliest.At.After(now) { // Otherwise rules.NextDue does not look at LastTried.
		h.LastTried, err = t.firstFree(within(tried, webhookID).backFrom(key(webhookID, math.MaxInt64)), busy)
	}
	return h, err
}

// NextProbe implements store.Database.
func (db *DB) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return view(db, func(t *txn) (model.Job, error) {
		leastRecent, err := t.firstFree(within(tried, webhookID), busy)
		if err != nil {
			return model.Job{}, err
		}
		return t.queuedJob(webhookID, leastRecent.Event)
	})
}

// firstFree returns the first delivery that is not busy in a span of queue or tried.
func (t *txn) firstFree(s span, busy func(event int64) bool) (free rules.Queued, err error) {
	err = t.scan(s, func(k, _ []byte) error {
		event := part(k, 2)
		if busy != nil && busy(event) {
			return nil
		}
		free = rules.Queued{Event: event, At: time.UnixMicro(part(k, 1)).UTC()}
		return errStop
	})
	return free, err
}

// queuedJob returns a delivery that an index lists, with all its events. For event zero it returns none.
func (t *txn) queuedJob(webhookID, event int64) (model.Job, error) {
	if event == 0 {
		return model.Job{}, nil
	}
	d, err := t.listedDelivery(model.DeliveryID{Webhook: webhookID, Event: event})
	if err != nil {
		return model.Job{}, err
	}
	return t.job(d, rules.EventsOf(d))
}

// Pending implements store.Database.
func (db *DB) Pending(webhookID, from int64) (page []model.Job, more bool, err error) {
	pending := withStatus(webhookID, model.Pending).from(statusKey(webhookID, model.Pending, from))
	page, err = view(db, func(t *txn) (page []model.Job, _ error) {
		bytes := 0
		err := t.scan(pending, func(k, _ []byte) error {
			more = rules.PendingPageIsFull(page, bytes)
			if more {
				return errStop
			}
			job, err := t.queuedJob(webhookID, lastPart(k))
			page = append(page, job)
			bytes += rules.TextSize(job)
			return err
		})
		return page, err
	})
	return page, more, err
}

// SaveResult implements store.Database.
func (db *DB) SaveResult(url string, r model.Result) <-chan error {
	return db.writer.Submit(func(t *txn) error { return backend.SaveResult(t, url, r) })
}

// Gather implements store.Database.
func (db *DB) Gather(g model.Gathering) error {
	return db.commit(func(t *txn) error {
		restored, err := t.counter(metaRestored)
		if err != nil {
			return err
		}
		return backend.Gather(t, g, restored)
	})
}

// Unbatch implements store.Database.
func (db *DB) Unbatch(id model.DeliveryID) error {
	return db.commit(func(t *txn) error { return backend.Unbatch(t, id) })
}

// RecordTest implements store.Database.
func (db *DB) RecordTest(webhookID int64, e model.Event) (model.Job, error) {
	return update(db, func(t *txn) (model.Job, error) {
		w, err := t.Webhook(webhookID)
		if err != nil {
			return model.Job{}, err
		}
		test, err := t.addEvent(rules.TestEvent(w, e))
		return rules.TestJob(w, test, t.now), err
	})
}
