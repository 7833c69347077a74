package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// pruneAfter lets time pass in a bubble, prunes with a retention of a day, and returns how many deliveries expired.
func pruneAfter(t *testing.T, s *testStore, d time.Duration) int {
	time.Sleep(d)
	return ok(s.Prune(t.Context(), 24*time.Hour))
}

// takeAlerts fans out the backlog to nobody, and counts the alerts in it.
func takeAlerts(s *testStore) (alerts int) {
	for _, e := range ok(s.Backlog(model.AdminID, 1000)).Events {
		if e.Type == model.WebhookFailing {
			alerts++
		}
		must(s.SaveRouting(model.AdminID, e.Number, model.Routing{}))
	}
	return alerts
}

func dismissAll(s *testStore, hook int64) {
	_, _, err := s.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Dismiss: true})
	must(err)
}

func TestAnExpiryIsToldAndShownUntilItIsDismissed(t *testing.T) {
	for name, standing := range map[string]model.Standing{
		"active": {}, "paused": {Paused: true}, "disabled": {Disabled: "HTTP 410"}, "suspended": {Suspended: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := open(t)
				feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
				ok(s.UpdateWebhook(hook, func(w *model.Webhook) error { w.Standing = standing; return nil }))
				for _, posts := range []int{backend.Chunk + 1, 1} {
					first := model.DeliveryID{Webhook: hook, Event: storetest.Publish(s, feed, storetest.Posts(posts), hook)[0]}
					must(<-s.SaveResult("", model.Result{ID: first, Status: model.Pending, Alert: "down"}))
					equal(t, "alerts of the outage", takeAlerts(s), 1)
					equal(t, "expired", pruneAfter(t, s, 25*time.Hour), posts)
					equal(t, "alerts of the expiry", takeAlerts(s), 1)
					pruneAfter(t, s, 1000*time.Hour)
					equal(t, "undismissed, much later", rules.Undismissed(ok(s.Webhook(hook)).Health), 1)
					dismissAll(s, hook)
					pruneAfter(t, s, 0)
					equal(t, "failed, once dismissed", ok(s.Webhook(hook)).Health.Failed, 0)
				}
			})
		})
	}
}

func TestARetiredWebhooksQueueIsNotRemovedUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		w := storetest.WebhookNamed("ci")
		w.Digest = "100d"
		ok(s.ApplyFile(nil, []model.Webhook{w}))
		feed, hook := storetest.AddFeed(s, "blog"), ok(s.Webhooks(0))[0].ID
		storetest.Publish(s, feed, storetest.Posts(2), hook)
		ok(s.ApplyFile(nil, nil))
		time.Sleep(7*24*time.Hour - time.Hour)
		storetest.Publish(s, feed, storetest.Posts(3), hook) // These are no loss.
		equal(t, "expired within seven days", pruneAfter(t, s, 0), 0)
		equal(t, "expired after them", pruneAfter(t, s, 2*time.Hour), 2)
		equal(t, "alerts", takeAlerts(s), 1)
		storetest.Publish(s, feed, storetest.Posts(1), hook)
		equal(t, "collected since", pruneAfter(t, s, 1000*time.Hour), 0)
		equal(t, "undismissed", rules.Undismissed(ok(s.Webhook(hook)).Health), 1)
		dismissAll(s, hook)
		pruneAfter(t, s, 0)
		equal(t, "webhooks", len(ok(s.Webhooks(0))), 0)
	})
}

func TestAWebhookThatLeftNoQueueGoesQuietly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		ok(s.ApplyFile(nil, []model.Webhook{storetest.WebhookNamed("ci")}))
		ok(s.ApplyFile(nil, nil))
		time.Sleep(time.Hour)
		storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(2), 1)
		equal(t, "lost", pruneAfter(t, s, 7*24*time.Hour), 0)
		equal(t, "alerts", takeAlerts(s), 0)
		pruneAfter(t, s, 0)
		equal(t, "webhooks", len(ok(s.Webhooks(0))), 0)
	})
}

func TestANewDigestScheduleStartsTheRetentionAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, w := open(t), storetest.WebhookNamed("chat")
		w.Digest = "TZ=UTC 0 0 1 1 *"
		hook := ok(s.AddWebhook(w, 0)).ID
		storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(1), hook)
		equal(t, "expired before the turn", pruneAfter(t, s, 1000*time.Hour), 0)
		ok(s.UpdateWebhook(hook, func(w *model.Webhook) error { w.Digest = "1h"; return nil }))
		equal(t, "expired at the edit", pruneAfter(t, s, 24*time.Hour), 0)
		equal(t, "expired a retention after the next turn", pruneAfter(t, s, 2*time.Hour), 1)
	})
}

func TestAStoreThatIsOnlyPolledLevelsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		storetest.AddWebhook(s, "ci") // as the guide's program has one
		feed, posts := storetest.AddFeed(s, "blog"), storetest.Posts(200)
		poll := func(times int) (size int64) {
			for range times {
				time.Sleep(8 * 24 * time.Hour)
				must(s.RecordPoll(model.Poll{FeedID: feed, Events: posts}))
			}
			return ok(s.Stats()).Size
		}
		settled, later := poll(10), poll(30)
		if !onPostgres && later > settled*5/4 { // There the size follows autovacuum.
			t.Errorf("the file grew from %d to %d bytes", settled, later)
		}
		equal(t, "events of the last 30 days", len(ok(s.Backlog(model.AdminID, 1<<20)).Events), 4*len(posts))
	})
}

func TestPollsPruneNothingThatANotifierMayWant(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T, *testStore) *testStore{
		"a webhook that was sent to": func(_ *testing.T, s *testStore) *testStore {
			hook := storetest.AddWebhook(s, "ci")
			event := storetest.Publish(s, storetest.AddFeed(s, "other"), storetest.Posts(1), hook)[0]
			storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: event})
			return s
		},
		"a notifier here": func(_ *testing.T, s *testStore) *testStore { s.TakeOverPruning(); return s },
		"a longer retention elsewhere": func(t *testing.T, s *testStore) *testStore {
			ok(s.Prune(t.Context(), 90*24*time.Hour))
			return reopen(t, s)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := prepare(t, open(t))
				poll := model.Poll{FeedID: storetest.AddFeed(s, "blog"), Events: storetest.Posts(1)}
				must(s.RecordPoll(poll))
				first := ok(s.Backlog(model.AdminID, 1)).Events[0].Number
				time.Sleep(60 * 24 * time.Hour)
				must(s.RecordPoll(poll))
				_, err := s.Event(first)
				equal(t, "pruned", errors.Is(err, model.ErrNotFound), false)
			})
		})
	}
}
