package parse

import (
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// shared is what the documents of one outline have worked out, by the index of
// the entry in that outline. Nothing in it depends on a memory.
type shared struct {
	identities map[int]identity.Entry
	entries    map[int]model.Entry
}

// For returns the document as it would have been read with another memory,
// without parsing it again. The two share their work, so they must not be used
// at the same time.
func (d *Document) For(m *identity.Memory) (doc *Document, err error) {
	defer recoverAsMalformed(&doc, &err)
	if d.shared == nil {
		d.shared = &shared{map[int]identity.Entry{}, map[int]model.Entry{}}
	}
	var former formerReading
	if m.HasFormat1() && d.format1 != nil {
		former = d.format1()
	}
	doc = new(*d)
	doc.list(m, former)
	return doc, nil
}
