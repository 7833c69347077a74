package source

import (
	"net/url"
	"strings"
	"testing"
)

func TestEntriesPastTheLimitOnTagsKeepAllButTheirContent(t *testing.T) {
	long := "<p>First words" + strings.Repeat("<b>", 2000)
	base := &url.URL{Scheme: "https", Host: "example.org"}
	d := &Document{
		outline: OutlineOf([]Post{{Title: "a", Content: long, Base: base}, {Title: "b", Content: long, Base: base}, {Title: "c", Content: "<p>Short</p>", Base: base}}),
		cache:   newCache(),
	}
	d.list(nil)
	d.cache.tags = maxTags - 3000
	if e := d.Entry(0); e.Truncated || e.ContentHTML == "" {
		t.Errorf("below the limit: %+v", e)
	}
	if e := d.Entry(1); !e.Truncated || e.ContentHTML != "" || e.Title != "b" || e.Summary != "First words" {
		t.Errorf("past the limit: %+v", e)
	}
	if e := d.Entry(2); e.Truncated || e.ContentHTML != "<p>Short</p>" {
		t.Errorf("a short entry past the limit: %+v", e)
	}
}
