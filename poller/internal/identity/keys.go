package identity

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// The hashes made here are stored. Changing how one is made would make every
// remembered entry look new.

// keys are what an entry is recognised by.
type keys struct {
	guid, link, title, text packed.Hash
	path                    packed.Hash // the link apart from its host
	page                    packed.Hash // the path apart from its query; see pageHash
	date                    int64       // Unix seconds, or zero
}

func guidHash(guid string) packed.Hash {
	host, rest := canonicalURL(guid)
	return packed.HashOf(host + rest)
}

// pageHash covers a path without its query and fragment, which may be a token that
// changes with each fetch. It is zero unless the rest ends in a number or three words,
// since otherwise the query may be what names the post.
func pageHash(path string) packed.Hash {
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	path = strings.TrimSuffix(path, ".html")
	slug := slugOf(path)
	if !strings.ContainsAny(slug, digits) && strings.Count(slug, "-") < 2 {
		return 0
	}
	return packed.HashOf(path)
}

const digits = "0123456789"

func slugOf(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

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
	pageKey

	keyCount    = iota
	wordKeys    = titleKey | textKey
	addressKeys = linkKey | pathKey | pageKey
	contentKeys = linkKey | pathKey | wordKeys | dateKey // The page follows from the path, and older memories lack it.
	allKeys     = guidKey | contentKeys
)

func (s keySet) has(keys keySet) bool { return s&keys == keys }

func (s keySet) hasAny(keys keySet) bool { return s&keys != 0 }

// String names the keys as a verdict's reason does.
func (s keySet) String() string {
	var names []string
	for i, name := range [...]string{"guid", "link", "title", "text", "", "date"} {
		if name != "" && s.has(1<<i) {
			names = append(names, name)
		}
	}
	if s.hasAny(addressKeys) && !s.has(linkKey) {
		names = append(names, "path")
	}
	return english.WordSeries(names, "and")
}

// values are an entry's keys, in the order of a keySet's bits.
type values [keyCount]packed.Hash

// only returns the given keys, and zero for the others.
func (k *keys) only(set keySet) values {
	v := values{k.guid, k.link, k.title, k.text, k.path, packed.Hash(k.date), k.page}
	for i := range v {
		if !set.has(1 << i) {
			v[i] = 0
		}
	}
	return v
}

// common returns the keys that are equal in both, and not empty.
func (k *keys) common(other *keys) (set keySet) {
	theirs := other.only(allKeys | pageKey)
	for i, value := range k.only(allKeys | pageKey) {
		if value != 0 && value == theirs[i] {
			set |= 1 << i
		}
	}
	return set
}

// hasOwnText is false for an entry of a page that consists of its title.
func (k *keys) hasOwnText() bool { return k.text != 0 && k.text != k.title }

// present returns the keys that are not empty.
func (k *keys) present() keySet { return k.common(k) }
