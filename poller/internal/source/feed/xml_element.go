package feed

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// An element is part of one entry's tree. A nil element is empty.
type element struct {
	scope
	name     string // see scope.name
	attrs    []attribute
	inner    []byte // all between its tags
	children []*element
	expander *expander
}

// maxTreeDepth reaches a media:thumbnail in a media:content in a media:group.
// Deeper elements are markup, which is read from inner.
const maxTreeDepth = 4

// readElement returns the tree of the element that data starts with. An
// outliner has checked it against the limits.
func readElement(data []byte, outer scope, declared entities) *element {
	s := &scanner{data: data}
	s.next()
	return readChildren(s, outer, newExpander(declared, data))
}

// readChildren reads from the scanner's start tag to its end tag.
func readChildren(s *scanner, outer scope, x *expander) *element {
	e := &element{scope: outer.enter(&s.tag, x), attrs: slices.Clone(s.tag.attrs), expander: x}
	e.name = e.scope.name(&s.tag)
	start, depth := s.end, len(s.open)
	for {
		kind := s.next()
		if kind == endOfData || len(s.open) < depth {
			e.inner = s.data[start:s.start]
			return e
		}
		if kind == startTag && depth < maxTreeDepth {
			e.children = append(e.children, readChildren(s, e.scope, x))
		}
	}
}

// all returns the children that have one of the names.
func (e *element) all(names ...string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		if e == nil {
			return
		}
		for _, child := range e.children {
			if slices.Contains(names, child.name) && !yield(child) {
				return
			}
		}
	}
}

// first returns a child that is not empty, preferring the earlier names, or nil.
func (e *element) first(names ...string) *element {
	for _, name := range names {
		for child := range e.all(name) {
			inner := bytes.TrimSpace(child.inner)
			if len(inner) > 0 && string(inner) != cdataStart+cdataEnd {
				return child
			}
		}
	}
	return nil
}

// attr returns the value of an attribute, whatever its prefix and case.
func (e *element) attr(name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.attrs {
		local := a.name[bytes.IndexByte(a.name, ':')+1:]
		if bytes.EqualFold(local, []byte(name)) {
			return strings.TrimSpace(e.expander.decode(a.value))
		}
	}
	return ""
}

// text returns the element's characters. Tags inside it stay, since RSS often
// has HTML that nobody escaped.
func (e *element) text() string {
	if e == nil {
		return ""
	}
	out := make([]byte, 0, len(e.inner))
	for rest := e.inner; len(rest) > 0; {
		kind, size := textOrSection(rest)
		switch kind {
		case endOfData:
			size = len(rest)
		case cdataToken:
			out = append(out, rest[len(cdataStart):size-len(cdataEnd)]...)
		case textToken, strayLess:
			out = text.AppendUnescaped(out, e.expander.expand(rest[:size]))
		}
		rest = rest[size:]
	}
	return string(withoutCDATA(bytes.TrimSpace(out)))
}

// withoutCDATA unwraps a CDATA section that was escaped along with its text.
func withoutCDATA(s []byte) []byte {
	if bytes.HasPrefix(s, []byte(cdataStart)) && bytes.HasSuffix(s, []byte(cdataEnd)) {
		return bytes.TrimSpace(s[len(cdataStart) : len(s)-len(cdataEnd)])
	}
	return s
}

// address returns the URL in the first of the attributes that has one, or else
// in the element's text. It is resolved, but not yet judged safe.
func (e *element) address(attrs ...string) string {
	if e == nil {
		return ""
	}
	for _, name := range attrs {
		if ref := e.attr(name); ref != "" {
			return source.Resolve(e.base, ref)
		}
	}
	if len(e.children) > 0 {
		return e.first("url").address()
	}
	return source.Resolve(e.base, e.text())
}

// xhtml returns the XHTML inside the element as HTML, which has no prefixes
// and no CDATA sections.
func (e *element) xhtml() string {
	var out bytes.Buffer
	s := &scanner{data: e.inner}
	for {
		switch s.next() {
		case endOfData:
			return strings.TrimSpace(out.String())
		case textToken:
			out.Write(e.expander.expand(s.token()))
		case strayLess:
			out.WriteString("&lt;")
		case cdataToken:
			out.WriteString(html.EscapeString(string(s.data[s.start+len(cdataStart) : s.end-len(cdataEnd)])))
		case startTag:
			out.WriteByte('<')
			out.Write(s.tag.localName())
			out.Write(e.expander.expand(s.tag.raw[1+len(s.tag.name):]))
		case endTag:
			if len(s.token()) > 0 {
				fmt.Fprintf(&out, "</%s>", s.tag.localName())
			}
		}
	}
}
