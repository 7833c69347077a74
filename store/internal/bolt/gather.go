package bolt

import (
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Pending implements store.Store.Pending.
func (db *DB) Pending(webhookID, from int64) (page []model.Job, more bool, err error) {
	err = db.inspect(func(t *txn) error {
		prefix, bytes := statusPrefix(webhookID, model.Pending), 0
		for k := range t.scan(byStatus, prefix, append(statusPrefix(webhookID, model.Pending), key(from)...)) {
			more = rules.PendingPageIsFull(page, bytes)
			if more {
				break
			}
			job := t.queuedJob(webhookID, part(k, 2))
			page = append(page, job)
			bytes += rules.TextSize(job)
		}
		return nil
	})
	return page, more, err
}

// Gather implements store.Store.Gather.
func (db *DB) Gather(g model.Gathering) error {
	return db.commit(func(t *txn) error {
		stored := map[model.DeliveryID]model.Delivery{}
		for _, read := range g.From {
			stored[read.ID], _ = t.delivery(read.ID)
		}
		changes, err := rules.Gather(g, stored, t.counter(metaRestored), t.now)
		if err != nil {
			return err
		}
		// An event may pass from one batch to another, so all leave before any joins.
		for _, c := range changes {
			t.deleteBatch(c.Old)
		}
		for _, c := range changes {
			if c.New.Status == "" {
				t.delete(deliveries, deliveryKey(c.Old.ID))
				t.reindex(c.Old, c.New)
				continue
			}
			t.saveDelivery(c.Old, c.New)
			t.putBatch(c.New)
		}
		h := t.health(g.Webhook)
		h.Tally = g.Tally
		return nil
	})
}
