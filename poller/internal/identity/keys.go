package identity

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// The hashes made here are stored. Changing how one is made would make every
// remembered entry look new.

// keys are what an entry is recognised by.
type keys struct {
	guid, link, title, text packed.Hash
	path                    packed.Hash // the link apart from its host
	date                    int64       // Unix seconds, or zero
}

func guidHash(guid string) packed.Hash {
	host, rest := canonicalURL(guid)
	return packed.HashOf(host + rest)
}

func linkHashes(link string) (whole, path packed.Hash) {
	host, rest := canonicalURL(link)
	return packed.HashOf(host + rest), packed.HashOf(rest)
}

// slugHash covers the last part of a link's path, if that is made of words.
func slugHash(link string) packed.Hash {
	_, rest := canonicalURL(link)
	slug := rest[strings.LastIndexByte(rest, '/')+1:]
	if !strings.ContainsAny(slug, "-_") {
		return 0
	}
	return packed.HashOf(slug)
}

// LinkKey is compared across feeds, so it keeps all 64 bits.
func LinkKey(link string) uint64 {
	host, rest := canonicalURL(link)
	return max(xxhash.Sum64String(host+rest), 1)
}

// wordsHash ignores spacing, which changes with the markup.
func wordsHash(s string) packed.Hash {
	return packed.HashOf(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s))
}

// canonicalURL returns a link without the differences that leave it the same
// page: the scheme, "www.", a trailing slash, tracking parameters and session ids.
func canonicalURL(link string) (host, rest string) {
	if !webURL.MatchString(link[:min(len(link), 9)]) {
		return "", link
	}
	_, link, _ = strings.Cut(link, "://")
	link, fragment, _ := strings.Cut(link, "#")
	link, query, _ := strings.Cut(link, "?")
	host, path, _ := strings.Cut(link, "/")
	path, _, _ = strings.Cut(path, ";jsessionid=")
	host = strings.TrimPrefix(strings.ToLower(host), "www.")
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}

	var b strings.Builder
	b.WriteString("/" + strings.TrimRight(path, "/"))
	separator := "?"
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter != "" && !weburl.IsTracking(parameter) {
			b.WriteString(separator + parameter)
			separator = "&"
		}
	}
	if fragment != "" {
		b.WriteString("#" + fragment)
	}
	return host, b.String()
}

var webURL = regexp.MustCompile(`(?is)^https?://.`)

// A keySet names some of an entry's keys.
type keySet uint8

const (
	guidKey keySet = 1 << iota
	linkKey
	titleKey
	textKey
	pathKey
	dateKey

	contentKeys = linkKey | pathKey | titleKey | textKey | dateKey
	allKeys     = guidKey | contentKeys
)

// only returns k with all but the given keys empty.
func (k keys) only(set keySet) (part keys) {
	if set&guidKey != 0 {
		part.guid = k.guid
	}
	if set&linkKey != 0 {
		part.link = k.link
	}
	if set&titleKey != 0 {
		part.title = k.title
	}
	if set&textKey != 0 {
		part.text = k.text
	}
	if set&pathKey != 0 {
		part.path = k.path
	}
	if set&dateKey != 0 {
		part.date = k.date
	}
	return part
}

// present returns the keys that are not empty.
func (k keys) present() (set keySet) {
	for i, h := range [...]packed.Hash{k.guid, k.link, k.title, k.text, k.path, packed.Hash(k.date)} {
		if h != 0 {
			set |= 1 << i
		}
	}
	return set
}
