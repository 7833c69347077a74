package feed

import (
	"net/url"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/source"
)

func TestHints(t *testing.T) {
	both := source.Hints{Hub: "https://hub.test/", Self: "https://blog.test/feed"}
	for document, want := range map[string]source.Hints{
		`<feed xmlns="http://www.w3.org/2005/Atom"><link rel="self" href="/feed"/><link rel="hub" href="https://hub.test/"/><link rel="hub" href="https://b.test/"/></feed>`:             both,
		`<rss xmlns:a="http://www.w3.org/2005/Atom"><channel><a:link rel="self" href="/feed"/><a:link rel="HUB" href="https://hub.test/"/></channel></rss>`:                              both,
		`{"version": "https://jsonfeed.org/version/1.1", "feed_url": "/feed", "hubs": [{"type": "rssCloud", "url": "https://b.test/"}, {"type": "WebSub", "url": "https://hub.test/"}]}`: both,
		`<rss><channel><ttl>90</ttl><item><title>a</title><link rel="hub" href="https://hub.test/"/></item></channel></rss>`:                                                             {TTL: 90 * time.Minute},
	} {
		doc, err := readFeed([]byte(document), "", &url.URL{Scheme: "https", Host: "blog.test"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if doc.Hints != want {
			t.Errorf("%s: got %+v, want %+v", document, doc.Hints, want)
		}
	}
}
