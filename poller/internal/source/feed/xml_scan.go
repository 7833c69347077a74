package feed

import (
	"bytes"
	"slices"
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
