// Package text makes untrusted text fit for one line of a message or terminal.
package text

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as valid UTF-8 on one line, with single spaces, and without
// the control characters that would move a cursor or reorder what is shown.
func Line(s string) string {
	return singleSpaced([]byte(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return -1
		}
		return r
	}, s)))
}

// singleSpaced returns the words of s with one space between them. It overwrites s.
func singleSpaced(s []byte) string {
	out := s[:0]
	for len(s) > 0 {
		size, space := wordsAndSpace(s)
		out = append(out, s[:size]...)
		if len(out) > 0 && out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
		s = s[size+space:]
	}
	return string(bytes.TrimSuffix(out, []byte(" ")))
}

// wordsAndSpace returns the size of some single-spaced words at the start of s,
// and that of the space that follows them. Only at the end of s is there none.
func wordsAndSpace(s []byte) (size, space int) {
	for size < len(s) {
		r, width := utf8.DecodeRune(s[size:])
		if unicode.IsSpace(r) {
			return size, width
		}
		size += width
		if r < utf8.RuneSelf {
			size += asciiRun(s[size:])
		}
	}
	return size, 0
}

// Clip makes untrusted text fit for one line of at most limit characters. It reads
// only the start of s, however long that is.
func Clip(s string, limit int) string {
	return Cut(Line(Cut(s, 4*limit)), limit)
}

// Cut returns at most limit characters of s, ending in "…" if any were dropped.
func Cut(s string, limit int) string {
	if limit <= 0 {
		return ""
	}
	count, last := 0, 0
	for i := range s {
		if count == limit {
			return strings.TrimRightFunc(s[:last], unicode.IsSpace) + "…"
		}
		count, last = count+1, i
	}
	return s
}
