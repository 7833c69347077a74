package store

import (
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestHeldWatchersHearOfAChangeAfterwards(t *testing.T) {
	s := open(t)
	watcher := s.Watch(model.TopicFeeds)
	defer watcher.Close()
	var feed int64
	s.HoldWatchers(func() {
		feed = storetest.AddFeed(s, "news")
		equal(t, "changes while held", len(watcher.C)+len(watcher.Take()), 0)
	})
	<-watcher.C
	equal(t, "changes", watcher.Take()[0], feed)
}
