package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// holdWriter keeps the writer busy until release is called.
func holdWriter(s *Store) (release func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	s.submit(func(*txn) error { close(entered); <-gate; return nil })
	<-entered
	return func() { close(gate) }
}

func TestWaitingWritesShareOneCommitAndFailAlone(t *testing.T) {
	s := open(t)
	before, release := commits(s), holdWriter(s)
	equal(t, "busy", s.Health().BusySince.IsZero(), false)
	var results []<-chan error
	for i := range 20 {
		results = append(results, s.submit(func(t *txn) error {
			t.setCounter(fmt.Sprint("write ", i), 1)
			switch i {
			case 5:
				return io.ErrNoProgress
			case 9:
				panic("bug")
			}
			return nil
		}))
	}
	release()
	for i, result := range results {
		failed := <-result != nil
		saved := ok(view(s, func(t *txn) (bool, error) { return t.counter(fmt.Sprint("write ", i)) == 1, nil }))
		if want := i == 5 || i == 9; failed != want || saved == want {
			t.Errorf("write %d: failed %v, saved %v", i, failed, saved)
		}
	}
	equal(t, "commits", commits(s)-before, 1)
}

func TestALoneWriteWaitsForNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := open(t), time.Now()
		addFeed(s, "blog")
		equal(t, "waited", time.Since(start), 0)
	})
}

func TestAPollThatCannotBeSavedLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed := addFeed(s, "blog")
		poll := Poll{FeedID: feed, Entries: []byte("seen"), Status: FeedStatus{Fetch: []byte("etag")},
			Events: []Event{{Type: ItemCreated, Entry: Entry{ContentHTML: strings.Repeat("x", 2*growthStep)}}}}
		limit := func(size int) { must(s.commit(func(*txn) error { s.db.MaxSize = size; return nil })) }
		must(s.commit(func(t *txn) error { t.put(meta, []byte("ballast"), make([]byte, growthStep)); return nil }))
		must(s.commit(func(t *txn) error { t.put(memories, key(99), make([]byte, growthStep*3/4)); return nil }))
		limit(int(ok(os.Stat(Path(s.dir))).Size()))

		if err := s.RecordPoll(poll); err == nil {
			t.Fatal("the poll fitted")
		}
		equal(t, "memory", string(ok(s.Memory(feed)).Entries), "")
		equal(t, "validators", string(ok(s.Feed(feed)).Status.Fetch), "")
		addFeed(s, "small enough")
		time.Sleep(time.Minute)
		synctest.Wait()
		equal(t, "unhealthy", s.Health().Err != nil, true)

		limit(0)
		time.Sleep(2 * probeEvery)
		synctest.Wait()
		equal(t, "fault", s.Health().Err, nil)
		before := commits(s)
		must(s.RecordPoll(poll))
		equal(t, "commits of a poll", commits(s)-before, 1)
		equal(t, "events", len(ok(s.Backlog(10)).Events), 1)
	})
}

func TestUnchangedPollsAreSavedLazily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		a, b, at := addFeed(s, "a"), addFeed(s, "b"), time.Now()
		before := commits(s)
		s.NoteUnchanged(a, at, []byte("etag"))
		s.NoteUnchanged(a, at, nil)
		s.NoteUnchanged(b, at, []byte("stale"))
		synctest.Wait()
		equal(t, "commits", commits(s), before)
		equal(t, "seen at once", ok(s.Feed(a)).Status.LastPollAt.Equal(at), true)

		must(s.RecordPoll(Poll{FeedID: b, Status: FeedStatus{Fetch: []byte("fresh")}}))
		time.Sleep(10 * saveUnchangedEvery)
		synctest.Wait()
		equal(t, "commits after ten minutes", commits(s), before+2)

		s.NoteUnchanged(a, time.Now(), nil)
		s = reopen(t, s)
		equal(t, "saved at Close", ok(s.Feed(a)).Status.LastPollAt.Equal(time.Now()), true)
		equal(t, "a's note", string(ok(s.Feed(a)).Status.Fetch), "etag")
		equal(t, "b's note", string(ok(s.Feed(b)).Status.Fetch), "fresh")
	})
}

func TestWatchersHearOfCommitsOnly(t *testing.T) {
	s := open(t)
	feedChanges, queueChanges := s.Watch(TopicFeeds), s.Watch(TopicQueues)
	a, b, hook := addFeed(s, "a"), addFeed(s, "b"), addWebhook(s, "ci")
	<-feedChanges.C
	equal(t, "feeds", slices.Equal(feedChanges.Take(), []int64{a, b}), true)
	_, err := s.UpdateFeed(a, func(f *Feed) error { f.Name = "B"; return nil })
	_, isConflict := errors.AsType[*ConflictError](err)
	equal(t, "conflict", isConflict, true)
	publish(s, a, posts(2), hook)
	equal(t, "feeds after a poll", len(feedChanges.Take()), 0)
	equal(t, "queues", slices.Equal(queueChanges.Take(), []int64{hook}), true)
}
