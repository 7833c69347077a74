package feed

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// The kinds of token.
type tokenKind int

const (
	endOfData  tokenKind = iota // also inside a section or comment that never ends
	textToken                   // with its entities
	cdataToken                  // a whole CDATA section
	comment
	instruction // a processing instruction
	strayLess   // a "<" that starts no tag, or an end tag that closes nothing
	startTag
	endTag // closes the innermost element; it is empty if that has no end tag of its own
)

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

// A scanner splits XML into tokens, and forgives what publishers get wrong.
// Each start tag gets its end tag, so elements always nest. It copies nothing.
type scanner struct {
	data       []byte
	start, end int      // of the token
	tag        tag      // the last that was read
	open       [][]byte // the names of the open elements
	closeTo    int      // how many of those stay open after the tag
	endTagSize int      // of the end tag that closes the others
}

func (s *scanner) token() []byte { return s.data[s.start:s.end] }

func (s *scanner) next() tokenKind {
	s.start = s.end
	if len(s.open) > s.closeTo {
		return s.closeElement()
	}
	rest := s.data[s.start:]
	kind, size := textOrSection(rest)
	if kind != strayLess || !s.tag.read(rest) {
		s.end += size
		return kind
	}
	if !s.tag.closing {
		s.end += len(s.tag.raw)
		s.open = append(s.open, s.tag.name)
		s.endTagSize = 0
		if !s.tag.empty {
			s.closeTo++
		}
		return startTag
	}
	for depth, name := range slices.Backward(s.open) {
		if bytes.Equal(name, s.tag.name) {
			s.closeTo = depth
			s.endTagSize = len(s.tag.raw)
			return s.closeElement()
		}
	}
	s.end++
	return strayLess
}

func (s *scanner) closeElement() tokenKind {
	s.open = s.open[:len(s.open)-1]
	if len(s.open) == s.closeTo {
		s.end += s.endTagSize
	}
	return endTag
}

// skipElement goes from a start tag to its end tag. It returns all between them,
// and how many elements that is.
func (s *scanner) skipElement() (inner []byte, children int) {
	start, depth := s.end, len(s.open)
	for kind := s.next(); kind != endOfData && len(s.open) >= depth; kind = s.next() {
		if kind == startTag && len(s.open) == depth+1 {
			children++
		}
	}
	return s.data[start:s.start], children
}

// textOrSection measures the token that data starts with. It takes a tag for a stray "<".
func textOrSection(data []byte) (kind tokenKind, size int) {
	switch {
	case len(data) == 0:
		return endOfData, 0
	case data[0] != '<':
		text, _, _ := bytes.Cut(data, []byte("<"))
		return textToken, len(text)
	case bytes.HasPrefix(data, []byte(cdataStart)):
		return section(cdataToken, data, cdataEnd)
	case bytes.HasPrefix(data, []byte("<!--")):
		return section(comment, data, "-->")
	case bytes.HasPrefix(data, []byte("<?")):
		// Looking no further than the next one keeps a scan linear.
		before, _, _ := bytes.Cut(data[2:], []byte("<?"))
		if end := bytes.Index(before, []byte("?>")); end >= 0 && !bytes.Contains(before[:end], []byte("</")) {
			return instruction, end + len("<??>")
		}
	}
	return strayLess, 1
}

func section(kind tokenKind, data []byte, end string) (tokenKind, int) {
	i := bytes.Index(data[2:], []byte(end))
	if i < 0 {
		return endOfData, 0
	}
	return kind, 2 + i + len(end)
}

// A tag is an XML start or end tag. Its fields point into the document.
type tag struct {
	raw     []byte
	name    []byte
	attrs   []attribute
	closing bool // </name>
	empty   bool // <name/>
}

type attribute struct{ raw, name, value []byte }

// read fills t from the "<" that data starts with, and reports whether a tag
// starts there. An attribute may lack its quotes or its value. It never looks
// past the next "<", which keeps a scan linear.
func (t *tag) read(data []byte) bool {
	if next := bytes.IndexByte(data[1:], '<'); next >= 0 {
		data = data[:next+1]
	}
	*t = tag{attrs: t.attrs[:0]}
	rest, closing := bytes.CutPrefix(data[1:], []byte("/"))
	t.closing = closing
	t.name, rest = cutName(rest)
	if t.name == nil {
		return false
	}
	for len(t.attrs) <= maxAttributes {
		rest = skipSpace(rest)
		if !closing && bytes.HasPrefix(rest, []byte("/>")) {
			t.empty = true
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] == '>' {
			t.raw = data[:len(data)-len(rest)+1]
			return true
		}
		a, ok := readAttribute(rest)
		if !ok || closing {
			break
		}
		t.attrs = append(t.attrs, a)
		rest = rest[len(a.raw):]
	}
	return false
}

func readAttribute(data []byte) (a attribute, ok bool) {
	name, rest := cutName(data)
	if name == nil {
		return a, false
	}
	a.name = name
	if value, assigned := bytes.CutPrefix(skipSpace(rest), []byte("=")); assigned {
		value = skipSpace(value)
		if len(value) > 0 && (value[0] == '"' || value[0] == '\'') {
			a.value, rest, ok = bytes.Cut(value[1:], value[:1])
			if !ok {
				return a, false
			}
		} else {
			rest = bytes.TrimLeft(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:-")
			a.value = value[:len(value)-len(rest)]
			if len(a.value) == 0 {
				return a, false
			}
		}
	}
	a.raw = data[:len(data)-len(rest)]
	return a, true
}

// cutName returns the XML name that data starts with, or nil.
func cutName(data []byte) (name, rest []byte) {
	end, colons := 0, 0
	for end < len(data) {
		if c := data[end] | 0x20; c >= 'a' && c <= 'z' {
			end++
			continue
		}
		r, size := utf8.DecodeRune(data[end:])
		inner := r >= '0' && r <= '9' || r == '-' || r == '.' || r == ':'
		if r != '_' && !unicode.IsLetter(r) && (end == 0 || !inner) {
			break
		}
		if r == ':' {
			colons++
		}
		end += size
	}
	if end == 0 || colons > 1 {
		return nil, data
	}
	return data[:end], data[end:]
}

func skipSpace(data []byte) []byte {
	for len(data) > 0 && data[0] <= ' ' {
		data = data[1:]
	}
	return data
}

// is reports whether the tag has the given name, whatever its prefix and case.
func (t *tag) is(local string) bool {
	name := t.localName()
	return len(name) == len(local) && bytes.EqualFold(name, []byte(local))
}

func (t *tag) attr(name string) []byte {
	for _, a := range t.attrs {
		if string(a.name) == name {
			return a.value
		}
	}
	return nil
}

func (t *tag) localName() []byte { return t.name[bytes.IndexByte(t.name, ':')+1:] }

// prefix includes the colon.
func (t *tag) prefix() string { return string(t.name[:bytes.IndexByte(t.name, ':')+1]) }
