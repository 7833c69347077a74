package bolt

import (
	"context"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

func (t *txn) user(id int64) (model.User, error) {
	u, found := load[model.User](t, users, key(id))
	if !found {
		return u, backend.NotFound("user", id)
	}
	return u, nil
}

func userListKey(u model.User) []byte {
	return append([]byte(rules.FoldName(u.Name)+"\x00"), key(u.ID)...)
}

// User implements store.Store.User.
func (db *DB) User(id int64) (model.User, error) {
	return view(db, func(t *txn) (model.User, error) { return t.user(id) })
}

// Users implements store.Store.Users.
func (db *DB) Users() ([]model.User, error) {
	return view(db, func(t *txn) ([]model.User, error) { return loadAll[model.User](t, users), nil })
}

// UsersByName implements store.Store.UsersByName.
func (db *DB) UsersByName(from string, limit int) ([]model.User, error) {
	return view(db, func(t *txn) ([]model.User, error) { return t.usersByName(from, limit), nil })
}

func (t *txn) usersByName(from string, limit int) (page []model.User) {
	for k := range t.scan(userList, nil, []byte(rules.FoldName(from))) {
		page = append(page, intact(t.user(listedID(k))))
		if len(page) == limit {
			break
		}
	}
	return page
}

// saveUser replaces old, which is zero for a new user.
func (t *txn) saveUser(old, u model.User) {
	t.put(users, key(u.ID), encode(u))
	if old.ID == 0 {
		t.put(userList, userListKey(u), nil)
		t.addToTotal(metaUsers, 1)
	}
}

func (t *txn) removeUser(u model.User) {
	t.delete(userList, userListKey(u))
	t.addToTotal(metaUsers, -1)
	for _, k := range t.keysOf(u.ID) {
		t.removeKey(k)
	}
	t.delete(meta, deferredKey(u.ID))
	t.delete(users, key(u.ID))
}

// RemoveFeedsOf implements backend.Steps.
func (db *DB) RemoveFeedsOf(ctx context.Context, userID int64) error {
	_, err := db.sweep(ctx, span{bucket: feedList, prefix: key(userID)}, func(t *txn, k []byte) visit {
		t.removeFeed(intact(t.feed(listedID(k))))
		return counted
	})
	if err != nil {
		return err
	}
	_, err = db.sweep(ctx, span{bucket: userEvents, prefix: key(userID)}, func(t *txn, k []byte) visit {
		t.dropEventIfUnused(part(k, 1))
		return counted
	})
	return err
}
