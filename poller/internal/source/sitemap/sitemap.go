// Package sitemap is the source for sitemaps (sitemaps.org), with the extensions for
// news and images. Each address is an entry.
package sitemap

import (
	"bytes"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
)

// Format is that of a sitemap's outline.
const Format = "sitemap"

const (
	maxProlog  = 4 << 10 // bytes before the root
	maxOffered = 100     // sitemaps of an index
)

var root = regexp.MustCompile(`(?s)^\x{FEFF}?(?:\s|<\?[^>]*>|<!--.*?-->|<![A-Z][^>]*>)*<(?:\w+:)?(urlset|sitemapindex)[\s/>]`)

// rootOf returns the name of a sitemap's or an index's root element, or "".
func rootOf(data []byte) string {
	start := data[:min(len(data), maxProlog)]
	if !bytes.Contains(start, []byte("urlset")) && !bytes.Contains(start, []byte("sitemapindex")) {
		return "" // This is asked of every feed, and the expression is slower.
	}
	if m := root.FindSubmatch(start); m != nil {
		return string(m[1])
	}
	return ""
}

// Source reads sitemaps.
type Source struct{}

// Matches reports whether the document is a sitemap, or an index of them.
func (Source) Matches(r source.Reply) bool { return rootOf(r.Body) != "" }

// CheckSelector finds no fault, since a sitemap is read without selectors.
func (Source) CheckSelector(_, _ string) error { return nil }

// Slow is false, since the work is in proportion to the document's size.
func (Source) Slow() bool { return false }

// Memory implements [source.Source].
func (Source) Memory(body []byte) int64 { return source.MarkupMemory(body) }

// Outline finds the addresses, the last modified first. For an index the error is a *[feedguess.IndexError].
func (Source) Outline(r source.Reply) (*source.Outline, error) {
	data, err := source.Decode(r.Body, source.FindCharsets(r.Body, r.ContentType).Choose())
	if err != nil {
		return nil, err
	}
	rows, err := scan(data)
	if err != nil {
		return nil, err
	}
	// The protocol's dates sort as text, apart from their zones.
	slices.SortStableFunc(rows, func(a, b *row) int { return strings.Compare(b.lastmod, a.lastmod) })
	base := weburl.WithoutSecrets(r.URL)
	if rootOf(r.Body) == "sitemapindex" {
		return nil, errIndex(rows, base)
	}

	o := &source.Outline{Format: Format, Title: base.Hostname(), SiteURL: source.Absolute(base, "/")}
	// The front page changes with every post, and is none itself.
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.loc == o.SiteURL || r.loc == strings.TrimSuffix(o.SiteURL, "/") })
	o.Raws = make([]packed.Hash, len(rows))
	for i, row := range rows {
		o.Raws[i] = packed.HashOf(row.loc + row.title + row.published) // so a new lastmod is no change
	}
	o.Read = func(i int) *source.Post { return rows[i].post(base) }
	return o, nil
}

func (r *row) post(base *url.URL) *source.Post {
	link := source.Resolve(base, r.loc)
	return &source.Post{
		GUID:       link,
		Link:       link,
		Bare:       true,
		Title:      source.PlainTitle(r.title),
		Published:  date.Read(r.published),
		Updated:    date.Read(r.lastmod),
		Categories: strings.Split(r.keywords, ","),
		Image:      source.Absolute(base, r.image),
		Base:       base,
	}
}

func errIndex(rows []*row, base *url.URL) error {
	index := &feedguess.IndexError{Count: len(rows)}
	for _, row := range rows[:min(len(rows), maxOffered)] {
		link := feedguess.Link{URL: source.Absolute(base, row.loc), Title: "Sitemap"}
		if row.lastmod != "" {
			link.Title += ", modified " + text.Clip(row.lastmod, source.MaxName)
		}
		if source.IsWebURL(link.URL) {
			index.Sitemaps = append(index.Sitemaps, link)
		}
	}
	if index.Sitemaps == nil {
		return errors.New("the document is an index of sitemaps, but lists none" + source.AskPublisher)
	}
	return index
}
