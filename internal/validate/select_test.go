package validate

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestFileURL(t *testing.T) {
	for given, want := range map[string]string{
		"example.org/feed.xml": "https://example.org/feed.xml",
		"10.0.0.1:8080/feed":   "https://10.0.0.1:8080/feed",
		"github.com/golang/go": "https://github.com/golang/go/releases.atom",
		"feed.xml":             "feed.xml",
	} {
		if got := fileURL(wire.FeedInput{Feed: model.Feed{URL: given}}); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
	const page = "https://github.com/trending"
	if got := fileURL(wire.FeedInput{Feed: model.Feed{URL: page, Select: model.Selectors{Item: "article"}}}); got != page {
		t.Errorf("a page with selectors became %s", got)
	}
}
