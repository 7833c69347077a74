package poller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/feed"
	"github.com/feedlatch/feedlatch/poller/internal/source/page"
	"github.com/feedlatch/feedlatch/store/model"
)

// sources are the kinds of document that can be followed. The first that matches a
// reply reads it, and the last matches all.
var sources = []source.Source{
	page.Source{},
	feed.Source{},
}

func sourceOf(r source.Reply) source.Source {
	first := slices.IndexFunc(sources, func(s source.Source) bool { return s.Matches(r) })
	return sources[first]
}

func sourceReply(f *model.Feed, response *fetch.Response) source.Reply {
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
