package feed

import (
	"bytes"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// An outliner makes one pass over an XML feed. It enforces the limits, finds
// the entries and hashes them, and reads nothing inside them.
type outliner struct {
	scanner
	feed    xmlFeed
	outline outline

	expander *expander
	scopes   []scope // of the open elements
	seed     uint64  // of raw hashes: all outside an entry that changes its meaning
	nodes    int
	channel  bool // is open
	isFeed   bool // the root is Atom's, or has a channel
	stray    bool // an entry stands where none is read

	entry  part
	nested bool // the open entry holds another
	hasher rawHasher
	head   part // the open child of the channel that is no entry
}

// A part is an element that is read later.
type part struct {
	depth int // zero if none is open
	start int
}

func outlineXML(data []byte, base *url.URL) (*outline, error) {
	data, declared, err := readProlog(data)
	if err != nil {
		return nil, err
	}
	o := &outliner{
		scanner:  scanner{data: data},
		feed:     xmlFeed{entities: declared},
		expander: newExpander(declared, data),
		scopes:   []scope{{base: base}},
	}
	for {
		kind := o.next()
		switch kind {
		case endOfData:
			err = ErrCutOff
		case startTag:
			err = o.startElement()
		case endTag:
			err = o.endElement()
		case strayLess:
			err = o.checkBrokenTag()
		}
		if err != nil {
			return nil, err
		}
		if o.entry.depth > 0 {
			o.hasher.note(&o.scanner, kind, o.feed.atom)
		}
		if len(o.open) == 0 {
			return o.finish()
		}
	}
}

func (o *outliner) finish() (*outline, error) {
	switch {
	case len(o.outline.Items) > 0:
	case o.stray:
		return nil, source.Malformed(errors.New("its entries are not where RSS or Atom has them"))
	case !o.isFeed:
		return nil, errNotFeed
	}
	out := &o.outline
	out.Format = "rss"
	if o.feed.atom {
		out.Format = "atom"
	}
	out.Title, out.SiteURL = o.feed.readHead()
	out.Hints = o.feed.hints()
	out.hasEntities = len(o.feed.entities) > 0
	out.Read = func(i int) *source.Post {
		return o.feed.post(readElement(out.Items[i], o.feed.scopes[i], o.feed.entities))
	}
	return out, nil
}

// atEntry reports whether the tag has an entry's name, inside as many elements as an entry is.
func (o *outliner) atEntry(parents int) bool {
	if o.feed.atom {
		return parents == 1 && o.tag.is("entry")
	}
	return (parents == 1 || parents == 2 && o.channel) && o.tag.is("item")
}

func (o *outliner) checkBrokenTag() error {
	switch {
	case o.tag.closing || !o.atEntry(len(o.open)):
		return nil
	case bytes.IndexByte(o.data[o.start:], '>') < 0:
		return ErrCutOff
	}
	return source.Malformed(errors.New("an entry's start tag is broken"))
}

func (o *outliner) startElement() error {
	t, depth := &o.tag, len(o.open)
	outer := o.scopes[depth-1]
	inner := outer.enter(t, o.expander)
	o.nodes += 1 + len(t.attrs)
	switch {
	case depth > maxDepth:
		return errTooDeep
	case o.nodes > maxNodes, inner.namespaces != nil && inner.namespaces.count > maxNamespaces:
		return errTooIntricate
	}

	var err error
	switch {
	case o.entry.depth > 0:
		o.startInEntry(inner, outer)
	case depth == 1:
		err = o.startRoot(&inner)
	case depth == 2 && !o.feed.atom && t.is("channel"):
		o.channel = true
		o.isFeed = true
		o.adopt(&inner)
	case o.atEntry(depth-1) && inner.vocabulary(t) == "":
		err = o.startEntry(inner, outer)
	case t.is("item") || t.is("entry"):
		o.stray = o.stray || slices.Contains([]string{"", "atom", foreign}, inner.vocabulary(t))
	case o.feed.atom && depth == 2, o.channel && depth == 3:
		o.head = part{depth, o.start}
	}
	o.scopes = append(o.scopes, inner)
	return err
}

func (o *outliner) startRoot(s *scope) error {
	o.feed.atom = o.tag.is("feed")
	o.isFeed = o.feed.atom
	s.atom = o.feed.atom
	switch {
	case o.feed.atom, o.tag.is("rss"), o.tag.is("rdf"):
		o.adopt(s)
		return nil
	case text.IsElement(strings.ToLower(string(o.tag.name))):
		return errPage
	}
	return errNotFeed
}

// adopt notes the root or the channel. Whatever namespace the publisher put it
// in is the feed's own.
func (o *outliner) adopt(s *scope) {
	s.declare(string(o.tag.prefix()), "")
	if s.vocabulary(&tag{}) == foreign {
		s.declare("", "")
	}
	o.seed = o.seed*31 + xxhash.Sum64(o.tag.raw) + xxhash.Sum64String(s.base.String())
}

func (o *outliner) startEntry(inner, outer scope) error {
	if len(o.outline.Items) == source.MaxEntries {
		return source.ErrTooMany
	}
	o.entry = part{len(o.open), o.start}
	o.nested = false
	o.feed.scopes = append(o.feed.scopes, outer)
	o.hasher.reset(o.start, o.seed)
	if inner.base != outer.base {
		o.hasher.addBase(inner.base)
	}
	return nil
}

func (o *outliner) startInEntry(inner, outer scope) {
	if len(o.open) != o.entry.depth+1 {
		return
	}
	o.nested = o.nested || bytes.Equal(o.tag.name, o.open[o.entry.depth-1])
	if inner.base != outer.base && o.tag.is("link") {
		o.hasher.addBase(inner.base)
	}
}

func (o *outliner) endElement() error {
	depth := len(o.open) + 1
	o.scopes = o.scopes[:depth]
	o.channel = o.channel && depth > 2
	switch depth {
	case o.head.depth:
		o.feed.addToHead(o.data[o.head.start:o.end], o.scopes[depth-1])
		o.head = part{}
	case o.entry.depth:
		if o.nested && len(o.token()) == 0 {
			return source.Malformed(errors.New("an entry lacks its end tag, and hides those after it"))
		}
		o.outline.Items = append(o.outline.Items, o.data[o.entry.start:o.end])
		o.outline.Raws = append(o.outline.Raws, o.hasher.sum(&o.scanner))
		o.entry = part{}
	}
	return nil
}
