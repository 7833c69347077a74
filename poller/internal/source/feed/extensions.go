package feed

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/mmcdole/gofeed/atom"
	ext "github.com/mmcdole/gofeed/extensions"

	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// extensions are the elements that gofeed keeps beside its models, by prefix and name.
type extensions ext.Extensions

// all returns the elements with one of the names, such as "dc:date", the earlier names first.
func (x extensions) all(names ...string) (found []ext.Extension) {
	for _, name := range names {
		prefix, local, _ := strings.Cut(name, ":")
		found = append(found, x[prefix][local]...)
	}
	return found
}

// text returns that of the first such element. As in gofeed's models, a blank text is
// a space, so that no other takes its place.
func (x extensions) text(names ...string) string {
	if found := x.all(names...); found != nil {
		return cmp.Or(found[0].Value, " ")
	}
	return ""
}

// textOf returns the first text that the elements have.
func textOf(elements []ext.Extension) (text string) {
	for _, e := range elements {
		text = cmp.Or(text, e.Value)
	}
	return text
}

// date returns the first that can be read.
func (x extensions) date(names ...string) (found time.Time) {
	for _, e := range x.all(names...) {
		if found.IsZero() {
			found = date.Read(tidy(e.Value))
		}
	}
	return found
}

func (x extensions) image(names ...string) (address string) {
	for _, e := range x.all(names...) {
		address = cmp.Or(address, source.SafeURL(addressOf(e)))
	}
	return address
}

// addressOf returns the URL in an element, wherever its publisher put it.
func addressOf(e ext.Extension) string {
	return tidy(e.Attrs["url"], e.Attrs["href"], textOf(e.Children["url"]), e.Value)
}

func (x extensions) links() (links []*atom.Link) {
	for _, e := range x.all("other:enclosure", "other:link", "atom:link") {
		link := &atom.Link{Href: addressOf(e), Rel: e.Attrs["rel"], Type: e.Attrs["type"], Length: e.Attrs["length"]}
		if e.Name == "enclosure" {
			link.Rel = "enclosure"
		}
		links = append(links, link)
	}
	return links
}

func people(elements []ext.Extension) (list []*atom.Person) {
	for _, e := range elements {
		list = append(list, &atom.Person{Name: cmp.Or(textOf(e.Children["name"]), e.Value), Email: textOf(e.Children["email"])})
	}
	return list
}

// addMediaRSS takes the media: elements of an entry, or of a group in it.
func addMediaRSS(p *source.Post, media map[string][]ext.Extension) {
	for _, e := range media["thumbnail"] {
		if link := source.SafeURL(addressOf(e)); !source.IsOrnamentURL(link) {
			p.Thumbnail = cmp.Or(p.Thumbnail, link)
		}
	}
	for _, e := range media["description"] {
		if p.Summary == "" && p.Content == "" {
			p.Summary = tidy(e.Value)
			if e.Attrs["type"] != "html" {
				p.Summary = source.TextToHTML(p.Summary)
			}
		}
	}
	for _, e := range media["content"] {
		link := source.SafeURL(addressOf(e))
		p.Attach(link, e.Attrs["type"], parseLength(e.Attrs["filesize"]))
		switch kind := cmp.Or(e.Attrs["medium"], e.Attrs["type"]); {
		case source.IsOrnamentURL(link):
		case strings.HasPrefix(kind, "image"):
			p.Image = cmp.Or(p.Image, link)
		case kind == "" && e.Attrs["duration"] == "" && source.Extension(link) == "":
			p.LastImage = cmp.Or(p.LastImage, link) // nothing says what it is, and most are pictures
		}
		addMediaRSS(p, e.Children)
	}
	for _, group := range media["group"] {
		addMediaRSS(p, group.Children)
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
