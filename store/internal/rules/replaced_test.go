package rules

import (
	"fmt"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestOfManyRetiredFeedsANewOneReplacesThoseWithItsRareWords(t *testing.T) {
	var feeds []model.Feed
	for id := range int64(50) {
		feeds = append(feeds, model.Feed{ID: id, URL: fmt.Sprintf("https://old.test/user%d/rss", id)})
	}
	moved := model.Feed{URL: "https://new.test/user42/rss"}
	same(t, "of many", newRetiredFeeds(feeds).replacedBy(moved), []int64{42})
	same(t, "of few", newRetiredFeeds(feeds[1:3]).replacedBy(moved), []int64{1, 2})
}
