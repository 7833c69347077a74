package feed

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

func linkedFeeds(page []byte, base *url.URL) (feeds []feedguess.Link) {
	feedTypes := []string{"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"}
	z := html.NewTokenizer(bytes.NewReader(page[:min(len(page), 4<<20)]))
	for kind := z.Next(); kind != html.ErrorToken && len(feeds) < 20; kind = z.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch t := z.Token(); t.Data {
		case "base":
			base = source.Rebase(base, source.Attr(t, "href"))
		case "link":
			mediaType, _, _ := strings.Cut(strings.ToLower(source.Attr(t, "type")), ";")
			link := feedguess.Link{URL: source.Absolute(base, source.Attr(t, "href")), Title: text.Clip(source.Attr(t, "title"), source.MaxName)}
			if slices.Contains(feedTypes, strings.TrimSpace(mediaType)) && source.IsWebURL(link.URL) &&
				!slices.ContainsFunc(feeds, func(l feedguess.Link) bool { return l.URL == link.URL }) {
				feeds = append(feeds, link)
			}
		}
	}
	return feeds
}

var pageStart = regexp.MustCompile(`(?i)<(!doctype html|html|head|body)[\s>]`)

// isPage tells a page from text or JSON that merely has some HTML in it.
func isPage(data []byte) bool {
	return data[0] == '<' || pageStart.Match(data[:min(len(data), 1024)])
}
