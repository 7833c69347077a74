package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/linkheader"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxKept is how many bytes of a document's entries stay in memory once they
// are read. The rest are read again if they are asked for, so that the first
// poll of a huge feed needs little more than its body.
const maxKept = 256 << 10

// maxTags bounds the time for sanitising a document's entries. Ordinary HTML has fewer in 50 MB.
const maxTags = 2_000_000

// A Document is what a source lists at one moment.
type Document struct {
	Format  string
	Title   string
	SiteURL string
	Entries []identity.Entry // in the publisher's order
	Hints

	items   []int // for each entry, its index in the outline
	outline *Outline
	cache   *cache
	rest    []*Document // the next pages; see [Document.Then]
}

// A cache is what has been worked out from one outline, by item. Nothing in it
// depends on a memory, so the documents of that outline share it.
type cache struct {
	posts      map[int]*Post
	postBytes  int // at most maxKept
	tags       int // in the HTML of the entries
	identities map[int]identity.Entry
	entries    map[int]model.Entry
}

func newCache() *cache {
	return &cache{posts: map[int]*Post{}, identities: map[int]identity.Entry{}, entries: map[int]model.Entry{}}
}

// Read reads r with s. An entry that m has seen byte for byte is not read again;
// a nil m has seen none. A panic in s becomes the error of this one document.
//
// The caller must not change r.Body while the document is in use.
func Read(s Source, r Reply, m *identity.Memory) (doc *Document, err error) {
	defer recoverAsMalformed(&doc, &err)
	o, err := s.Outline(r)
	if blank, ok := errors.AsType[*BlankError](err); ok && r.Select.MayBeEmpty {
		o, err = &Outline{Format: blank.Format, Title: blank.Title}, nil
	}
	if err != nil {
		return nil, err
	}
	doc = &Document{
		Format:  o.Format,
		Title:   text.Clip(o.Title, MaxName),
		SiteURL: o.SiteURL,
		Hints:   o.Hints,
		outline: o,
		cache:   newCache(),
	}
	doc.Next = cmp.Or(doc.Next, Absolute(weburl.WithoutSecrets(r.URL), linkheader.Find(r.Link, "next")))
	doc.list(m)
	return doc, nil
}

// Then returns d with the entries of its next page after its own.
func (d *Document) Then(next *Document) *Document {
	joined := *d
	joined.Entries = slices.Concat(d.Entries, next.Entries)
	joined.Next = next.Next
	joined.rest = append(slices.Clip(d.rest), next)
	return &joined
}

// find returns the page that has the entry at index i, and its item there.
func (d *Document) find(i int) (page *Document, item int) {
	page = d
	for n := 0; i >= len(page.items); n++ {
		i -= len(page.items)
		page = d.rest[n]
	}
	return page, page.items[i]
}

// For returns the document as it would have been read with another memory,
// without parsing it again. The two share their work, so they must not be used
// at the same time.
func (d *Document) For(m *identity.Memory) (doc *Document, err error) {
	defer recoverAsMalformed(&doc, &err)
	doc = new(*d)
	doc.list(m)
	return doc, nil
}

func recoverAsMalformed(doc **Document, err *error) {
	if r := recover(); r != nil {
		*doc, *err = nil, Malformed(fmt.Errorf("the parser gave up: %v", r))
	}
}

// list fills in the entries, and reads those that m does not know.
func (d *Document) list(m *identity.Memory) {
	o := d.outline
	d.Entries = make([]identity.Entry, 0, len(o.Raws))
	d.items = make([]int, 0, len(o.Raws))
	known := m.Recognise(o.Raws)
	withFormat1 := o.Format1 != nil && m.HasFormat1()
	for item, raw := range o.Raws {
		entry, ok := known[raw]
		if !ok {
			entry, ok = d.identify(item, withFormat1)
		}
		if o.Shapes != nil {
			entry.Shape = o.Shapes[item]
		}
		if ok {
			d.Entries = append(d.Entries, entry)
			d.items = append(d.items, item)
		}
	}
}

// identify reads an entry, and reports false if there is nothing to know it by.
func (d *Document) identify(item int, withFormat1 bool) (identity.Entry, bool) {
	c := d.cache
	if entry, ok := c.identities[item]; ok && !withFormat1 {
		return entry, true
	}
	p := d.post(item)
	if size := p.size(); c.posts[item] == nil && c.postBytes+size <= maxKept {
		c.posts[item] = p
		c.postBytes += size
	}
	fields := p.fields()
	if withFormat1 {
		fields.Format1 = d.outline.Format1(item)
	}
	entry, ok := identity.NewEntry(fields, d.outline.Raws[item])
	if ok && !withFormat1 {
		c.identities[item] = entry
	}
	return entry, ok
}

func (d *Document) post(item int) *Post {
	p := d.cache.posts[item]
	if p == nil {
		p = d.outline.Read(item)
		p.extractText()
	}
	return p
}

// Entry returns all of the entry at index i.
func (d *Document) Entry(i int) model.Entry {
	page, item := d.find(i)
	entry, ok := page.cache.entries[item]
	if !ok {
		p := page.post(item)
		page.cache.tags += strings.Count(p.Content, "<") + strings.Count(p.Summary, "<")
		entry = p.entry(page.cache.tags <= maxTags)
		page.cache.entries[item] = entry
	}
	return entry
}

// Label returns just what names the entry at index i, which costs less.
func (d *Document) Label(i int) (title, link, guid string) {
	page, item := d.find(i)
	p := page.post(item)
	return p.headline(), SafeURL(p.Link), text.Clip(p.GUID, maxGUID)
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
