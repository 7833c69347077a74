// Package text makes untrusted text fit for one line of a message or terminal.
package text

import (
	"strings"
	"unicode"
)

// Line returns s as valid UTF-8 on one line, with single spaces, and without
// the control characters that would move a cursor or reorder what is shown.
func Line(s string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return -1
		}
		return r
	}, s)), " ")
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
