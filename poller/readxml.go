package poller

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/atom"
	ext "github.com/mmcdole/gofeed/extensions"
	"github.com/mmcdole/gofeed/rss"
)

func parseXML(data []byte, base *url.URL, m *memory) (*document, error) {
	buffer := borrow(len(data))
	defer buffer.release()
	o, err := scanXML(buffer.bytes, data, base)
	if err != nil {
		return nil, err
	}
	if !o.ordered {
		return o.parseWhole()
	}

	raws := make([]hash, len(o.spans))
	for i, s := range o.spans {
		raws[i] = s.raw
	}
	known := m.recognise(raws)
	var fresh []span
	rest, from := data[:0], 0 // data has served its purpose
	for _, s := range o.spans {
		if known[s.raw] == nil {
			fresh = append(fresh, s)
			continue
		}
		rest, from = append(rest, o.xml[from:s.start]...), s.end
	}
	feed, err := o.parse(append(rest, o.xml[from:]...))
	if err != nil {
		return nil, err
	}
	if len(feed.Items) != len(fresh) {
		return o.parseWhole()
	}

	doc, next := o.document(feed), 0
	for _, s := range o.spans {
		if v := known[s.raw]; v != nil {
			doc.entries = append(doc.entries, entry{version: *v})
			continue
		}
		doc.add(feed.post(next, s), s.raw)
		next++
	}
	return doc, nil
}

// parseWhole is for the rare document in which the spans cannot be paired with
// gofeed's items.
func (o *outline) parseWhole() (*document, error) {
	feed, err := o.parse(o.xml)
	if err != nil {
		return nil, err
	}
	if len(feed.Items) == 0 {
		return nil, malformed(errors.New("its entries are in an unknown XML namespace"))
	}
	doc := o.document(feed)
	for i := range feed.Items {
		doc.add(feed.post(i, span{base: o.base}), 0)
	}
	return doc, nil
}

// An xmlFeed is gofeed's common model, and the one that it was made from.
type xmlFeed struct {
	*gofeed.Feed
	rss  *rss.Feed
	atom *atom.Feed
}

func (o *outline) parse(xml []byte) (feed xmlFeed, err error) {
	if o.atom {
		if feed.atom, err = new(atom.Parser).Parse(bytes.NewReader(xml)); err == nil {
			feed.Feed, err = new(gofeed.DefaultAtomTranslator).Translate(feed.atom)
		}
	} else if feed.rss, err = new(rss.Parser).Parse(bytes.NewReader(xml)); err == nil {
		feed.Feed, err = (&gofeed.DefaultRSSTranslator{DisableContentImageScan: true}).Translate(feed.rss)
	}
	if err != nil {
		return feed, malformed(err)
	}
	return feed, nil
}

func (o *outline) document(feed xmlFeed) *document {
	return &document{
		format:  feed.FeedType,
		title:   clip(plainTitle(feed.Title), maxName),
		siteURL: absolute(o.base, feed.Link),
		entries: make([]entry, 0, len(o.spans)),
	}
}

func (f xmlFeed) post(i int, s span) *post {
	item := f.Items[i]
	p := &post{
		guid:       cmp.Or(item.GUID, s.about),
		link:       item.Link,
		title:      withoutEndTag(item.Title, "</title>"),
		summary:    withoutEndTag(item.Description, "</description>", "</summary>"),
		content:    withoutEndTag(item.Content, "</content:encoded>", "</content>"),
		date:       dateOf(item),
		categories: item.Categories,
		base:       cmp.Or(s.content.base, s.summary.base, s.base),
	}
	if f.atom != nil {
		f.fillFromAtom(p, f.atom.Entries[i])
	} else {
		fillFromRSS(p, f.rss.Items[i], item)
	}
	p.link = resolve(cmp.Or(s.link.base, s.base), p.link)
	for _, prefix := range [...]string{"itunes", "media"} {
		for _, e := range item.Extensions[prefix]["title"] {
			p.title = cmp.Or(p.title, e.Value)
		}
	}
	if !s.title.plain {
		p.title = plainTitle(p.title)
	}
	if s.summary.plain {
		p.summary = textToHTML(p.summary)
	}
	if s.content.plain {
		p.content = textToHTML(p.content)
	}
	if item.Image != nil {
		p.image = absolute(s.base, item.Image.URL)
	}
	for _, e := range item.Enclosures {
		p.attach(s.base, e.URL, e.Type, parseLength(e.Length))
	}
	p.fillFromMediaRSS(s.base, item.Extensions["media"])
	return p
}

func (f xmlFeed) fillFromAtom(p *post, e *atom.Entry) {
	// Of several alternates, readers want the web page.
	for _, l := range e.Links {
		if l.Rel == "alternate" && l.Href != "" && (l.Type == "" || strings.Contains(l.Type, "html")) {
			p.link = l.Href
			break
		}
	}
	if p.link == "" && isWebURL(e.ID) {
		p.link = e.ID
	}
	if c := e.Content; c != nil && strings.Contains(c.Type, "/") && !strings.HasPrefix(c.Type, "text/") && !strings.Contains(c.Type, "xml") {
		p.content = "" // an embedded file
	}
	authors := e.Authors
	if len(authors) == 0 {
		authors = f.atom.Authors
	}
	for _, a := range authors[:min(len(authors), maxAuthors)] {
		p.authors = append(p.authors, cmp.Or(a.Name, a.Email))
	}
}

func fillFromRSS(p *post, item *rss.Item, common *gofeed.Item) {
	for _, l := range item.Links {
		p.link = cmp.Or(p.link, l)
	}
	for _, l := range item.Extensions["atom"]["link"] {
		if rel := l.Attrs["rel"]; rel == "" || rel == "alternate" {
			p.link = cmp.Or(p.link, l.Attrs["href"])
		}
	}
	if p.link == "" && isWebURL(p.guid) && (item.GUID == nil || !strings.EqualFold(item.GUID.IsPermalink, "false")) {
		p.link = p.guid
	}
	if dc := item.DublinCoreExt; dc != nil && len(dc.Creator) > 0 {
		p.authors = dc.Creator
	} else if _, rest, atomStyle := strings.Cut(item.Author, "<name>"); atomStyle {
		name, _, _ := strings.Cut(rest, "</name>")
		p.authors = []string{name}
	} else if a := common.Author; a != nil {
		p.authors = []string{cmp.Or(a.Name, a.Email, item.Author)}
	}
}

// fillFromMediaRSS takes the media: elements of an entry, or of a group in it.
func (p *post) fillFromMediaRSS(base *url.URL, media map[string][]ext.Extension) {
	for _, e := range media["thumbnail"] {
		p.image = cmp.Or(p.image, absolute(base, e.Attrs["url"]))
	}
	for _, e := range media["description"] {
		if p.summary == "" && p.content == "" {
			if p.summary = e.Value; e.Attrs["type"] != "html" {
				p.summary = textToHTML(e.Value)
			}
		}
	}
	for _, e := range media["content"] {
		p.attach(base, e.Attrs["url"], e.Attrs["type"], parseLength(e.Attrs["fileSize"]))
		p.fillFromMediaRSS(base, e.Children)
	}
	for _, e := range media["group"] {
		p.fillFromMediaRSS(base, e.Children)
	}
}

// parseLength returns zero for a length that is not a number.
func parseLength(s string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// withoutEndTag mends an element that has an unclosed tag inside, such as <br>:
// encoding/xml then counts the element's own end tag as part of it.
func withoutEndTag(s string, tags ...string) string {
	for _, tag := range tags {
		if rest, found := strings.CutSuffix(s, tag); found && !strings.Contains(rest, "<"+tag[2:]) {
			return rest
		}
	}
	return s
}
