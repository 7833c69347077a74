package postgres

import "github.com/feedlatch/feedlatch/store/model"

// Key implements store.Database.
func (db *DB) Key(id int64) (model.Key, error) {
	found, err := readAll(db, scanRecord[model.Key], `SELECT record FROM keys WHERE id = $1`, id)
	return only(found, err, "key", id)
}

// KeysFrom implements store.Database.
func (db *DB) KeysFrom(userID, from int64, limit int) ([]model.Key, error) {
	return readAll(db, scanRecord[model.Key], `SELECT record FROM keys WHERE user_id = $1 AND id >= $2 ORDER BY id LIMIT $3`, userID, from, limit)
}

// CountKeys implements store.Database.
func (db *DB) CountKeys(userID int64) (int, error) {
	return read(db, func(t *txn) (int, error) {
		return first(t, scanValue[int], `SELECT count(*) FROM keys WHERE user_id = $1`, userID)
	})
}
