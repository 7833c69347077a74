package packed

import "github.com/cespare/xxhash/v2"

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
