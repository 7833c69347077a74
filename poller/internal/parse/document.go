package parse

import (
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxKept is how many bytes of a document's entries stay in memory once they
// are read. The rest are read again if they are asked for, so that the first
// poll of a huge feed needs little more than its body.
const maxKept = 256 << 10

// A Document is a feed at one moment.
type Document struct {
	Format  string // "rss", "atom" or "json"
	Title   string
	SiteURL string
	Entries []identity.Entry // in the publisher's order
	Hints

	outline *outline
	items   []int         // for each entry, its index in the outline
	kept    map[int]*post // by that index

	format1 func() formerReading // nil if the first release could not read such a document
	shared  *shared              // nil unless several memories read the outline
}

func newDocument(o *outline, m *identity.Memory, former formerReading) *Document {
	d := &Document{
		Format:  o.format,
		Title:   text.Clip(o.title, maxName),
		SiteURL: o.siteURL,
		Hints:   o.hints,
		outline: o,
		kept:    map[int]*post{},
	}
	d.list(m, former)
	return d
}

// list fills in the entries, and reads those that m does not know.
func (d *Document) list(m *identity.Memory, former formerReading) {
	o := d.outline
	d.Entries = make([]identity.Entry, 0, len(o.items))
	d.items = make([]int, 0, len(o.items))
	known := m.Recognise(o.raws)
	for item, raw := range o.raws {
		entry, ok := known[raw]
		if !ok {
			entry, ok = d.identify(item, former)
		}
		if ok {
			d.Entries = append(d.Entries, entry)
			d.items = append(d.items, item)
		}
	}
}

// identify reads an entry, and reports false if there is nothing to know it by.
func (d *Document) identify(item int, former formerReading) (identity.Entry, bool) {
	reusable := d.shared != nil && former.raws == nil
	if reusable {
		if entry, ok := d.shared.identities[item]; ok {
			return entry, true
		}
	}
	p := d.post(item)
	if d.kept[item] == nil && d.outline.keptBytes+len(d.outline.items[item]) <= maxKept {
		d.outline.keptBytes += len(d.outline.items[item])
		d.kept[item] = p
	}
	fields := p.fields()
	fields.Format1 = former.of(d.outline, item)
	entry, ok := identity.NewEntry(fields, d.outline.raws[item])
	if reusable && ok {
		d.shared.identities[item] = entry
	}
	return entry, ok
}

func (d *Document) post(item int) *post {
	p := d.kept[item]
	if p == nil {
		p = d.outline.read(item)
		p.extractText()
	}
	return p
}

// Entry returns all of the entry at index i.
func (d *Document) Entry(i int) model.Entry {
	item := d.items[i]
	if d.shared == nil {
		return d.post(item).entry()
	}
	entry, ok := d.shared.entries[item]
	if !ok {
		entry = d.post(item).entry()
		d.shared.entries[item] = entry
	}
	return entry
}

// Label returns just what names the entry at index i, which costs less.
func (d *Document) Label(i int) (title, link, guid string) {
	p := d.post(d.items[i])
	return p.headline(), safeURL(p.link), text.Clip(p.guid, maxGUID)
}

// Distinct returns the entries without their copies, newest first.
func (d *Document) Distinct(byGUID bool) (entries []model.Entry) {
	c := identity.Classify(&identity.Memory{}, d.Entries, identity.Policy{ByGUID: byGUID}, 1)
	for _, v := range slices.Backward(c.Verdicts) {
		if v.Kind != model.VerdictDuplicate {
			entries = append(entries, d.Entry(v.Index))
		}
	}
	return entries
}
