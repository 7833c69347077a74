package source

import (
	"bytes"
	"errors"
	"fmt"
)

// The limits on any document.
const (
	MaxEntries = 50_000
	MaxDepth   = 256
	MaxNodes   = 1_000_000 // elements and attributes, or JSON values
)

// AskPublisher ends an error that a feed's owner cannot mend.
const AskPublisher = "; if it lasts, tell the publisher"

// The errors for a document that is past a limit, or ends too early.
var (
	ErrTooMany      = errors.New("the document has more than the limit of 50,000 entries; ask the publisher for a shorter feed")
	ErrTooDeep      = fmt.Errorf("the document is nested deeper than the limit of %d levels%s", MaxDepth, AskPublisher)
	ErrTooIntricate = errors.New("the document is too intricate to parse (the limit is 1,000,000 elements and attributes); ask the publisher for a shorter feed")
	ErrCutOff       = errors.New("the document is cut off before its end" + AskPublisher)
)

// IsJSON reports whether data starts as an object or an array does.
func IsJSON(data []byte) bool {
	data = bytes.TrimLeftFunc(data, func(r rune) bool { return r <= ' ' })
	return len(data) > 0 && (data[0] == '{' || data[0] == '[')
}

// CheckJSON enforces the limits before anything is allocated.
func CheckJSON(data []byte) error {
	depth, nodes, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ',':
			nodes++
		case c == '{' || c == '[':
			nodes++
			depth++
			if depth > MaxDepth {
				return ErrTooDeep
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	switch {
	case depth > 0:
		return ErrCutOff
	case nodes > MaxNodes:
		return ErrTooIntricate
	}
	return nil
}

// MarkupMemory is [Source.Memory] for a source that keeps no tree.
func MarkupMemory(body []byte) int64 {
	const perTag = 50
	return int64(2*len(body) + perTag*bytes.Count(body, []byte("<")))
}
