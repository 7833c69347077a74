package postgres

import (
	"cmp"
	"math"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// upTo returns the highest user id that a query is for. Zero stands for all, so
// "BETWEEN userID AND upTo(userID)" serves both cases with one plan.
func upTo(userID int64) int64 { return cmp.Or(userID, math.MaxInt64) }

// User implements store.Store.User.
func (db *DB) User(id int64) (model.User, error) {
	return read(db, func(t *txn) (model.User, error) { return t.user(id) })
}

// Users implements store.Store.Users.
func (db *DB) Users() ([]model.User, error) {
	return read(db, func(t *txn) ([]model.User, error) {
		return loadAll[model.User](t, `SELECT record FROM users ORDER BY id`), nil
	})
}

// UsersByName implements store.Store.UsersByName.
func (db *DB) UsersByName(from string, limit int) ([]model.User, error) {
	return read(db, func(t *txn) ([]model.User, error) { return t.usersByName(from, limit), nil })
}

func (t *txn) user(id int64) (model.User, error) {
	u, found := load[model.User](t, `SELECT record FROM users WHERE id = $1`, id)
	if !found {
		return u, backend.NotFound("user", id)
	}
	return u, nil
}

func (t *txn) usersByName(from string, limit int) []model.User {
	return loadAll[model.User](t, `SELECT record FROM users WHERE name >= $1 ORDER BY name, id LIMIT nullif($2::bigint, 0)`, folded(from), max(limit, 0))
}

func (t *txn) saveUser(_, u model.User) {
	t.write(`INSERT INTO users VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET name = $2, record = $3`, u.ID, folded(u.Name), encode(u))
}

func (t *txn) removeUser(u model.User) {
	t.write(`DELETE FROM keys WHERE user_id = $1`, u.ID)
	t.write(`DELETE FROM deferred WHERE user_id = $1`, u.ID)
	t.write(`DELETE FROM users WHERE id = $1`, u.ID)
}

// KeyByHash implements store.Store.KeyByHash.
func (db *DB) KeyByHash(hash []byte) (model.Key, error) {
	return read(db, func(t *txn) (model.Key, error) {
		k, found := load[model.Key](t, `SELECT record FROM keys WHERE hash = $1`, hash)
		if !found {
			return k, model.ErrNotFound
		}
		return k, nil
	})
}

// Keys implements store.Store.Keys.
func (db *DB) Keys(userID int64) ([]model.Key, error) {
	return read(db, func(t *txn) ([]model.Key, error) {
		if userID == 0 {
			return append([]model.Key{}, loadAll[model.Key](t, `SELECT record FROM keys ORDER BY id`)...), nil
		}
		return append([]model.Key{}, loadAll[model.Key](t, `SELECT record FROM keys WHERE user_id = $1 ORDER BY user_id, id`, userID)...), nil
	})
}

func (t *txn) addKey(k model.Key) {
	t.write(`INSERT INTO keys VALUES ($1, $2, $3, $4) ON CONFLICT (hash) DO UPDATE SET id = $1, user_id = $3, record = $4`,
		k.ID, k.Hash, k.UserID, encode(k))
}

func (t *txn) removeKey(id int64) error {
	if !t.exists(`SELECT FROM keys WHERE id = $1`, id) {
		return backend.NotFound("key", id)
	}
	t.write(`DELETE FROM keys WHERE id = $1`, id)
	return nil
}
