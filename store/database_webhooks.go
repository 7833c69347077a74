package store

import "github.com/feedlatch/feedlatch/store/model"

// WebhookReads are the operations of a [Database] that read webhooks.
type WebhookReads interface {
	// Webhook returns one webhook.
	Webhook(id int64) (model.WebhookInfo, error)

	// Webhooks returns a user's webhooks, oldest first, or everyone's for zero.
	Webhooks(userID int64) ([]model.WebhookInfo, error)

	// WebhooksByName returns the webhooks of a query, in the order of their places. It reads no other.
	WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error)

	// WebhooksByID returns those of the webhooks that exist, in any order.
	WebhooksByID(ids []int64) ([]model.WebhookInfo, error)

	// CountWebhooks returns a user's counters, or the sum of everyone's for zero.
	CountWebhooks(userID int64) (model.WebhookCounts, error)

	// TagMarks returns, once each, the marks of the tags that a user's webhooks name.
	TagMarks(userID int64) ([]model.Mark, error)
}

func (w concealed) Webhook(id int64) (model.WebhookInfo, error) {
	webhook, err := w.db.Webhook(id)
	return w.c.RevealWebhook(webhook), err
}

func (w concealed) Webhooks(userID int64) ([]model.WebhookInfo, error) {
	all, err := w.db.Webhooks(userID)
	return revealAll(all, w.c.RevealWebhook), err
}

func (w concealed) WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error) {
	page, err := w.db.WebhooksByName(q)
	return revealAll(page, w.c.RevealWebhook), err
}

func (w concealed) WebhooksByID(ids []int64) ([]model.WebhookInfo, error) {
	found, err := w.db.WebhooksByID(ids)
	return revealAll(found, w.c.RevealWebhook), err
}

func (w concealed) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	return w.db.CountWebhooks(userID)
}

func (w concealed) TagMarks(userID int64) ([]model.Mark, error) { return w.db.TagMarks(userID) }
