// Package packed has the hashes and the byte encoding in which the poller stores
// what it knows of a feed. It imports nothing of feedlatch.
package packed

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"
)

// The errors of a [Reader].
var (
	ErrDamaged = errors.New("the stored data is damaged")
	ErrNewer   = errors.New("this feed was last polled by a newer feedlatch; upgrade this one")
)

// AppendHash appends what [Reader.Hash] reads.
func AppendHash(b []byte, h Hash) []byte {
	return binary.LittleEndian.AppendUint64(b, uint64(h))[:len(b)+HashSize]
}

// AppendInts appends what [Reader.Int] reads, one number at a time.
func AppendInts(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.AppendVarint(b, n)
	}
	return b
}

// AppendString appends what [Reader.Text] reads.
func AppendString(b []byte, s string) []byte {
	return append(binary.AppendVarint(b, int64(len(s))), s...)
}

// A Reader reads stored bytes. After an error it returns zero values.
type Reader struct {
	rest []byte
	err  error
}

// NewReader checks the version byte that stored data starts with.
func NewReader(data []byte, format byte) Reader {
	switch {
	case len(data) == 0 || data[0] == 0:
		return Reader{err: ErrDamaged}
	case data[0] > format:
		return Reader{err: ErrNewer}
	}
	return Reader{rest: data[1:]}
}

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Len returns how many bytes are left.
func (r *Reader) Len() int { return len(r.rest) }

// Fail marks the data as damaged.
func (r *Reader) Fail() {
	r.rest = nil
	if r.err == nil {
		r.err = ErrDamaged
	}
}

// Int reads what [binary.AppendVarint] wrote.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Count reads how many things follow, each of at least size bytes.
func (r *Reader) Count(size int) int {
	n := r.Int()
	if n < 0 || n > int64(len(r.rest)/size) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Hash reads a hash.
func (r *Reader) Hash() Hash {
	b := r.rest
	if len(b) < HashSize {
		r.Fail()
		return 0
	}
	r.rest = b[HashSize:]
	return Hash(binary.LittleEndian.Uint32(b)) | Hash(binary.LittleEndian.Uint16(b[4:]))<<32
}

// Text reads a string.
func (r *Reader) Text() string {
	n := r.Count(1)
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}

// A Hash is 48 bits of an XXH64. Zero stands for an empty value, which matches nothing.
// Hashes are stored, so how one is made must never change.
type Hash uint64

// HashSize is the length of a packed hash, in bytes.
const HashSize = 6

// Shorten makes a hash of an XXH64.
func Shorten(sum uint64) Hash { return max(Hash(sum>>16), 1) }

// HashOf returns the hash of s, or zero if s is empty.
func HashOf(s string) Hash {
	if s == "" {
		return 0
	}
	return Shorten(xxhash.Sum64String(s))
}
