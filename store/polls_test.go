package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/diskfault"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestOfTwoPollsOfOneMemoryOnlyOneAnnounces(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "blog")
	for round := range 3 { // The first has no memory yet.
		read := ok(s.Memory(feed))
		poll := model.Poll{FeedID: feed, Version: read.Version, Entries: append(read.Entries, 'x'), Events: storetest.Posts(1)}
		results := make(chan error)
		for range 4 {
			go func() { results <- s.RecordPoll(poll) }()
		}
		stale := 0
		for range 4 {
			if errors.Is(<-results, model.ErrStale) {
				stale++
			}
		}
		equal(t, "stale polls", stale, 3)
		equal(t, "events", len(ok(s.Backlog(model.AdminID, 10)).Events), round+1)
	}
}

func TestAMemorysVersionOutlastsAFailedPollAndARestart(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "blog")
	must(s.RecordPoll(model.Poll{FeedID: feed, Entries: []byte("a")}))
	read := ok(s.Memory(feed))
	must(s.RecordPoll(model.Poll{FeedID: feed, Status: model.FeedStatus{Error: "HTTP 500"}}))
	s = reopen(t, s)
	equal(t, "error", s.RecordPoll(model.Poll{FeedID: feed, Version: read.Version, Entries: []byte("ab")}), nil)
}

func TestAReplyFromAnOldURLIsNotSaved(t *testing.T) {
	s := open(t)
	old := ok(s.AddFeed(storetest.FeedNamed("blog"), 0))
	mended := ok(s.UpdateFeed(old.ID, func(f *model.Feed) error { f.URL += "/new"; return nil }))
	gone := model.Poll{FeedID: old.ID, URL: old.URL, Status: model.FeedStatus{Error: "HTTP 410"}, Disable: "gone", Events: []model.Event{{Type: model.FeedFailing}}}
	equal(t, "stale", errors.Is(s.RecordPoll(gone), model.ErrStale), true)
	got := ok(s.Feed(old.ID))
	equal(t, "saved", got.Disabled+got.Status.Error, "")
	equal(t, "events", len(ok(s.Backlog(model.AdminID, 10)).Events), 0)

	gone.URL = mended.URL
	must(s.RecordPoll(gone))
	equal(t, "after a 410 from the new URL", ok(s.Feed(old.ID)).Disabled, "gone")
}

func TestAPollFailsWhileTheDiskDoes(t *testing.T) {
	if onPostgres {
		t.Skip("it makes a file fail")
	}
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		poll := model.Poll{FeedID: storetest.AddFeed(s, "blog"), Entries: []byte("seen"), Events: storetest.Posts(1)}
		must(diskfault.FailWrites(Path(s.options.Dir)))
		equal(t, "saved", s.RecordPoll(poll) == nil, false)
		equal(t, "healthy", s.Health().Err == nil, false)
		equal(t, "memory", string(ok(s.Memory(poll.FeedID)).Entries), "")

		must(diskfault.AllowWrites(Path(s.options.Dir)))
		time.Sleep(time.Minute)
		equal(t, "fault", s.Health().Err, nil)
		must(s.RecordPoll(poll))

		must(diskfault.FailWrites(Path(s.options.Dir)))
		s = reopen(t, s)
		must(s.RecordPoll(poll))
		equal(t, "events", len(ok(s.Backlog(model.AdminID, 10)).Events), 2)
	})
}
