package store

import (
	"fmt"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

// Each pair differs in lower case, and is one tag to a webhook.
func TestListingsCompareTagsAsRoutingDoes(t *testing.T) {
	s := open(t)
	pairs := [][2]string{
		{"Straße", "STRASSE"}, {"οδός", "ΟΔΌΣ"}, {"kış", "KIŞ"}, {"\ufb01lm", "film"},
		{"cafe\u0301", "caf\u00e9"}, {"editor’s", "editor's"}, {"hard\u00adware", "hardware"},
	}
	for i, pair := range pairs {
		for j, tag := range pair {
			name := fmt.Sprintf("feed-%d-%d", i, j)
			ok(s.AddFeed(model.Feed{Name: name, URL: "https://example.org/" + name, Tags: []string{"all", tag}}, 0))
		}
	}
	listed := func(q model.FeedQuery) int {
		q.UserID = model.AdminID
		page, _, err := s.Feeds(q)
		must(err)
		return len(page)
	}
	for _, pair := range pairs {
		for _, tag := range pair {
			equal(t, tag, listed(model.FeedQuery{Tag: tag}), 2)
		}
	}
	equal(t, "with a search", listed(model.FeedQuery{Tag: "strasse", Search: "feed-0-0"}), 1)
	equal(t, "part of a tag", listed(model.FeedQuery{Tag: "hard"}), 0)
	equal(t, "no tag", listed(model.FeedQuery{}), 2*len(pairs))
}
