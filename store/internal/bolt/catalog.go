package bolt

import (
	"crypto/sha256"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// EditCatalog is a step of package store.
func (db *DB) EditCatalog(edit func(backend.Catalog) error) error {
	return db.commit(func(t *txn) error { return edit(t) })
}

// bucketOfKind has the buckets whose sequences give out ids.
var bucketOfKind = map[string]bucket{rules.KindUser: users, rules.KindKey: keys, rules.KindFeed: feeds, rules.KindWebhook: webhooks}

// NewID implements backend.Catalog.
func (t *txn) NewID(kind string) (int64, error) {
	id := t.sequence(bucketOfKind[kind]) + 1
	t.setSequence(bucketOfKind[kind], id)
	return id, t.err
}

func (t *txn) sequence(b bucket) (last int64) {
	t.bbolt(func() { last = int64(t.bucket(b).Sequence()) })
	return last
}

func (t *txn) setSequence(b bucket, last int64) {
	t.write(b, func(b *bbolt.Bucket) error { return b.SetSequence(uint64(last)) })
}

// ofUser returns a user's span of a bucket whose keys start with the user. Zero stands for all users.
func ofUser(b bucket, userID int64) span {
	if userID == 0 {
		return within(b)
	}
	return within(b, userID)
}

// The bucket unique has the names and URLs that are in use, each with the id of
// the feed or webhook that uses it. A key starts with the first letters of the kind and of the field.

func nameKey(i rules.Identity) []byte {
	return slices.Concat([]byte{i.Kind[0], 'n'}, key(i.User), []byte(rules.FoldName(i.Name)))
}

// uniqueKeys leaves out a webhook's URL, which others may share.
func uniqueKeys(i rules.Identity) [][]byte {
	if i.Kind == rules.KindWebhook {
		return [][]byte{nameKey(i)}
	}
	sum := sha256.Sum256([]byte(i.URL))
	return [][]byte{nameKey(i), slices.Concat([]byte{i.Kind[0], 'u'}, key(i.User), sum[:16])}
}

// moveIdentity gives up the name and URL of old, which is zero for a new object, and takes those of i.
func (t *txn) moveIdentity(old, i rules.Identity) error {
	if old == i {
		return nil
	}
	if err := t.dropIdentity(old); err != nil || i.Retired {
		return err
	}
	for _, k := range uniqueKeys(i) {
		t.put(unique, k, key(i.ID))
	}
	return nil
}

// dropIdentity gives up i's name and URL, unless another object has taken them.
func (t *txn) dropIdentity(i rules.Identity) error {
	if i.ID == 0 {
		return nil
	}
	for _, k := range uniqueKeys(i) {
		id, err := t.number(unique, k)
		if err != nil {
			return err
		}
		if id == i.ID {
			t.delete(unique, k)
		}
	}
	return nil
}

// Record implements store.Database.
func (db *DB) Record(name string) (model.Record, error) {
	return view(db, func(t *txn) (model.Record, error) {
		r, err := load[model.Record](t, records, []byte(name))
		return rules.LiveRecord(r, time.Now()), err
	})
}

// UpdateRecord implements store.Database.
func (db *DB) UpdateRecord(name string, edit func(*model.Record) error) error {
	k := []byte(name)
	return db.commit(func(t *txn) error {
		stored, err := load[model.Record](t, records, k)
		if err != nil {
			return err
		}
		r := rules.LiveRecord(stored, t.now)
		if err := edit(&r); err != nil {
			return err
		}
		switch {
		case len(r.Value) > 0:
			_, err = t.putIfChanged(records, k, t.encode(r))
		case len(stored.Value) > 0:
			t.delete(records, k)
		}
		return err
	})
}
