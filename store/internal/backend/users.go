package backend

import (
	"context"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddUser implements store.Store.AddUser.
func (s Shared) AddUser(name string) (model.User, error) {
	return editCatalog(s, func(c Catalog) (model.User, error) {
		u, err := rules.NewUser(name, c.Users.ByName(name, 1), c.Now)
		if err != nil {
			return u, err
		}
		u.ID = c.Users.NewID()
		c.Users.Save(model.User{}, u)
		return u, nil
	})
}

// UpdateQuota implements store.Store.UpdateQuota.
func (s Shared) UpdateQuota(userID int64, edit func(*model.Quota)) error {
	return s.EditCatalog(func(c Catalog) error {
		old, err := c.Users.Get(userID)
		if err != nil {
			return err
		}
		u := old
		edit(&u.Quota)
		if u != old {
			c.Users.Save(old, u)
		}
		return nil
	})
}

// SetUserDisabled implements store.Store.SetUserDisabled.
func (s Shared) SetUserDisabled(id int64, disabled bool) error {
	if id == model.AdminID && disabled {
		return rules.ErrAdminStays
	}
	return s.EditCatalog(func(c Catalog) error {
		old, err := c.Users.Get(id)
		if err != nil || old.Disabled == disabled {
			return err
		}
		u := old
		u.Disabled = disabled
		c.Users.Save(old, u)
		for _, old := range c.Feeds.Of(id) {
			f := old
			f.Suspended = disabled
			c.Feeds.Save(old, f)
		}
		for _, old := range c.Webhooks.Of(id) {
			w := old
			w.Suspended = disabled
			c.Webhooks.Save(old, w)
		}
		return nil
	})
}

// RemoveUser implements store.Store.RemoveUser.
func (s Shared) RemoveUser(id int64) error {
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
	if err := s.RemoveFeedsOf(context.Background(), id); err != nil {
		return err
	}
	return s.EditCatalog(func(c Catalog) error {
		u, err := c.Users.Get(id)
		if err != nil {
			return err
		}
		c.Users.Remove(u)
		return nil
	})
}

// AddKey implements store.Store.AddKey.
func (s Shared) AddKey(k model.Key) (model.Key, error) {
	return editCatalog(s, func(c Catalog) (model.Key, error) {
		if _, err := c.Users.Get(k.UserID); err != nil {
			return k, err
		}
		k.ID = c.Keys.NewID()
		k.CreatedAt = c.Now
		c.Keys.Add(k)
		return k, nil
	})
}

// RemoveKey implements store.Store.RemoveKey.
func (s Shared) RemoveKey(id int64) error {
	return s.EditCatalog(func(c Catalog) error { return c.Keys.Remove(id) })
}
