// Package article finds the article on an entry's own page.
package article

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
	"github.com/feedlatch/feedlatch/store/model"
)

var (
	errNoArticle    = errors.New("the page has no article that could be found")
	errNotPage      = errors.New("the link does not lead to a web page")
	errLargeArticle = errors.New("the page is too large or intricate to take its article")
	errWall         = errors.New("the link leads to a consent or sign-in page")
	errNotSelected  = errors.New("article.select matches nothing on the page")
	errShorter      = errors.New("the page has far fewer words than the feed gives")
)

// A Page is the reply to a request for an entry's link.
type Page struct {
	Body        []byte
	ContentType string
	Link        string   // that was asked for
	URL         *url.URL // that answered
}

// An Article is the main content of a web page, and what the page says of it.
type Article struct {
	html     string // sanitised; empty if none was found
	words    string
	opening  string
	selected bool // by article.select
	title    string
	picture  string
}

// Size returns the length of the article's HTML.
func (a Article) Size() int { return len(a.html) }

// Memory returns about how many bytes [Read] takes for a page.
func Memory(page []byte) int64 { return dom.Memory(page) + 4*int64(min(len(page), source.MaxContent)) }

// Read finds the article on a page. With an error, the result may still have the
// page's title and picture.
func Read(p Page, s model.ArticleSelectors) (a Article, err error) {
	defer func() {
		if recover() != nil {
			err = errNoArticle
		}
	}()
	if p.ContentType != "" && !strings.Contains(strings.ToLower(p.ContentType), "html") {
		return Article{}, errNotPage
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), dom.MaxWork, errLargeArticle)
	defer cancel()
	tree, err := dom.Parse(ctx, p.Body, p.ContentType, p.URL)
	if err != nil {
		return Article{}, err
	}
	head := readHead(tree)
	content, err := applySelectors(ctx, tree.Root, s)
	if err != nil {
		return Article{}, err
	}
	post := findPost(tree.Root, head.heading)
	if isWall(p, head, post) {
		return Article{}, errWall
	}

	a = Article{title: head.postTitle(), picture: head.picture(tree.Base), selected: s.Select != ""}
	if !a.selected {
		content, err = extract(post)
	}
	if err != nil {
		return a, err
	}
	safe, fits := source.Sanitise(content, tree.Base)
	if !fits {
		return a, errLargeArticle
	}
	words, picture := text.Visible(safe), source.FirstPicture(content, tree.Base)
	if a.selected && words == "" && picture == "" {
		return a, errNotSelected
	}
	if !a.selected && words == "" {
		return a, errNoArticle
	}
	a.html, a.words, a.opening = safe, words, opening(content)
	a.picture = cmp.Or(a.picture, picture)
	return a, nil
}

func opening(fragment string) string { return text.Clip(source.Opening(fragment), source.MaxSummary) }

// applySelectors takes what s removes out of the page, and returns what it selects as HTML.
// Both selectors see the page as it came.
func applySelectors(ctx context.Context, root *html.Node, s model.ArticleSelectors) (string, error) {
	selected, err := match(ctx, root, "select", s.Select)
	if err != nil {
		return "", err
	}
	removed, err := match(ctx, root, "remove", s.Remove)
	if err != nil {
		return "", err
	}
	for n := range removed {
		detach(n)
	}
	var content strings.Builder
	for n := range dom.Outermost(root, func(n *html.Node) bool { return selected[n] }) {
		content.WriteString(dom.Markup(n) + "\n")
	}
	return content.String(), nil
}

func match(ctx context.Context, root *html.Node, part, selector string) (map[*html.Node]bool, error) {
	if selector == "" {
		return nil, nil
	}
	compiled, err := dom.Compile(selector)
	if err != nil {
		return nil, fmt.Errorf("article.%s: %w", part, err)
	}
	return compiled.Match(ctx, root)
}

// Fill returns e with the article as its content. An entry without a title of its own
// also gets the page's title and picture, with or without an article.
//
// Unless it was selected, an article with fewer words than e has is not used. That is
// an error only if it has under half as many, since a feed may carry the article itself.
func (a Article) Fill(e model.Entry) (model.Entry, error) {
	if e.Title == "" {
		e.Title = cmp.Or(a.title, e.Title)
		e.ImageURL = cmp.Or(e.ImageURL, a.picture)
	}
	if a.html == "" {
		return e, nil
	}
	if own := text.Visible(e.ContentHTML); !a.selected && len(a.words) <= len(own) {
		if 2*len(a.words) >= len(own) {
			return e, nil
		}
		return e, errShorter
	}
	e.ContentHTML, e.Truncated = a.lostLink(e)+a.lostComic(e)+a.html, false
	e.Summary = cmp.Or(e.Summary, a.opening)
	e.ImageURL = cmp.Or(e.ImageURL, a.picture)
	return e, nil
}

// leadingLink matches a first paragraph that is only a link, in sanitised HTML.
var leadingLink = regexp.MustCompile(`^<p><a href=("[^"]+")[^>]*>[^<]*</a></p>`)

// lostLink returns the link that a link post starts with, if the article lacks it. On
// the post's page it is often the heading, which is no part of the article.
func (a Article) lostLink(e model.Entry) string {
	found := leadingLink.FindStringSubmatch(e.ContentHTML)
	if found == nil || len(a.html)+len(found[0]) > source.MaxContent {
		return ""
	}
	paragraph, quotedURL := found[0], found[1]
	if strings.Contains(a.html, quotedURL) || html.UnescapeString(quotedURL) == `"`+e.URL+`"` {
		return ""
	}
	return paragraph
}

// hoverText matches a picture that has one, in sanitised HTML.
var hoverText = regexp.MustCompile(`<img [^>]*\btitle="([^"]+)"[^>]*>`)

// lostComic returns the feed's first picture with a hover text of its own, if the article
// lacks that. The words on a comic's page are seldom the post.
func (a Article) lostComic(e model.Entry) string {
	found := hoverText.FindStringSubmatch(e.ContentHTML)
	if found == nil || a.selected || len(a.html)+len(e.ContentHTML) > source.MaxContent {
		return ""
	}
	picture, words := found[0], found[1]
	if strings.Contains(a.html, words) || html.UnescapeString(words) == e.Title {
		return ""
	}
	return "<p>" + picture + "</p>"
}

// Of returns the article that [Article.Fill] gave an entry of a feed with these selectors.
func Of(e model.Entry, s model.ArticleSelectors) Article {
	return Article{
		html: e.ContentHTML, words: text.Visible(e.ContentHTML), selected: s.Select != "",
		opening: opening(e.ContentHTML),
		title:   e.Title, picture: e.ImageURL,
	}
}
