package postgres

import (
	"slices"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Each of these queries returns, for each of some orders, the first delivery of
// webhook $1 whose event is not among $2. A row has the order's number, the
// event and a time. The likeliest choice has its record and its event's too.
const (
	queueHeads = `SELECT 0, event, due, record, (SELECT record FROM events WHERE number = event) FROM (
			SELECT * FROM pending WHERE webhook = $1 AND due = 0 AND event <> ALL($2) ORDER BY webhook, due, event LIMIT 1) AS head
		UNION ALL (SELECT 1, event, due, NULL, NULL FROM pending
			WHERE webhook = $1 AND due > 0 AND event <> ALL($2) ORDER BY webhook, due, event LIMIT 1)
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

// NextDue implements store.Store.NextDue.
func (db *DB) NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error) {
	job, err = db.claim(queueHeads, webhookID, busy, func(free [3]rules.Queued) (event int64) {
		event, next = rules.NextDue(rules.Heads{AtOnce: free[0], Earliest: free[1], LastTried: free[2]}, now)
		return event
	})
	return job, next, err
}

// NextProbe implements store.Store.NextProbe.
func (db *DB) NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error) {
	return db.claim(leastRecentlyTried, webhookID, busy, func(free [3]rules.Queued) int64 { return free[0].Event })
}

// claim returns the pending delivery of the event that choose returns, or none
// for zero. It chooses again if that one has ended meanwhile, which is cheaper
// than a snapshot for every claim.
func (db *DB) claim(sql string, webhookID int64, busy func(event int64) bool, choose func(free [3]rules.Queued) int64) (model.Job, error) {
	skip := []int64{} // Nil would be NULL, to which no event is unequal.
	if busy != nil {
		skip = append(skip, db.claimed.take(webhookID)...)
		skip = slices.DeleteFunc(skip, func(event int64) bool { return !busy(event) })
		defer func() { db.claimed.put(webhookID, skip) }()
	}
	job, err := read(db, func(t *txn) (model.Job, error) {
		for {
			found := t.heads(sql, webhookID, skip)
			if more := busyAmong(found, busy); more != nil {
				skip = append(skip, more...)
				continue
			}
			event := choose(found.byOrder)
			if event == 0 {
				return model.Job{}, nil
			}
			if job, isPending := t.pendingJob(model.DeliveryID{Event: event, Webhook: webhookID}, found.job); isPending {
				return job, nil
			}
		}
	})
	if len(job.Events) > 0 {
		skip = append(skip, job.ID.Event)
	}
	return job, err
}

func (t *txn) heads(sql string, webhookID int64, skip []int64) (found heads) {
	for scan := range t.query(sql, webhookID, skip) {
		var order int
		var number, at int64
		var delivery, event []byte
		scan(&order, &number, &at, &delivery, &event)
		found.byOrder[order] = rules.Queued{Event: number, At: time.UnixMicro(at).UTC()}
		if delivery != nil {
			found.job = model.Job{Delivery: decode[model.Delivery](delivery), Events: []model.Event{intact(record.DecodeEvent(event))}}
			found.job.ID = model.DeliveryID{Event: number, Webhook: webhookID}
		}
	}
	return found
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
func (t *txn) pendingJob(id model.DeliveryID, job model.Job) (_ model.Job, isPending bool) {
	if job.ID != id {
		jobs := t.jobsOf(`SELECT event, webhook, record FROM pending WHERE event = $1 AND webhook = $2`, id.Event, id.Webhook)
		if len(jobs) == 0 {
			return model.Job{}, false
		}
		job = jobs[0]
	}
	job, err := t.withBatch(job)
	if err != nil && !t.exists(`SELECT FROM pending WHERE event = $1 AND webhook = $2`, id.Event, id.Webhook) {
		return model.Job{}, false
	}
	return intact(job, err), true
}

// claimed remembers which of each webhook's deliveries were last claimed or
// found busy, so that a claim can leave them out in its one round trip. It is
// only a guess at what to ask the caller about, and changes no result.
type claimed struct {
	mu     sync.Mutex
	events map[int64][]int64 // by webhook
}

func (c *claimed) take(webhookID int64) []int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	events := c.events[webhookID]
	delete(c.events, webhookID)
	return events
}

func (c *claimed) put(webhookID int64, events []int64) {
	if len(events) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.events == nil {
		c.events = map[int64][]int64{}
	}
	c.events[webhookID] = events
}
