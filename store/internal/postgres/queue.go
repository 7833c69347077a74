package postgres

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Each of these queries returns, for each of some orders, the first delivery of
// webhook $1 whose event is not among $2. A row has the order's number, the
// event and a time. The likeliest choice has its record and its event's too.
// A due time of 1 is rules.DueBehind.
const (
	queueHeads = `SELECT 0, event, due, record, (SELECT record FROM events WHERE number = event) FROM (
			SELECT * FROM pending WHERE webhook = $1 AND due <= 1 AND event <> ALL($2) ORDER BY webhook, due, event LIMIT 1) AS head
		UNION ALL (SELECT 1, event, due, NULL, NULL FROM pending
			WHERE webhook = $1 AND due > 1 AND event <> ALL($2) ORDER BY webhook, due, event LIMIT 1)
		UNION ALL (SELECT 2, event, tried, NULL, NULL FROM pending
			WHERE webhook = $1 AND tried IS NOT NULL AND event <> ALL($2) ORDER BY webhook DESC, tried DESC, event DESC LIMIT 1)`
	leastRecentlyTried = `SELECT 0, event, tried, NULL::bytea, NULL::bytea FROM pending
		WHERE webhook = $1 AND tried IS NOT NULL AND event <> ALL($2) ORDER BY webhook, tried, event LIMIT 1`
)

// heads are what one of those queries found.
type heads struct {
	byOrder [3]rules.Queued
	job     model.Job // of the first order, if the query has its records
}

// WaitingWebhooks implements store.Database. It steps from one webhook to the next in an index of pending.
func (db *DB) WaitingWebhooks() ([]int64, error) {
	return readAll(db, scanValue[int64], `WITH RECURSIVE waiting (id) AS (
			SELECT min(webhook) FROM pending
			UNION ALL SELECT (SELECT min(webhook) FROM pending WHERE webhook > id) FROM waiting WHERE id IS NOT NULL)
		SELECT id FROM waiting WHERE id IS NOT NULL AND NOT EXISTS (SELECT FROM removed WHERE webhook = id) ORDER BY id`)
}

// NextDue implements store.Database.
func (db *DB) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error) {
	job, err = db.nextJob(queueHeads, webhookID, busy, func(free [3]rules.Queued) (event int64) {
		event, next = rules.NextDue(rules.Heads{AtOnce: free[0], Earliest: free[1], LastTried: free[2]}, now)
		return event
	})
	return job, next, err
}

// NextProbe implements store.Database.
func (db *DB) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return db.nextJob(leastRecentlyTried, webhookID, busy, func(free [3]rules.Queued) int64 { return free[0].Event })
}

// nextJob returns the pending delivery of the event that choose returns, or none
// for zero. It chooses again if that one has ended meanwhile, which is cheaper
// than a snapshot for every call.
func (db *DB) nextJob(sql string, webhookID int64, busy func(event int64) bool, choose func(free [3]rules.Queued) int64) (model.Job, error) {
	skip := []int64{} // Nil would be NULL, to which no event is unequal.
	if busy != nil {
		skip = append(skip, db.inFlight.take(webhookID)...)
		skip = slices.DeleteFunc(skip, func(event int64) bool { return !busy(event) })
		defer func() { db.inFlight.put(webhookID, skip) }()
	}
	job, err := read(db, func(t *txn) (model.Job, error) {
		for {
			found, err := t.heads(sql, webhookID, skip)
			if err != nil {
				return model.Job{}, err
			}
			if more := busyAmong(found, busy); more != nil {
				skip = append(skip, more...)
				continue
			}
			event := choose(found.byOrder)
			if event == 0 {
				return model.Job{}, nil
			}
			job, isPending, err := t.pendingJob(model.DeliveryID{Event: event, Webhook: webhookID}, found.job)
			if err != nil || isPending {
				return job, err
			}
		}
	})
	if len(job.Events) > 0 {
		skip = append(skip, job.ID.Event)
	}
	return job, err
}

func (t *txn) heads(sql string, webhookID int64, skip []int64) (found heads, err error) {
	err = t.query(func(row pgx.Row) error {
		var order int
		var number, at int64
		var delivery, event []byte
		err := row.Scan(&order, &number, &at, &delivery, &event)
		found.byOrder[order] = rules.Queued{Event: number, At: time.UnixMicro(at).UTC()}
		if err == nil && delivery != nil {
			found.job, err = decodeJob(model.DeliveryID{Event: number, Webhook: webhookID}, delivery, event)
		}
		return err
	}, sql, webhookID, skip)
	return found, err
}

func busyAmong(found heads, busy func(event int64) bool) (events []int64) {
	for _, head := range found.byOrder {
		if head.Event != 0 && busy != nil && busy(head.Event) {
			events = append(events, head.Event)
		}
	}
	return events
}

// pendingJob returns a delivery with all its events. It reads the delivery unless that is the given one.
func (t *txn) pendingJob(id model.DeliveryID, job model.Job) (_ model.Job, isPending bool, err error) {
	const pending = `SELECT event, webhook, record FROM pending WHERE event = $1 AND webhook = $2`
	if job.ID != id {
		jobs, err := t.jobsOf(pending, id.Event, id.Webhook)
		if len(jobs) == 0 {
			return model.Job{}, false, err
		}
		job = jobs[0]
	}
	job, err = t.withWholeBatch(job)
	if err != nil {
		// An event may be missing because the delivery has been pruned since it was read.
		if stillPending, err := t.exists(pending, id.Event, id.Webhook); !stillPending {
			return model.Job{}, false, err
		}
	}
	return job, true, err
}

// inFlight remembers which of each webhook's deliveries were last handed out or
// found busy, so that nextJob can leave them out in its one round trip. It is
// only a guess at what to ask the caller about, and changes no result.
type inFlight struct {
	mu     sync.Mutex
	events map[int64][]int64 // by webhook
}

func (f *inFlight) take(webhookID int64) []int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	events := f.events[webhookID]
	delete(f.events, webhookID)
	return events
}

func (f *inFlight) put(webhookID int64, events []int64) {
	if len(events) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.events == nil {
		f.events = map[int64][]int64{}
	}
	f.events[webhookID] = events
}

// jobsOf returns the deliveries of a query, each with its first event.
func (t *txn) jobsOf(sql string, args ...any) ([]model.Job, error) {
	return collect(t, func(row pgx.Row) (model.Job, error) {
		var id model.DeliveryID
		var delivery, event []byte
		if err := row.Scan(&id.Event, &id.Webhook, &delivery, &event); err != nil {
			return model.Job{}, err
		}
		return decodeJob(id, delivery, event)
	}, `SELECT found.*, (SELECT record FROM events WHERE number = found.event) FROM (`+sql+`) AS found`, args...)
}

func decodeJob(id model.DeliveryID, delivery, event []byte) (model.Job, error) {
	d, deliveryErr := decode[model.Delivery](delivery)
	e, eventErr := decodeEvent(event)
	d.ID = id
	return model.Job{Delivery: d, Events: []model.Event{d.Sends(e)}}, cmp.Or(deliveryErr, eventErr)
}

// withWholeBatch adds a job's events after the first.
func (t *txn) withWholeBatch(job model.Job) (model.Job, error) {
	if len(job.Batch) == 0 {
		return job, nil
	}
	rest, err := collect(t, scanEvent, `SELECT record FROM events WHERE number = ANY($1) ORDER BY number`, job.Batch)
	if len(rest) != len(job.Batch) {
		return job, cmp.Or(err, damaged(backend.NotFound("an event of delivery", job.ID)))
	}
	for _, e := range rest {
		job.Events = append(job.Events, job.Sends(e))
	}
	return job, nil
}

// Pending implements store.Database.
func (db *DB) Pending(webhookID, from int64) (page []model.Job, more bool, err error) {
	const perQuery = 50 // Events can be large, and the rule counts their bytes.
	page, err = view(db, func(t *txn) (page []model.Job, _ error) {
		next, bytes := from, 0
		for {
			jobs, err := t.jobsOf(`SELECT event, webhook, record FROM pending WHERE webhook = $1 AND event >= $2 ORDER BY webhook, event LIMIT $3`,
				webhookID, next, perQuery)
			for _, job := range jobs {
				more = rules.PendingPageIsFull(page, bytes)
				if more {
					return page, nil
				}
				job, err := t.withWholeBatch(job)
				if err != nil {
					return nil, err
				}
				page = append(page, job)
				bytes += rules.TextSize(job)
				next = job.ID.Event + 1
			}
			if len(jobs) < perQuery {
				return page, err
			}
		}
	})
	return page, more, err
}

// SaveResult implements store.Database.
func (db *DB) SaveResult(url string, r model.Result) <-chan error {
	return db.writer.Submit(operation{delivery: r.ID, write: func(t *txn) error {
		if err := t.checkLease(laneOf(r.ID.Webhook), r.Epoch, errWorkTaken); err != nil {
			return err
		}
		return backend.SaveResult(t, url, r)
	}})
}

// Gather implements store.Database.
func (db *DB) Gather(g model.Gathering) error {
	ids := make([]model.DeliveryID, len(g.From))
	for i, d := range g.From {
		ids[i] = d.ID
	}
	return db.commit(func(t *txn) error {
		if err := t.checkLease(laneOf(g.Webhook), g.Epoch, errLaneTaken); err != nil {
			return err
		}
		if err := t.loadDeliveries(g.Webhook, ids...); err != nil || t.webhooks[g.Webhook] == nil {
			return cmp.Or(err, model.ErrStale)
		}
		restored, err := t.counter(counterRestored)
		if err != nil {
			return err
		}
		return backend.Gather(t, g, restored)
	})
}

// Unbatch implements store.Database.
func (db *DB) Unbatch(id model.DeliveryID) error {
	return db.commit(func(t *txn) error {
		// Another node may be sending the batch as it is.
		if err := t.checkLaneIsNotAnothers(id.Webhook); err != nil {
			return err
		}
		return backend.Unbatch(t, id)
	})
}

// RecordTest implements store.Database.
func (db *DB) RecordTest(webhookID int64, e model.Event) (job model.Job, err error) {
	err = db.commit(func(t *txn) error {
		w, err := t.Webhook(webhookID)
		if err != nil {
			return err
		}
		test, err := t.addEvent(rules.TestEvent(w, e))
		job = rules.TestJob(w, test, t.now)
		return err
	})
	if err != nil {
		return model.Job{}, err
	}
	return job, nil
}
