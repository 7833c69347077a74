package poller

import (
	"bytes"
	"errors"
	"net/url"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// An outline is what one quick pass learns of an XML feed. The pass enforces
// the limits that gofeed lacks, mends what would fail or silently end gofeed's
// parse, and notes what gofeed's model leaves out.
type outline struct {
	xml     []byte // the mended root element
	atom    bool
	base    *url.URL // in force for the feed's own elements
	spans   []span
	ordered bool // gofeed will list the entries in the order of spans
}

// A span is one entry's place in the mended document.
type span struct {
	start, end int
	raw        hash
	about      string   // rdf:about
	base       *url.URL // from xml:base, which gofeed resolves wrongly when it ends in a file name

	title, link, summary, content field
}

// A field is what the attributes of an entry's child say about it.
type field struct {
	base  *url.URL // nil for the entry's
	plain bool     // type="text"
}

type element struct {
	name []byte
	base *url.URL
	text int // bytes of text directly inside, so far

	namespaces int // declared on it and around it
}

type scanner struct {
	outline
	tag        tag
	open       []element
	seed       uint64 // of raw hashes: all outside an entry that changes how it reads
	inChannel  bool
	hasChannel bool
	entryDepth int    // of the entry that is open, or zero
	nested     bool   // that entry holds another
	firstDepth int    // of the first entry
	field      *field // the child of the entry that is open, if it is of interest
	stray      bool   // an item or entry stands where none is read
	nodes      int
	copying    int64 // bytes that gofeed would copy, to join pieces of text and to inherit namespaces
}

// scanXML outlines data, writing the mended document to dst.
func scanXML(dst, data []byte, base *url.URL) (outline, error) {
	s := scanner{outline: outline{xml: dst, base: base, ordered: true}}
	for {
		next := bytes.IndexByte(data, '<')
		if next < 0 || next == len(data)-1 {
			break
		}
		s.text(data[:next])
		var err error
		if data, err = s.markup(data[next:]); err != nil {
			return outline{}, err
		}
		switch {
		case s.nodes > maxNodes || s.copying > maxCopying:
			return outline{}, errTooIntricate
		case s.nodes == 0 || len(s.open) > 0:
		case s.stray && len(s.spans) == 0:
			return outline{}, malformed(errors.New("its entries are not where RSS or Atom has them"))
		case !s.atom && !s.hasChannel && len(s.spans) == 0:
			return outline{}, errNotFeed
		default:
			return s.outline, nil
		}
	}
	if s.nodes == 0 && data != nil {
		return outline{}, errNotFeed
	}
	return outline{}, errCutOff
}

func (s *scanner) text(text []byte) {
	if len(s.open) == 0 || len(text) == 0 {
		return
	}
	s.countText(len(text))
	if bytes.Contains(text, []byte("]]>")) {
		text = bytes.ReplaceAll(text, []byte("]]>"), []byte("]]&gt;"))
	}
	s.xml = append(s.xml, text...)
}

func (s *scanner) countText(size int) {
	if depth := len(s.open); depth > 2 || depth == 2 && !s.inChannel {
		s.open[depth-1].text += size
		s.copying += int64(s.open[depth-1].text)
	}
}

// markup takes what starts at a "<" and returns the rest, or nil if the
// document ends inside it.
func (s *scanner) markup(data []byte) (rest []byte, err error) {
	switch {
	case bytes.HasPrefix(data, []byte("<![CDATA[")):
		_, rest, _ = bytes.Cut(data, []byte("]]>"))
		if len(s.open) > 0 {
			s.countText(len(data) - len(rest))
			s.xml = append(s.xml, data[:len(data)-len(rest)]...)
		}
		return rest, nil
	case len(s.open) == 0 && bytes.EqualFold(data[:min(len(data), 14)], []byte("<!doctype html")):
		return nil, errPage
	case len(s.open) == 0 && (data[1] == '!' || data[1] == '?'), bytes.HasPrefix(data, []byte("<!--")):
		return skipDeclaration(data), nil
	case !s.tag.read(data):
		if !s.tag.closing && s.isEntry() && bytes.IndexByte(data, '>') >= 0 {
			return nil, malformed(errors.New("an entry's start tag is broken"))
		}
	case !s.tag.closing:
		return data[len(s.tag.raw):], s.start()
	default:
		if closed, err := s.end(); closed {
			return data[len(s.tag.raw):], err
		}
	}
	// A "<" that starts no tag, or an end tag that closes nothing, is text.
	s.text([]byte("&lt;"))
	return data[1:], nil
}

func (s *scanner) isEntry() bool {
	if s.atom {
		return len(s.open) == 1 && s.tag.is("entry")
	}
	return (len(s.open) == 1 || len(s.open) == 2 && s.inChannel) && s.tag.is("item")
}

func (s *scanner) start() error {
	t, depth := &s.tag, len(s.open)+1
	if depth > maxDepth {
		return errTooDeep
	}
	s.nodes += 1 + len(t.attrs)
	base, namespaces := s.base, 0
	if depth > 1 {
		base, namespaces = s.open[depth-2].base, s.open[depth-2].namespaces
	}
	for _, a := range t.attrs {
		if bytes.HasPrefix(a.name, []byte("xmlns")) {
			namespaces++
		}
	}
	s.copying += int64(namespaces) * 256 // a map entry takes as long as that many bytes
	ownBase := t.attr("xml:base")
	if ownBase != nil {
		base = rebase(base, unescape(string(ownBase)))
	}

	switch {
	case depth == 1:
		if s.atom = t.is("feed"); !s.atom && !t.is("rss") && !t.is("rdf") {
			if isHTMLElement(bytes.ToLower(t.name)) {
				return errPage
			}
			return errNotFeed
		}
		s.enter(base)
	case depth == 2 && !s.atom && t.is("channel"):
		s.inChannel, s.hasChannel = true, true
		s.enter(base)
	case s.isEntry():
		if len(s.spans) == maxEntries {
			return errTooMany
		}
		if len(s.spans) == 0 {
			s.firstDepth = depth
		}
		s.entryDepth, s.ordered = depth, s.ordered && depth == s.firstDepth
		s.spans = append(s.spans, span{start: len(s.xml), base: base, about: unescape(string(t.attr("rdf:about")))})
	case s.entryDepth > 0 && depth == s.entryDepth+1:
		s.startField()
	case s.entryDepth == 0 && (string(t.name) == "item" || t.is("entry")):
		s.stray = true
	}
	if s.field != nil && ownBase != nil {
		s.field.base = base
	}

	s.writeStart(ownBase != nil)
	s.open = append(s.open, element{name: t.name, base: base, namespaces: namespaces})
	if t.empty {
		s.closeTo(depth - 1)
	}
	return nil
}

// enter notes the root or the channel.
func (s *scanner) enter(base *url.URL) {
	s.base = base
	s.seed = s.seed*31 + xxhash.Sum64(s.tag.raw) + xxhash.Sum64String(base.String())
}

func (s *scanner) startField() {
	t, entry := &s.tag, &s.spans[len(s.spans)-1]
	s.field, s.nested = nil, s.nested || bytes.Equal(t.name, s.open[s.entryDepth-1].name)
	switch rel := t.attr("rel"); {
	case !t.is("encoded") && bytes.IndexByte(t.name, ':') != bytes.IndexByte(s.open[s.entryDepth-1].name, ':'):
		// An extension's, such as media:title.
	case t.is("title"):
		s.field = &entry.title
	case t.is("link") && (rel == nil || string(rel) == "alternate"):
		s.field = &entry.link
	case t.is("summary"), t.is("description"):
		s.field = &entry.summary
	case t.is("content"), t.is("encoded"):
		s.field = &entry.content
	}
	if s.field != nil {
		kind := string(t.attr("type"))
		s.field.plain = kind == "text" || kind == "text/plain"
	}
}

// writeStart copies a start tag, less what would make gofeed build a tree of
// the HTML inside. Told that escaped HTML is text, gofeed only unescapes it.
func (s *scanner) writeStart(hasBase bool) {
	t := &s.tag
	escaped := s.atom && len(s.open) <= 2 && string(t.attr("type")) == "html"
	if !hasBase && !escaped {
		s.xml = append(s.xml, t.raw...)
		return
	}
	s.xml = append(append(s.xml, '<'), t.name...)
	for _, a := range t.attrs {
		switch {
		case escaped && string(a.name) == "type":
			s.xml = append(s.xml, ` type="text"`...)
		case string(a.name) != "xml:base":
			s.xml = append(append(s.xml, ' '), a.raw...)
		}
	}
	if t.empty {
		s.xml = append(s.xml, '/')
	}
	s.xml = append(s.xml, '>')
}

// end closes the element that the tag names and, as encoding/xml does, those
// left open inside it. It reports whether there is such an element.
func (s *scanner) end() (closed bool, err error) {
	for i, e := range slices.Backward(s.open) {
		if bytes.Equal(e.name, s.tag.name) {
			if i+1 < s.entryDepth {
				s.ordered = false // the entry has no end tag of its own, so it cannot be cut out
				if s.nested {
					err = malformed(errors.New("an entry lacks its end tag, and hides those after it"))
				}
			}
			s.xml = append(s.xml, s.tag.raw...)
			s.closeTo(i)
			return true, err
		}
	}
	return false, nil
}

func (s *scanner) closeTo(depth int) {
	s.open = s.open[:depth]
	s.inChannel = s.inChannel && depth >= 2
	if depth <= s.entryDepth {
		s.field = nil
	}
	if depth < s.entryDepth {
		entry := &s.spans[len(s.spans)-1]
		entry.end, s.entryDepth, s.nested = len(s.xml), 0, false
		seed := s.seed
		for _, base := range [...]*url.URL{entry.base, entry.link.base} {
			if base != nil && base != s.base {
				seed = seed*31 + xxhash.Sum64String(base.String())
			}
		}
		entry.raw = shorten(xxhash.Sum64(s.xml[entry.start:entry.end]) ^ seed)
	}
}
