package feed

import (
	"bytes"
	"cmp"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// A mender copies the elements of an entry for gofeed. It closes tags, lowers their case,
// mends broken text, and notes what gofeed's models leave out.
type mender struct {
	out      bytes.Buffer
	atom     bool
	prefix   string // of the feed's own elements, with its colon
	expander *expander
	counts   map[string]int
	notes    map[string]note // by "title", "summary" or "content"
}

// A note is what gofeed does not tell of a title, summary or content.
type note struct {
	scope
	kind textKind
	name string
}

// A scope is the base of an element's URLs. gofeed is shown no xml:base, since it takes
// a file's name at the end of one for a folder's.
type scope struct {
	base    *url.URL
	hasBase bool // base is from an xml:base, and not just the feed's URL
}

// These bound what one entry costs gofeed, which makes two maps for each element of an
// extension, copies the namespaces for each, and may copy a date for each of nearly 200 layouts.
const (
	maxElements  = 5000
	maxMendDepth = 3 // reaches a media:thumbnail in a media:content in a media:group
	maxDeclared  = 8 // prefixes in one tag
	maxDates     = 8
	maxDateBytes = 500
)

var (
	// The elements that gofeed's models have room for. Publishers mix the two formats,
	// so any other gets the prefix "other", and arrives as an extension. That includes
	// RSS's author, of which gofeed would keep only one.
	rssElements  = strings.Fields("title link guid pubdate description category enclosure")
	atomElements = strings.Fields("title link id published updated summary content category author")

	// Of each of these the first counts, but gofeed would keep the last.
	singleElements = strings.Fields("title guid id pubdate published updated description summary content")

	parentElements  = strings.Fields("author creator source image group")
	addressElements = strings.Fields("url image thumbnail enclosure")
	dateElements    = strings.Fields("pubdate published issued updated modified")

	// The field that each text can give. Of two for one field, a post takes the later in ranking.
	fields  = map[string]string{"title": "title", "summary": "summary", "description": "summary", "content": "content", "encoded": "content"}
	ranking = strings.Fields("title summary description content content:encoded")
)

// verbatim starts an id or an href. gofeed then cannot take it for a URL and spell it
// otherwise, which would change the entry's keys.
const verbatim = "&#10;"

// namespaces are those that fields come from, as gofeed spells them. It is shown no other
// prefix's declaration, and takes such a prefix at its word.
var namespaces = []string{
	"http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#",
	"http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/rss/1.0/",
	"http://channel.netscape.com/rdf/simple/0.9/", "http://my.netscape.com/rdf/simple/0.9/",
	"http://purl.org/rss/1.0/modules/content/", "http://purl.org/dc/elements/1.1/", "http://purl.org/dc/terms/",
	"http://search.yahoo.com/mrss", "http://search.yahoo.com/mrss/", "http://www.itunes.com/DTDs/PodCast-1.0.dtd",
}

func (f *xmlFeed) newMender(x *expander) *mender {
	return &mender{atom: f.atom, prefix: f.prefix, expander: x, counts: map[string]int{}, notes: map[string]note{}}
}

// enter returns the scope inside an element.
func (s scope) enter(t *tag, x *expander) scope {
	for _, a := range t.attrs {
		if string(a.name) == "xml:base" {
			s = scope{source.Rebase(s.base, x.decode(a.value)), true}
		}
	}
	return s
}

// An element is one that is being copied.
type element struct {
	scope
	name, local string // in lower case, with and without a prefix; the feed's own prefix is dropped
	own         bool   // it is no extension
	attrs       map[string]string
	inner       []byte // all between its tags
	children    int
}

// element passes over the element whose start tag s is at.
func (m *mender) element(s *scanner, outer scope) element {
	e := element{scope: outer.enter(&s.tag, m.expander)}
	e.name = strings.ToLower(strings.TrimPrefix(string(s.tag.name), m.prefix))
	e.local = e.name[strings.IndexByte(e.name, ':')+1:]
	e.attrs = m.attributes(&s.tag, e.scope)
	e.own = e.name == e.local && (e.attrs["xmlns"] == "" || m.atom && strings.Contains(e.attrs["xmlns"], "Atom"))
	e.inner, e.children = s.skipElement()
	return e
}

// mendEntry copies the entry that data holds, and returns it.
func (m *mender) mendEntry(data []byte, outer scope) element {
	s := &scanner{data: data}
	s.next()
	prefix := s.tag.prefix()
	entry := m.element(s, outer)
	delete(entry.attrs, "xmlns") // even a mistaken one is the feed's own
	m.prefix = cmp.Or(prefix, m.prefix)
	m.writeStart(entry)
	m.mendAll(entry.inner, entry.scope, 1)
	m.out.WriteString("</" + entry.name + ">")
	return entry
}

// mendAll copies the elements that data holds. The depth of an entry's child is 1.
func (m *mender) mendAll(data []byte, outer scope, depth int) {
	s := &scanner{data: data}
	for kind := s.next(); kind != endOfData && depth <= maxMendDepth; kind = s.next() {
		if kind != startTag {
			continue
		}
		if e := m.element(s, outer); m.admit(e, depth) {
			m.mend(e, depth)
		}
	}
}

// admit counts an element, and reports whether gofeed is to see it.
func (m *mender) admit(e element, depth int) bool {
	isDate := slices.Contains(dateElements, e.local)
	isSingle := e.own && depth == 1 && slices.Contains(singleElements, e.name) || e.name == "content:encoded"
	isEmpty := len(withoutCDATA(bytes.TrimSpace(e.inner))) == 0
	counter, limit := "element", maxElements
	switch {
	case !isPlainName(e.name), isDate && len(e.inner) > maxDateBytes, isEmpty && (isSingle || e.field() != ""):
		return false
	case isSingle:
		counter, limit = e.name, 1
	case isDate:
		counter, limit = "date", maxDates
	}
	m.counts[counter]++
	return m.counts[counter] <= limit
}

func (m *mender) mend(e element, depth int) {
	kind, field := htmlText, e.field()
	if field != "" && depth == 1 {
		kind = kindOf(e, m.atom)
		earlier, found := m.notes[field]
		if !found || slices.Index(ranking, e.name) > slices.Index(ranking, earlier.name) {
			m.notes[field] = note{e.scope, kind, e.name}
		}
		delete(e.attrs, "type") // or gofeed would build a tree of the HTML, at any cost
		delete(e.attrs, "mode")
	}
	if e.local == "link" && e.attrs["href"] == "" {
		e.attrs["href"] = m.address(e)
	}
	if e.own && depth == 1 && !m.hasRoomFor(e) {
		e.name, e.own = "other:"+e.name, false
	}

	m.writeStart(e)
	switch {
	case e.local == "link":
	case e.isMedia(), e.children > 0 && slices.Contains(parentElements, e.local):
		m.mendAll(e.inner, e.scope, depth+1)
	case slices.Contains(addressElements, e.local):
		m.writeText(m.address(e))
	case e.local == "id":
		m.out.WriteString(verbatim)
		m.writeText(m.characters(e.inner))
	case kind == xhtmlText:
		m.writeText(m.xhtml(e.inner, field != "title" && e.isWrapped()))
	case needsMending(e.inner, e.own || e.name == "content:encoded") || len(m.expander.entities) > 0:
		m.writeText(m.characters(e.inner))
	default:
		m.out.Write(e.inner)
	}
	m.out.WriteString("</" + e.name + ">")
}

// isMedia reports whether e is Media RSS's content, under whatever prefix.
func (e element) isMedia() bool {
	return e.name == "media:content" || e.local == "content" && !e.own && e.attrs["url"] != ""
}

// field returns "title", "summary" or "content" for an element that can give that, or else "".
func (e element) field() string {
	if e.isMedia() || e.name == "media:description" {
		return ""
	}
	return fields[e.local]
}

// address returns the absolute URL that is an element's text.
func (m *mender) address(e element) string {
	if e.children > 0 {
		return ""
	}
	return source.Resolve(e.base, tidy(m.characters(e.inner)))
}

// hasRoomFor reports whether gofeed's model keeps all that matters of one of the feed's own elements.
func (m *mender) hasRoomFor(e element) bool {
	switch {
	case e.name == "category":
		return m.atom == (e.attrs["term"]+e.attrs["label"] != "")
	case m.atom:
		return slices.Contains(atomElements, e.name) && (e.name != "author" || e.children > 0)
	case e.name == "link":
		return isAlternate(e.attrs["rel"]) && isPageType(e.attrs["type"])
	}
	return slices.Contains(rssElements, e.name)
}

// attributes returns those of a tag, with absolute URLs. Their names are in lower case,
// and have no prefix unless they declare a namespace. Of two with one name the first counts.
func (m *mender) attributes(t *tag, in scope) map[string]string {
	attrs := map[string]string{}
	declared := 0
	for _, a := range slices.Backward(t.attrs) {
		name := strings.ToLower(string(a.name))
		value := strings.TrimSpace(m.expander.decode(a.value))
		known := slices.IndexFunc(namespaces, func(uri string) bool { return len(uri) == len(value) && strings.EqualFold(uri, value) })
		switch local := name[strings.IndexByte(name, ':')+1:]; {
		case strings.HasPrefix(name, "xmlns") && known >= 0 && declared < maxDeclared:
			attrs[name] = namespaces[known]
			declared++
		case strings.HasPrefix(name, "xmlns:"):
		case local == "href", local == "url":
			attrs[local] = source.Resolve(in.base, value)
		default:
			attrs[local] = value
		}
	}
	return attrs
}

func (m *mender) writeStart(e element) {
	m.out.WriteString("<" + e.name)
	for name, value := range e.attrs {
		m.out.WriteString(attributeOf(name, value))
	}
	m.out.WriteString(">")
}

// attributeOf returns an attribute as gofeed needs it spelt.
func attributeOf(name, value string) string {
	value = html.EscapeString(withoutNoncharacters(value))
	switch {
	case !isPlainName(name) || value == "":
		return ""
	case name == "href":
		value = verbatim + value
	case name == "ispermalink":
		name = "isPermaLink"
	}
	return " " + name + `="` + value + `"`
}

// isPlainName is false for a name that gofeed might refuse. No field comes from such a one.
func isPlainName(name string) bool {
	const longest = 64
	return name != "" && len(name) <= longest && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789:._-") == ""
}
