package bolt

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestFileStopsGrowingUnderSteadyLoad(t *testing.T) {
	long.Only(t)
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
		run := func(hours int) int64 {
			for hour := range hours {
				// A large memory needs a run of free pages, which small records must not break up.
				storetest.Must(s.RecordPoll(model.Poll{FeedID: feed, Entries: make([]byte, 300_000+hour%10*5000)}))
				var last <-chan error
				for _, number := range storetest.Publish(s, feed, storetest.Posts(100), hook) {
					last = s.SaveResult("", model.Result{ID: model.DeliveryID{Webhook: hook, Event: number}, Status: model.Success})
				}
				storetest.Must(<-last)
				time.Sleep(time.Hour)
				storetest.OK(s.Prune(t.Context(), 10*time.Hour))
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
	f, w := storetest.FeedNamed("blog"), storetest.WebhookNamed("ci")
	f.UserID, w.UserID = user, user
	f, w = ok(s.AddFeed(f, 1)), ok(s.AddWebhook(w, 1))
	ok(s.AddKey(model.Key{UserID: user, Hash: []byte("hash")}))
	storetest.Refuse(s, model.DeliveryID{Webhook: w.ID, Event: storetest.Publish(s, f.ID, storetest.Posts(backend.Chunk+1), w.ID)[0]}, time.Hour)
	_, err := s.AddFeed(model.Feed{UserID: user, Name: "second"}, 1)
	equal(t, "past the quota", err, model.ErrQuota)

	storetest.Must(s.SetUserDisabled(user, true))
	equal(t, "active", ok(s.Feed(f.ID)).Active() || ok(s.Webhook(w.ID)).Active(), false)
	storetest.Must(s.SetUserDisabled(user, false))
	equal(t, "active again", ok(s.Feed(f.ID)).Active() && ok(s.Webhook(w.ID)).Active(), true)

	storetest.Must(s.RemoveUser(user))
	for b := range bucketCount {
		if b != meta && b != users && b != userList && b != activity {
			equal(t, bucketNames[b], size(s, b), 0)
		}
	}
	equal(t, "removing admin", s.RemoveUser(model.AdminID), rules.ErrAdminStays)
}

func TestPruneEmptiesTheIndexesToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
		n := storetest.Publish(s, feed, storetest.Posts(3), hook)
		storetest.Publish(s, feed, storetest.Posts(1))
		storetest.Must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(1)})) // never fanned out, so it stays
		storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: n[0]})
		storetest.Refuse(s, model.DeliveryID{Webhook: hook, Event: n[1]}, time.Hour)
		for range 2 {
			time.Sleep(30 * time.Hour)
			storetest.OK(s.Prune(t.Context(), 10*time.Hour))
			_, _, err := s.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Dismiss: true})
			storetest.Must(err)
		}
		equal(t, "events, with the alert of the expiries", size(s, events), 2)
		equal(t, "events of users", size(s, userEvents), 2)
		equal(t, "events of feeds", size(s, feedEvents), 1)
		for _, b := range []bucket{deliveries, attempts, activity} {
			equal(t, bucketNames[b], size(s, b), 0)
		}
	})
}

func TestLinksAreKeptForAYearAtMostAndNoLongerThanTheirWebhook(t *testing.T) {
	const century = 36500 * 24 * time.Hour
	s := open(t)
	w := storetest.WebhookNamed("chat")
	w.Dedupe = century
	hook := ok(s.AddWebhook(w, 0)).ID
	withinAYear := func(key uint64) bool {
		a := ok(view(s.DB, func(t *txn) (dedupe.Announcement, error) {
			return load[dedupe.Announcement](t, announced, linkKey(dedupe.Link{Webhook: hook, Key: key}))
		}))
		return a.Event != 0 && time.Until(a.Until) <= dedupe.Longest
	}
	storetest.Publish(s, storetest.AddFeed(s, "blog"), []model.Event{{Type: model.ItemCreated, Entry: model.Entry{LinkKey: 1}}}, hook)
	equal(t, "a new link ends within a year", withinAYear(1), true)

	// Rows as the release left them: for a century, and of a webhook that is gone.
	storetest.Must(s.commit(func(t *txn) error {
		for _, id := range []int64{hook, 99} {
			t.SaveAnnouncement(dedupe.Link{Webhook: id, Key: 2}, dedupe.Announcement{Event: 1, Until: t.now.Add(century)})
		}
		return nil
	}))
	storetest.OK(s.Prune(t.Context(), time.Hour))
	equal(t, "an old link ends within a year", withinAYear(2), true)

	storetest.Must(s.RemoveWebhook(hook, nil))
	equal(t, "rows", size(s, announced), 0)
}
