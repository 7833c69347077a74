package store

import "github.com/feedlatch/feedlatch/store/model"

// UserReads are the operations of a [Database] that read users and their keys.
type UserReads interface {
	// User returns one user.
	User(id int64) (model.User, error)

	// UsersByName returns up to limit users, or all for zero, in the order of their
	// names. It begins at from, or at the name that follows it. Case does not matter.
	UsersByName(from string, limit int) ([]model.User, error)

	// KeyByHash returns the API key with that hash.
	KeyByHash(hash []byte) (model.Key, error)

	// Keys returns a user's keys, or everyone's for zero, oldest first.
	Keys(userID int64) ([]model.Key, error)

	// Key returns one key.
	Key(id int64) (model.Key, error)

	// KeysFrom returns up to limit of a user's keys, oldest first. It begins at
	// the id from, or at the one that follows it.
	KeysFrom(userID, from int64, limit int) ([]model.Key, error)

	// CountKeys counts a user's keys in an index, without reading them.
	CountKeys(userID int64) (int, error)
}

func (w concealed) User(id int64) (model.User, error) { return w.db.User(id) }

func (w concealed) UsersByName(from string, limit int) ([]model.User, error) {
	return w.db.UsersByName(from, limit)
}

func (w concealed) KeyByHash(hash []byte) (model.Key, error) { return w.db.KeyByHash(hash) }

func (w concealed) Keys(userID int64) ([]model.Key, error) { return w.db.Keys(userID) }

func (w concealed) Key(id int64) (model.Key, error) { return w.db.Key(id) }

func (w concealed) KeysFrom(userID, from int64, limit int) ([]model.Key, error) {
	return w.db.KeysFrom(userID, from, limit)
}

func (w concealed) CountKeys(userID int64) (int, error) { return w.db.CountKeys(userID) }
