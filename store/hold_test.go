package store

import (
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

func TestHeldWatchersHearOfAChangeAfterwards(t *testing.T) {
	s := open(t)
	watcher := s.Watch(TopicFeeds)
	defer watcher.Close()
	var feed int64
	s.Internal().HoldWatchers(func() {
		feed = storetest.AddFeed(s, "news")
		equal(t, "changes while held", len(watcher.C)+len(watcher.Take()), 0)
	})
	<-watcher.C
	equal(t, "changes", watcher.Take()[0], feed)
}
