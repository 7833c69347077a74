package store

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// fromCatalog is EditCatalog for an edit that has a result, which is zero after an error.
func fromCatalog[T any](s *Store, edit func(backend.Catalog) (T, error)) (T, error) {
	var result T
	err := s.steps.EditCatalog(func(c backend.Catalog) (err error) {
		result, err = edit(c)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// updateLostFeeds must follow, in the same transaction, the edits that add, change or remove a
// user's feeds, so that no poll finds a feed without the webhooks' rules that are meant for it.
func updateLostFeeds(c backend.Catalog, userID int64, edits ...model.Edit[Feed]) error {
	changes, found := rules.FeedChangesOf(edits)
	if !found {
		return nil
	}
	webhooks, err := concernedWebhooks(c, userID, edits)
	if err != nil {
		return err
	}
	for _, old := range webhooks {
		w, changed := changes.Apply(old)
		if !changed {
			continue
		}
		if _, err := c.SaveWebhook(old, w); err != nil {
			return err
		}
	}
	return nil
}

// concernedWebhooks returns at least the webhooks that edits of feeds may change.
// Unless a feed goes, those are only the ones that have lost a feed before.
func concernedWebhooks(c backend.Catalog, userID int64, edits []model.Edit[Feed]) ([]Webhook, error) {
	goes := func(e model.Edit[Feed]) bool { return rules.FeedsInTotal(e.Old) > rules.FeedsInTotal(e.New) }
	if slices.ContainsFunc(edits, goes) {
		return c.WebhooksOf(userID)
	}
	doubtful, err := c.WebhooksByName(model.WebhookQuery{UserID: userID, Mark: model.MarkDoubtful})
	if err != nil {
		return nil, err
	}
	var locked []Webhook
	for _, found := range doubtful {
		if len(found.LostFeeds) == 0 {
			continue
		}
		w, err := c.Webhook(found.ID)
		if err != nil {
			return nil, err
		}
		locked = append(locked, w)
	}
	return locked, nil
}
