package bolt

import (
	"cmp"
	"context"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Webhook implements store.Database.
func (db *DB) Webhook(id int64) (model.WebhookInfo, error) {
	return view(db, func(t *txn) (model.WebhookInfo, error) {
		w, webhookErr := t.Webhook(id)
		h, healthErr := t.Health(id)
		return model.WebhookInfo{Webhook: w, Health: h}, cmp.Or(webhookErr, healthErr)
	})
}

// Webhooks implements store.Database.
func (db *DB) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	return view(db, func(t *txn) ([]model.WebhookInfo, error) {
		return collect(t, ofUser(userWebhooks, userID), t.listedWebhookInfo)
	})
}

// WebhooksByID implements store.Database.
func (db *DB) WebhooksByID(ids []int64) ([]model.WebhookInfo, error) {
	return view(db, func(t *txn) (found []model.WebhookInfo, _ error) {
		for _, id := range ids {
			if !t.has(webhooks, key(id)) {
				continue
			}
			w, err := t.listedWebhookInfo(key(id), nil)
			if err != nil {
				return nil, err
			}
			found = append(found, w)
		}
		return found, nil
	})
}

// listedWebhookInfo returns the webhook whose id ends a key.
func (t *txn) listedWebhookInfo(k, _ []byte) (model.WebhookInfo, error) {
	w, webhookErr := loadListed[model.Webhook](t, webhooks, key(lastPart(k)))
	h, healthErr := t.Health(lastPart(k))
	return model.WebhookInfo{Webhook: w, Health: h}, cmp.Or(webhookErr, healthErr)
}

// Webhook implements backend.Catalog.
func (t *txn) Webhook(id int64) (model.Webhook, error) {
	return loadByID[model.Webhook](t, webhooks, "webhook", id)
}

// HasWebhook implements backend.Tx.
func (t *txn) HasWebhook(id int64) (bool, error) {
	stored, err := t.get(webhooks, key(id))
	return stored != nil, err
}

// WebhooksOf implements backend.Catalog.
func (t *txn) WebhooksOf(userID int64) ([]model.Webhook, error) {
	return loadEach[model.Webhook](t, ofUser(userWebhooks, userID), webhooks)
}

// SaveWebhook implements backend.Catalog.
func (t *txn) SaveWebhook(old, w model.Webhook) (changed bool, err error) {
	if changed, err := t.putIfChanged(webhooks, key(w.ID), t.encode(w)); !changed {
		return false, err
	}
	h, err := t.Health(w.ID)
	if err != nil {
		return false, err
	}
	t.SetHealth(w.ID, rules.HealthAfterEdit(h, old, w, t.now))
	t.put(userWebhooks, key(w.UserID, w.ID), nil)
	t.webhookChanged(w.ID)
	if err := t.relistSettings(old, w); err != nil {
		return false, err
	}
	return true, t.moveIdentity(rules.WebhookIdentity(old), rules.WebhookIdentity(w))
}

func (t *txn) webhookChanged(id int64) {
	t.addToTotal(metaRevision, 1)
	t.changed(model.TopicWebhooks, id)
}

// RemoveWebhook implements backend.Catalog.
func (t *txn) RemoveWebhook(w model.Webhook) error {
	if err := t.relistSettings(w, model.Webhook{}); err != nil {
		return err
	}
	t.delete(webhooks, key(w.ID))
	t.delete(health, key(w.ID))
	t.markWaiting(w.ID, false)
	t.delete(userWebhooks, key(w.UserID, w.ID))
	t.put(removed, key(w.ID), nil)
	t.webhookChanged(w.ID)
	return t.dropIdentity(rules.WebhookIdentity(w))
}

// Purge is a step of package store.
func (db *DB) Purge(ctx context.Context, id int64) error {
	err := db.sweep(ctx, within(byStatus, id), func(t *txn, k []byte) error {
		d, err := t.listedDelivery(indexedID(k))
		if err != nil {
			return err
		}
		return t.dropDelivery(d)
	})
	if err != nil {
		return err
	}
	err = db.sweep(ctx, within(announced, id), func(t *txn, k []byte) error {
		t.delete(announced, k)
		return nil
	})
	if err != nil {
		return err
	}
	return db.commit(func(t *txn) error {
		t.delete(removed, key(id))
		return nil
	})
}
