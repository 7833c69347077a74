// Package page is the source for web pages, whose entries CSS selectors pick out.
package page

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
	"github.com/feedlatch/feedlatch/store/model"
)

const format = "html"

const selectorAdvice = "; if the page was redesigned or needs JavaScript, feedlatch feeds preview URL may suggest others"

var errTooCostly = errors.New("reading the page took longer than the limit of 5 seconds; use simpler selectors, or follow a shorter page")

// Source reads web pages.
type Source struct{}

// Matches reports whether the feed has selectors.
func (Source) Matches(r source.Reply) bool { return r.Select.Item != "" }

// CheckSelector accepts the CSS that can be matched at a bounded cost, and an @attribute after it.
func (Source) CheckSelector(part, selector string) error {
	_, _, err := compile(part, selector)
	return err
}

// Slow is true, since a page may take up to five seconds.
func (Source) Slow() bool { return true }

// Memory implements [source.Source].
func (Source) Memory(body []byte) int64 { return dom.Memory(body) }

// Outline finds the entries that the selectors pick out. One that matches nothing
// is an error, so a page never reads as an empty feed.
func (Source) Outline(r source.Reply) (*source.Outline, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), dom.MaxWork, errTooCostly)
	defer cancel()
	page, err := parse(ctx, r)
	if err != nil {
		return nil, err
	}
	return outline(ctx, page, r.Select)
}

func parse(ctx context.Context, r source.Reply) (dom.Tree, error) {
	page, err := dom.Parse(ctx, r.Body, r.ContentType, r.URL)
	if err == nil {
		tidy(page.Root, false)
	}
	return page, err
}

func outline(ctx context.Context, page dom.Tree, s model.Selectors) (*source.Outline, error) {
	picked, err := pick(ctx, page, s)
	if err != nil {
		return nil, err
	}
	var posts []source.Post
	var shapes []packed.Hash
	for _, item := range picked.items {
		p := picked.read(item)
		if ctx.Err() != nil {
			return nil, errTooCostly
		}
		if p.Link == "" && p.Title == "" && text.Visible(p.Content) == "" {
			continue
		}
		posts = append(posts, p)
		shapes = append(shapes, shapeOf(item.node))
	}
	if len(posts) == 0 {
		return nil, errBlank(page, "only elements without text or a link")
	}
	if s.DateFormat != "" && !slices.ContainsFunc(posts, func(p source.Post) bool { return !p.Published.IsZero() }) {
		if err := picked.errDateFormat(); err != nil {
			return nil, err
		}
	}
	o := source.OutlineOf(posts)
	o.Format, o.Title, o.SiteURL, o.Shapes = format, titleOf(page), page.Base.String(), shapes
	o.Hints.Next = source.Absolute(page.Base, dom.Attr(dom.First(page.Root, isNext), "href"))
	return o, nil
}

// isNext reports whether n leads to the next page. A slider's "next" leads to an anchor or a script.
func isNext(n *html.Node) bool {
	if !leavesPage(n) && (n.DataAtom != atom.Link || dom.Attr(n, "href") == "") {
		return false
	}
	return slices.Contains(strings.Fields(strings.ToLower(dom.Attr(n, "rel"))), "next")
}

func titleOf(page dom.Tree) string {
	if title := dom.First(page.Root, dom.IsElement(atom.Title)); title != nil && title.FirstChild != nil {
		return title.FirstChild.Data
	}
	return ""
}

func errBlank(page dom.Tree, matched string) error {
	return &source.BlankError{Format: format, Title: text.Clip(titleOf(page), source.MaxName), Message: "select.item matches " + matched + selectorAdvice}
}

// shapeOf hashes an item's level of heading, and the tag and first class of it and of the
// nearest elements around it. Further classes often name one post, and so does the item's own id.
func shapeOf(item *html.Node) packed.Hash {
	const levels = 3
	var shape strings.Builder
	if heading := dom.First(item, isHeading); heading != nil {
		shape.WriteString(heading.Data)
	}
	for n, level := item, 0; n != nil && level < levels; n, level = n.Parent, level+1 {
		class, _, _ := strings.Cut(strings.TrimSpace(dom.Attr(n, "class")), " ")
		shape.WriteString(n.Data + "." + withoutDigits(class) + " ")
		if n != item {
			shape.WriteString(withoutDigits(dom.Attr(n, "id")))
		}
	}
	return packed.HashOf(shape.String())
}

func withoutDigits(name string) string {
	const longest = 100
	return strings.TrimRight(name[:min(len(name), longest)], "0123456789")
}
