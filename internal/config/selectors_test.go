package config

import (
	"strings"
	"testing"
)

func TestAnIDInASelectorNeedsQuotes(t *testing.T) {
	const feed = "feeds:\n  - url: https://example.org/news\n    select:\n      item: "
	for selector, want := range map[string]string{
		"#news":                 "4: feeds[0].select.item: YAML takes #",
		"div #news li":          "4: feeds[0].select.item: YAML takes #",
		"li\n      text: #body": "5: feeds[0].select.text: YAML takes #",
	} {
		if got := problems(t, feed+selector); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%s: got %q, want %s", selector, got, want)
		}
	}
	for _, selector := range []string{`"div #news"`, `'#news' #posts`, "div#news", "li # the posts"} {
		load(t, feed+selector)
	}
}
