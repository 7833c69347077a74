package page

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
)

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

func (s *selection) read(it item) source.Post {
	titled, title := s.titleIn(it)
	href := s.href(it, titled)
	kind := identity.LinkInText
	if href == "" || href[0] == '#' {
		kind = identity.LinkInPage
	} else if href == dom.Attr(titleLink(it.node, titled), "href") {
		kind = identity.LinkInTitle
	}
	published, _ := s.dateIn(it)
	return source.Post{
		GUID:      s.id.value(it),
		Title:     title,
		Link:      source.Resolve(s.base, href),
		LinkKind:  kind,
		Published: published,
		Content:   s.content(it),
		Base:      s.base,
	}
}

// titleIn returns an item's title, and the element that has it.
func (s *selection) titleIn(it item) (*html.Node, string) {
	var n *html.Node
	switch {
	case s.title == nil:
		n = defaultTitle(it)
	case s.title.attribute == "":
		n = it.first(s.title.matches)
	default:
		return it.first(s.title.matches), singleSpaced(s.title.value(it))
	}
	return n, nameOf(n)
}

func defaultTitle(it item) *html.Node {
	if it.heading != nil {
		return it.heading
	}
	if n := cmp.Or(it.first(isHeading), it.first(isTextLink)); n != nil {
		return n
	}
	for link := range it.all(isLink) {
		if leavesPage(link) && dom.First(link, hasLabel) != nil {
			return link
		}
	}
	return nil
}

// href prefers the title's link, since an item's first is often its author's or a tag's.
func (s *selection) href(it item, title *html.Node) string {
	switch {
	case s.link != nil && s.link.attribute != "":
		return s.link.value(it)
	case s.link != nil:
		return dom.Attr(dom.First(it.first(s.link.matches), isLink), "href")
	case it.heading != nil:
		return it.sectionLink(title)
	}
	if link := cmp.Or(titleLink(it.node, title), it.first(isLink)); link != nil {
		return dom.Attr(link, "href")
	}
	return fragment(cmp.Or(dom.Attr(it.node, "id"), dom.Attr(title, "id")))
}

func fragment(id string) string {
	if id == "" {
		return ""
	}
	return "#" + url.PathEscape(id)
}

func titleLink(item, title *html.Node) *html.Node {
	return cmp.Or(dom.First(title, isLink), linkAround(cmp.Or(title, item)))
}

// dateIn returns an item's date, which is zero if it cannot be read, and how the page writes it.
func (s *selection) dateIn(it item) (read time.Time, written string) {
	where := cmp.Or(s.date, &part{matches: dom.IsElement(atom.Time)})
	if where.attribute != "" {
		written = where.value(it)
		return cmp.Or(s.readDate(written), readISO(written)), written
	}
	n := it.first(where.matches)
	n = cmp.Or(dom.First(n, dom.IsElement(atom.Time)), n)
	datetime, content, shown := dom.Attr(n, "datetime"), dom.Attr(n, "content"), words(n)
	read = cmp.Or(readISO(datetime), s.readDate(datetime), readISO(content), s.readDate(content), s.readDate(shown))
	return read, cmp.Or(shown, datetime, content)
}

// readISO reads what a page writes for programs, whatever format it has for people.
func readISO(written string) time.Time {
	if !isoDate.MatchString(written) {
		return time.Time{}
	}
	return date.Read(written)
}

// errDateFormat is for a format that read no date. It is nil if the items have none.
func (s *selection) errDateFormat() error {
	const longest = 60
	for _, it := range s.items {
		if _, written := s.dateIn(it); written != "" {
			return source.SelectErrorf("date_format", " reads the date of no item; make it fit a date such as %q, or leave it out", text.Clip(written, longest))
		}
	}
	return nil
}

func (s *selection) content(it item) string {
	var out strings.Builder
	switch {
	case s.text == nil:
		nodes := it.body
		if len(nodes) == 0 {
			nodes = slices.Collect(it.node.ChildNodes())
		}
		for _, n := range nodes {
			out.WriteString(dom.Markup(n))
		}
	case s.text.attribute != "":
		return source.TextToHTML(s.text.value(it))
	default:
		for n := range it.all(s.text.matches) {
			out.WriteString(dom.Markup(n) + "\n")
		}
	}
	return out.String()
}

func isLink(n *html.Node) bool {
	if n.DataAtom != atom.A {
		return false
	}
	href := dom.Attr(n, "href")
	return href != "" && href != "#" && !source.HasScheme(href, "javascript:")
}

// isTextLink is false for a link around a picture alone.
func isTextLink(n *html.Node) bool { return isLink(n) && hasWords(n) }

// leavesPage is false for a link to an anchor.
func leavesPage(n *html.Node) bool { return isLink(n) && dom.Attr(n, "href")[0] != '#' }

func linkAround(n *html.Node) *html.Node {
	for parent := range n.Ancestors() {
		if isLink(parent) {
			return parent
		}
	}
	return nil
}
