package store

import (
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// editCatalog commits what edit does. In the same commit it brings the webhooks up
// to date with the feeds that were added and removed, so that no poll finds a feed
// without the rules that are meant for it.
func (s *Store) editCatalog(edit func(backend.Catalog) error) error {
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		tracker := feedTracker{c, map[int64]rules.FeedChanges{}}
		if err := edit(tracker); err != nil {
			return err
		}
		for userID, changes := range tracker.byUser {
			if err := updateLostFeeds(c, userID, changes); err != nil {
				return err
			}
		}
		return nil
	})
}

// fromCatalog is [Store.editCatalog] for an edit that has a result, which is zero after an error.
func fromCatalog[T any](s *Store, edit func(backend.Catalog) (T, error)) (T, error) {
	var result T
	err := s.editCatalog(func(c backend.Catalog) (err error) {
		result, err = edit(c)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// A feedTracker is a catalog that notes what happens to each user's feeds.
type feedTracker struct {
	backend.Catalog
	byUser map[int64]rules.FeedChanges
}

func (t feedTracker) SaveFeed(old, f model.Feed) (changed bool, err error) {
	t.byUser[f.UserID] = t.byUser[f.UserID].With(old, f)
	return t.Catalog.SaveFeed(old, f)
}

func (t feedTracker) RemoveFeed(f model.Feed) error {
	t.byUser[f.UserID] = t.byUser[f.UserID].With(f, model.Feed{})
	return t.Catalog.RemoveFeed(f)
}

func updateLostFeeds(c backend.Catalog, userID int64, changes rules.FeedChanges) error {
	if changes.IsEmpty() {
		return nil
	}
	webhooks, err := c.WebhooksOf(userID)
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
