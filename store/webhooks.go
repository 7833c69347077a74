package store

import "github.com/feedlatch/feedlatch/store/model"

// AddWebhook adds a webhook, gives it an id and sets After. With a quota above
// zero, a user who has that many webhooks gets [ErrQuota]. A name that the user
// already has is a [*ConflictError], and so is a URL with the same settings.
func (s *Store) AddWebhook(w model.Webhook, quota int) (model.Webhook, error) {
	return s.db.AddWebhook(w, quota)
}

// Webhook returns one webhook.
func (s *Store) Webhook(id int64) (model.WebhookInfo, error) {
	return s.db.Webhook(id)
}

// Webhooks returns a user's webhooks, oldest first, or everyone's for zero.
func (s *Store) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	return s.db.Webhooks(userID)
}

// UpdateWebhook saves what edit makes of a webhook, except a change of id or
// owner. A new URL clears Disabled and the lane's hold; that or a resumption is
// followed by a [Store.Release]. edit holds up every other write and may run
// more than once; it must not call the store.
func (s *Store) UpdateWebhook(id int64, edit func(*model.Webhook) error) (model.Webhook, error) {
	return s.db.UpdateWebhook(id, edit)
}

// RemoveWebhook removes a webhook at once, and then its deliveries in small
// commits. If that is cut short, [Store.Prune] finishes it. It removes nothing
// if check, which may be nil, returns an error. check is bound as UpdateWebhook's edit is.
func (s *Store) RemoveWebhook(id int64, check func(model.Webhook) error) error {
	return s.db.RemoveWebhook(id, check)
}
