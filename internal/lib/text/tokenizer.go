package text

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// A spareTokenizer saves the 4 KB that each new tokenizer allocates. The library cannot
// reset one, but a copy of an unused one starts afresh in the same buffer.
type spareTokenizer struct {
	source strings.Reader
	unused *html.Tokenizer
}

var spareTokenizers = sync.Pool{New: func() any {
	spare := &spareTokenizer{}
	spare.unused = html.NewTokenizer(&spare.source)
	return spare
}}

// start returns a tokenizer that is valid until release.
func (s *spareTokenizer) start(fragment string) html.Tokenizer {
	s.source.Reset(fragment)
	return *s.unused
}

func (s *spareTokenizer) release() {
	s.source.Reset("") // The pool must not keep a large fragment alive.
	spareTokenizers.Put(s)
}
