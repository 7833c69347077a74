package feed

import (
	"bytes"
	"net/url"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A rawHasher hashes the bytes of one XML entry, so that it need not be read
// when it comes again.
//
// The hash is stored, so the few tokens that are not hashed as they are written
// must stay as below.
type rawHasher struct {
	digest xxhash.Digest
	seed   uint64
	hashed int // the position in the document up to which digest has it
}

func (h *rawHasher) reset(start int, seed uint64) {
	h.digest.Reset()
	h.seed = seed
	h.hashed = start
}

func (h *rawHasher) addBase(base *url.URL) {
	h.seed = h.seed*31 + xxhash.Sum64String(base.String())
}

// note takes each token of the entry.
func (h *rawHasher) note(s *scanner, kind tokenKind, atom bool) {
	switch kind {
	case comment:
		h.replace(s, nil)
	case strayLess, instruction:
		h.replace(s, append([]byte("&lt;"), s.token()[1:]...))
	case textToken:
		if bytes.Contains(s.token(), []byte(cdataEnd)) {
			h.replace(s, bytes.ReplaceAll(s.token(), []byte(cdataEnd), []byte("]]&gt;")))
		}
	case startTag:
		isHTML := atom && len(s.open) <= 3 && string(s.tag.attr("type")) == "html"
		if isHTML || s.tag.attr("xml:base") != nil {
			h.replace(s, hashedTag(&s.tag, isHTML))
		}
	}
}

// hashedTag returns a start tag without xml:base, and with "text" for the type "html".
func hashedTag(t *tag, isHTML bool) []byte {
	out := append([]byte("<"), t.name...)
	for _, a := range t.attrs {
		switch {
		case isHTML && string(a.name) == "type":
			out = append(out, ` type="text"`...)
		case string(a.name) != "xml:base":
			out = append(out, ' ')
			out = append(out, a.raw...)
		}
	}
	if t.empty {
		out = append(out, '/')
	}
	return append(out, '>')
}

// replace hashes other bytes in place of the scanner's token.
func (h *rawHasher) replace(s *scanner, with []byte) {
	_, _ = h.digest.Write(s.data[h.hashed:s.start]) // it never fails
	_, _ = h.digest.Write(with)
	h.hashed = s.end
}

// sum ends the entry with the scanner's token.
func (h *rawHasher) sum(s *scanner) packed.Hash {
	h.replace(s, s.token())
	return packed.Shorten(h.digest.Sum64() ^ h.seed)
}
