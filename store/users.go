package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// AdminID is the user that always exists.
const AdminID int64 = 1

// A User owns feeds, webhooks and keys.
type User struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Disabled  bool      `json:"disabled,omitempty"`
	CreatedAt time.Time `json:"created"`
}

// A Key is what is kept of an API key.
type Key struct {
	ID        int64     `json:"id"`
	UserID    int64     `json:"user"`
	Name      string    `json:"name,omitempty"`
	Prefix    string    `json:"prefix"` // enough of the key to recognise it by
	Hash      []byte    `json:"hash"`
	CreatedAt time.Time `json:"created"`
}

var errAdminStays = errors.New("admin cannot be disabled or removed")

func (t *txn) user(id int64) (User, error) {
	u, found := load[User](t, users, key(id))
	if !found {
		return u, notFound("user", id)
	}
	return u, nil
}

func loadAll[T any](t *txn, b bucket) (all []T) {
	for _, v := range t.scan(b, nil, nil) {
		all = append(all, decode[T](v))
	}
	return all
}

// AddUser adds a user. Names are unique without regard to case.
func (s *Store) AddUser(name string) (User, error) {
	return update(s, func(t *txn) (User, error) {
		for _, other := range loadAll[User](t, users) {
			if strings.EqualFold(other.Name, name) {
				return User{}, &ConflictError{Field: "name", Name: other.Name}
			}
		}
		u := User{ID: t.nextID(users), Name: name, CreatedAt: t.now}
		t.put(users, key(u.ID), encode(u))
		return u, nil
	})
}

// User returns one user.
func (s *Store) User(id int64) (User, error) {
	return view(s, func(t *txn) (User, error) { return t.user(id) })
}

// Users returns every user, oldest first.
func (s *Store) Users() ([]User, error) {
	return view(s, func(t *txn) ([]User, error) { return loadAll[User](t, users), nil })
}

// SetUserDisabled also suspends the user's feeds and webhooks, or lifts that.
func (s *Store) SetUserDisabled(id int64, disabled bool) error {
	if id == AdminID && disabled {
		return errAdminStays
	}
	return s.commit(func(t *txn) error {
		u, err := t.user(id)
		if err != nil || u.Disabled == disabled {
			return err
		}
		u.Disabled = disabled
		t.put(users, key(id), encode(u))
		for _, k := range t.keys(feedList, key(id)) {
			f, _ := t.feed(listedID(k))
			old := f
			f.Suspended = disabled
			t.saveFeed(old, f)
		}
		for _, w := range t.webhooksOf(id) {
			old := w
			w.Suspended = disabled
			t.saveWebhook(old, w)
		}
		return nil
	})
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
		if err := s.RemoveWebhook(w.ID); err != nil {
			return err
		}
	}
	ctx := context.Background()
	if _, err := s.sweep(ctx, span{bucket: feedList, prefix: key(id)}, func(t *txn, k []byte) visit {
		must(t.removeFeed(listedID(k)))
		return counted
	}); err != nil {
		return err
	}
	if _, err := s.sweep(ctx, span{bucket: userEvents, prefix: key(id)}, func(t *txn, k []byte) visit {
		t.dropEventIfUnused(part(k, 1))
		return counted
	}); err != nil {
		return err
	}
	return s.commit(func(t *txn) error {
		for _, k := range t.keysOf(id) {
			t.delete(keys, k.Hash)
		}
		t.delete(users, key(id))
		return nil
	})
}

// AddKey stores a key under its hash, and gives it an id.
func (s *Store) AddKey(k Key) (Key, error) {
	return update(s, func(t *txn) (Key, error) {
		if _, err := t.user(k.UserID); err != nil {
			return k, err
		}
		k.ID, k.CreatedAt = t.nextID(keys), t.now
		t.put(keys, k.Hash, encode(k))
		return k, nil
	})
}

// KeyByHash returns the key with that hash.
func (s *Store) KeyByHash(hash []byte) (Key, error) {
	return view(s, func(t *txn) (Key, error) {
		k, found := load[Key](t, keys, hash)
		if !found {
			return k, ErrNotFound
		}
		return k, nil
	})
}

// Keys returns a user's keys, or everyone's for zero, oldest first.
func (s *Store) Keys(userID int64) ([]Key, error) {
	return view(s, func(t *txn) ([]Key, error) { return t.keysOf(userID), nil })
}

func (t *txn) keysOf(userID int64) []Key {
	found := slices.DeleteFunc(loadAll[Key](t, keys), func(k Key) bool { return userID != 0 && k.UserID != userID })
	slices.SortFunc(found, func(a, b Key) int { return int(a.ID - b.ID) })
	return found
}

// RemoveKey revokes a key.
func (s *Store) RemoveKey(id int64) error {
	return s.commit(func(t *txn) error {
		for _, k := range t.keysOf(0) {
			if k.ID == id {
				t.delete(keys, k.Hash)
				return nil
			}
		}
		return notFound("key", id)
	})
}
