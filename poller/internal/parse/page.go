package parse

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A PageError is the error for an HTML page that came in place of a feed.
type PageError struct {
	Feeds []Link // those that the page advertises
}

// A Link is a feed that a page advertises.
type Link struct{ URL, Title string }

func (e *PageError) Error() string {
	if len(e.Feeds) == 0 {
		return fmt.Sprintf("%v, and links to none; check the URL, or follow the page itself with select", errPage)
	}
	return fmt.Sprintf("%v; use a feed that it links to (feedlatch feeds preview lists them)", errPage)
}

func linkedFeeds(page []byte, base *url.URL) (feeds []Link) {
	feedTypes := []string{"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"}
	z := html.NewTokenizer(bytes.NewReader(page[:min(len(page), 4<<20)]))
	for kind := z.Next(); kind != html.ErrorToken && len(feeds) < 20; kind = z.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch t := z.Token(); t.Data {
		case "base":
			base = rebase(base, attr(t, "href"))
		case "link":
			mediaType, _, _ := strings.Cut(strings.ToLower(attr(t, "type")), ";")
			link := Link{URL: absolute(base, attr(t, "href")), Title: text.Clip(attr(t, "title"), maxName)}
			if slices.Contains(feedTypes, strings.TrimSpace(mediaType)) && isWebURL(link.URL) &&
				!slices.ContainsFunc(feeds, func(l Link) bool { return l.URL == link.URL }) {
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
