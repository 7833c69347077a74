package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
		f.cover = cmp.Or(f.cover, safeURL(image.address("href", "url")))
	}
	f.cover = cmp.Or(f.cover, safeURL(f.head.first("image").address()))
	return f.title(f.head.first("title", "dc:title")), safeURL(pageLink(&f.head))
}

func (f *xmlFeed) post(entry *element) *post {
	summary := entry.first("description", "summary", "dc:description", "itunes:summary", "atom:summary")
	content := entry.first("content:encoded", "content", "atom:content")
	guid := entry.first("guid", "id")
	if !f.atom {
		guid = entry.first("guid") // an <id> in RSS may be anything
	}
	p := &post{
		guid:       cmp.Or(guid.text(), entry.attr("about")),
		link:       pageLink(entry),
		title:      f.title(entry.first("title", "dc:title", "itunes:title", "media:title", "atom:title")),
		summary:    f.html(summary),
		content:    f.html(content),
		published:  firstDate(entry, "pubdate", "published", "issued", "dc:date", "atom:published", "dcterms:issued", "dcterms:created"),
		updated:    firstDate(entry, "updated", "modified", "atom:updated", "dcterms:modified"),
		authors:    f.authorsOf(entry),
		categories: categories(entry),
	}
	if p.link == "" && isWebURL(p.guid) && !strings.EqualFold(guid.attr("isPermaLink"), "false") {
		p.link = resolve(entry.base, p.guid)
	}

	// HTML is written for the entry's own page, unless the publisher names a base.
	body := cmp.Or(content, summary, entry)
	p.base = body.base
	if !body.hasBase {
		p.base = rebase(body.base, p.link)
	}

	p.readEnclosures(entry)
	p.readMediaRSS(entry)
	if slices.ContainsFunc(p.media, isRecording) {
		p.lastImage = cmp.Or(f.cover, p.lastImage)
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
		if date := readDate(entry.first(name).text()); !date.IsZero() {
			return date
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
		if name != "" && name[0] != '<' && len(list) < maxAuthors {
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
		list = append(list, strings.SplitN(keywords.text(), ",", maxListItems+1)...)
	}
	for subject := range entry.all("dc:subject") {
		list = append(list, subject.text())
	}
	return list
}

func (p *post) readEnclosures(entry *element) {
	for e := range entry.all("enclosure", "link", "atom:link") {
		if e.name == "enclosure" || e.attr("rel") == "enclosure" {
			p.attach(safeURL(e.address("url", "href")), e.attr("type"), parseLength(e.attr("length")))
		}
	}
	for e := range entry.all("itunes:image", "image") {
		p.image = cmp.Or(p.image, safeURL(e.address("href", "url")))
	}
}

// readMediaRSS takes the media: elements of an entry, or of a group in it.
func (p *post) readMediaRSS(parent *element) {
	for e := range parent.all("media:thumbnail") {
		if link := safeURL(e.address("url")); !isOrnamentURL(link) {
			p.thumbnail = cmp.Or(p.thumbnail, link)
		}
	}
	if e := parent.first("media:description"); e != nil && p.summary == "" && p.content == "" {
		p.summary = e.text()
		if e.attr("type") != "html" {
			p.summary = textToHTML(p.summary)
		}
	}
	for e := range parent.all("media:content") {
		link := safeURL(e.address("url"))
		p.attach(link, e.attr("type"), parseLength(e.attr("fileSize")))
		switch kind := cmp.Or(e.attr("medium"), e.attr("type")); {
		case isOrnamentURL(link):
		case strings.HasPrefix(kind, "image"):
			p.image = cmp.Or(p.image, link)
		case kind == "" && e.attr("duration") == "" && extension(link) == "":
			p.lastImage = cmp.Or(p.lastImage, link) // nothing says what it is, and most are pictures
		}
		p.readMediaRSS(e)
	}
	for group := range parent.all("media:group") {
		p.readMediaRSS(group)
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
