package poller

import (
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// The hashes made here are stored. Changing how one is made would turn every
// remembered entry into a stranger.

// A hash is 48 bits of an XXH64. Zero stands for an empty key, which matches nothing.
type hash uint64

const hashSize = 6 // bytes

func shorten(sum uint64) hash { return max(hash(sum>>16), 1) }

func hashOf(s string) hash {
	if s == "" {
		return 0
	}
	return shorten(xxhash.Sum64String(s))
}

// keys are what an entry is recognised by.
type keys struct {
	guid, link, title, text hash
	path                    hash  // the link apart from its host
	date                    int64 // Unix seconds, or zero
}

func guidHash(guid string) hash {
	host, rest := canonicalURL(guid)
	return hashOf(host + rest)
}

func linkHashes(link string) (whole, path hash) {
	host, rest := canonicalURL(link)
	return hashOf(host + rest), hashOf(rest)
}

// crossFeedKey is compared across feeds, so it keeps all 64 bits.
func crossFeedKey(link string) uint64 {
	host, rest := canonicalURL(link)
	return max(xxhash.Sum64String(host+rest), 1)
}

// wordsHash ignores spacing, which changes with the markup.
func wordsHash(s string) hash {
	return hashOf(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s))
}
