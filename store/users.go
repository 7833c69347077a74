package store

import (
	"context"
	"strings"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddUser adds a user. Names are unique without regard to case.
func (s *Store) AddUser(name string) (model.User, error) {
	return fromCatalog(s, func(c backend.Catalog) (model.User, error) {
		nearest, err := c.UsersByName(name, 1)
		if err != nil {
			return model.User{}, err
		}
		if len(nearest) > 0 && strings.EqualFold(nearest[0].Name, name) {
			return model.User{}, &model.ConflictError{Field: "name", Name: nearest[0].Name}
		}
		u := model.User{Name: name, CreatedAt: c.Now()}
		u.ID, err = c.NewID(rules.KindUser)
		if err != nil {
			return u, err
		}
		return u, c.SaveUser(model.User{}, u)
	})
}

// UpdateQuota saves what edit makes of a user's quota.
func (s *Store) UpdateQuota(userID int64, edit func(*model.Quota)) error {
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		old, err := c.User(userID)
		if err != nil {
			return err
		}
		u := old
		edit(&u.Quota)
		if u == old {
			return nil
		}
		return c.SaveUser(old, u)
	})
}

// SetUserDisabled also suspends the user's feeds and webhooks, or lifts that.
func (s *Store) SetUserDisabled(id int64, disabled bool) error {
	if id == model.AdminID && disabled {
		return rules.ErrAdminStays
	}
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		old, err := c.User(id)
		if err != nil || old.Disabled == disabled {
			return err
		}
		u := old
		u.Disabled = disabled
		if disabled {
			u.TimesDisabled++
		}
		if err := c.SaveUser(old, u); err != nil {
			return err
		}
		return setSuspended(c, id, disabled)
	})
}

func setSuspended(c backend.Catalog, userID int64, suspended bool) error {
	feeds, err := c.FeedsOf(userID)
	if err != nil {
		return err
	}
	for _, old := range feeds {
		f := old
		f.Suspended = suspended
		if _, err := c.SaveFeed(old, f); err != nil {
			return err
		}
	}
	webhooks, err := c.WebhooksOf(userID)
	if err != nil {
		return err
	}
	for _, old := range webhooks {
		w := old
		w.Suspended = suspended
		if _, err := c.SaveWebhook(old, w); err != nil {
			return err
		}
	}
	return nil
}

// RemoveUser removes a user with their keys, feeds, webhooks and entries. It
// takes several commits; after an error the user is disabled and still there.
func (s *Store) RemoveUser(id int64) error {
	if err := s.SetUserDisabled(id, true); err != nil {
		return err
	}
	owned, err := s.Webhooks(id)
	if err != nil {
		return err
	}
	for _, w := range owned {
		if err := s.RemoveWebhook(w.ID, nil); err != nil {
			return err
		}
	}
	if err := s.steps.RemoveFeedsOf(context.Background(), id); err != nil {
		return err
	}
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		u, err := c.User(id)
		if err != nil {
			return err
		}
		return c.RemoveUser(u)
	})
}

// AddKey stores an API key under its hash, and gives it an id.
func (s *Store) AddKey(k model.Key) (model.Key, error) {
	return fromCatalog(s, func(c backend.Catalog) (model.Key, error) {
		_, err := c.User(k.UserID)
		if err != nil {
			return k, err
		}
		k.CreatedAt = c.Now()
		k.ID, err = c.NewID(rules.KindKey)
		if err != nil {
			return k, err
		}
		return k, c.AddKey(k)
	})
}

// RemoveKey revokes an API key.
func (s *Store) RemoveKey(id int64) error {
	return s.steps.EditCatalog(func(c backend.Catalog) error { return c.RemoveKey(id) })
}
