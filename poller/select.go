package poller

import (
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/parse"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxPageParsers is how many web pages are parsed at once. They have slots of their
// own, since a page can take seconds, and no feed is to wait for one.
const maxPageParsers = 2

// parseReply reads a body as a feed or, if f has selectors, as a page.
func parseReply(f *model.Feed, response *fetch.Response, m *identity.Memory) (*parse.Document, error) {
	if f.Select.Item != "" {
		return parse.Page(response.Body.Bytes, response.ContentType, response.URL, f.Select, m)
	}
	return parseFeed(response.Body.Bytes, response.ContentType, response.URL, m)
}

// selectorsKey is empty without selectors, so that it leaves a feed's stored hashes as they are.
func selectorsKey(s model.Selectors) string {
	if s.Item == "" {
		return ""
	}
	return strings.Join([]string{"", s.Item, s.Title, s.Link, s.Date, s.Text}, "\x00")
}
