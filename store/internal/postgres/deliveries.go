package postgres

import (
	"context"
	"math"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// deliveriesByID is a query for the deliveries whose ids are given by [idColumns].
const deliveriesByID = `SELECT d.event, d.webhook, d.record FROM unnest($1::bigint[], $2::bigint[]) AS id (event, webhook),
	LATERAL (SELECT * FROM deliveries WHERE event = id.event AND webhook = id.webhook LIMIT 1) AS d`

func idColumns(ids []model.DeliveryID) (events, webhooks []int64) {
	for _, id := range ids {
		events = append(events, id.Event)
		webhooks = append(webhooks, id.Webhook)
	}
	return events, webhooks
}

// scanDelivery reads the columns event, webhook and record, and any further ones into more.
func scanDelivery(scan row, more ...any) model.Delivery {
	var id model.DeliveryID
	var data []byte
	scan(append([]any{&id.Event, &id.Webhook, &data}, more...)...)
	d := decode[model.Delivery](data)
	d.ID = id
	return d
}

func (t *txn) deliveriesOf(sql string, args ...any) (all []model.Delivery) {
	for scan := range t.query(sql, args...) {
		all = append(all, scanDelivery(scan))
	}
	return all
}

// idsOf returns the rows of a query for the columns event and webhook.
func (t *txn) idsOf(sql string, args ...any) (ids []model.DeliveryID) {
	for scan := range t.query(sql, args...) {
		var id model.DeliveryID
		scan(&id.Event, &id.Webhook)
		ids = append(ids, id)
	}
	return ids
}

// loadDeliveries reads deliveries whose webhooks are locked.
func (t *txn) loadDeliveries(ids []model.DeliveryID) {
	if t.prefetchDeliveries(ids) {
		t.flush()
	}
}

func (t *txn) prefetchDeliveries(ids []model.DeliveryID) (queued bool) {
	events, webhooks := idColumns(unloaded(t.deliveries, ids))
	if events == nil {
		return false
	}
	t.prefetch(func(scan row) {
		d := scanDelivery(scan)
		t.deliveries[d.ID] = d
	}, deliveriesByID, events, webhooks)
	return true
}

// delivery locks a delivery, through its webhook.
func (t *txn) delivery(id model.DeliveryID) (model.Delivery, error) {
	t.lockWebhook(id.Webhook)
	t.loadDeliveries([]model.DeliveryID{id})
	d := t.deliveries[id]
	d.ID = id
	if d.Status == "" {
		return d, backend.NotFound("delivery", id)
	}
	return d, nil
}

// saveDelivery replaces old, which has no status for a new delivery. All
// changes come through here, which keeps the counters in step.
func (t *txn) saveDelivery(old, d model.Delivery) {
	if old.Status != "" && (old.Status == model.Pending) != (d.Status == model.Pending) {
		t.deleteDelivery(old)
	}
	t.writeDelivery(d)
	t.deliveries[d.ID] = d
	t.count(old, d)
	if rules.DueAtOnce(d) {
		t.changed(model.TopicQueues, d.ID.Webhook)
	}
}

func (t *txn) writeDelivery(d model.Delivery) {
	if d.Status != model.Pending {
		t.write(`INSERT INTO ended VALUES ($1, $2, $3, $4, $5) ON CONFLICT (event, webhook) DO UPDATE SET status = $3, at = $4, record = $5`,
			d.ID.Event, d.ID.Webhook, rules.StatusCode(rules.ListedStatus(d)), backend.Micros(d.EndedAt), encode(d))
		return
	}
	var tried *int64
	if d.Attempts > 0 {
		tried = new(backend.Micros(d.LastAttemptAt))
	}
	t.write(`INSERT INTO pending VALUES ($1, $2, $3, $4, $5) ON CONFLICT (event, webhook) DO UPDATE SET due = $3, tried = $4, record = $5`,
		d.ID.Event, d.ID.Webhook, backend.Micros(d.NextAttemptAt), tried, encode(d))
}

func (t *txn) writeBatch(d model.Delivery) {
	if len(d.Batch) > 0 {
		t.write(`INSERT INTO batched SELECT unnest($1::bigint[]), $2, $3`, d.Batch, d.ID.Webhook, d.ID.Event)
	}
}

func (t *txn) deleteBatch(d model.Delivery) {
	if len(d.Batch) > 0 {
		t.write(`DELETE FROM batched WHERE event = ANY($1) AND webhook = $2`, d.Batch, d.ID.Webhook)
	}
}

func (t *txn) deleteDelivery(d model.Delivery) {
	table := "ended"
	if d.Status == model.Pending {
		table = "pending"
	}
	t.write(`DELETE FROM `+table+` WHERE event = $1 AND webhook = $2`, d.ID.Event, d.ID.Webhook)
}

// count moves a delivery between its webhook's counters, unless that is removed.
func (t *txn) count(old, d model.Delivery) {
	w := t.lockWebhook(d.ID.Webhook)
	if w == nil {
		return
	}
	rules.Count(&w.health, old, d)
	t.addActivity(w.user, rules.Activity(old, d))
}

// dropDeliveries deletes deliveries, their attempts, and the old events that only they kept.
func (t *txn) dropDeliveries(all []model.Delivery) {
	var events []int64
	for _, d := range all {
		t.deleteDelivery(d)
		t.deleteBatch(d)
		t.write(`DELETE FROM attempts WHERE event = $1 AND webhook = $2`, d.ID.Event, d.ID.Webhook)
		t.count(d, model.Delivery{ID: d.ID})
		events = append(events, rules.EventsOf(d)...)
	}
	t.dropSweptEvents(events)
}

// EditDelivery implements backend.Steps.
func (db *DB) EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (d model.Delivery, changed bool, err error) {
	err = db.commit(func(t *txn) error {
		old, err := t.delivery(id)
		if err != nil {
			return err
		}
		d, changed = edit(old, t.now, t.isTest(id.Event))
		if changed {
			t.saveDelivery(old, d)
		}
		return nil
	})
	if err != nil {
		return model.Delivery{}, false, err
	}
	return d, changed, nil
}

// EditDeliveries implements backend.Steps. A lease that ctx descends from must be that of the webhook's lane.
func (db *DB) EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error) {
	return db.sweepDeliveries(ctx, s, math.MaxInt64, lease.From(ctx).Epoch(), func(t *txn, old model.Delivery, isTest bool) bool {
		d, changed := edit(old, t.now, isTest)
		if changed {
			t.saveDelivery(old, d)
		}
		return changed
	})
}

// sweepDeliveries visits the selected deliveries whose events are numbered below
// before, in small commits, and returns for how many the visitor said true.
// The epoch is that of the lane's lease, or zero.
func (db *DB) sweepDeliveries(ctx context.Context, s backend.Selection, before, epoch int64,
	visit func(t *txn, d model.Delivery, isTest bool) bool,
) (int, error) {
	type progress struct {
		after int64
		count int
	}
	const columns = `SELECT event, webhook, record, (SELECT test FROM events WHERE number = event) `
	sql := columns + `FROM ended WHERE webhook = $1 AND event > $2 AND event < $3 AND status = $5 ORDER BY webhook, status, event LIMIT $4`
	conditions := []any{rules.StatusCode(s.Status)}
	if s.Status == model.Pending {
		sql = columns + `FROM pending WHERE webhook = $1 AND event > $2 AND event < $3 AND (NOT $5 OR due > 0)
			AND ($6::bigint = 0 OR (SELECT feed FROM events WHERE number = event) = $6) ORDER BY webhook, event LIMIT $4`
		conditions = []any{s.Waiting, s.FeedID}
	}
	end, err := sweep(ctx, db, progress{}, func(t *txn, p progress) (progress, bool) {
		if t.checkLease(laneOf(s.Webhook), epoch) != nil {
			must(errLaneTaken)
		}
		if t.lockWebhook(s.Webhook) == nil {
			return p, true
		}
		var chunk []model.Delivery
		var tests []bool
		for scan := range t.query(sql, append([]any{s.Webhook, p.after, before, backend.Chunk}, conditions...)...) {
			var isTest bool
			chunk = append(chunk, scanDelivery(scan, &isTest))
			tests = append(tests, isTest)
		}
		for i, d := range chunk {
			p.after = d.ID.Event
			hasAnotherFeed := s.FeedID != 0 && d.Digest && t.exists(`SELECT FROM events WHERE number = ANY($1) AND feed <> $2`, d.Batch, s.FeedID)
			if !hasAnotherFeed && visit(t, d, tests[i]) {
				p.count++
			}
		}
		return p, len(chunk) < backend.Chunk
	})
	return end.count, err
}
