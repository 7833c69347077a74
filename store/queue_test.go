package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestNextDueGoesInEventOrderAndWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		hook := storetest.AddWebhook(s, "ci")
		n := storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(3), hook)
		before := s.commits.Load()
		equal(t, "first", storetest.NextDue(s, hook, time.Now()), n[0])
		job, _, _ := s.NextDue(hook, time.Now(), func(e int64) bool { return e == n[0] })
		equal(t, "while the first is busy", job.Events[0].Entry.Title, "post 1")
		equal(t, "commits", s.commits.Load(), before)

		storetest.Refuse(s, model.DeliveryID{Webhook: hook, Event: n[0]}, time.Hour)
		equal(t, "after it stepped aside", storetest.NextDue(s, hook, time.Now()), n[1])
		equal(t, "when it is due again", storetest.NextDue(s, hook, time.Now().Add(time.Hour)), n[0])

		time.Sleep(time.Second)
		storetest.Refuse(s, model.DeliveryID{Webhook: hook, Event: n[1]}, time.Minute)
		storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: n[2]})
		s = reopen(t, s)
		job, next, _ := s.NextDue(hook, time.Now(), nil)
		equal(t, "due", len(job.Events), 0)
		equal(t, "next", time.Until(next), time.Minute)
		equal(t, "probe", ok(s.NextProbe(hook, nil)).ID.Event, n[0])
		equal(t, "after the clock went back", storetest.NextDue(s, hook, time.Now().Add(-24*time.Hour)) != 0, true)

		must(s.Release(t.Context(), hook))
		equal(t, "released", storetest.NextDue(s, hook, time.Now()), n[0])
		equal(t, "attempts spent", storetest.Delivery(s, model.DeliveryID{Webhook: hook, Event: n[0]}).Spent, 1)
	})
}

func TestSaveResultIsOneTransaction(t *testing.T) {
	s := open(t)
	hook := storetest.AddWebhook(s, "ci")
	id := model.DeliveryID{Webhook: hook, Event: storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(1), hook)[0]}
	storetest.Refuse(s, id, time.Minute)
	before := s.commits.Load()
	storetest.Succeed(s, id)
	equal(t, "commits", s.commits.Load()-before, 1)

	job, log, err := s.Delivery(id)
	must(err)
	equal(t, "status", job.Status, model.Success)
	equal(t, "log", [4]int{log[0].Number, log[0].Code, log[1].Number, log[1].Code}, [4]int{1, 500, 2, 200})
	h := ok(s.Webhook(hook)).Health
	equal(t, "last success", h.LastSucceededAt.Equal(log[1].At) && h.LastAttemptedAt.Equal(log[1].At), true)
	var total model.Hour
	for _, hour := range ok(s.Activity(model.AdminID, time.Now())) {
		total.Succeeded, total.Retried = total.Succeeded+hour.Succeeded, total.Retried+hour.Retried
	}
	equal(t, "activity", total, model.Hour{Succeeded: 1, Retried: 1})
}

func TestAlertIsRaisedOncePerEpisode(t *testing.T) {
	s := open(t)
	hook := storetest.AddWebhook(s, "ci")
	n := storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(4), hook)
	fail := func(event int64) {
		must(<-s.SaveResult("", model.Result{ID: model.DeliveryID{Webhook: hook, Event: event}, Status: model.Failed, Alert: "out of attempts"}))
	}
	fail(n[0])
	fail(n[1])
	equal(t, "alerts", len(ok(s.Backlog(model.AdminID, 10)).Events), 1)
	storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: n[2]})
	fail(n[3])
	equal(t, "alerts after a success", len(ok(s.Backlog(model.AdminID, 10)).Events), 2)
}

func TestCancelAndRetry(t *testing.T) {
	s := open(t)
	hook, noisy := storetest.AddWebhook(s, "ci"), storetest.AddFeed(s, "noisy")
	flood := storetest.Publish(s, noisy, storetest.Posts(513), hook)
	quiet := storetest.Publish(s, storetest.AddFeed(s, "quiet"), storetest.Posts(1), hook)
	equal(t, "cancelled", ok(s.CancelPending(hook, noisy)), len(flood))
	equal(t, "left", storetest.NextDue(s, hook, time.Now()), quiet[0])

	storetest.Refuse(s, model.DeliveryID{Webhook: hook, Event: flood[0]}, time.Minute)
	equal(t, "after a failure in flight", storetest.Delivery(s, model.DeliveryID{Webhook: hook, Event: flood[0]}).Reason, model.ReasonCancelled)
	storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: flood[1]})
	equal(t, "after a success in flight", storetest.Delivery(s, model.DeliveryID{Webhook: hook, Event: flood[1]}).Status, model.Success)

	test := ok(s.RecordTest(hook, model.Event{Type: model.Ping}))
	storetest.Refuse(s, test.ID, 0)
	equal(t, "test", storetest.Delivery(s, test.ID).Status, model.Failed)

	storetest.Refuse(s, model.DeliveryID{Webhook: hook, Event: quiet[0]}, 0)
	retryFailed := func(since time.Time) int {
		_, n, err := s.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Since: since})
		must(err)
		return n
	}
	equal(t, "retried since later", retryFailed(time.Now().Add(time.Hour)), 0)
	equal(t, "retried", retryFailed(time.Time{}), 1)
	_, retried, err := s.EditUndelivered(model.UndeliveredEdit{WebhookID: hook, Dismissed: true})
	must(err)
	equal(t, "retried with the cancelled", retried, len(flood)-1)
	again := ok(s.Retry(model.DeliveryID{Webhook: hook, Event: flood[1]}))
	equal(t, "replayed success", [3]any{again.Status, again.Attempts, again.Spent}, [3]any{model.Pending, 1, 0})
	_, err = s.Retry(model.DeliveryID{Webhook: hook, Event: 1})
	equal(t, "unknown id", errors.Is(err, model.ErrNotFound), true)
}

func TestFanOutHappensOnceAndKeepsBatchesWhole(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "blog")
	early := storetest.AddWebhook(s, "early")
	must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(250)}))
	late := ok(s.AddWebhook(storetest.WebhookNamed("late"), 0))

	for _, want := range []int{100, 100, 50} {
		backlog := ok(s.Backlog(model.AdminID, 10)).Events
		equal(t, "events", len(backlog), want)
		route := model.Route{Webhook: early}
		for i := range backlog {
			route.Events = append(route.Events, &backlog[i])
		}
		last := backlog[want-1]
		equal(t, "known at the late webhook's creation", last.Number <= late.After, true)
		equal(t, "fanned out early", ok(s.Fate(early, last)).FannedOut, false)
		for range 2 {
			must(s.SaveRouting(model.AdminID, last.Number, model.Routing{Routes: []model.Route{route, {Webhook: 99, Events: route.Events}}}))
		}
		equal(t, "batch of the last event", ok(s.Fate(early, last)).Delivery.ID.Event, backlog[0].Number)
		equal(t, "delivery to no webhook", ok(s.Fate(99, last)).Delivery, nil)
	}
	equal(t, "deliveries", ok(s.Stats()).Pending, 3)
	job, _, _ := s.NextDue(early, time.Now(), nil)
	equal(t, "events of the job", len(job.Events), 100)
}

func TestDedupeHoldsBackOnlyOtherFeedsWithinTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		w := storetest.WebhookNamed("chat")
		w.Dedupe = time.Hour
		hook, a, b := ok(s.AddWebhook(w, 0)).ID, storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b")
		send := func(feed int64) model.Fate {
			n := storetest.Publish(s, feed, []model.Event{{Type: model.ItemCreated, Entry: model.Entry{LinkKey: 1 << 63}}}, hook)
			return ok(s.Fate(hook, ok(s.Event(n[0]))))
		}
		send(a)
		again := send(a)
		equal(t, "from another feed", send(b), model.Fate{FannedOut: true, DuplicateOf: again.Delivery.ID.Event})
		time.Sleep(time.Hour)
		equal(t, "after the window", send(b).Delivery != nil, true)
	})
}

func TestMendingAWebhookReleasesItsQueue(t *testing.T) {
	s, w := open(t), storetest.WebhookNamed("ci")
	ok(s.ApplyFile(nil, []model.Webhook{w}))
	id := model.DeliveryID{Webhook: 1, Event: storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(1), 1)[0]}
	due := func(edit func(*model.Webhook)) bool {
		storetest.Refuse(s, id, time.Hour)
		ok(s.UpdateWebhook(1, func(w *model.Webhook) error { edit(w); return nil }))
		return storetest.NextDue(s, 1, time.Now()) != 0
	}
	equal(t, "after a new label", due(func(w *model.Webhook) { w.Label = "x" }), false)
	equal(t, "after a new URL", due(func(w *model.Webhook) { w.URL += "/v2" }), true)
	equal(t, "after a pause", due(func(w *model.Webhook) { w.Paused = true }), false)
	equal(t, "after resuming", due(func(w *model.Webhook) { w.Paused = false }), true)
	storetest.Refuse(s, id, time.Hour)
	ok(s.ApplyFile(nil, []model.Webhook{w}))
	equal(t, "after a new URL in the file", storetest.NextDue(s, 1, time.Now()), id.Event)
}
