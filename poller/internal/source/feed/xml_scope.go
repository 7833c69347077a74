package feed

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// vocabularies gives the prefix by which this package knows a namespace,
// whichever the publisher chose. RSS has none.
var vocabularies = map[string]string{
	"":                         "",
	"http://purl.org/rss/1.0/": "",
	"http://channel.netscape.com/rdf/simple/0.9/": "",
	"http://my.netscape.com/rdf/simple/0.9/":      "",
	"http://www.w3.org/1999/02/22-rdf-syntax-ns#": "",
	"http://www.w3.org/2005/atom":                 "atom",
	"http://purl.org/atom/ns#":                    "atom",
	"http://purl.org/rss/1.0/modules/content/":    "content",
	"http://purl.org/dc/elements/1.1/":            "dc",
	"http://purl.org/dc/terms/":                   "dcterms",
	"http://search.yahoo.com/mrss":                "media",
	"http://search.yahoo.com/mrss/":               "media",
	"http://www.itunes.com/dtds/podcast-1.0.dtd":  "itunes",
}

// foreign is the prefix of an element in a default namespace that is not known.
const foreign = "?"

// A scope is what an element inherits from those around it.
type scope struct {
	base       *url.URL
	hasBase    bool // base is from an xml:base, and not just the feed's URL
	atom       bool // the feed is Atom, whose elements then need no prefix
	namespaces *namespace
}

// A namespace is one declaration, in a list of all that are in force.
type namespace struct {
	prefix     string // as the publisher wrote it
	vocabulary string
	outer      *namespace
	count      int // of this one and those outside it
}

// enter returns the scope inside an element.
func (s scope) enter(t *tag, x *expander) scope {
	for _, a := range t.attrs {
		switch {
		case string(a.name) == "xml:base":
			s.base = source.Rebase(s.base, x.decode(a.value))
			s.hasBase = true
		case string(a.name) == "xmlns":
			s.declare("", vocabularyOf(x.decode(a.value), foreign))
		case bytes.HasPrefix(a.name, []byte("xmlns:")):
			prefix := string(a.name[len("xmlns:"):])
			s.declare(prefix, vocabularyOf(x.decode(a.value), prefix))
		}
	}
	return s
}

func vocabularyOf(uri, ifUnknown string) string {
	if vocabulary, known := vocabularies[strings.ToLower(strings.TrimSpace(uri))]; known {
		return vocabulary
	}
	return ifUnknown
}

func (s *scope) declare(prefix, vocabulary string) {
	n := &namespace{prefix: prefix, vocabulary: vocabulary, outer: s.namespaces, count: 1}
	if n.outer != nil {
		n.count += n.outer.count
	}
	s.namespaces = n
}

// vocabulary returns that of an element in this scope, or "" for the feed's
// own. A prefix that nobody declared is taken at its word.
func (s scope) vocabulary(t *tag) string {
	prefix := t.prefix()
	n := s.namespaces
	for n != nil && n.prefix != string(prefix) {
		n = n.outer
	}
	if n == nil {
		return string(prefix)
	}
	if s.atom && n.vocabulary == "atom" {
		return ""
	}
	return n.vocabulary
}

// name returns an element's name in lower case, such as "title" or "dc:date".
func (s scope) name(t *tag) string {
	local := strings.ToLower(string(t.localName()))
	if vocabulary := s.vocabulary(t); vocabulary != "" {
		return vocabulary + ":" + local
	}
	return local
}
