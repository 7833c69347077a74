package page

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxArticleWeight bounds the search for an article, which cannot be interrupted.
// See weight.
const maxArticleWeight = 30_000_000

var (
	errNoArticle    = errors.New("the page has no article that could be found")
	errNotPage      = errors.New("the link does not lead to a web page")
	errLargeArticle = errors.New("the page is too large or intricate to take its article")
)

// An Article is the main content of a web page.
type Article struct {
	html    string // sanitised
	words   string
	picture string
}

// ReadArticle finds the article on a page that came from the given URL.
func ReadArticle(data []byte, contentType string, from *url.URL) (a Article, err error) {
	defer func() {
		if recover() != nil {
			a, err = Article{}, errNoArticle
		}
	}()
	if contentType != "" && !strings.Contains(strings.ToLower(contentType), "html") {
		return Article{}, errNotPage
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), maxPageWork, errLargeArticle)
	defer cancel()
	page, err := parseTree(ctx, data, contentType, from)
	if err != nil {
		return Article{}, err
	}
	if weight(page.root, 0) > maxArticleWeight {
		return Article{}, errLargeArticle
	}

	parser := readability.NewParser()
	parser.DisableJSONLD = true
	found, err := parser.ParseAndMutate(page.root, nil) // without a URL it leaves links to sanitise, which bounds their growth
	if err != nil || found.Node == nil {
		return Article{}, errNoArticle
	}
	content := markup(found.Node)
	safe, fits := source.Sanitise(content, page.base)
	if !fits {
		return Article{}, errLargeArticle
	}
	picture := cmp.Or(source.Absolute(page.base, found.ImageURL()), source.FirstPicture(content, page.base))
	return Article{html: safe, words: text.Visible(safe), picture: picture}, nil
}

// weight estimates the work of the search, which reads each node again for every
// element around it.
func weight(n *html.Node, depth int) int {
	const perNode = 50 // as much as this many bytes of text
	if n.DataAtom == atom.Script || n.DataAtom == atom.Style {
		return depth * perNode
	}
	total := depth * (perNode + len(n.Data))
	for child := range n.ChildNodes() {
		total += weight(child, depth+1)
	}
	return total
}

// Fill returns e with the article as its content. An article with fewer words than
// e has is likely a paywall or a notice about cookies, and changes nothing.
func (a Article) Fill(e model.Entry) model.Entry {
	if len(a.words) <= len(text.Visible(e.ContentHTML)) {
		return e
	}
	e.ContentHTML, e.Truncated = a.html, false
	e.Summary = cmp.Or(e.Summary, text.Clip(a.words, source.MaxSummary))
	e.ImageURL = cmp.Or(e.ImageURL, a.picture)
	return e
}

// ArticleOf returns the article that [Article.Fill] gave an entry.
func ArticleOf(e model.Entry) Article {
	return Article{html: e.ContentHTML, words: text.Visible(e.ContentHTML), picture: e.ImageURL}
}
