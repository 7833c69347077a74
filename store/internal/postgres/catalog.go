package postgres

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"hash/crc32"
	"math"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// EditCatalog is a step of package store.
func (db *DB) EditCatalog(edit func(backend.Catalog) error) error {
	return db.commitAlone(func(t *txn) error { return edit(t) })
}

// NewID implements backend.Catalog.
func (t *txn) NewID(kind string) (int64, error) { return t.addToCounter(kind, 1) }

// InBulk implements backend.Catalog. Writes are queued in any case.
func (t *txn) InBulk(save func() error) error { return save() }

func folded(name string) []byte { return []byte(rules.FoldName(name)) }

// hashOf stands for a URL, which may be longer than an index allows.
func hashOf(url string) []byte {
	sum := sha256.Sum256([]byte(url))
	return sum[:16]
}

// upTo returns the highest id that a query is for. Zero stands for all, so
// "BETWEEN id AND upTo(id)" serves both cases with one plan.
func upTo(id int64) int64 { return cmp.Or(id, math.MaxInt64) }

// User implements store.Database.
func (db *DB) User(id int64) (model.User, error) {
	return read(db, func(t *txn) (model.User, error) { return t.User(id) })
}

// UsersByName implements store.Database.
func (db *DB) UsersByName(from string, limit int) ([]model.User, error) {
	return read(db, func(t *txn) ([]model.User, error) { return t.UsersByName(from, limit) })
}

// User implements backend.Catalog.
func (t *txn) User(id int64) (model.User, error) {
	found, err := collect(t, scanRecord[model.User], `SELECT record FROM users WHERE id = $1`, id)
	return only(found, err, "user", id)
}

// UsersByName implements backend.Catalog.
func (t *txn) UsersByName(from string, limit int) ([]model.User, error) {
	return collect(t, scanRecord[model.User],
		`SELECT record FROM users WHERE name >= $1 ORDER BY name, id LIMIT nullif($2::bigint, 0)`, folded(from), max(limit, 0))
}

// SaveUser implements backend.Catalog.
func (t *txn) SaveUser(_, u model.User) error {
	t.write(`INSERT INTO users VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET name = $2, record = $3`, u.ID, folded(u.Name), t.encode(u))
	t.changed(model.TopicUsers, u.ID)
	return t.err
}

// RemoveUser implements backend.Catalog.
func (t *txn) RemoveUser(u model.User) error {
	t.write(`DELETE FROM keys WHERE user_id = $1`, u.ID)
	t.removeAccount(u.ID)
	t.write(`DELETE FROM users WHERE id = $1`, u.ID)
	return t.err
}

// KeyByHash implements store.Database.
func (db *DB) KeyByHash(hash []byte) (model.Key, error) {
	found, err := readAll(db, scanRecord[model.Key], `SELECT record FROM keys WHERE hash = $1`, hash)
	if len(found) == 0 {
		return model.Key{}, cmp.Or(err, model.ErrNotFound)
	}
	return found[0], nil
}

// Keys implements store.Database.
func (db *DB) Keys(userID int64) ([]model.Key, error) {
	found, err := readAll(db, scanRecord[model.Key], `SELECT record FROM keys WHERE user_id BETWEEN $1 AND $2 ORDER BY user_id, id`, userID, upTo(userID))
	slices.SortFunc(found, func(a, b model.Key) int { return cmp.Compare(a.ID, b.ID) })
	return append([]model.Key{}, found...), err
}

// AddKey implements backend.Catalog.
func (t *txn) AddKey(k model.Key) error {
	t.write(`INSERT INTO keys VALUES ($1, $2, $3, $4) ON CONFLICT (hash) DO UPDATE SET id = $1, user_id = $3, record = $4`,
		k.ID, k.Hash, k.UserID, t.encode(k))
	return t.err
}

// RemoveKey implements backend.Catalog.
func (t *txn) RemoveKey(id int64) error {
	if exists, err := t.exists(`SELECT FROM keys WHERE id = $1`, id); !exists {
		return cmp.Or(err, backend.NotFound("key", id))
	}
	t.write(`DELETE FROM keys WHERE id = $1`, id)
	return t.err
}

// Record implements store.Database.
func (db *DB) Record(key string) (model.Record, error) {
	return read(db, func(t *txn) (model.Record, error) {
		r, err := t.record(key)
		return rules.LiveRecord(r, t.now), err
	})
}

func (t *txn) record(key string) (model.Record, error) {
	return first(t, scanRecord[model.Record], `SELECT record FROM records WHERE key = $1`, []byte(key))
}

// UpdateRecord implements store.Database.
func (db *DB) UpdateRecord(key string, edit func(*model.Record) error) error {
	return db.commit(func(t *txn) error {
		// There may be no row to lock yet.
		t.exec(`SELECT pg_advisory_xact_lock($1, $2)`, lockClassRecord, int32(crc32.ChecksumIEEE([]byte(key))))
		stored, err := t.record(key)
		if err != nil {
			return err
		}
		before := t.encode(stored)
		r := rules.LiveRecord(stored, t.now)
		if err := edit(&r); err != nil {
			return err
		}
		switch {
		case len(r.Value) == 0 && len(stored.Value) > 0:
			t.write(`DELETE FROM records WHERE key = $1`, []byte(key))
		case len(r.Value) > 0 && !bytes.Equal(t.encode(r), before):
			t.writeRecord(key, r)
		}
		return nil
	})
}

func (t *txn) writeRecord(key string, r model.Record) {
	t.write(`INSERT INTO records VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET expires = $2, record = $3`,
		[]byte(key), backend.Micros(r.ExpiresAt), t.encode(r))
}
