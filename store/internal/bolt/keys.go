package bolt

import (
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// KeyByHash implements store.Store.KeyByHash.
func (db *DB) KeyByHash(hash []byte) (model.Key, error) {
	return view(db, func(t *txn) (model.Key, error) {
		k, found := load[model.Key](t, keys, hash)
		if !found {
			return k, model.ErrNotFound
		}
		return k, nil
	})
}

// Keys implements store.Store.Keys.
func (db *DB) Keys(userID int64) ([]model.Key, error) {
	return view(db, func(t *txn) ([]model.Key, error) { return t.keysOf(userID), nil })
}

func (t *txn) keysOf(userID int64) []model.Key {
	found := []model.Key{}
	for _, hash := range t.scan(keyList, key(userID), nil) {
		found = append(found, decode[model.Key](t.get(keys, hash)))
	}
	return found
}

func (t *txn) listKey(k model.Key) {
	t.put(keyList, key(0, k.ID), k.Hash)
	t.put(keyList, key(k.UserID, k.ID), k.Hash)
}

func (t *txn) removeKey(k model.Key) {
	t.delete(keyList, key(0, k.ID))
	t.delete(keyList, key(k.UserID, k.ID))
	t.delete(keys, k.Hash)
}

func (t *txn) addKey(k model.Key) {
	if old, replaces := load[model.Key](t, keys, k.Hash); replaces {
		t.removeKey(old)
	}
	t.put(keys, k.Hash, encode(k))
	t.listKey(k)
}

func (t *txn) removeKeyByID(id int64) error {
	hash := t.get(keyList, key(0, id))
	if hash == nil {
		return backend.NotFound("key", id)
	}
	t.removeKey(decode[model.Key](t.get(keys, hash)))
	return nil
}
