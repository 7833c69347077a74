package postgres

import (
	"bytes"
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const selectWebhooks = `SELECT record, health FROM webhooks `

func scanWebhook(row pgx.Row) (model.WebhookInfo, error) {
	var settings []byte
	h, healthErr := scanRecordAfter[model.Health](row, &settings)
	w, webhookErr := decode[model.Webhook](settings)
	return model.WebhookInfo{Webhook: w, Health: h}, cmp.Or(healthErr, webhookErr)
}

// Webhook implements store.Database.
func (db *DB) Webhook(id int64) (model.WebhookInfo, error) {
	found, err := readAll(db, scanWebhook, selectWebhooks+`WHERE id = $1`, id)
	return only(found, err, "webhook", id)
}

// Webhooks implements store.Database.
func (db *DB) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	return readAll(db, scanWebhook, selectWebhooks+`WHERE user_id BETWEEN $1 AND $2 ORDER BY user_id, id`, userID, upTo(userID))
}

// WebhooksByID implements store.Database.
func (db *DB) WebhooksByID(ids []int64) ([]model.WebhookInfo, error) {
	return readAll(db, scanWebhook, selectWebhooks+`WHERE id = ANY($1)`, ids)
}

// A webhookRow is a webhook that the transaction has locked, with its changes so far.
type webhookRow struct {
	id, user     int64
	record       []byte
	health       model.Health // saved with the commit
	storedHealth []byte
}

const webhooksToLock = `SELECT id, user_id, record, health FROM webhooks WHERE `

// keepWebhook reads a row of webhooksToLock into t.webhooks, unless that has it already.
func (t *txn) keepWebhook(row pgx.Row) (_ *webhookRow, err error) {
	var w webhookRow
	if err := row.Scan(&w.id, &w.user, &w.record, &w.storedHealth); err != nil {
		return nil, err
	}
	if t.webhooks[w.id] == nil {
		t.webhooks[w.id] = &w
		w.health, err = decode[model.Health](w.storedHealth)
	}
	return t.webhooks[w.id], err
}

func (t *txn) prefetchWebhooks(ids []int64) (queued bool) {
	missing := notLoaded(t.webhooks, ids)
	if missing == nil {
		return false
	}
	t.prefetch(func(row pgx.Row) error {
		_, err := t.keepWebhook(row)
		return err
	}, webhooksToLock+`id = ANY($1) ORDER BY id FOR UPDATE`, missing)
	return true
}

// lockWebhooks puts those that exist in t.webhooks.
func (t *txn) lockWebhooks(ids ...int64) error {
	if t.prefetchWebhooks(ids) {
		return t.flush()
	}
	return t.err
}

// HasWebhook implements backend.Tx. It locks the webhook.
func (t *txn) HasWebhook(id int64) (bool, error) {
	if err := t.lockWebhooks(id); err != nil {
		return false, err
	}
	return t.webhooks[id] != nil, nil
}

// Webhook implements backend.Catalog. It locks the webhook.
func (t *txn) Webhook(id int64) (model.Webhook, error) {
	if exists, err := t.HasWebhook(id); !exists {
		return model.Webhook{}, cmp.Or(err, backend.NotFound("webhook", id))
	}
	return decode[model.Webhook](t.webhooks[id].record)
}

// WebhooksOf implements backend.Catalog.
func (t *txn) WebhooksOf(userID int64) ([]model.Webhook, error) {
	return collect(t, func(row pgx.Row) (model.Webhook, error) {
		w, err := t.keepWebhook(row)
		if err != nil {
			return model.Webhook{}, err
		}
		return decode[model.Webhook](w.record)
	}, webhooksToLock+`user_id = $1 ORDER BY user_id, id FOR UPDATE`, userID)
}

// Health implements backend.Catalog.
func (t *txn) Health(webhookID int64) (model.Health, error) {
	if exists, err := t.HasWebhook(webhookID); !exists {
		return model.Health{}, cmp.Or(err, backend.NotFound("webhook", webhookID))
	}
	return t.webhooks[webhookID].health, nil
}

// SetHealth implements backend.Tx.
func (t *txn) SetHealth(webhookID int64, h model.Health) { t.webhooks[webhookID].health = h }

// ownerOf returns the owner of a locked webhook, or else nil.
func (t *txn) ownerOf(webhookID int64) *int64 {
	if w := t.webhooks[webhookID]; w != nil {
		return &w.user
	}
	return nil
}

// saveWebhooks writes the health of the locked webhooks, and the lists and counts.
func (t *txn) saveWebhooks() error {
	change := rules.ListChange{Counts: t.counts}
	for _, w := range t.webhooks {
		if w == nil {
			continue
		}
		data := t.encode(w.health)
		if bytes.Equal(data, w.storedHealth) {
			continue
		}
		listed, listedErr := decode[rules.ListedWebhook](w.record)
		old, healthErr := decode[model.Health](w.storedHealth)
		if err := cmp.Or(listedErr, healthErr); err != nil {
			return err
		}
		change.Note(listed.With(old), listed.With(w.health))
		t.write(`UPDATE webhooks SET health = $2, pending = $3 WHERE id = $1`, w.id, data, w.health.Pending)
	}
	t.relist(change)
	// A user's counts are locked after all counters but that of changes, so that no two transactions wait for each other.
	t.atEnd(t.saveUserCounts)
	return t.err
}

// SaveWebhook implements backend.Catalog. A webhook that is not new must be locked.
func (t *txn) SaveWebhook(old, w model.Webhook) (changed bool, err error) {
	if old.ID == 0 {
		t.webhooks[w.ID] = &webhookRow{id: w.ID, user: w.UserID, storedHealth: t.encode(model.Health{})}
	}
	row, data := t.webhooks[w.ID], t.encode(w)
	if bytes.Equal(row.record, data) {
		return false, t.err
	}
	row.record = data
	if err := t.relistSettings(old, w, row.storedHealth); err != nil {
		return false, err
	}
	row.health = rules.HealthAfterEdit(row.health, old, w, t.now)
	t.write(`INSERT INTO webhooks VALUES ($1, $2, $3, $4, 0, $5, $6)
		ON CONFLICT (id) DO UPDATE SET name = $3, retired = $4, record = $5`,
		w.ID, w.UserID, folded(w.Name), !w.RetiredAt.IsZero(), data, row.storedHealth)
	t.webhookChanged(w.ID)
	return true, t.err
}

func (t *txn) webhookChanged(id int64) {
	t.atEnd(func() error {
		if _, err := t.lockCounter(counterEvent); err != nil { // which comes first in the order of locks
			return err
		}
		_, err := t.addToCounter(counterRevision, 1)
		return err
	})
	t.changed(model.TopicWebhooks, id)
}

// RemoveWebhook implements backend.Catalog. The webhook must be locked.
func (t *txn) RemoveWebhook(w model.Webhook) error {
	if err := t.relistSettings(w, model.Webhook{}, t.webhooks[w.ID].storedHealth); err != nil {
		return err
	}
	t.webhooks[w.ID] = nil
	t.write(`DELETE FROM webhooks WHERE id = $1`, w.ID)
	t.write(`INSERT INTO removed VALUES ($1)`, w.ID)
	t.webhookChanged(w.ID)
	return t.err
}

// Purge is a step of package store.
func (db *DB) Purge(ctx context.Context, id int64) error {
	return inChunks(ctx, db.commit, func(t *txn) (done bool, _ error) {
		// This row stands in for the webhook's, so that two processes take turns.
		t.exec(`SELECT FROM removed WHERE webhook = $1 FOR UPDATE`, id)
		chunk, err := collect(t, scanDelivery, `SELECT event, webhook, record FROM deliveries WHERE webhook = $1 LIMIT $2`, id, backend.Chunk)
		if err != nil {
			return false, err
		}
		links, err := t.numbers(`SELECT link FROM announced WHERE webhook = $1 LIMIT $2`, id, backend.Chunk)
		if err != nil {
			return false, err
		}
		if err := t.dropDeliveries(chunk); err != nil {
			return false, err
		}
		t.write(`DELETE FROM announced WHERE webhook = $1 AND link = ANY($2)`, id, links)
		done = len(chunk) < backend.Chunk && len(links) < backend.Chunk
		if done {
			t.write(`DELETE FROM removed WHERE webhook = $1`, id)
		}
		return done, nil
	})
}
