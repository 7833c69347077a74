// Package conceal keeps tokens that came from the environment out of a database.
// It stores a reference in place of each, and reads the token from the
// environment again. It imports only backend, rules, model and lib.
package conceal

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
)

const (
	minToken = 4 // bytes; anything shorter protects nothing

	referenceStart = "$("
)

var (
	// A reference names a variable, and has a hash that picks one of its tokens and
	// tells whether that has changed. A URL can hold it without escapes.
	reference = regexp.MustCompile(`\$\((\w+)\.[0-9a-f]{8}\)`)

	word   = regexp.MustCompile(`[\w-]{8,}`)
	origin = regexp.MustCompile(`(?i)^https?://(?:([^/?#]*)@)?[^/?#]*/?`)
)

// tokensOf returns what may be secret in a variable's value: all of it but a
// URL's scheme and host, and the parts that a server might send back alone.
func tokensOf(value string) []string {
	value = strings.TrimSpace(value)
	parts := []string{value}
	if start := origin.FindStringSubmatch(value); start != nil {
		parts = []string{start[1], value[len(start[0]):]}
	}
	var tokens []string
	for _, part := range parts {
		tokens = append(tokens, part, url.QueryEscape(part), url.PathEscape(part))
		tokens = append(tokens, slices.DeleteFunc(word.FindAllString(part, -1), func(w string) bool { return !looksRandom(w) })...)
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return len(token) < minToken })
}

// looksRandom tells a key from an ordinary word, which a post may hold by chance.
func looksRandom(token string) bool {
	return slices.ContainsFunc(word.FindAllString(token, -1), func(w string) bool {
		return len(w) >= 16 || strings.ContainsAny(w, "0123456789")
	})
}

// Variables knows the tokens of the variables that it has been told of, or has
// met a reference to. Its zero value is ready for use.
type Variables struct {
	mu          sync.Mutex
	known       map[string]bool
	tokens      map[string]string // by reference
	all, random *strings.Replacer // nil until they are needed
}

// Add reads variables from the environment.
func (v *Variables) Add(names ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known == nil {
		v.known, v.tokens = map[string]bool{}, map[string]string{}
	}
	for _, name := range names {
		if v.known[name] {
			continue
		}
		v.known[name], v.all, v.random = true, nil, nil
		for _, token := range tokensOf(os.Getenv(name)) {
			sum := sha256.Sum256([]byte(token))
			v.tokens[fmt.Sprintf("$(%s.%x)", name, sum[:4])] = token
		}
	}
}

// replacers put references in place of all tokens, and of those that look random.
func (v *Variables) replacers() (all, random *strings.Replacer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.all == nil {
		// Where two begin at the same place, a Replacer takes the one listed first.
		longestFirst := func(a, b string) int { return cmp.Or(len(v.tokens[b])-len(v.tokens[a]), strings.Compare(a, b)) }
		var allPairs, randomPairs []string
		for _, ref := range slices.SortedFunc(maps.Keys(v.tokens), longestFirst) {
			allPairs = append(allPairs, v.tokens[ref], ref)
			if looksRandom(v.tokens[ref]) {
				randomPairs = append(randomPairs, v.tokens[ref], ref)
			}
		}
		v.all, v.random = strings.NewReplacer(allPairs...), strings.NewReplacer(randomPairs...)
	}
	return v.all, v.random
}

func hasReference(s string) bool {
	return strings.Contains(s, referenceStart) && reference.MatchString(s)
}

// hide is for a setting. One that reveal could not complete is hidden already.
func (v *Variables) hide(s string) string {
	if s == "" || hasReference(s) {
		return s
	}
	all, _ := v.replacers()
	return all.Replace(s)
}

// reveal puts the tokens back. If a variable is unset or has another value now,
// it returns s as it is, and that variable's name.
func (v *Variables) reveal(s string) (revealed, missing string) {
	if !strings.Contains(s, referenceStart) {
		return s, ""
	}
	revealed = reference.ReplaceAllStringFunc(s, func(ref string) string {
		name := variableOf(ref)
		v.Add(name)
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.tokens[ref] == "" {
			missing = name
		}
		return v.tokens[ref]
	})
	if missing != "" {
		return s, missing
	}
	return revealed, ""
}

func (v *Variables) revealText(s string) string {
	s, _ = v.reveal(s)
	return s
}

// Mask hides the tokens that look random, for text that is shown to a person.
func (v *Variables) Mask(s string) string {
	_, random := v.replacers()
	return reference.ReplaceAllLiteralString(random.Replace(s), redact.Mask)
}

// maskKeys returns a stored setting as it may be shown, or "" if it has no reference.
// An ordinary word stays, unless its variable is named like a secret.
func (v *Variables) maskKeys(stored string) string {
	if !hasReference(stored) {
		return ""
	}
	return reference.ReplaceAllStringFunc(stored, func(ref string) string {
		token, missing := v.reveal(ref)
		if missing != "" || looksRandom(token) || redact.NamesSecret(variableOf(ref)) {
			return redact.Mask
		}
		return token
	})
}

func variableOf(ref string) string { return ref[len(referenceStart):strings.IndexByte(ref, '.')] }

// disarm breaks up what looks like a reference in a stranger's text. Otherwise a
// publisher who has seen the database could have any token put into a message.
func disarm(s string) string {
	if !hasReference(s) {
		return s
	}
	return reference.ReplaceAllString(s, "$$($1)")
}
