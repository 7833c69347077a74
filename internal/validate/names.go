package validate

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const maxSlug = 48

func isID(ref string) bool { return ref != "" && strings.Trim(ref, "0123456789") == "" }

// URLNames returns ever more particular names for a URL. Names reach the log,
// and any part of a URL but its host may be a secret, so the rest is hashed.
func URLNames(kind, rawURL string) []string {
	var base string
	if u, err := url.Parse(rawURL); err == nil {
		base = slug(strings.TrimPrefix(u.Hostname(), "www."))
	}
	if to, err := mailurl.Recipient(rawURL); err == nil {
		base = slug(to.Domain)
	}
	if base == "" {
		base = kind
	}
	// The second name stays the same when only a token changes.
	public, whole := sha256.Sum256([]byte(redact.Strictly(rawURL))), sha256.Sum256([]byte(rawURL))
	return []string{base, base + "-" + hex.EncodeToString(public[:3]), base + "-" + hex.EncodeToString(whole[:8])}
}

// TitleName returns a name made from a feed's title, or "". Some readers
// export a feed's URL as its title, which must not become a name.
func TitleName(title string) string {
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
	s = strings.TrimSuffix(string(runes[:min(len(runes), maxSlug)]), "-")
	if isID(s) {
		return ""
	}
	return s
}

// Fold returns the form in which names and enumerations are compared.
func Fold(s string) string { return strings.ToLower(text.Line(s)) }

// Quote shows input in a message.
func Quote(input string) string { return `"` + text.Cut(WithoutSecrets(input), maxName) + `"` }

// WithoutSecrets guards against a URL that was typed where a name belongs.
func WithoutSecrets(input string) string {
	input = text.Line(input)
	if strings.Contains(input, "://") {
		return redact.Origin(input)
	}
	return input
}
