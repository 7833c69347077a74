package store

import (
	"bytes"
	"cmp"
	"context"
	"time"
)

// AddWebhook adds a webhook, gives it an id and sets After. With a quota above
// zero, a user who has that many webhooks gets [ErrQuota]. A name or URL that
// the user already has is a [*ConflictError].
func (s *Store) AddWebhook(w Webhook, quota int) (Webhook, error) {
	return update(s, func(t *txn) (_ Webhook, err error) {
		w.ID, w.UserID = 0, cmp.Or(w.UserID, AdminID)
		if w.Standing, err = t.admit(w.identity(), w.Standing, userWebhooks, quota); err != nil {
			return w, err
		}
		w.ID, w.After = t.nextID(webhooks), t.counter(metaEvent)
		t.saveWebhook(Webhook{}, w)
		return w, nil
	})
}

// Webhook returns one webhook.
func (s *Store) Webhook(id int64) (WebhookInfo, error) {
	return view(s, func(t *txn) (WebhookInfo, error) {
		w, err := t.webhook(id)
		return WebhookInfo{w, *t.health(id)}, err
	})
}

// Webhooks returns a user's webhooks, oldest first, or everyone's for zero.
func (s *Store) Webhooks(userID int64) ([]WebhookInfo, error) {
	return view(s, func(t *txn) (all []WebhookInfo, _ error) {
		for _, w := range t.webhooksOf(userID) {
			all = append(all, WebhookInfo{w, *t.health(w.ID)})
		}
		return all, nil
	})
}

// UpdateWebhook saves what edit makes of a webhook, except a change of id or
// owner. A new URL clears Disabled and the lane's hold; that or a resumption is
// followed by a [Store.Release]. edit holds up every other write and may run
// more than once; it must not call the store.
func (s *Store) UpdateWebhook(id int64, edit func(*Webhook) error) (Webhook, error) {
	var mended []int64
	w, err := update(s, func(t *txn) (Webhook, error) {
		w, err := t.webhook(id)
		if err != nil {
			return w, err
		}
		old := w
		if err := edit(&w); err != nil {
			return w, err
		}
		w.ID, w.UserID = old.ID, old.UserID
		if err := t.conflict(w.identity()); err != nil {
			return w, err
		}
		t.saveWebhook(old, w)
		mended = appendIfMended(nil, old, w)
		return t.webhook(id)
	})
	if err == nil {
		s.releaseAll(mended)
	}
	return w, err
}

func appendIfMended(ids []int64, old, w Webhook) []int64 {
	if old.ID != 0 && (old.URL != w.URL || !old.Active() && w.Active()) {
		return append(ids, w.ID)
	}
	return ids
}

// releaseAll follows an edit that is saved already. If it fails, the deliveries
// merely keep their due times.
func (s *Store) releaseAll(webhookIDs []int64) {
	for _, id := range webhookIDs {
		_ = s.Release(context.Background(), id)
	}
}

// RemoveWebhook removes a webhook at once, and then its deliveries in small
// commits. If that is cut short, [Store.Prune] finishes it.
func (s *Store) RemoveWebhook(id int64) error {
	if err := s.commit(func(t *txn) error { return t.removeWebhook(id) }); err != nil {
		return err
	}
	return s.purge(context.Background(), id)
}

func (t *txn) webhook(id int64) (Webhook, error) {
	w, found := load[Webhook](t, webhooks, key(id))
	if !found {
		return w, notFound("webhook", id)
	}
	return w, nil
}

func (t *txn) webhookIDs(userID int64) (ids []int64) {
	for k := range t.scan(userWebhooks, userPrefix(userID), nil) {
		ids = append(ids, part(k, 1))
	}
	return ids
}

func (t *txn) webhooksOf(userID int64) (all []Webhook) {
	for _, id := range t.webhookIDs(userID) {
		w, err := t.webhook(id)
		must(err)
		all = append(all, w)
	}
	return all
}

// markUpdates is the value in userWebhooks of a webhook that wants ItemUpdated.
var markUpdates = []byte{1}

func (t *txn) wantsUpdates(userID int64) bool {
	for _, v := range t.scan(userWebhooks, key(userID), nil) {
		if bytes.Equal(v, markUpdates) {
			return true
		}
	}
	return false
}

// saveWebhook replaces old, which is zero for a new webhook, and reports whether w differs from it.
func (t *txn) saveWebhook(old, w Webhook) bool {
	if w.URL != old.URL {
		w.Disabled = ""
		lane := &t.health(w.ID).Lane
		lane.HoldUntil, lane.Holds = time.Time{}, 0
	}
	if !t.putIfChanged(webhooks, key(w.ID), encode(w)) {
		return false
	}
	if old.identity() != w.identity() {
		t.release(old.identity())
		t.claim(w.identity())
	}
	var mark []byte
	if w.Wants(ItemUpdated) {
		mark = markUpdates
	}
	t.put(userWebhooks, key(w.UserID, w.ID), mark)
	t.webhookChanged(w.ID)
	return true
}

func (t *txn) webhookChanged(id int64) {
	t.setCounter(metaRevision, t.counter(metaRevision)+1)
	t.changed(TopicWebhooks, id)
}

func (t *txn) removeWebhook(id int64) error {
	w, err := t.webhook(id)
	if err != nil {
		return err
	}
	t.release(w.identity())
	t.delete(webhooks, key(id))
	t.delete(health, key(id))
	t.delete(userWebhooks, key(w.UserID, id))
	t.put(removed, key(id), nil)
	t.webhookChanged(id)
	return nil
}

// purge deletes the deliveries of a removed webhook.
func (s *Store) purge(ctx context.Context, id int64) error {
	_, err := s.sweep(ctx, span{bucket: byStatus, prefix: key(id)}, func(t *txn, k []byte) visit {
		t.dropDelivery(t.indexed(k))
		return counted
	})
	if err != nil {
		return err
	}
	return s.commit(func(t *txn) error { t.delete(removed, key(id)); return nil })
}
