package bolt

import (
	"bytes"
	"context"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

// What a sweep's visitor says of a record.
type visit int

const (
	skipped visit = iota
	counted
	stop
)

// A span is the keys of a bucket that start with prefix, beginning at from if that is not nil.
type span struct {
	bucket       bucket
	prefix, from []byte
}

// sweep visits the keys of a span in small commits, so that a long job never
// holds up polling, and returns how many were counted. The visitor may write.
func (db *DB) sweep(ctx context.Context, over span, visitor func(t *txn, k []byte) visit) (int, error) {
	type progress struct {
		count int
		next  []byte
	}
	total := 0
	for ctx.Err() == nil {
		p, err := update(db, func(t *txn) (p progress, _ error) {
			var chunk [][]byte
			for k := range t.scan(over.bucket, over.prefix, over.from) {
				if len(chunk) == backend.Chunk {
					p.next = bytes.Clone(k)
					break
				}
				chunk = append(chunk, k)
			}
			for _, k := range chunk {
				switch visitor(t, k) {
				case counted:
					p.count++
				case stop:
					return progress{count: p.count}, nil
				}
			}
			return p, nil
		})
		total += p.count
		if p.next == nil {
			return total, err
		}
		over.from = p.next
	}
	return total, ctx.Err()
}
