package store

import "github.com/feedlatch/feedlatch/store/model"

// AddUser adds a user. Names are unique without regard to case.
func (s *Store) AddUser(name string) (model.User, error) {
	return s.db.AddUser(name)
}

// User returns one user.
func (s *Store) User(id int64) (model.User, error) {
	return s.db.User(id)
}

// Users returns every user, oldest first.
func (s *Store) Users() ([]model.User, error) {
	return s.db.Users()
}

// SetUserDisabled also suspends the user's feeds and webhooks, or lifts that.
func (s *Store) SetUserDisabled(id int64, disabled bool) error {
	return s.db.SetUserDisabled(id, disabled)
}

// RemoveUser removes a user with their keys, feeds, webhooks and entries. It
// takes several commits; after an error the user is disabled and still there.
func (s *Store) RemoveUser(id int64) error {
	return s.db.RemoveUser(id)
}

// AddKey stores a key under its hash, and gives it an id.
func (s *Store) AddKey(k model.Key) (model.Key, error) {
	return s.db.AddKey(k)
}

// KeyByHash returns the key with that hash.
func (s *Store) KeyByHash(hash []byte) (model.Key, error) {
	return s.db.KeyByHash(hash)
}

// Keys returns a user's keys, or everyone's for zero, oldest first.
func (s *Store) Keys(userID int64) ([]model.Key, error) {
	return s.db.Keys(userID)
}

// RemoveKey revokes a key.
func (s *Store) RemoveKey(id int64) error {
	return s.db.RemoveKey(id)
}
