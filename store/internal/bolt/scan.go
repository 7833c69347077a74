package bolt

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"
)

// A span is the keys of a bucket that start with a prefix.
type span struct {
	bucket    bucket
	prefix    []byte
	start     []byte // nil for the first key
	backwards bool   // the keys below start, last first
	limit     int    // zero for all
}

// within returns the span of the keys that start with some numbers.
func within(b bucket, numbers ...int64) span { return span{bucket: b, prefix: key(numbers...)} }

func (s span) from(k []byte) span {
	s.start = k
	return s
}

func (s span) backFrom(k []byte) span {
	s.start, s.backwards = k, true
	return s
}

func (s span) upTo(limit int) span {
	s.limit = limit
	return s
}

// errStop ends a scan or a sweep early, and is not returned by it.
var errStop = errors.New("stop")

// onVisit is told of each record that a scan passes. Tests set it, to measure work.
var onVisit = func() {}

// scan visits the records of a span. visit must not write to its bucket.
func (t *txn) scan(s span, visit func(k, v []byte) error) error {
	var c *bbolt.Cursor
	var k, stored []byte
	if s.start == nil {
		s.start = s.prefix
	}
	t.bbolt(func() {
		c = t.bucket(s.bucket).Cursor()
		k, stored = c.Seek(s.start)
		if s.backwards && k == nil {
			k, stored = c.Last()
		} else if s.backwards {
			k, stored = c.Prev()
		}
	})
	next := c.Next
	if s.backwards {
		next = c.Prev
	}
	for count := 1; k != nil && bytes.HasPrefix(k, s.prefix); count++ {
		v, err := t.verify(s.bucket, k, stored)
		if err != nil {
			return err
		}
		err = visit(k, v)
		if errors.Is(err, errStop) {
			return nil
		}
		if err != nil || count == s.limit {
			return err
		}
		onVisit()
		t.bbolt(func() { k, stored = next() })
	}
	return nil
}

// collect returns what read makes of each record of a span.
func collect[T any](t *txn, s span, read func(k, v []byte) (T, error)) (all []T, _ error) {
	err := t.scan(s, func(k, v []byte) error {
		item, err := read(k, v)
		all = append(all, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func loadAll[T any](t *txn, s span) ([]T, error) {
	return collect(t, s, func(_, v []byte) (T, error) { return decode[T](t, v) })
}

// loadEach returns the records of b whose ids end the keys of an index.
func loadEach[T any](t *txn, index span, b bucket) ([]T, error) {
	return collect(t, index, func(k, _ []byte) (T, error) { return loadListed[T](t, b, key(lastPart(k))) })
}

func (t *txn) keys(s span) ([][]byte, error) {
	return collect(t, s, func(k, _ []byte) ([]byte, error) { return k, nil })
}

// ids returns the number with which each key of a span ends.
func (t *txn) ids(s span) ([]int64, error) {
	return collect(t, s, func(k, _ []byte) (int64, error) { return lastPart(k), nil })
}

// firstID returns the number with which the first key of a span ends, or zero.
func (t *txn) firstID(s span) (int64, error) {
	ids, err := t.ids(s.upTo(1))
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], nil
}
