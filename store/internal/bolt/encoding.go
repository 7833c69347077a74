package bolt

import (
	"encoding/binary"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

// key packs numbers so that keys sort as the numbers do.
func key(parts ...int64) []byte {
	k := make([]byte, 0, 8*len(parts))
	for _, p := range parts {
		k = binary.BigEndian.AppendUint64(k, uint64(p))
	}
	return k
}

// part returns the i-th number of a stored key or value.
func part(k []byte, i int) int64 {
	if len(k) < 8*(i+1) {
		foundDamage("a key or number is cut short")
	}
	return int64(binary.BigEndian.Uint64(k[8*i:]))
}

func micros(at time.Time) int64 { return backend.Micros(at) }

// encoded returns a record that was made inside a transaction.
func encoded(data []byte, err error) []byte {
	must(err)
	return data
}

func encode(v any) []byte { return encoded(record.Encode(v)) }

func decode[T any](data []byte) T { return intact(record.Decode[T](data)) }

func decodeEvent(data []byte) model.Event { return intact(record.DecodeEvent(data)) }

func decodeHead(data []byte) record.EventHead { return intact(record.DecodeHead(data)) }

// load returns the record at k, or the zero value.
func load[T any](t *txn, b bucket, k []byte) (v T, found bool) {
	if data := t.get(b, k); data != nil {
		return decode[T](data), true
	}
	return v, false
}

func loadAll[T any](t *txn, b bucket) (all []T) {
	for _, v := range t.scan(b, nil, nil) {
		all = append(all, decode[T](v))
	}
	return all
}
