package text

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A flow is how an HTML element bears on the text around and inside it.
type flow int

const (
	notHTML flow = iota
	inline
	block  // parts words
	hidden // holds nothing for a reader
)

var flows = func() map[string]flow {
	m := map[string]flow{}
	for f, names := range map[flow]string{
		inline: `a abbr acronym b bdi bdo big cite code data del dfn em font g i ins kbd label mark math mi mn mo mrow msub msup
			nobr path q rp rt ruby s samp small span strike strong sub sup time tt u use var wbr`,
		block: `address area article aside audio base blockquote body br button caption center col colgroup dd details div dl dt
			embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html img input legend li link
			main map marquee meta nav object ol option p param picture pre section select source summary svg table tbody td
			textarea tfoot th thead tr track ul video`,
		hidden: `iframe noembed noframes noscript script style title`,
	} {
		for name := range strings.FieldsSeq(names) {
			m[name] = f
		}
	}
	return m
}()

// IsElement reports whether HTML has an element of this lower-case name.
func IsElement(name string) bool { return flows[name] != notHTML }

// IsProse reports whether a tag is rather the <T> of Vec<T> than markup, such
// as Word's <o:p>. The name is in lower case, and tag is the whole as written.
func IsProse(name string, tag []byte) bool {
	return !IsElement(name) && !bytes.ContainsAny(tag, "=:-")
}

// Visible returns the words of an HTML fragment, with single spaces.
//
// The poller stores a hash of the result, so a change here makes remembered
// entries look edited.
func Visible(fragment string) string {
	if !strings.Contains(fragment, "<") {
		return singleSpaced([]byte(Unescape(fragment)))
	}
	words := slices.Grow(make([]byte, 0, stackRoom), len(fragment))
	tag := make([]byte, 0, 128)
	inHidden := false
	tokens := html.NewTokenizer(strings.NewReader(fragment))
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			if !bytes.Contains(tokens.Raw(), []byte("=")) { // "x<y", rather than a tag that was cut off
				words = append(words, tokens.Raw()...)
			}
			return singleSpaced(words)
		case html.TextToken:
			if !inHidden {
				words = AppendUnescaped(words, tokens.Raw())
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			tag = append(tag[:0], tokens.Raw()...) // TagName lowers the case in place
			name, _ := tokens.TagName()
			f := flows[string(name)]
			inHidden = f == hidden && kind == html.StartTagToken
			if kind == html.SelfClosingTagToken {
				tokens.NextIsNotRawText()
			}
			if f >= block {
				words = append(words, ' ')
			} else if f == notHTML && IsProse(string(name), tag) {
				words = append(words, tag...)
			}
		}
	}
}

// Unescape decodes HTML's entities, but whole ones only, so that "&copy=2" stays as it is.
func Unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	return string(AppendUnescaped(make([]byte, 0, len(s)), []byte(s)))
}

// AppendUnescaped appends to dst what [Unescape] makes of s.
func AppendUnescaped(dst, s []byte) []byte {
	for {
		start := bytes.IndexByte(s, '&')
		if start < 0 {
			return append(dst, s...)
		}
		decoded, size := decodeEntity(s[start:])
		dst = append(dst, s[:start]...)
		dst = append(dst, decoded...)
		s = s[start+size:]
	}
}

const longestEntity = len("&CounterClockwiseContourIntegral;")

// decodeEntity decodes the entity that s starts with, or else just its "&".
func decodeEntity(s []byte) (decoded string, size int) {
	size = bytes.IndexByte(s[:min(len(s), longestEntity)], ';') + 1
	switch string(s[:size]) {
	case "&amp;": // HTML has so many of these four that the library's copies show
		return "&", size
	case "&lt;":
		return "<", size
	case "&gt;":
		return ">", size
	case "&quot;":
		return `"`, size
	}
	if size == 0 || bytes.IndexByte(s[1:size], '&') >= 0 {
		return "&", 1
	}
	decoded = html.UnescapeString(string(s[:size]))
	if decoded != ";" && strings.HasSuffix(decoded, ";") {
		return "&", 1
	}
	return decoded, size
}
