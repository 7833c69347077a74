package backend

import (
	"cmp"
	"context"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddFeed implements store.Store.AddFeed.
func (s Shared) AddFeed(asked model.Feed, quota int) (model.Feed, error) {
	return editCatalog(s, func(c Catalog) (model.Feed, error) {
		f := asked
		f.ID = 0
		f.UserID = cmp.Or(f.UserID, model.AdminID)
		standing, err := c.Feeds.admit(c, rules.FeedIdentity(f), f.Standing, quota)
		if err != nil {
			return f, err
		}
		f.Standing = standing
		f.ID = c.Feeds.NewID()
		c.Feeds.Save(model.Feed{}, f)
		return f, nil
	})
}

// UpdateFeed implements store.Store.UpdateFeed.
func (s Shared) UpdateFeed(id int64, edit func(*model.Feed) error) (model.Feed, error) {
	return editCatalog(s, func(c Catalog) (model.Feed, error) {
		f, err := c.Feeds.Get(id)
		if err != nil {
			return f, err
		}
		old := f
		if err := edit(&f); err != nil {
			return f, err
		}
		f = rules.EditedFeed(old, f)
		if err := rules.CheckUnique(rules.FeedIdentity(f), c.Lookup); err != nil {
			return f, err
		}
		c.Feeds.Save(old, f)
		return c.Feeds.Get(id)
	})
}

// RemoveFeed implements store.Store.RemoveFeed.
func (s Shared) RemoveFeed(id int64, check func(model.Feed) error) error {
	return s.EditCatalog(func(c Catalog) error { return c.Feeds.removeIf(id, check) })
}

// AddWebhook implements store.Store.AddWebhook.
func (s Shared) AddWebhook(asked model.Webhook, quota int) (model.Webhook, error) {
	return editCatalog(s, func(c Catalog) (model.Webhook, error) {
		w := asked
		w.ID = 0
		w.UserID = cmp.Or(w.UserID, model.AdminID)
		c.Lookup = c.Lookup.WithWebhooks(c.Webhooks.Of(w.UserID))
		standing, err := c.Webhooks.admit(c, rules.WebhookIdentity(w), w.Standing, quota)
		if err != nil {
			return w, err
		}
		w.Standing = standing
		w.ID = c.Webhooks.NewID()
		w.After = c.LastEvent()
		c.Webhooks.Save(model.Webhook{}, w)
		return w, nil
	})
}

// UpdateWebhook implements store.Store.UpdateWebhook.
func (s Shared) UpdateWebhook(id int64, edit func(*model.Webhook) error) (model.Webhook, error) {
	var release bool
	w, err := editCatalog(s, func(c Catalog) (model.Webhook, error) {
		w, err := c.Webhooks.Get(id)
		if err != nil {
			return w, err
		}
		old := w
		if err := edit(&w); err != nil {
			return w, err
		}
		w = rules.EditedWebhook(old, w)
		if i := rules.WebhookIdentity(w); i != rules.WebhookIdentity(old) {
			if err := rules.CheckUnique(i, c.Lookup.WithWebhooks(c.Webhooks.Of(w.UserID))); err != nil {
				return w, err
			}
		}
		c.Webhooks.Save(old, w)
		release = rules.ReleasesQueue(old, w)
		return c.Webhooks.Get(id)
	})
	if err == nil && release {
		s.releaseAfterEdit(id)
	}
	return w, err
}

// releaseAfterEdit follows an edit that is saved already. If it fails, the
// deliveries merely keep their due times.
func (s Shared) releaseAfterEdit(webhookID int64) {
	_ = s.Release(context.Background(), webhookID)
}

// RemoveWebhook implements store.Store.RemoveWebhook.
func (s Shared) RemoveWebhook(id int64, check func(model.Webhook) error) error {
	if err := s.EditCatalog(func(c Catalog) error { return c.Webhooks.removeIf(id, check) }); err != nil {
		return err
	}
	return s.Purge(context.Background(), id)
}

// ApplyFile implements store.Store.ApplyFile.
func (s Shared) ApplyFile(listedFeeds []model.Feed, listedWebhooks []model.Webhook) ([]model.Change, error) {
	var toRelease []int64
	changes, err := editCatalog(s, func(c Catalog) (changes []model.Change, _ error) {
		addedOtherwise := slices.DeleteFunc(c.Webhooks.Of(model.AdminID), func(w model.Webhook) bool { return w.FromFile })
		lookup := c.Lookup.WithWebhooks(addedOtherwise)
		state := rules.FileState{Feeds: c.Feeds.forFile(), Webhooks: c.Webhooks.forFile(), Health: c.Health, Lookup: lookup, LastEvent: c.LastEvent()}
		plan, err := rules.PlanFile(listedFeeds, listedWebhooks, state, c.Now)
		if err != nil {
			return nil, err
		}
		toRelease = nil // from an earlier run of this function
		c.InBulk(func() {
			for _, edit := range plan.Feeds {
				if c.Feeds.Save(edit.Old, edit.New) {
					changes = append(changes, edit.Change)
				}
			}
			for _, edit := range plan.Webhooks {
				if c.Webhooks.Save(edit.Old, edit.New) {
					changes = append(changes, edit.Change)
				}
				if rules.ReleasesQueue(edit.Old, edit.New) {
					toRelease = append(toRelease, edit.New.ID)
				}
			}
		})
		return changes, nil
	})
	if err != nil {
		return nil, err
	}
	for _, id := range toRelease {
		s.releaseAfterEdit(id)
	}
	return changes, nil
}
