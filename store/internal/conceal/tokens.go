package conceal

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
)

const (
	minToken = 4 // bytes; anything shorter protects nothing

	// maxCuts bounds the places at which [search] cuts a text. Its work grows with the square of that.
	maxCuts = 100

	referenceStart = "$("
)

var (
	// A reference names a variable, and has a hash that picks a token from its value and
	// tells whether that has changed. A URL can hold it without escapes.
	reference = regexp.MustCompile(`\$\((\w+)\.[0-9a-f]{8}\)`)

	referenceOrEscape = regexp.MustCompile(`\$\(\w+\.+[0-9a-f]{8}\)`)

	word   = regexp.MustCompile(`[\w-]{8,}`)
	origin = regexp.MustCompile(`(?i)^https?://(?:([^/?#]*)@)?[^/?#]*/?`)
	cut    = regexp.MustCompile(`[0-9A-Za-z]+|.`)
)

// A token is a variable's value, or a part of it.
type token struct{ variable, text string }

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func (t token) reference() string { return referenceStart + t.variable + "." + hashOf(t.text) + ")" }

func (token) mask() string { return redact.Mask }

func (t token) blank() string { return strings.Repeat("x", len(t.text)) }

func parseReference(ref string) (variable, hash string) {
	variable, hash, _ = strings.Cut(ref[len(referenceStart):len(ref)-1], ".")
	return variable, hash
}

// replaceAll replaces each reference, or each escape too. Most text has none, and is not copied.
func replaceAll(pattern *regexp.Regexp, s string, with func(match string) string) string {
	if !strings.Contains(s, referenceStart) {
		return s
	}
	return pattern.ReplaceAllStringFunc(s, with)
}

// tokensOf returns the values of variables, without a URL's scheme and host.
func tokensOf(variables []string) (tokens []token) {
	for _, name := range variables {
		value := strings.TrimSpace(os.Getenv(name))
		if start := origin.FindStringSubmatch(value); start != nil {
			tokens = append(tokens, token{name, start[1]})
			value = value[len(start[0]):]
		}
		tokens = append(tokens, token{name, value})
	}
	return withWords(tokens)
}

// withWords adds the parts of tokens that could be a key by themselves.
func withWords(tokens []token) []token {
	all := slices.Clone(tokens)
	for _, t := range tokens {
		for _, w := range word.FindAllString(t.text, -1) {
			if mayBeKey(w) {
				all = append(all, token{t.variable, w})
			}
		}
	}
	return all
}

// spellings returns the ways in which a URL can hold a text.
func spellings(text string) []string {
	return slices.Compact([]string{text, url.PathEscape(text), url.QueryEscape(text)})
}

// replacing returns a rewrite that puts something else in place of each token.
func replacing(tokens []token, with func(token) string) rewrite {
	var spelt []token
	for _, t := range tokens {
		for _, text := range spellings(t.text) {
			if len(text) >= minToken {
				spelt = append(spelt, token{t.variable, text})
			}
		}
	}
	// Where two begin at the same place, a Replacer takes the one listed first.
	slices.SortFunc(spelt, func(a, b token) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.variable, b.variable))
	})
	var pairs []string
	for _, t := range spelt {
		pairs = append(pairs, t.text, with(t))
	}
	return strings.NewReplacer(pairs...).Replace
}

// A vault remembers the text of each token that this process has hidden or found.
type vault struct {
	texts    sync.Map                 // by reference
	expected atomic.Pointer[[]string] // the URLs of a file that is being applied
}

// hide returns a token's reference, and remembers its text.
func (v *vault) hide(t token) string {
	ref := t.reference()
	v.texts.Store(ref, t.text)
	return ref
}

// find returns what a reference stands for. If it does not remember, it searches the
// variable's value, and then the other places.
func (v *vault) find(ref string, places ...string) (t token, found bool) {
	variable, hash := parseReference(ref)
	if text, isKnown := v.texts.Load(ref); isKnown {
		return token{variable, text.(string)}, true
	}
	for _, place := range append([]string{os.Getenv(variable)}, places...) {
		if text := search(strings.TrimSpace(place), hash); text != "" {
			v.texts.Store(ref, text)
			return token{variable, text}, true
		}
	}
	return token{variable: variable}, false
}

// recognise looks for a stored URL among the expected ones, if one of its tokens is unknown.
func (v *vault) recognise(stored string) {
	expected := v.expected.Load()
	if expected == nil {
		return
	}
	known := replaceAll(reference, stored, func(ref string) string {
		t, _ := v.find(ref)
		return cmp.Or(t.text, ref)
	})
	ref := reference.FindString(known)
	if ref == "" {
		return
	}
	_, hash := parseReference(ref)
	before, after, _ := strings.Cut(known, ref)
	for _, address := range *expected {
		rest, begins := strings.CutPrefix(address, before)
		if text, ends := strings.CutSuffix(rest, after); begins && ends && hashOf(text) == hash {
			v.texts.Store(ref, text)
			return
		}
	}
}

// search returns the part of a text that has a hash, or "". A part does not begin or end within a word.
func search(text, hash string) string {
	var starts []int
	for _, span := range cut.FindAllStringIndex(text, maxCuts) {
		starts = append(starts, span[0])
	}
	ends := append(slices.Clone(starts), len(text))
	for i, start := range starts {
		for _, end := range slices.Backward(ends[i+1:]) {
			for _, part := range spellings(text[start:end]) {
				if hashOf(part) == hash {
					return part
				}
			}
		}
	}
	return ""
}

// escape gives one more dot to what looks like a reference in a stranger's text. Otherwise
// a publisher who has seen the database could have any token put into a message.
func escape(s string) string {
	return replaceAll(referenceOrEscape, s, func(match string) string { return strings.Replace(match, ".", "..", 1) })
}

// unescape replaces the references in a stranger's text, and undoes [escape].
func unescape(s string, with func(ref string) string) string {
	return replaceAll(referenceOrEscape, s, func(match string) string {
		if strings.Contains(match, "..") {
			return strings.Replace(match, "..", ".", 1)
		}
		return with(match)
	})
}
