package bolt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A txn is a bbolt transaction in the store's terms. Bytes that it returns are
// valid until it ends.
//
// Whatever reads returns its error. A plain write returns nothing: the first one
// that fails is kept in err, and is the result of [txn.run], so nothing commits after it.
type txn struct {
	guard
	tx      *bbolt.Tx
	now     time.Time
	buckets [bucketCount]*bbolt.Bucket
	format1 bool // the values have no checksums

	err      error
	writes   int
	size     int        // bytes of the values that it has put
	held     *[]heldPut // see InBulk
	counters counters
	accounts map[int64]rules.Account // changes, by user; see ChangeAccount
	changes  []backend.Change
}

func (t *txn) run(f func(*txn) error) error {
	err := t.guard.run(func() error { return f(t) })
	return cmp.Or(t.err, err)
}

// inspect runs read on a snapshot of a file.
func inspect(db *bbolt.DB, read func(*txn) error) error {
	return db.View(func(tx *bbolt.Tx) error {
		t := &txn{guard: guard{path: db.Path()}, tx: tx}
		return t.run(read)
	})
}

var errNothingWritten = errors.New("nothing written")

// transact commits what write does. If it does nothing, there is no fsync.
func transact(db *bbolt.DB, write func(*txn) error) error {
	err := callBbolt(db.Path(), func() error {
		return db.Update(func(tx *bbolt.Tx) error {
			t := &txn{guard: guard{path: db.Path()}, tx: tx, now: time.Now().UTC()}
			if err := t.run(write); err != nil {
				return err
			}
			if err := t.run((*txn).saveCounters); err != nil {
				return err
			}
			if err := t.run((*txn).saveAccounts); err != nil {
				return err
			}
			if t.writes == 0 {
				return errNothingWritten
			}
			return nil
		})
	})
	if errors.Is(err, errNothingWritten) {
		return nil
	}
	return err
}

// Now implements backend.Catalog.
func (t *txn) Now() time.Time { return t.now }

func (t *txn) changed(topic model.Topic, id int64) {
	change := backend.Change{Topic: topic, ID: id}
	if len(t.changes) == 0 || t.changes[len(t.changes)-1] != change {
		t.changes = append(t.changes, change)
	}
}

// damaged returns nil if cause is nil.
func (t *txn) damaged(cause error) error { return damaged(t.path, cause) }

func (t *txn) damagedf(format string, args ...any) error {
	return t.damaged(fmt.Errorf(format, args...))
}

// bucket must be called within [guard.bbolt]. That all buckets exist is checked when a file is opened.
func (t *txn) bucket(b bucket) *bbolt.Bucket {
	if t.buckets[b] == nil {
		t.buckets[b] = t.tx.Bucket([]byte(bucketNames[b]))
		t.buckets[b].FillPercent = max(fill[b], bbolt.DefaultFillPercent)
	}
	return t.buckets[b]
}

// get returns the value at k, or nil if there is none.
func (t *txn) get(b bucket, k []byte) ([]byte, error) {
	var stored []byte
	t.bbolt(func() { stored = t.bucket(b).Get(k) })
	if stored == nil {
		return nil, nil
	}
	return t.verify(b, k, stored)
}

// has reports whether any key starts with prefix.
func (t *txn) has(b bucket, prefix []byte) bool {
	var k []byte
	t.bbolt(func() { k, _ = t.bucket(b).Cursor().Seek(prefix) })
	return bytes.HasPrefix(k, prefix)
}

// number returns the number at k, or zero.
func (t *txn) number(b bucket, k []byte) (int64, error) {
	v, err := t.get(b, k)
	if v == nil {
		return 0, err
	}
	return part(v, 0), nil
}

func decode[T any](t *txn, data []byte) (T, error) {
	v, err := record.Decode[T](data)
	return v, t.damaged(err)
}

// find returns the record at k, or missing as the error if there is none.
func find[T any](t *txn, b bucket, k []byte, missing func() error) (none T, _ error) {
	data, err := t.get(b, k)
	switch {
	case err != nil:
		return none, err
	case data == nil:
		return none, missing()
	}
	return decode[T](t, data)
}

// load returns the record at k, or the zero value.
func load[T any](t *txn, b bucket, k []byte) (T, error) {
	return find[T](t, b, k, func() error { return nil })
}

// loadByID returns an object, or a [model.ErrNotFound] that names its kind.
func loadByID[T any](t *txn, b bucket, kind string, id int64) (T, error) {
	return find[T](t, b, key(id), func() error { return backend.NotFound(kind, id) })
}

// loadListed returns a record that an index lists, so that its absence is damage.
func loadListed[T any](t *txn, b bucket, k []byte) (T, error) {
	return find[T](t, b, k, func() error { return t.damagedf("an index lists a record that %s lacks", bucketNames[b]) })
}

// write makes one change to a bucket, and keeps its error.
func (t *txn) write(b bucket, change func(*bbolt.Bucket) error) {
	t.writes++
	if t.err == nil {
		t.bbolt(func() { t.err = change(t.bucket(b)) })
	}
}

func (t *txn) put(b bucket, k, v []byte) {
	if t.held != nil {
		t.writes++
		*t.held = append(*t.held, heldPut{b, k, v})
		return
	}
	t.size += len(v)
	stored := withChecksum(k, v)
	t.write(b, func(b *bbolt.Bucket) error { return b.Put(k, stored) })
}

// encode returns the record of a value to put. Its failure is that of a write.
func (t *txn) encode(v any) []byte {
	data, err := record.Encode(v)
	t.err = cmp.Or(t.err, err)
	return data
}

// putIfChanged spares the page a rewrite, and reports whether it had to make one.
func (t *txn) putIfChanged(b bucket, k, v []byte) (changed bool, err error) {
	stored, err := t.get(b, k)
	if err != nil || bytes.Equal(stored, v) {
		return false, err
	}
	t.put(b, k, v)
	return true, nil
}

func (t *txn) delete(b bucket, k []byte) {
	t.write(b, func(b *bbolt.Bucket) error { return b.Delete(k) })
}

func (t *txn) deleteAll(s span) error {
	keys, err := t.keys(s)
	for _, k := range keys {
		t.delete(s.bucket, k)
	}
	return err
}

type heldPut struct {
	bucket     bucket
	key, value []byte
}

// InBulk implements backend.Catalog. It holds back the puts of save, and makes
// them in key order. bbolt splits pages only when it commits, so many puts in
// any other order take quadratic time.
func (t *txn) InBulk(save func() error) error {
	var held []heldPut
	t.held = &held
	if err := save(); err != nil {
		return err
	}
	t.held = nil
	slices.SortStableFunc(held, func(a, b heldPut) int {
		return cmp.Or(cmp.Compare(a.bucket, b.bucket), bytes.Compare(a.key, b.key))
	})
	for _, r := range held {
		t.put(r.bucket, r.key, r.value)
	}
	return nil
}
