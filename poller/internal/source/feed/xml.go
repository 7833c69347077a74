package feed

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mmcdole/gofeed/atom"
	"github.com/mmcdole/gofeed/rss"

	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// An xmlFeed is what the entries of an RSS or Atom feed have in common. Publishers
// mix the two freely, so RSS is put in gofeed's model of Atom, and one set of rules
// makes posts of both.
type xmlFeed struct {
	atom         bool
	prefix       string // of the root, with its colon
	declarations string // the root's and the channel's attributes that declare a prefix
	entities     entities
	authors      []string
	cover        string
}

// readHead fills in o from the feed's own elements. An entry can have all that is
// needed of them, so they are parsed as one.
func (f *xmlFeed) readHead(m *mender, o *source.Outline) error {
	name := f.entryName()
	head, _, err := f.parse("<" + name + ">" + m.out.String() + "</" + name + ">")
	if err != nil {
		return source.Malformed(err)
	}
	more := extensions(head.Extensions)
	links := append(head.Links, more.links()...)
	o.Title = m.notes["title"].kind.title(tidy(head.Title, more.text("dc:title")))
	o.SiteURL = source.SafeURL(pageLink(links))
	o.Hints.Hub = relatedLink(links, "hub")
	o.Hints.Self = relatedLink(links, "self")
	if minutes, err := strconv.ParseUint(tidy(more.text("other:ttl")), 10, 24); err == nil {
		o.Hints.TTL = time.Duration(minutes) * time.Minute
	}
	if f.atom {
		f.authors = personNames(append(head.Authors, people(more.all("other:author"))...))
	}
	f.cover = more.image("itunes:image", "other:image")
	return nil
}

func (f *xmlFeed) entryName() string {
	if f.atom {
		return "entry"
	}
	return "item"
}

var errForeign = errors.New("the entry is in another namespace")

// parse has gofeed read one mended entry, in a feed of its own. It also reports whether
// the entry's id may serve as its link.
func (f *xmlFeed) parse(mended string) (entry *atom.Entry, isPermalink bool, err error) {
	if f.atom {
		feed, err := new(atom.Parser).Parse(strings.NewReader("<feed" + f.declarations + ">" + mended + "</feed>"))
		if err != nil || len(feed.Entries) == 0 {
			return nil, false, cmp.Or(err, errForeign)
		}
		guids := extensions(feed.Entries[0].Extensions).all("other:guid")
		return feed.Entries[0], guids == nil || !strings.EqualFold(guids[0].Attrs["isPermaLink"], "false"), nil
	}
	feed, err := new(rss.Parser).Parse(strings.NewReader("<rss" + f.declarations + ">" + mended + "</rss>"))
	if err != nil || len(feed.Items) == 0 {
		return nil, false, cmp.Or(err, errForeign)
	}
	item := feed.Items[0]
	guid := cmp.Or(item.GUID, &rss.GUID{})
	entry = &atom.Entry{
		ID:         guid.Value,
		Title:      item.Title,
		Summary:    item.Description,
		Content:    &atom.Content{Value: item.Content},
		Published:  item.PubDate,
		Extensions: item.Extensions,
	}
	for _, address := range item.Links {
		entry.Links = append(entry.Links, &atom.Link{Href: address})
	}
	for _, c := range item.Categories {
		entry.Categories = append(entry.Categories, &atom.Category{Term: c.Value})
	}
	for _, e := range item.Enclosures {
		entry.Links = append(entry.Links, &atom.Link{Rel: "enclosure", Href: e.URL, Type: e.Type, Length: e.Length})
	}
	return entry, !strings.EqualFold(guid.IsPermalink, "false"), nil
}

// Where else an entry may have its dates. gofeed's own reading of a date is not used: it takes
// most zones for UTC, and guesses at 09/02/2026.
var (
	publishedElements = strings.Fields("other:published other:issued dc:date atom:published dcterms:issued dcterms:created")
	updatedElements   = strings.Fields("other:updated other:modified atom:updated dcterms:modified")
)

// post reads one entry. One that gofeed refuses is empty, and costs no other.
func (f *xmlFeed) post(data []byte, outer scope) *source.Post {
	m := f.newMender(newExpander(f.entities, data))
	written := m.mendEntry(data, outer)
	entry, isPermalink, err := f.parse(m.out.String())
	if err != nil {
		return &source.Post{}
	}
	more := extensions(entry.Extensions)
	links := append(entry.Links, more.links()...)
	title := tidy(entry.Title, more.text("dc:title", "itunes:title", "media:title", "atom:title"))
	summary := tidy(more.text("other:description"), entry.Summary, more.text("other:summary", "dc:description", "itunes:summary", "atom:summary"))
	content := tidy(more.text("content:encoded"), cmp.Or(entry.Content, &atom.Content{}).Value, more.text("other:content", "atom:content"))
	p := &source.Post{
		GUID:       cmp.Or(tidy(more.text("other:guid"), entry.ID), written.attrs["about"]), // gofeed leaves out rdf:about
		Link:       pageLink(links),
		Title:      m.notes["title"].kind.title(title),
		Summary:    m.notes["summary"].kind.html(summary),
		Content:    m.notes["content"].kind.html(content),
		Published:  cmp.Or(more.date("other:pubdate"), date.Read(tidy(entry.Published)), more.date(publishedElements...)),
		Updated:    cmp.Or(date.Read(tidy(entry.Updated)), more.date(updatedElements...)),
		Authors:    f.authorsOf(entry),
		Categories: categories(entry),
		Image:      more.image("itunes:image", "other:image"),
	}
	if p.Link == "" && isPermalink && source.IsWebURL(p.GUID) {
		p.Link = source.Resolve(written.base, p.GUID)
	}

	// HTML is written for the entry's own page, unless the publisher gives an xml:base.
	body := cmp.Or(m.notes["content"].scope, m.notes["summary"].scope, written.scope)
	p.Base = body.base
	if !body.hasBase {
		p.Base = source.Rebase(body.base, p.Link)
	}

	for _, link := range links {
		if link.Rel == "enclosure" {
			p.Attach(source.SafeURL(strings.TrimSpace(link.Href)), link.Type, parseLength(link.Length))
		}
	}
	addMediaRSS(p, more["media"])
	if slices.ContainsFunc(p.Media, source.IsRecording) {
		p.LastImage = cmp.Or(f.cover, p.LastImage)
	}
	return p
}

// pageLink returns the link of an entry or a feed. Of several, readers want the web page.
func pageLink(links []*atom.Link) (other string) {
	for _, link := range links {
		address := strings.TrimSpace(link.Href)
		if address == "" || !isAlternate(link.Rel) {
			continue
		}
		if isPageType(link.Type) {
			return address
		}
		other = cmp.Or(other, address)
	}
	return other
}

func isAlternate(rel string) bool { return rel == "" || rel == "alternate" }

func isPageType(mediaType string) bool { return mediaType == "" || strings.Contains(mediaType, "html") }

func relatedLink(links []*atom.Link, relation string) (address string) {
	for _, link := range links {
		if slices.Contains(strings.Fields(strings.ToLower(link.Rel)), relation) {
			address = cmp.Or(address, strings.TrimSpace(link.Href))
		}
	}
	return address
}

// authorsOf returns the entry's authors, or else its source's, or else an Atom feed's.
func (f *xmlFeed) authorsOf(entry *atom.Entry) []string {
	more := extensions(entry.Extensions)
	choices := [][]*atom.Person{people(more.all("dc:creator")), entry.Authors}
	for _, name := range [...]string{"other:author", "dc:author", "itunes:author", "atom:author"} {
		choices = append(choices, people(more.all(name)))
	}
	for _, from := range more.all("atom:source", "other:source") {
		choices = append(choices, people(from.Children["author"]))
	}
	for _, authors := range choices {
		if names := personNames(authors); names != nil {
			return names
		}
	}
	return f.authors
}

// How RSS writes a name with an address.
var (
	addressThenName = regexp.MustCompile(`^\S+@\S+\s+\(([^@]+)\)$`)
	nameThenAddress = regexp.MustCompile(`^([^@]+?)\s+[(<]\S+@\S+[)>]$`)
)

func personNames(people []*atom.Person) (names []string) {
	for _, person := range people {
		name := tidy(person.Name, person.Email)
		if strings.Contains(name, "@") {
			name = addressThenName.ReplaceAllString(name, "$1")
			name = nameThenAddress.ReplaceAllString(name, "$1")
		}
		if name != "" && name[0] != '<' {
			names = append(names, name)
		}
	}
	return names
}

func categories(entry *atom.Entry) (list []string) {
	more := extensions(entry.Extensions)
	for _, c := range entry.Categories {
		list = append(list, tidy(c.Label, c.Term))
	}
	for _, c := range more.all("other:category", "atom:category") {
		list = append(list, tidy(c.Attrs["label"], c.Attrs["term"], c.Value))
	}
	if keywords := more.text("itunes:keywords"); keywords != "" {
		list = append(list, strings.SplitN(keywords, ",", source.MaxListItems+1)...)
	}
	for _, subject := range more.all("dc:subject") {
		list = append(list, subject.Value)
	}
	return list
}
