package conceal

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// minSecret is the length of the shortest secret. A post may hold a shorter text by chance.
const minSecret = 8

// secretsOf returns those of a feed's tokens that are kept out of its stored posts.
// Such a post can be revealed only while the token is known, so a token that is
// merely a name or a topic must not count as a secret.
func secretsOf(f model.Feed, tokens []token) []token {
	address := redact.URL(f.URL)
	unescaped, _ := url.PathUnescape(address)
	public := []string{address, unescaped, f.Username}
	for name, value := range f.Headers {
		if !redact.NamesSecret(name) && !strings.EqualFold(name, "Cookie") {
			public = append(public, value)
		}
	}
	return slices.DeleteFunc(slices.Clone(tokens), func(t token) bool {
		isPublic := slices.ContainsFunc(public, func(setting string) bool { return strings.Contains(setting, t.text) })
		isSecret := redact.NamesSecret(t.variable) || !isPublic || isRandom(t.text)
		return !isSecret || len(t.text) < minSecret
	})
}

// isRandom reports whether a text keeps changing between digits and letters, or to
// capitals, within its words. A generated key does, and a name seldom more than twice.
func isRandom(text string) bool {
	changes := 0
	var last rune
	for _, r := range text {
		if unicode.IsDigit(last) && unicode.IsLetter(r) || unicode.IsLetter(last) && unicode.IsDigit(r) || unicode.IsLower(last) && unicode.IsUpper(r) {
			changes++
		}
		last = r
	}
	return changes >= 4
}

// mayBeKey is false only for ordinary words. It is used where hiding too much does no harm.
func mayBeKey(text string) bool {
	return slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool {
		return len(w) >= 16 || strings.ContainsAny(w, "0123456789")
	})
}

// isShown reports whether a token may be shown to a person: it is ordinary words,
// of a variable that is not named like a secret.
func isShown(t token) bool { return !mayBeKey(t.text) && !redact.NamesSecret(t.variable) }
