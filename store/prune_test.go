package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPrune(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed, hook := addFeed(s, "blog"), addWebhook(s, "ci")
		after := func(d time.Duration) { time.Sleep(d); must(s.Prune(t.Context(), 10*time.Hour)) }
		n := publish(s, feed, posts(3), hook)
		done, late, stuck := DeliveryID{hook, n[0]}, DeliveryID{hook, n[1]}, DeliveryID{hook, n[2]}
		unwanted := publish(s, feed, posts(1))[0]
		must(s.RecordPoll(Poll{FeedID: feed, Events: posts(1)}))
		succeed(s, done)

		after(9 * time.Hour)
		equal(t, "events within the retention", size(s, events), 5)
		succeed(s, late)

		after(2 * time.Hour)
		_, _, err := s.Delivery(done)
		equal(t, "ended long ago", errors.Is(err, ErrNotFound), true)
		_, err = s.Event(unwanted)
		equal(t, "event without deliveries", errors.Is(err, ErrNotFound), true)
		equal(t, "ended recently", delivery(s, late).Status, Success)
		equal(t, "pending for too long", delivery(s, stuck).Reason, reasonExpired)

		ok(s.Retry(stuck))
		after(9 * time.Hour)
		equal(t, "replayed", delivery(s, stuck).Status, Pending)

		after(2 * time.Hour)
		after(30 * time.Hour)
		equal(t, "not fanned out", len(ok(s.Backlog(10)).Events), 1)
		for _, b := range []bucket{events, feedEvents, userEvents} {
			equal(t, bucketNames[b], size(s, b), 1)
		}
		for _, b := range []bucket{deliveries, attempts, activity} {
			equal(t, bucketNames[b], size(s, b), 0)
		}
		before := commits(s)
		after(time.Hour)
		equal(t, "commits with nothing to prune", commits(s), before)
	})
}

func TestFileStopsGrowingUnderSteadyLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed, hook := addFeed(s, "blog"), addWebhook(s, "ci")
		run := func(hours int) int64 {
			for hour := range hours {
				// A large memory needs a run of free pages, which small records must not break up.
				must(s.RecordPoll(Poll{FeedID: feed, Entries: make([]byte, 300_000+hour%10*5000)}))
				var last <-chan error
				for _, number := range publish(s, feed, posts(100), hook) {
					last = s.Finish(Result{ID: DeliveryID{hook, number}, Status: Success})
				}
				must(<-last)
				time.Sleep(time.Hour)
				must(s.Prune(t.Context(), 10*time.Hour))
			}
			return ok(s.Stats()).Size
		}
		if settled, later := run(25), run(75); later > settled*5/4 {
			t.Errorf("the file grew from %d to %d bytes", settled, later)
		}
	})
}

func TestRemovingAUserRemovesWhatTheyOwn(t *testing.T) {
	s := open(t)
	user := ok(s.AddUser("team")).ID
	f, w := feedNamed("blog"), webhookNamed("ci")
	f.UserID, w.UserID = user, user
	f, w = ok(s.AddFeed(f, 1)), ok(s.AddWebhook(w, 1))
	ok(s.AddKey(Key{UserID: user, Hash: []byte("hash")}))
	refuse(s, DeliveryID{w.ID, publish(s, f.ID, posts(sweepChunk+1), w.ID)[0]}, time.Hour)
	_, err := s.AddFeed(Feed{UserID: user, Name: "second"}, 1)
	equal(t, "past the quota", err, ErrQuota)

	must(s.SetUserDisabled(user, true))
	equal(t, "active", ok(s.Feed(f.ID)).Active() || ok(s.Webhook(w.ID)).Active(), false)
	must(s.SetUserDisabled(user, false))
	equal(t, "active again", ok(s.Feed(f.ID)).Active() && ok(s.Webhook(w.ID)).Active(), true)

	must(s.RemoveUser(user))
	for b := range bucketCount {
		if b != meta && b != users && b != activity {
			equal(t, bucketNames[b], size(s, b), 0)
		}
	}
	equal(t, "removing admin", s.RemoveUser(AdminID), errAdminStays)
}

func TestPruningPassesAnEventFromTheFuture(t *testing.T) {
	s, events := open(t), posts(3)
	events[0].CreatedAt = time.Now().AddDate(10, 0, 0)
	events[1].CreatedAt = time.Now().Add(-48 * time.Hour)
	numbers := publish(s, addFeed(s, "news"), events)
	must(s.Prune(t.Context(), 24*time.Hour))
	for i, kept := range []bool{true, false, true} {
		_, err := s.Event(numbers[i])
		equal(t, events[i].Entry.Title+" is kept", err == nil, kept)
	}
}
