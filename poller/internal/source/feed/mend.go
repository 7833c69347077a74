package feed

import (
	"bytes"
	"cmp"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// A mender copies an entry's elements for gofeed, as well-formed XML in which titles are
// plain text and URLs are absolute.
type mender struct {
	out      bytes.Buffer
	feed     *xmlFeed
	prefix   string // of the feed's own elements, with its colon
	expander *expander
	counts   map[counter]int
	bodies   map[string]body // by the number that gofeed gets in place of each
}

// A body is a summary or a content. gofeed only chooses among them: it could not
// tell their scope, and passing them through it triples the time that an entry takes.
type body struct {
	scope
	html string
}

// A scope is the base of an element's URLs. gofeed is shown no xml:base, since it takes
// a file's name at the end of one for a folder's.
type scope struct {
	base    *url.URL
	hasBase bool // base is from an xml:base, and not just the feed's URL
}

// A role says what an element holds.
type role int

const (
	unused role = iota
	holdsWords
	holdsTitle
	holdsHTML
	holdsDate
	holdsURL
	holdsElements // or else words
)

// roles has the elements that a post is made from, by name without a prefix. gofeed sees no others.
var roles = map[string]role{
	"title": holdsTitle,

	"description": holdsHTML, "summary": holdsHTML, "content": holdsHTML, "encoded": holdsHTML,

	"link": holdsURL, "enclosure": holdsURL, "image": holdsURL, "thumbnail": holdsURL, "url": holdsURL,

	"pubdate": holdsDate, "date": holdsDate, "published": holdsDate, "issued": holdsDate, "created": holdsDate,
	"updated": holdsDate, "modified": holdsDate,

	"guid": holdsWords, "id": holdsWords, "category": holdsWords, "subject": holdsWords, "keywords": holdsWords,
	"name": holdsWords, "email": holdsWords, "ttl": holdsWords,

	"author": holdsElements, "creator": holdsElements, "source": holdsElements, "group": holdsElements,
}

// Publishers mix RSS and Atom. These give such elements a name under which gofeed keeps them.
var (
	renamedInRSS = map[string]string{
		"summary": "atom:summary", "content": "atom:content", "published": "atom:published", "updated": "atom:updated",
		"image":  "rss2:image",
		"author": "dc:author", // or gofeed would keep only one, and none with brackets in the name
	}
	renamedInAtom = map[string]string{
		"description": "summary", "content:encoded": "content", "pubdate": "published", "guid": "id",
		"image": "rss2:image", "enclosure": "link", "dc:subject": "category",
	}
)

// These bound what one entry costs gofeed, which makes two maps for each element of an
// extension, tries nearly 200 layouts on a date, and splits keywords however many they are.
const (
	maxRepeats        = 200 // of elements with one name
	maxMendDepth      = 3   // reaches a media:thumbnail in a media:content in a media:group
	maxDates          = 8
	maxDateLength     = 100
	maxKeywordsLength = 10_000
)

// A counter counts the feed's own elements apart, so that extensions cannot crowd them out.
type counter struct {
	local string
	own   bool
}

// iTunesNamespace is spelt as gofeed knows it. Most podcasts have it in lower case.
const iTunesNamespace = "http://www.itunes.com/DTDs/PodCast-1.0.dtd"

// verbatim starts an id or an href. gofeed then cannot take it for a URL and spell it otherwise.
const verbatim = "&#10;"

func (f *xmlFeed) newMender(x *expander) *mender {
	return &mender{feed: f, prefix: f.prefix, expander: x, counts: map[counter]int{}, bodies: map[string]body{}}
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
	name, local string            // in lower case, with and without a prefix; the feed's own prefix is dropped
	namespace   string            // empty for the feed's own, and for a prefix that is not declared
	attrs       map[string]string // by name in lower case, without a prefix
	inner       []byte            // all between its tags
	children    int
}

func (e element) isOwn() bool { return e.name == e.local && e.namespace == "" }

func (e element) isMediaRSS() bool {
	return strings.HasPrefix(e.name, "media:") || strings.Contains(e.namespace, "/mrss")
}

// element passes over the element whose start tag s is at.
func (m *mender) element(s *scanner, outer scope) element {
	t := &s.tag
	e := element{scope: outer.enter(t, m.expander), attrs: map[string]string{}}
	e.name = strings.ToLower(strings.TrimPrefix(string(t.name), m.prefix))
	e.local = withoutPrefix(e.name)
	for _, a := range slices.Backward(t.attrs) { // of two with one name, the first counts
		e.attrs[withoutPrefix(strings.ToLower(string(a.name)))] = strings.TrimSpace(m.expander.decode(a.value))
	}
	declaration := declarationFor(t.prefix())
	e.namespace = cmp.Or(string(t.attr(declaration)), m.feed.namespaces[declaration])
	switch isAtom := t.prefix() == "atom:" || strings.Contains(e.namespace, "Atom"); {
	case m.prefix != "" && t.prefix() == m.prefix, m.feed.atom && isAtom:
		e.name, e.namespace = e.local, ""
	case strings.EqualFold(e.namespace, iTunesNamespace):
		e.namespace = iTunesNamespace
	}
	e.inner, e.children = s.skipElement()
	return e
}

func withoutPrefix(name string) string { return name[strings.IndexByte(name, ':')+1:] }

// declarationFor returns the attribute that declares the namespace of a name.
func declarationFor(name string) string {
	if prefix, _, found := strings.Cut(name, ":"); found {
		return "xmlns:" + prefix
	}
	return "xmlns"
}

// mendEntry copies the elements of the entry that data holds, and returns the entry.
// It copies none of an entry in a foreign namespace, such as a shop's x:item.
func (m *mender) mendEntry(data []byte, outer scope) element {
	s := &scanner{data: data}
	s.next()
	prefix := s.tag.prefix()
	entry := m.element(s, outer)
	if entry.name == entry.local || feedNamespace.MatchString(cmp.Or(entry.namespace, prefix)) {
		m.prefix = cmp.Or(prefix, m.prefix)
		m.mendAll(entry.inner, entry.scope, 1)
	}
	return entry
}

// mendAll copies the elements that data holds. The depth of an entry's child is 1.
func (m *mender) mendAll(data []byte, outer scope, depth int) {
	s := &scanner{data: data}
	for kind := s.next(); kind != endOfData && depth <= maxMendDepth; kind = s.next() {
		if kind != startTag {
			continue
		}
		if e := m.element(s, outer); m.admit(e) {
			m.mend(e, depth)
		}
	}
}

// admit counts an element, and reports whether gofeed is to see it.
func (m *mender) admit(e element) bool {
	const inNames = "abcdefghijklmnopqrstuvwxyz0123456789:._-" // gofeed refuses some other letters
	if roles[e.local] == unused || strings.Trim(e.name, inNames) != "" {
		return false
	}
	key, limit := counter{e.local, e.isOwn()}, maxRepeats
	if roles[e.local] == holdsDate {
		key.local, limit = "date", maxDates
	}
	m.counts[key]++
	return m.counts[key] <= limit
}

func (m *mender) mend(e element, depth int) {
	name := e.name
	if depth == 1 {
		name = m.rename(e)
	}
	var value string
	var attrs []string // each name, then its value
	isParent := false
	switch role := roles[e.local]; {
	case role == holdsElements && e.children > 0:
		isParent = true
	case role == holdsURL, e.local == "content" && e.isMediaRSS():
		attrs = m.linkAttributes(e)
		isParent = e.local != "link"
	case role == holdsTitle:
		value = m.title(e)
	case role == holdsHTML:
		if markup := m.asHTML(e); strings.TrimSpace(markup) != "" {
			value = strconv.Itoa(len(m.bodies))
			m.bodies[value] = body{e.scope, markup}
		}
	case role == holdsDate:
		value = text.Clip(m.words(e), maxDateLength)
	case e.local == "keywords":
		value = text.Clip(m.words(e), maxKeywordsLength)
	case e.local == "category", e.local == "subject":
		value = cmp.Or(e.attrs["label"], e.attrs["term"], m.words(e))
		attrs = []string{"term", value}
	case e.local == "guid":
		value = m.words(e)
		attrs = []string{"isPermaLink", e.attrs["ispermalink"]}
	default:
		value = m.words(e)
	}
	if strings.TrimSpace(value) == "" && attrs == nil && !isParent {
		return // or it would replace an earlier one of its name
	}

	m.writeStart(name, append(attrs, declarationFor(e.name), e.namespace))
	if name == "id" {
		m.out.WriteString(verbatim)
	}
	m.out.WriteString(html.EscapeString(value))
	if isParent {
		m.mendAll(e.inner, e.scope, depth+1)
	}
	m.out.WriteString("</" + name + ">")
}

// rename returns the name under which gofeed keeps all that matters of an entry's child.
func (m *mender) rename(e element) string {
	switch {
	case e.name == e.local && !e.isOwn():
		return e.name
	case m.feed.atom && e.name == "author" && e.children == 0:
		return "dc:author"
	case m.feed.atom:
		return cmp.Or(renamedInAtom[e.name], e.name)
	case e.name == "link" && e.attrs["rel"]+e.attrs["type"] != "":
		return "atom:link"
	}
	return cmp.Or(renamedInRSS[e.name], e.name)
}

// linkAttributes returns those of an element that points to a page or a file. Its URL
// is put in both of the attributes that gofeed may look in.
func (m *mender) linkAttributes(e element) []string {
	address := cmp.Or(e.attrs["href"], e.attrs["url"])
	if address == "" && e.children == 0 {
		address = m.words(e)
	}
	address = source.Resolve(e.base, address)
	if e.local == "enclosure" {
		e.attrs["rel"] = "enclosure"
	}
	return []string{
		"url", address,
		"href", address,
		"rel", e.attrs["rel"],
		"type", e.attrs["type"],
		"length", cmp.Or(e.attrs["length"], e.attrs["filesize"]),
		"medium", e.attrs["medium"],
		"duration", e.attrs["duration"],
	}
}

func (m *mender) writeStart(name string, attrs []string) {
	m.out.WriteString("<" + name)
	for i := 0; i < len(attrs); i += 2 {
		key, value := attrs[i], html.EscapeString(attrs[i+1])
		if key == "href" {
			value = verbatim + value
		}
		if value != "" {
			m.out.WriteString(" " + key + `="` + value + `"`)
		}
	}
	m.out.WriteString(">")
}
