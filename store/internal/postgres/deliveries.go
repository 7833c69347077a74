package postgres

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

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

// scanID reads the columns event and webhook.
func scanID(row pgx.Row) (id model.DeliveryID, err error) {
	err = row.Scan(&id.Event, &id.Webhook)
	return id, err
}

// scanDelivery reads the columns event, webhook and record.
func scanDelivery(row pgx.Row) (model.Delivery, error) {
	var id model.DeliveryID
	d, err := scanRecordAfter[model.Delivery](row, &id.Event, &id.Webhook)
	d.ID = id
	return d, err
}

// prefetchDeliveries is for deliveries whose webhooks are locked.
func (t *txn) prefetchDeliveries(ids []model.DeliveryID) (queued bool) {
	events, webhooks := idColumns(notLoaded(t.deliveries, ids))
	if events == nil {
		return false
	}
	t.prefetch(func(row pgx.Row) error {
		d, err := scanDelivery(row)
		t.deliveries[d.ID] = d
		return err
	}, deliveriesByID, events, webhooks)
	return true
}

// loadDeliveries puts deliveries of a webhook in t.deliveries. Locking the webhook locks them too.
func (t *txn) loadDeliveries(webhookID int64, ids ...model.DeliveryID) error {
	mustLock := t.prefetchWebhooks([]int64{webhookID})
	mustLoad := t.prefetchDeliveries(ids)
	if mustLock || mustLoad {
		return t.flush()
	}
	return t.err
}

// Delivery implements backend.Tx.
func (t *txn) Delivery(id model.DeliveryID) (model.Delivery, error) {
	err := t.loadDeliveries(id.Webhook, id)
	d := t.deliveries[id]
	d.ID = id
	return d, err
}

// SaveDelivery implements backend.Tx.
func (t *txn) SaveDelivery(old, d model.Delivery) error {
	if err := t.lockWebhooks(d.ID.Webhook); err != nil {
		return err
	}
	if old.Status != "" && tableOf(old) != tableOf(d) {
		t.write(`DELETE FROM `+tableOf(old)+` WHERE event = $1 AND webhook = $2`, d.ID.Event, d.ID.Webhook)
	}
	t.writeDelivery(d)
	t.deliveries[d.ID] = d
	if w := t.webhooks[d.ID.Webhook]; w != nil { // A removed one has no counters.
		rules.Count(&w.health, old, d)
		t.addActivity(w.user, rules.Activity(old, d))
	}
	if rules.DueAtOnce(d) {
		t.changed(model.TopicQueues, d.ID.Webhook)
	}
	return t.countDelivery(old, d)
}

// tableOf returns "" for a delivery that does not exist.
func tableOf(d model.Delivery) string {
	switch d.Status {
	case "":
		return ""
	case model.Pending:
		return "pending"
	}
	return "ended"
}

func (t *txn) writeDelivery(d model.Delivery) {
	const owner = `coalesce($6, (SELECT user_id FROM events WHERE number = $1), 0)` // A restore writes the webhooks last.
	switch tableOf(d) {
	case "ended":
		t.write(`INSERT INTO ended (event, webhook, status, at, record, user_id) VALUES ($1, $2, $3, $4, $5, `+owner+`)
			ON CONFLICT (event, webhook) DO UPDATE SET status = $3, at = $4, record = $5`,
			d.ID.Event, d.ID.Webhook, rules.StatusCode(rules.ListedStatus(d)), backend.Micros(d.EndedAt), t.encode(d), t.ownerOf(d.ID.Webhook))
	case "pending":
		var tried *int64
		if d.Attempts > 0 {
			tried = new(backend.Micros(d.LastAttemptAt))
		}
		t.write(`INSERT INTO pending (event, webhook, due, tried, record, user_id) VALUES ($1, $2, $3, $4, $5, `+owner+`)
			ON CONFLICT (event, webhook) DO UPDATE SET due = $3, tried = $4, record = $5`,
			d.ID.Event, d.ID.Webhook, rules.Due(d), tried, t.encode(d), t.ownerOf(d.ID.Webhook))
	}
}

// AddBatch implements backend.Tx.
func (t *txn) AddBatch(d model.Delivery) {
	if len(d.Batch) > 0 {
		t.write(`INSERT INTO batched SELECT unnest($1::bigint[]), $2, $3`, d.Batch, d.ID.Webhook, d.ID.Event)
	}
}

// RemoveBatch implements backend.Tx.
func (t *txn) RemoveBatch(d model.Delivery) {
	if len(d.Batch) > 0 {
		t.write(`DELETE FROM batched WHERE event = ANY($1) AND webhook = $2`, d.Batch, d.ID.Webhook)
	}
}

// AddAttempt implements backend.Tx.
func (t *txn) AddAttempt(id model.DeliveryID, a model.Attempt) {
	t.write(`INSERT INTO attempts VALUES ($1, $2, $3, $4)`, id.Event, id.Webhook, a.Number, t.encode(a))
}

// RemoveAttempt implements backend.Tx.
func (t *txn) RemoveAttempt(id model.DeliveryID, number int) {
	t.write(`DELETE FROM attempts WHERE event = $1 AND webhook = $2 AND number = $3`, id.Event, id.Webhook, number)
}

// DropDeliveries implements backend.Tx.
func (t *txn) DropDeliveries(all []model.Delivery) error { return t.dropDeliveries(all) }

func (t *txn) dropDeliveries(all []model.Delivery) error {
	var events []int64
	for _, d := range all {
		if err := t.SaveDelivery(d, model.Delivery{ID: d.ID}); err != nil {
			return err
		}
		t.RemoveBatch(d)
		t.write(`DELETE FROM attempts WHERE event = $1 AND webhook = $2`, d.ID.Event, d.ID.Webhook)
		events = append(events, rules.EventsOf(d)...)
	}
	return t.dropExpiredEvents(events)
}

// EditDelivery is a step of package store.
func (db *DB) EditDelivery(id model.DeliveryID, edit backend.DeliveryEdit) (d model.Delivery, changed bool, err error) {
	err = db.commit(func(t *txn) (err error) {
		d, changed, err = backend.EditDelivery(t, id, edit)
		return err
	})
	if err != nil {
		return model.Delivery{}, false, err
	}
	return d, changed, nil
}

// EditDeliveries is a step of package store. A lease that ctx descends from must be that of the webhook's lane.
func (db *DB) EditDeliveries(ctx context.Context, s backend.Selection, edit backend.DeliveryEdit) (int, error) {
	return db.sweepDeliveries(ctx, s, math.MaxInt64, lease.From(ctx).Epoch(), func(t *txn, old model.Delivery) (bool, error) {
		d, changed := edit(old, t.now)
		if !changed {
			return false, nil
		}
		return true, t.SaveDelivery(old, d)
	})
}

// sweepDeliveries visits the selected deliveries whose events are numbered below
// before, in small commits, and returns for how many visit said true.
// The epoch is that of the lane's lease, or zero.
func (db *DB) sweepDeliveries(ctx context.Context, s backend.Selection, before, epoch int64, visit func(*txn, model.Delivery) (bool, error)) (int, error) {
	type progress struct {
		after int64
		count int
	}
	end, err := sweep(ctx, db.commit, progress{}, func(t *txn, p *progress) (done bool, _ error) {
		if err := t.checkLease(laneOf(s.Webhook), epoch, errLaneTaken); err != nil {
			return false, err
		}
		if exists, err := t.HasWebhook(s.Webhook); !exists {
			return true, err
		}
		chunk, err := t.selectDeliveries(s, p.after, before)
		for _, d := range chunk {
			p.after = d.ID.Event
			if s.FeedID != 0 && d.Digest {
				hasAnotherFeed, err := t.exists(`SELECT FROM events WHERE number = ANY($1) AND feed <> $2`, d.Batch, s.FeedID)
				if err != nil {
					return false, err
				}
				if hasAnotherFeed {
					continue
				}
			}
			counts, err := visit(t, d)
			if err != nil {
				return false, err
			}
			if counts {
				p.count++
			}
		}
		return len(chunk) < backend.Chunk, err
	})
	return end.count, err
}

// selectDeliveries returns a chunk of the selected deliveries whose events lie between two numbers.
func (t *txn) selectDeliveries(s backend.Selection, after, before int64) ([]model.Delivery, error) {
	if s.Status != model.Pending {
		return collect(t, scanDelivery, `SELECT event, webhook, record FROM ended
			WHERE webhook = $1 AND event > $2 AND event < $3 AND status = $5
				AND NOT ($6 AND (SELECT test FROM events WHERE number = event))
				AND ($7::bigint = 0 OR (SELECT feed FROM events WHERE number = event) = $7) ORDER BY webhook, status, event LIMIT $4`,
			s.Webhook, after, before, backend.Chunk, rules.StatusCode(s.Status), s.NoTests, s.FeedID)
	}
	return collect(t, scanDelivery, `SELECT event, webhook, record FROM pending
		WHERE webhook = $1 AND event > $2 AND event < $3 AND (NOT $5 OR due > 1)
			AND ($6::bigint = 0 OR (SELECT feed FROM events WHERE number = event) = $6) ORDER BY webhook, event LIMIT $4`,
		s.Webhook, after, before, backend.Chunk, s.Waiting, s.FeedID)
}
