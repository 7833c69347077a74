package feed

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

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

func (t *tag) prefix() []byte { return t.name[:max(bytes.IndexByte(t.name, ':'), 0)] }
