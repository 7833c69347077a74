package poller

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
	"github.com/feedlatch/feedlatch/poller/internal/source/feed"
	"github.com/feedlatch/feedlatch/poller/internal/source/json"
	"github.com/feedlatch/feedlatch/poller/internal/source/page"
	"github.com/feedlatch/feedlatch/poller/internal/source/sitemap"
	"github.com/feedlatch/feedlatch/store/model"
)

// sources are the kinds of document that can be followed. The first that matches a
// reply reads it, and the last matches all.
var sources = []source.Source{
	json.Source{},
	page.Source{},
	sitemap.Source{},
	feed.Source{},
}

// FormatSitemap is the [Document.Format] of a sitemap.
const FormatSitemap = sitemap.Format

func sourceOf(r source.Reply) source.Source {
	first := slices.IndexFunc(sources, func(s source.Source) bool { return s.Matches(r) })
	return sources[first]
}

func sourceReply(f *model.Feed, response *fetch.Response) source.Reply {
	return source.Reply{Body: response.Body.Bytes, ContentType: response.ContentType, URL: response.URL, Link: response.Header["Link"], Select: f.Select}
}

// CheckSelect says what is wrong with one part of s, and what to write instead. The
// selector of items decides the language of the others.
func CheckSelect(s model.Selectors, part model.Part) error {
	switch {
	case part.String() == "", part.Switch != nil:
		return nil
	case part.Key == "date_format":
		_, err := date.Reader(*part.Text)
		return err
	}
	s.Item = cmp.Or(s.Item, *part.Text)
	return sourceOf(source.Reply{Select: s}).CheckSelector(part.Key, *part.Text)
}

// CheckArticle is [CheckSelect] for a part of a feed's article.
func CheckArticle(part model.Part) error {
	if *part.Text == "" {
		return nil
	}
	_, err := dom.Compile(*part.Text)
	return err
}

// selectorsKey stands for a feed's selectors in its stored hashes. It is empty without any.
// A new part may add to it only when it is set.
func selectorsKey(s model.Selectors) string {
	if s.Item == "" {
		return ""
	}
	parts := []string{"", s.Item, s.Title, s.Link, s.Date, s.Text}
	if s.ID != "" || s.DateFormat != "" {
		parts = append(parts, s.ID, s.DateFormat)
	}
	return strings.Join(parts, "\x00")
}

// parserFor waits until s may have a source read a reply.
func (s *share) parserFor(ctx context.Context, from source.Source, r source.Reply) (release func(), err error) {
	return s.parser(ctx, int64(cap(r.Body))+from.Memory(r.Body), from.Slow())
}
