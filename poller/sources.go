package poller

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	sourcefeed "github.com/feedlatch/feedlatch/poller/internal/source/feed"
	"github.com/feedlatch/feedlatch/poller/internal/source/page"
	"github.com/feedlatch/feedlatch/store/model"
)

// sources are the kinds of document that can be followed. The first that matches a
// reply reads it, and the last matches all.
var sources = []source.Source{
	page.Source{},
	sourcefeed.Source{},
}

func sourceOf(r source.Reply) source.Source {
	first := slices.IndexFunc(sources, func(s source.Source) bool { return s.Matches(r) })
	return sources[first]
}

func toRead(f *model.Feed, response *fetch.Response) source.Reply {
	return source.Reply{Body: response.Body.Bytes, ContentType: response.ContentType, URL: response.URL, Select: f.Select}
}

// CheckSelector says what is wrong with one of a feed's selectors, and what to write
// instead. The feed's selector of items, if it has one, decides their language.
func CheckSelector(item, selector string) error {
	settings := source.Reply{Select: model.Selectors{Item: cmp.Or(item, selector)}}
	return sourceOf(settings).CheckSelector(selector)
}

// selectorsKey stands for a feed's selectors in its stored hashes. It is empty without any.
func selectorsKey(s model.Selectors) string {
	if s.Item == "" {
		return ""
	}
	return strings.Join([]string{"", s.Item, s.Title, s.Link, s.Date, s.Text}, "\x00")
}

// maxSlowParsers is how many documents of slow sources are parsed at once.
const maxSlowParsers = 2

// acquireParser waits until one more document of a source may be parsed.
func (p *Poller) acquireParser(s source.Source) (release func()) {
	slots := p.parsers
	if s.Slow() {
		slots = p.slowParsers
	}
	slots <- struct{}{}
	return func() { <-slots }
}

// A Document is what a feed lists at one moment. It keeps no reference to the body.
type Document struct {
	Format  string // "rss", "atom", "json", or "html" for a page that is read by selectors
	Title   string
	SiteURL string
	Entries []model.Entry // the distinct ones, newest first
}

// Read returns what a poll would read from data, without its relative URLs. For an
// HTML page the error is a *feedguess.PageError.
func Read(data []byte) (Document, error) {
	return readAll(source.Reply{Body: data, URL: &url.URL{}}, false)
}

func readAll(r source.Reply, byGUID bool) (Document, error) {
	doc, err := source.Read(sourceOf(r), r, nil)
	if err != nil {
		return Document{}, err
	}
	return Document{Format: doc.Format, Title: doc.Title, SiteURL: doc.SiteURL, Entries: doc.Distinct(byGUID)}, nil
}
