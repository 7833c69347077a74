package bolt

import (
	"context"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// User implements store.Database.
func (db *DB) User(id int64) (model.User, error) {
	return view(db, func(t *txn) (model.User, error) { return t.User(id) })
}

// UsersByName implements store.Database.
func (db *DB) UsersByName(from string, limit int) ([]model.User, error) {
	return view(db, func(t *txn) ([]model.User, error) { return t.UsersByName(from, limit) })
}

// User implements backend.Catalog.
func (t *txn) User(id int64) (model.User, error) { return loadByID[model.User](t, users, "user", id) }

// UsersByName implements backend.Catalog.
func (t *txn) UsersByName(from string, limit int) ([]model.User, error) {
	return loadEach[model.User](t, within(userList).from([]byte(rules.FoldName(from))).upTo(limit), users)
}

func userListKey(u model.User) []byte {
	return append([]byte(rules.FoldName(u.Name)+"\x00"), key(u.ID)...)
}

// SaveUser implements backend.Catalog.
func (t *txn) SaveUser(old, u model.User) error {
	t.put(users, key(u.ID), t.encode(u))
	if old.ID == 0 {
		t.put(userList, userListKey(u), nil)
		t.addToTotal(metaUsers, 1)
	}
	t.changed(model.TopicUsers, u.ID)
	return t.err
}

// RemoveUser implements backend.Catalog.
func (t *txn) RemoveUser(u model.User) error {
	owned, err := t.keysOf(u.ID)
	if err != nil {
		return err
	}
	for _, k := range owned {
		t.deleteKey(k)
	}
	t.delete(users, key(u.ID))
	t.delete(userList, userListKey(u))
	t.addToTotal(metaUsers, -1)
	return t.removeAccount(u.ID)
}

// RemoveFeedsOf is a step of package store.
func (db *DB) RemoveFeedsOf(ctx context.Context, userID int64) error {
	err := db.sweep(ctx, within(feedList, userID), func(t *txn, k []byte) error {
		f, err := t.listedFeed(lastPart(k))
		if err != nil {
			return err
		}
		return t.RemoveFeed(f)
	})
	if err != nil {
		return err
	}
	return db.sweep(ctx, within(userEvents, userID), func(t *txn, k []byte) error { return t.dropEventIfUnused(lastPart(k)) })
}

// KeyByHash implements store.Database.
func (db *DB) KeyByHash(hash []byte) (model.Key, error) {
	return view(db, func(t *txn) (model.Key, error) {
		return find[model.Key](t, keys, hash, func() error { return model.ErrNotFound })
	})
}

// Keys implements store.Database.
func (db *DB) Keys(userID int64) ([]model.Key, error) {
	return view(db, func(t *txn) ([]model.Key, error) {
		found, err := t.keysOf(userID)
		return append([]model.Key{}, found...), err
	})
}

// KeysFrom implements store.Database.
func (db *DB) KeysFrom(userID, from int64, limit int) ([]model.Key, error) {
	return view(db, func(t *txn) ([]model.Key, error) {
		return t.listedKeys(within(keyList, userID).from(key(userID, from)).upTo(limit))
	})
}

// CountKeys implements store.Database.
func (db *DB) CountKeys(userID int64) (int, error) {
	return view(db, func(t *txn) (n int, err error) {
		err = t.scan(within(keyList, userID), func(_, _ []byte) error {
			n++
			return nil
		})
		return n, err
	})
}

// Key implements store.Database.
func (db *DB) Key(id int64) (model.Key, error) {
	return view(db, func(t *txn) (model.Key, error) { return t.keyByID(id) })
}

func (t *txn) keyByID(id int64) (model.Key, error) {
	hash, err := t.get(keyList, key(0, id))
	if err != nil {
		return model.Key{}, err
	}
	if hash == nil {
		return model.Key{}, backend.NotFound("key", id)
	}
	return loadListed[model.Key](t, keys, hash)
}

func (t *txn) keysOf(userID int64) ([]model.Key, error) { return t.listedKeys(within(keyList, userID)) }

func (t *txn) listedKeys(index span) ([]model.Key, error) {
	return collect(t, index, func(_, hash []byte) (model.Key, error) { return loadListed[model.Key](t, keys, hash) })
}

// AddKey implements backend.Catalog.
func (t *txn) AddKey(k model.Key) error {
	old, err := load[model.Key](t, keys, k.Hash)
	if err != nil {
		return err
	}
	if old.ID != 0 {
		t.deleteKey(old)
	}
	t.put(keys, k.Hash, t.encode(k))
	t.listKey(k)
	return t.err
}

// RemoveKey implements backend.Catalog.
func (t *txn) RemoveKey(id int64) error {
	k, err := t.keyByID(id)
	if err != nil {
		return err
	}
	t.deleteKey(k)
	return t.err
}

func (t *txn) listKey(k model.Key) {
	t.put(keyList, key(0, k.ID), k.Hash)
	t.put(keyList, key(k.UserID, k.ID), k.Hash)
}

func (t *txn) deleteKey(k model.Key) {
	t.delete(keyList, key(0, k.ID))
	t.delete(keyList, key(k.UserID, k.ID))
	t.delete(keys, k.Hash)
}
