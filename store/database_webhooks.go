package store

import "github.com/feedlatch/feedlatch/store/model"

// WebhookReads are the operations of a [Database] that read webhooks.
type WebhookReads interface {
	// Webhook returns one webhook.
	Webhook(id int64) (model.WebhookInfo, error)

	// Webhooks returns a user's webhooks, oldest first, or everyone's for zero.
	Webhooks(userID int64) ([]model.WebhookInfo, error)
}

func (w concealed) Webhook(id int64) (model.WebhookInfo, error) {
	webhook, err := w.db.Webhook(id)
	return w.c.RevealWebhook(webhook), err
}

func (w concealed) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	all, err := w.db.Webhooks(userID)
	return revealAll(all, w.c.RevealWebhook), err
}
