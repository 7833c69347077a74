package feed

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// mendText copies an element that holds text. Of an entry's titles, ids and the like,
// the first that is not blank counts. gofeed would keep the last.
func (m *mender) mendText(name string, e element, depth int) {
	key := e.namespace + e.name
	if depth == 1 && m.given[key] {
		return
	}
	written := bytes.TrimSpace(e.inner)
	if !m.gofeedCanRead(name, e) {
		written = asXML(m.value(name, e))
	}
	if len(bytes.TrimSpace(withoutCDATA(written))) == 0 {
		return
	}
	if role := roles[e.local]; depth == 1 && role != holdsCategory && role != holdsElements {
		m.given[key] = true
	}
	switch {
	case e.isOwn() && name == "title":
		m.toTitle = m.titleReader(e)
	case e.local == "content", e.local == "encoded":
		m.content = e.scope
	case roles[e.local] == holdsHTML:
		m.summary = e.scope
	}
	m.writeStart(name, e, "term", "isPermaLink")
	if name == "id" {
		m.out.WriteString(verbatim)
	}
	m.out.Write(written)
	m.out.WriteString("</" + name + ">")
}

// gofeedCanRead reports whether gofeed gets an element's text right as it is published.
func (m *mender) gofeedCanRead(name string, e element) bool {
	isExtension := (name != withoutPrefix(name) || e.namespace != "") && name != "content:encoded"
	if isExtension || len(m.expander.entities) > 0 || !isWellFormedText(e.inner) {
		return false // It knows the entities of no DTD, and in an extension not those of HTML.
	}
	switch roles[e.local] {
	case holdsHTML:
		return e.attrs["mode"] == "" && (e.mediaType() == "html" || !m.feed.atom && e.mediaType() == "")
	case holdsDate, holdsCategory:
		return false
	}
	return true
}

// value returns the text that gofeed gets for an element that it cannot read.
func (m *mender) value(name string, e element) string {
	switch roles[e.local] {
	case holdsTitle:
		title := m.words(e)
		if m.isXHTML(e) {
			title = m.xhtml(e)
		}
		if name != "title" {
			return m.titleReader(e)(title)
		}
		return title
	case holdsHTML:
		return m.asHTML(e)
	case holdsDate:
		// gofeed would take most zones for UTC, and guess at 09/02/2026.
		if read := date.Read(m.words(e)); !read.IsZero() {
			return read.Format(time.RFC3339Nano)
		}
		return ""
	case holdsCategory:
		e.attrs["term"] = text.Clip(cmp.Or(e.attrs["label"], e.attrs["term"], m.words(e)), maxCategoryLength)
		return e.attrs["term"] // gofeed takes the attribute in Atom, and the text in RSS
	}
	return m.words(e)
}

// reference matches what follows the "&" of a reference to an entity or a character.
var reference = regexp.MustCompile(`^(?:[a-zA-Z]\w{0,30}|#\d{1,6}|#x[\da-fA-F]{1,5});`)

// isWellFormedText reports whether inner is one CDATA section, or text with legal references.
func isWellFormedText(inner []byte) bool {
	inner = bytes.TrimSpace(inner)
	if section := withoutCDATA(inner); len(section) < len(inner) {
		return !bytes.Contains(section, []byte(cdataEnd))
	}
	if bytes.ContainsRune(inner, '<') || bytes.Contains(inner, []byte(cdataEnd)) || bytes.HasPrefix(inner, []byte("&lt;![CDATA[")) {
		return false
	}
	if len(dropIllegal(inner)) < len(inner) { // Dropping one illegal reference can form another.
		return false
	}
	_, references, found := bytes.Cut(inner, []byte("&"))
	if !found {
		return true
	}
	for rest := range bytes.SplitSeq(references, []byte("&")) {
		if !reference.Match(rest) {
			return false
		}
	}
	return true
}

// asXML prefers a CDATA section, which gofeed reads fastest.
func asXML(s string) []byte {
	if strings.Contains(s, cdataEnd) {
		return []byte(html.EscapeString(s))
	}
	return []byte(cdataStart + s + cdataEnd)
}

// words returns what an element's text stands for. Tags in it stay, since RSS often has
// HTML that nobody escaped. A CDATA section that was escaped along with its text is unwrapped.
func (m *mender) words(e element) string {
	inner := e.inner
	out := make([]byte, 0, len(inner))
	for len(inner) > 0 {
		kind, size := textOrSection(inner)
		switch kind {
		case endOfData:
			size = len(inner)
		case cdataToken:
			out = append(out, withoutCDATA(inner[:size])...)
		case textToken, strayLess:
			out = text.AppendUnescaped(out, m.expander.expand(inner[:size]))
		}
		inner = inner[size:]
	}
	return string(bytes.TrimSpace(withoutCDATA(bytes.TrimSpace(out))))
}

// xhtml returns XHTML as HTML, which has no prefixes, no CDATA sections and no div
// around it. gofeed would lose all that follows a <script/>.
func (m *mender) xhtml(e element) string {
	s := &scanner{data: e.inner}
	if e.isWrapped() {
		kind := s.next()
		for kind != startTag { // the div is the one child
			kind = s.next()
		}
		inner, _ := s.skipElement()
		s = &scanner{data: inner}
	}
	var out bytes.Buffer
	for kind := s.next(); kind != endOfData; kind = s.next() {
		switch {
		case kind == textToken:
			out.Write(m.expander.expand(s.token()))
		case kind == strayLess:
			out.WriteString("&lt;")
		case kind == cdataToken:
			out.WriteString(html.EscapeString(string(withoutCDATA(s.token()))))
		case kind == startTag:
			out.WriteByte('<')
			out.Write(m.expander.expand(s.tag.raw[1+len(s.tag.prefix()):]))
		case kind == endTag && len(s.token()) > 0:
			out.WriteString("</" + string(s.tag.localName()) + ">")
		}
	}
	return out.String()
}

// isWrapped reports whether an element holds just the div that Atom wraps XHTML in.
func (e element) isWrapped() bool {
	inner := bytes.TrimSpace(e.inner)
	return e.children == 1 && inner[0] == '<' && bytes.HasSuffix(inner, []byte("div>"))
}

func withoutCDATA(s []byte) []byte {
	if bytes.HasPrefix(s, []byte(cdataStart)) && bytes.HasSuffix(s, []byte(cdataEnd)) {
		return s[len(cdataStart) : len(s)-len(cdataEnd)]
	}
	return s
}

func (m *mender) isXHTML(e element) bool {
	return e.children > 0 && strings.Contains(e.mediaType(), "xhtml") || m.feed.atom && e.mediaType() == "" && e.isWrapped()
}

// isUntyped is true for Atom's text with no type, which is plain by RFC 4287.
func (m *mender) isUntyped(e element) bool {
	return m.feed.atom && e.isOwn() && e.name != "description" && e.children == 0 && e.attrs["type"]+e.attrs["mode"] == ""
}

func (e element) mediaType() string { return strings.ToLower(e.attrs["type"]) }

func (e element) isPlain() bool { return e.mediaType() == "text" || e.mediaType() == "text/plain" }

// titleReader returns what makes plain text of a title of e's type.
func (m *mender) titleReader(e element) func(string) string {
	switch {
	case e.isPlain():
		return strings.TrimSpace
	case m.isXHTML(e):
		return text.Visible
	case m.isUntyped(e):
		return text.Unescape // generators often escape it twice
	}
	return source.PlainTitle
}

// pastedHTML finds what no sentence about HTML has, but only HTML itself.
var pastedHTML = regexp.MustCompile(`(?i)^<(p|div|img|h\d|[uo]l|table|blockquote|figure)\b[^<>]*>(?s:.*)>$|</p>\s*(<|$)|<br ?/>|<(a|img)\s[^<>]*(href|src)=`)

// asHTML returns an element's text as HTML that is not yet sanitised.
func (m *mender) asHTML(e element) string {
	if m.isXHTML(e) {
		return m.xhtml(e)
	}
	value, mediaType := m.words(e), e.mediaType()
	switch {
	case e.isPlain(), e.isMediaRSS() && mediaType != "html":
		return source.TextToHTML(value)
	case m.isUntyped(e):
		// Many publishers forget the type of their HTML.
		if !strings.Contains(value, "<") || !pastedHTML.MatchString(value) {
			return source.TextToHTML(text.Unescape(value))
		}
	case m.feed.atom && strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "text/") && !strings.Contains(mediaType, "xml"):
		return "" // an embedded file
	case e.attrs["mode"] == "base64": // of Atom 0.3
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			return strings.ToValidUTF8(string(decoded), "")
		}
	}
	return value
}
