package admin

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/store"
)

const maxSlug = 48

func isID(ref string) bool { return ref != "" && strings.Trim(ref, "0123456789") == "" }

// parseID returns the id that ref is, or zero, which nothing has.
func parseID(ref string) int64 {
	id, err := strconv.ParseUint(strings.TrimSpace(ref), 10, 63)
	if err != nil {
		return 0
	}
	return int64(id)
}

// refersTo reports whether ref is the id or the name of an object.
func refersTo(ref string, id int64, name string) bool {
	return parseID(ref) == id || name != "" && fold(ref) == fold(name)
}

func compareNames(a, b string) int { return strings.Compare(fold(a), fold(b)) }

// urlNames returns ever more particular names for a URL. Names reach the log,
// and any part of a URL but its host may be a secret, so the rest is hashed.
func urlNames(kind, rawURL string) []string {
	var base string
	if u, err := url.Parse(rawURL); err == nil {
		base = slug(strings.TrimPrefix(u.Hostname(), "www."))
	}
	if base == "" {
		base = kind
	}
	// The second name stays the same when only a token changes.
	public, whole := sha256.Sum256([]byte(redact.URL(rawURL))), sha256.Sum256([]byte(rawURL))
	return []string{base, base + "-" + hex.EncodeToString(public[:3]), base + "-" + hex.EncodeToString(whole[:8])}
}

// titleName returns a name made from a feed's title, or "". Readers give a
// feed without a title its URL as one.
func titleName(title string) string {
	if strings.Contains(title, "://") || strings.Contains(title, "=") {
		return ""
	}
	return slug(title)
}

// slug returns the words of s in lower case with hyphens, or "" if that would be no name.
func slug(s string) string {
	s = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(s))
	words := strings.FieldsFunc(s, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	runes := []rune(strings.Join(words, "-"))
	if s = strings.TrimSuffix(string(runes[:min(len(runes), maxSlug)]), "-"); isID(s) {
		return ""
	}
	return s
}

// addNamed calls add with each name that is not empty, until one is free.
func addNamed[T any](names []string, add func(name string) (T, error)) (added T, err error) {
	for _, name := range names {
		if name == "" {
			continue
		}
		added, err = add(name)
		if conflict, ok := errors.AsType[*store.ConflictError](err); !ok || conflict.Field != "name" {
			break
		}
	}
	return added, err
}
