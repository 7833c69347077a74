package parse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/lib/css"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

const mendSelector = "; if the page was redesigned or needs JavaScript, try others with feedlatch feeds preview URL --select"

var errBlankItems = errors.New("select.item matches only elements without text or a link" + mendSelector)

// Page is [Feed] for a web page, whose entries the selectors pick out. One that
// matches nothing is an error, so a page never reads as an empty feed.
func Page(data []byte, contentType string, from *url.URL, s model.Selectors, m *identity.Memory) (*Document, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), maxPageWork, errTooCostly)
	defer cancel()
	page, err := parseTree(ctx, data, contentType, from)
	if err != nil {
		return nil, err
	}
	picked, err := pick(ctx, page, s)
	if err != nil {
		return nil, err
	}

	o := &outline{format: "html", siteURL: page.base.String()}
	if title := first(page.root, isElement(atom.Title)); title != nil && title.FirstChild != nil {
		o.title = title.FirstChild.Data
	}
	var posts []post
	for _, item := range picked.items {
		p := picked.read(item)
		if ctx.Err() != nil {
			return nil, errTooCostly
		}
		if p.link == "" && p.title == "" && text.Visible(p.content) == "" {
			continue
		}
		written := strings.Join([]string{p.link, p.title, p.published.String(), p.content}, "\x00")
		posts = append(posts, p)
		o.items = append(o.items, []byte(written))
		o.raws = append(o.raws, packed.HashOf(written))
	}
	if len(posts) == 0 {
		return nil, errBlankItems
	}
	o.read = func(i int) *post { return new(posts[i]) }
	return newDocument(o, m, formerReading{}), nil
}

// A selection is what the selectors match on a page. A part without one is nil.
type selection struct {
	base                    *url.URL
	items                   []*html.Node
	title, link, date, text func(*html.Node) bool
}

func pick(ctx context.Context, page tree, s model.Selectors) (*selection, error) {
	isItem, err := match(ctx, page, "item", s.Item)
	if err != nil {
		return nil, err
	}
	picked := &selection{base: page.base, items: slices.Collect(outermost(page.root, isItem))}
	switch {
	case len(picked.items) == 0:
		return nil, errors.New("select.item matches nothing on the page" + mendSelector)
	case len(picked.items) > maxEntries:
		return nil, errTooMany
	}
	for _, part := range []struct {
		name, selector string
		matches        *func(*html.Node) bool
	}{{"title", s.Title, &picked.title}, {"link", s.Link, &picked.link}, {"date", s.Date, &picked.date}, {"text", s.Text, &picked.text}} {
		if part.selector == "" {
			continue
		}
		matches, err := match(ctx, page, part.name, part.selector)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(picked.items, func(item *html.Node) bool { return first(item, matches) != nil }) {
			return nil, fmt.Errorf("select.%s matches nothing in any item%s", part.name, mendSelector)
		}
		*part.matches = matches
	}
	return picked, nil
}

func match(ctx context.Context, page tree, name, selector string) (func(*html.Node) bool, error) {
	compiled, err := css.Compile(selector)
	if err != nil {
		return nil, fmt.Errorf("select.%s: %w", name, err)
	}
	found, err := compiled.Match(ctx, page.root)
	return func(n *html.Node) bool { return found[n] }, err
}

func (s *selection) read(item *html.Node) post {
	title := cmp.Or(first(item, isHeading), first(item, isTextLink))
	if s.title != nil {
		title = first(item, s.title)
	}
	date := first(item, isElement(atom.Time))
	if s.date != nil {
		date = first(item, s.date)
	}
	date = cmp.Or(first(date, isElement(atom.Time)), date)
	href := s.href(item, title)
	return post{
		title:     words(title),
		link:      resolve(s.base, href),
		inPage:    href == "" || href[0] == '#',
		published: cmp.Or(readDate(valueOf(date, "datetime")), readDate(valueOf(date, "content")), readDate(words(date))),
		content:   s.content(item),
		base:      s.base,
	}
}

// href prefers the title's link, since an item's first is often its author's or a tag's.
func (s *selection) href(item, title *html.Node) string {
	if s.link != nil {
		return valueOf(first(first(item, s.link), isLink), "href")
	}
	link := cmp.Or(first(title, isLink), linkAround(cmp.Or(title, item)), first(item, isLink))
	id := cmp.Or(valueOf(item, "id"), valueOf(title, "id"))
	if link == nil && id != "" {
		return "#" + url.PathEscape(id)
	}
	return valueOf(link, "href")
}

func (s *selection) content(item *html.Node) string {
	var out strings.Builder
	if s.text == nil {
		for child := range item.ChildNodes() {
			out.WriteString(markup(child))
		}
		return out.String()
	}
	for part := range outermost(item, s.text) {
		out.WriteString(markup(part) + "\n")
	}
	return out.String()
}

func words(n *html.Node) string { return text.Visible(markup(n)) }

func isHeading(n *html.Node) bool {
	return slices.Contains([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, n.DataAtom)
}

func isLink(n *html.Node) bool {
	if n.DataAtom != atom.A {
		return false
	}
	href := valueOf(n, "href")
	return href != "" && href != "#" && !hasScheme(href, "javascript:")
}

// isTextLink is false for a link around a picture alone.
func isTextLink(n *html.Node) bool {
	isText := func(n *html.Node) bool { return n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" }
	return isLink(n) && first(n, isText) != nil
}

func linkAround(n *html.Node) *html.Node {
	for parent := range n.Ancestors() {
		if isLink(parent) {
			return parent
		}
	}
	return nil
}
