package postgres

import (
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Pending implements store.Store.Pending.
func (db *DB) Pending(webhookID, from int64) (page []model.Job, more bool, err error) {
	const perQuery = 50 // Events can be large, and the rule counts their bytes.
	page, err = view(db, func(t *txn) (page []model.Job, _ error) {
		next, bytes := from, 0
		for {
			jobs := t.jobsOf(`SELECT event, webhook, record FROM pending WHERE webhook = $1 AND event >= $2 ORDER BY webhook, event LIMIT $3`,
				webhookID, next, perQuery)
			for _, job := range jobs {
				more = rules.PendingPageIsFull(page, bytes)
				if more {
					return page, nil
				}
				job = intact(t.withBatch(job))
				page = append(page, job)
				bytes += rules.TextSize(job)
				next = job.ID.Event + 1
			}
			if len(jobs) < perQuery {
				return page, nil
			}
		}
	})
	return page, more, err
}

// Gather implements store.Store.Gather.
func (db *DB) Gather(g model.Gathering) error {
	return db.commit(func(t *txn) error {
		if t.checkLease(laneOf(g.Webhook), g.Epoch) != nil {
			return errLaneTaken
		}
		w := t.lockWebhook(g.Webhook)
		if w == nil {
			return model.ErrStale
		}
		ids := make([]model.DeliveryID, len(g.From))
		for i, d := range g.From {
			ids[i] = d.ID
		}
		t.loadDeliveries(ids)
		changes, err := rules.Gather(g, t.deliveries, t.counter(counterRestored), t.now)
		if err != nil {
			return err
		}
		// An event may pass from one batch to another, so all leave before any joins.
		for _, c := range changes {
			t.deleteBatch(c.Old)
		}
		for _, c := range changes {
			if c.New.Status == "" {
				t.deleteDelivery(c.Old)
				t.deliveries[c.Old.ID] = c.New
				t.count(c.Old, c.New)
				continue
			}
			t.saveDelivery(c.Old, c.New)
			t.writeBatch(c.New)
		}
		w.health.Tally = g.Tally
		return nil
	})
}
