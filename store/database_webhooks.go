package store

import (
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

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

// CountWebhooks counts a user's webhooks and their deliveries, or everyone's for zero.
func (s *Store) CountWebhooks(userID int64) (counts model.WebhookCounts, _ error) {
	all, err := s.Webhooks(userID)
	for _, w := range all {
		counts = rules.AddCounts(counts, rules.CountsOf(w), 1)
	}
	return counts, err
}
