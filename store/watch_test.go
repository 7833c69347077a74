package store

import (
	"errors"
	"slices"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestWatchersHearOfCommitsOnly(t *testing.T) {
	s := open(t)
	feedChanges, queueChanges := s.Watch(model.TopicFeeds), s.Watch(model.TopicQueues)
	a, b, hook := storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b"), storetest.AddWebhook(s, "ci")
	<-feedChanges.C
	equal(t, "feeds", slices.Equal(feedChanges.Take(), []int64{a, b}), true)
	_, err := s.UpdateFeed(a, func(f *model.Feed) error { f.Name = "B"; return nil })
	_, isConflict := errors.AsType[*model.ConflictError](err)
	equal(t, "conflict", isConflict, true)
	storetest.Publish(s, a, storetest.Posts(2), hook)
	equal(t, "feeds after a poll", len(feedChanges.Take()), 0)
	equal(t, "queues", slices.Equal(queueChanges.Take(), []int64{hook}), true)
}
