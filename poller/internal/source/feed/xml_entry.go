package feed

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// An xmlFeed is what the entries of an RSS or Atom feed have in common.
// Publishers mix the two freely, so one set of rules reads both.
type xmlFeed struct {
	atom     bool
	entities entities
	scopes   []scope // around each entry
	head     element // holds the feed's own elements
	authors  []string
	cover    string
}

const maxHead = 200 // elements

func (f *xmlFeed) addToHead(data []byte, outer scope) {
	var t tag
	t.read(data)
	wanted := t.is("title") || t.is("link") || t.is("author") || t.is("image") || t.is("ttl")
	if wanted && len(f.head.children) < maxHead {
		f.head.children = append(f.head.children, readElement(data, outer, f.entities))
	}
}

// readHead notes what entries inherit.
func (f *xmlFeed) readHead() (title, siteURL string) {
	if f.atom {
		f.authors = people(&f.head, "author")
	}
	for image := range f.head.all("itunes:image") {
		f.cover = cmp.Or(f.cover, source.SafeURL(image.address("href", "url")))
	}
	f.cover = cmp.Or(f.cover, source.SafeURL(f.head.first("image").address()))
	return f.title(f.head.first("title", "dc:title")), source.SafeURL(pageLink(&f.head))
}

func (f *xmlFeed) post(entry *element) *source.Post {
	summary := entry.first("description", "summary", "dc:description", "itunes:summary", "atom:summary")
	content := entry.first("content:encoded", "content", "atom:content")
	guid := entry.first("guid", "id")
	if !f.atom {
		guid = entry.first("guid") // an <id> in RSS may be anything
	}
	p := &source.Post{
		GUID:       cmp.Or(guid.text(), entry.attr("about")),
		Link:       pageLink(entry),
		Title:      f.title(entry.first("title", "dc:title", "itunes:title", "media:title", "atom:title")),
		Summary:    f.html(summary),
		Content:    f.html(content),
		Published:  firstDate(entry, "pubdate", "published", "issued", "dc:date", "atom:published", "dcterms:issued", "dcterms:created"),
		Updated:    firstDate(entry, "updated", "modified", "atom:updated", "dcterms:modified"),
		Authors:    f.authorsOf(entry),
		Categories: categories(entry),
	}
	if p.Link == "" && source.IsWebURL(p.GUID) && !strings.EqualFold(guid.attr("isPermaLink"), "false") {
		p.Link = source.Resolve(entry.base, p.GUID)
	}

	// HTML is written for the entry's own page, unless the publisher names a base.
	body := cmp.Or(content, summary, entry)
	p.Base = body.base
	if !body.hasBase {
		p.Base = source.Rebase(body.base, p.Link)
	}

	readEnclosures(p, entry)
	readMediaRSS(p, entry)
	if slices.ContainsFunc(p.Media, source.IsRecording) {
		p.LastImage = cmp.Or(f.cover, p.LastImage)
	}
	return p
}

// pageLink returns the link of an entry or a feed. Of several, readers want the web page.
func pageLink(e *element) string {
	other := ""
	for _, name := range [...]string{"link", "atom:link"} {
		for link := range e.all(name) {
			if rel := link.attr("rel"); rel != "" && rel != "alternate" {
				continue
			}
			address := link.address("href")
			mediaType := link.attr("type")
			if address != "" && (mediaType == "" || strings.Contains(mediaType, "html")) {
				return address
			}
			other = cmp.Or(other, address)
		}
	}
	return other
}

func firstDate(entry *element, names ...string) time.Time {
	for _, name := range names {
		if t := date.Read(entry.first(name).text()); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

func (f *xmlFeed) authorsOf(entry *element) []string {
	for _, name := range [...]string{"dc:creator", "author", "dc:author", "itunes:author", "atom:author"} {
		if authors := people(entry, name); authors != nil {
			return authors
		}
	}
	if authors := people(entry.first("atom:source", "source"), "author", "atom:author"); authors != nil {
		return authors
	}
	return f.authors
}

// How RSS writes a name with an address.
var (
	addressThenName = regexp.MustCompile(`^\S+@\S+\s+\(([^@]+)\)$`)
	nameThenAddress = regexp.MustCompile(`^([^@]+?)\s+[(<]\S+@\S+[)>]$`)
)

// people returns the names of the children that are called one of names.
func people(e *element, names ...string) (list []string) {
	for person := range e.all(names...) {
		name := cmp.Or(person.first("name", "atom:name", "email", "atom:email"), person).text()
		if strings.Contains(name, "@") {
			name = addressThenName.ReplaceAllString(name, "$1")
			name = nameThenAddress.ReplaceAllString(name, "$1")
		}
		if name != "" && name[0] != '<' && len(list) < source.MaxAuthors {
			list = append(list, name)
		}
	}
	return list
}

func categories(entry *element) (list []string) {
	for c := range entry.all("category", "atom:category") {
		list = append(list, cmp.Or(c.attr("label"), c.attr("term"), c.text()))
	}
	if keywords := entry.first("itunes:keywords"); keywords != nil {
		list = append(list, strings.SplitN(keywords.text(), ",", source.MaxListItems+1)...)
	}
	for subject := range entry.all("dc:subject") {
		list = append(list, subject.text())
	}
	return list
}

func readEnclosures(p *source.Post, entry *element) {
	for e := range entry.all("enclosure", "link", "atom:link") {
		if e.name == "enclosure" || e.attr("rel") == "enclosure" {
			p.Attach(source.SafeURL(e.address("url", "href")), e.attr("type"), parseLength(e.attr("length")))
		}
	}
	for e := range entry.all("itunes:image", "image") {
		p.Image = cmp.Or(p.Image, source.SafeURL(e.address("href", "url")))
	}
}

// readMediaRSS takes the media: elements of an entry, or of a group in it.
func readMediaRSS(p *source.Post, parent *element) {
	for e := range parent.all("media:thumbnail") {
		if link := source.SafeURL(e.address("url")); !source.IsOrnamentURL(link) {
			p.Thumbnail = cmp.Or(p.Thumbnail, link)
		}
	}
	if e := parent.first("media:description"); e != nil && p.Summary == "" && p.Content == "" {
		p.Summary = e.text()
		if e.attr("type") != "html" {
			p.Summary = source.TextToHTML(p.Summary)
		}
	}
	for e := range parent.all("media:content") {
		link := source.SafeURL(e.address("url"))
		p.Attach(link, e.attr("type"), parseLength(e.attr("fileSize")))
		switch kind := cmp.Or(e.attr("medium"), e.attr("type")); {
		case source.IsOrnamentURL(link):
		case strings.HasPrefix(kind, "image"):
			p.Image = cmp.Or(p.Image, link)
		case kind == "" && e.attr("duration") == "" && source.Extension(link) == "":
			p.LastImage = cmp.Or(p.LastImage, link) // nothing says what it is, and most are pictures
		}
		readMediaRSS(p, e)
	}
	for group := range parent.all("media:group") {
		readMediaRSS(p, group)
	}
}

// parseLength returns zero for a length that is not a number.
func parseLength(s string) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(s, ".0"), 10, 64)
	if err != nil {
		return 0
	}
	return n
}
