package poller

import (
	"errors"
	"net/url"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/parse"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Document is what a feed lists at one moment.
type Document struct {
	Format  string // "rss", "atom", "json", or "html" for a page that is read by selectors
	Title   string
	SiteURL string
	Entries []model.Entry // the distinct ones, newest first
}

// A PageError is the error for an HTML page that came in place of a feed.
type PageError struct {
	Feeds []Link // those that the page advertises
}

// A Link is a feed that a page advertises.
type Link struct{ URL, Title string }

func (e *PageError) Error() string {
	return (&parse.PageError{Feeds: make([]parse.Link, len(e.Feeds))}).Error()
}

// Read returns what a poll would read from data. Relative URLs are resolved
// against baseURL, and dropped if it is empty. For an HTML page the error is
// a *[PageError].
func Read(data []byte, baseURL string) (Document, error) {
	base, err := url.Parse(baseURL)
	if err != nil {
		return Document{}, errors.New("the base URL is not valid; write one like https://example.org/feed.xml")
	}
	doc, err := parseFeed(data, "", base, nil)
	if err != nil {
		return Document{}, err
	}
	return export(doc, false), nil
}

// parseFeed is [parse.Feed] with this package's errors.
func parseFeed(data []byte, contentType string, from *url.URL, m *identity.Memory) (*parse.Document, error) {
	doc, err := parse.Feed(data, contentType, from, m)
	page, ok := errors.AsType[*parse.PageError](err)
	if !ok {
		return doc, err
	}
	exported := &PageError{}
	for _, link := range page.Feeds {
		exported.Feeds = append(exported.Feeds, Link(link))
	}
	return nil, exported
}

func export(doc *parse.Document, byGUID bool) Document {
	return Document{Format: doc.Format, Title: doc.Title, SiteURL: doc.SiteURL, Entries: doc.Distinct(byGUID)}
}
