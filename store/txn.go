package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// A txn is a bbolt transaction in the store's terms. bbolt reports a damaged
// page by panicking, so these helpers treat a damaged record the same way, and
// survive turns both into errors. Bytes that they return die with the txn.
type txn struct {
	tx      *bolt.Tx
	now     time.Time
	buckets [bucketCount]*bolt.Bucket

	writes   int
	deferred *[]record // see inKeyOrder
	tallies  tallies
	changes  []change
}

// onVisit is told of each record that a scan passes. Tests set it, to measure work.
var onVisit = func() {}

type record struct {
	bucket     bucket
	key, value []byte
}

// survive runs f, and reports a panic or a memory fault as damage to the file.
func survive(path string, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = damaged(path, fmt.Errorf("%v", r))
		}
	}()
	return f()
}

func inspect(db *bolt.DB, read func(*txn) error) error {
	return db.View(func(tx *bolt.Tx) error {
		return survive(db.Path(), func() error { return read(&txn{tx: tx}) })
	})
}

var errNothingWritten = errors.New("nothing written")

// transact commits what write does. If it does nothing, there is no fsync.
func transact(db *bolt.DB, write func(*txn) error) error {
	err := survive(db.Path(), func() error {
		return db.Update(func(tx *bolt.Tx) error {
			t := &txn{tx: tx, now: time.Now().UTC()}
			if err := write(t); err != nil {
				return err
			}
			if t.saveTallies(); t.writes == 0 {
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

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (t *txn) bucket(b bucket) *bolt.Bucket {
	if t.buckets[b] == nil {
		if t.buckets[b] = t.tx.Bucket([]byte(bucketNames[b])); t.buckets[b] == nil {
			panic("no bucket " + bucketNames[b])
		}
		if appended[b] {
			t.buckets[b].FillPercent = 0.9
		}
	}
	return t.buckets[b]
}

func (t *txn) get(b bucket, k []byte) []byte { return t.bucket(b).Get(k) }

// has reports whether any key starts with prefix.
func (t *txn) has(b bucket, prefix []byte) bool {
	k, _ := t.bucket(b).Cursor().Seek(prefix)
	return bytes.HasPrefix(k, prefix)
}

func (t *txn) put(b bucket, k, v []byte) {
	t.writes++
	if t.deferred != nil {
		*t.deferred = append(*t.deferred, record{b, k, v})
		return
	}
	must(t.bucket(b).Put(k, v))
}

// putIfChanged spares the page a rewrite, and reports whether it had to make one.
func (t *txn) putIfChanged(b bucket, k, v []byte) bool {
	changed := !bytes.Equal(t.get(b, k), v)
	if changed {
		t.put(b, k, v)
	}
	return changed
}

func (t *txn) delete(b bucket, k []byte) {
	t.writes++
	must(t.bucket(b).Delete(k))
}

func (t *txn) deleteAll(b bucket, prefix []byte) {
	for _, k := range t.keys(b, prefix) {
		t.delete(b, k)
	}
}

// inKeyOrder holds back the puts of f, which therefore cannot read them, and
// makes them in key order. bbolt splits pages only when it commits, so many
// puts in any other order take quadratic time.
func (t *txn) inKeyOrder(f func() error) error {
	var held []record
	t.deferred = &held
	err := f()
	t.deferred = nil
	slices.SortStableFunc(held, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.bucket, b.bucket), bytes.Compare(a.key, b.key))
	})
	for _, r := range held {
		t.put(r.bucket, r.key, r.value)
	}
	return err
}

// scan yields the records whose keys start with prefix, beginning at from if
// that is not nil. The bucket must not be written meanwhile.
func (t *txn) scan(b bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	if from == nil {
		from = prefix
	}
	return func(yield func(k, v []byte) bool) {
		c := t.bucket(b).Cursor()
		k, v := c.Seek(from)
		for k != nil && bytes.HasPrefix(k, prefix) && yield(k, v) {
			onVisit()
			k, v = c.Next()
		}
	}
}

// scanBack yields, last first, the records with prefix whose keys sort below before.
func (t *txn) scanBack(b bucket, prefix, before []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(k, v []byte) bool) {
		c := t.bucket(b).Cursor()
		step := c.Prev
		if k, _ := c.Seek(before); k == nil {
			step = c.Last
		}
		k, v := step()
		for k != nil && bytes.HasPrefix(k, prefix) && yield(k, v) {
			onVisit()
			k, v = c.Prev()
		}
	}
}

// keys returns the keys that start with prefix, so that the caller may write.
func (t *txn) keys(b bucket, prefix []byte) (found [][]byte) {
	for k := range t.scan(b, prefix, nil) {
		found = append(found, k)
	}
	return found
}

func (t *txn) nextID(b bucket) int64 {
	t.writes++
	id, err := t.bucket(b).NextSequence()
	must(err)
	return int64(id)
}

func (t *txn) counter(name string) int64 {
	if v := t.get(meta, []byte(name)); v != nil {
		return part(v, 0)
	}
	return 0
}

func (t *txn) setCounter(name string, n int64) { t.put(meta, []byte(name), key(n)) }

// key packs numbers so that keys sort as the numbers do.
func key(parts ...int64) []byte {
	k := make([]byte, 0, 8*len(parts))
	for _, p := range parts {
		k = binary.BigEndian.AppendUint64(k, uint64(p))
	}
	return k
}

// part returns the i-th number of a key.
func part(k []byte, i int) int64 { return int64(binary.BigEndian.Uint64(k[8*i:])) }

// micros is a time's place in a key. The zero time sorts first.
func micros(at time.Time) int64 { return max(at.UnixMicro(), 0) }

func encode(v any) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	must(e.Encode(v))
	return b.Bytes()
}

func decode[T any](data []byte) (v T) {
	must(json.Unmarshal(data, &v))
	return v
}

// load returns the record at k, or the zero value.
func load[T any](t *txn, b bucket, k []byte) (v T, found bool) {
	if data := t.get(b, k); data != nil {
		return decode[T](data), true
	}
	return v, false
}
