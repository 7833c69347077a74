package backend

import "github.com/feedlatch/feedlatch/store/model"

// A WebhookCatalog is the part of a [Catalog] that has the webhooks.
type WebhookCatalog interface {
	Webhook(id int64) (model.Webhook, error)
	WebhooksOf(userID int64) ([]model.Webhook, error) // retired or not
	Health(webhookID int64) (model.Health, error)     // of a webhook that the transaction has read
	SaveWebhook(old, w model.Webhook) (changed bool, err error)
	RemoveWebhook(w model.Webhook) error

	// These two are for reading only: what they return is not locked.
	WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error)
	CountWebhooks(userID int64) (model.WebhookCounts, error)
}
