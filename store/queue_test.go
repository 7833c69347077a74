package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestClaimGoesInEventOrderAndWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		hook := addWebhook(s, "ci")
		n := publish(s, addFeed(s, "blog"), posts(3), hook)
		before := commits(s)
		equal(t, "first", claim(s, hook, time.Now()), n[0])
		job, _, _ := s.Claim(hook, time.Now(), func(e int64) bool { return e == n[0] })
		equal(t, "while the first is busy", job.Events[0].Entry.Title, "post 1")
		equal(t, "commits", commits(s), before)

		refuse(s, DeliveryID{hook, n[0]}, time.Hour)
		equal(t, "after it stepped aside", claim(s, hook, time.Now()), n[1])
		equal(t, "when it is due again", claim(s, hook, time.Now().Add(time.Hour)), n[0])

		time.Sleep(time.Second)
		refuse(s, DeliveryID{hook, n[1]}, time.Minute)
		succeed(s, DeliveryID{hook, n[2]})
		s = reopen(t, s)
		job, next, _ := s.Claim(hook, time.Now(), nil)
		equal(t, "due", len(job.Events), 0)
		equal(t, "next", time.Until(next), time.Minute)
		equal(t, "probe", ok(s.ClaimProbe(hook, nil)).ID.Event, n[0])
		equal(t, "after the clock went back", claim(s, hook, time.Now().Add(-24*time.Hour)) != 0, true)

		must(s.Release(t.Context(), hook))
		equal(t, "released", claim(s, hook, time.Now()), n[0])
		equal(t, "attempts spent", delivery(s, DeliveryID{hook, n[0]}).Spent, 1)
	})
}

func TestFinishIsOneTransaction(t *testing.T) {
	s := open(t)
	hook := addWebhook(s, "ci")
	id := DeliveryID{hook, publish(s, addFeed(s, "blog"), posts(1), hook)[0]}
	refuse(s, id, time.Minute)
	before := commits(s)
	succeed(s, id)
	equal(t, "commits", commits(s)-before, 1)

	job, log, err := s.Delivery(id)
	must(err)
	equal(t, "status", job.Status, Success)
	equal(t, "log", [4]int{log[0].Number, log[0].Code, log[1].Number, log[1].Code}, [4]int{1, 500, 2, 200})
	h := ok(s.Webhook(hook)).Health
	equal(t, "last success", h.LastSucceededAt.Equal(log[1].At) && h.LastAttemptedAt.Equal(log[1].At), true)
	var total Hour
	for _, hour := range ok(s.Activity(AdminID, time.Now())) {
		total.Succeeded, total.Retried = total.Succeeded+hour.Succeeded, total.Retried+hour.Retried
	}
	equal(t, "activity", total, Hour{Succeeded: 1, Retried: 1})
}

func TestAlertIsRaisedOncePerEpisode(t *testing.T) {
	s := open(t)
	hook := addWebhook(s, "ci")
	n := publish(s, addFeed(s, "blog"), posts(4), hook)
	fail := func(event int64) {
		must(<-s.Finish(Result{ID: DeliveryID{hook, event}, Status: Failed, Alert: "out of attempts"}))
	}
	fail(n[0])
	fail(n[1])
	equal(t, "alerts", len(ok(s.Backlog(10)).Events), 1)
	succeed(s, DeliveryID{hook, n[2]})
	fail(n[3])
	equal(t, "alerts after a success", len(ok(s.Backlog(10)).Events), 2)
}

func TestCancelAndRetry(t *testing.T) {
	s := open(t)
	hook, noisy := addWebhook(s, "ci"), addFeed(s, "noisy")
	flood := publish(s, noisy, posts(2*sweepChunk+1), hook)
	quiet := publish(s, addFeed(s, "quiet"), posts(1), hook)
	equal(t, "cancelled", ok(s.CancelPending(hook, noisy)), len(flood))
	equal(t, "left", claim(s, hook, time.Now()), quiet[0])

	refuse(s, DeliveryID{hook, flood[0]}, time.Minute)
	equal(t, "after a failure in flight", delivery(s, DeliveryID{hook, flood[0]}).Reason, reasonCancelled)
	succeed(s, DeliveryID{hook, flood[1]})
	equal(t, "after a success in flight", delivery(s, DeliveryID{hook, flood[1]}).Status, Success)

	test := ok(s.RecordTest(hook, Event{Type: Ping}))
	refuse(s, test.ID, 0)
	equal(t, "test", delivery(s, test.ID).Status, Failed)

	equal(t, "retried since later", ok(s.RetryFailed(hook, time.Now().Add(time.Hour))), 0)
	equal(t, "retried", ok(s.RetryFailed(hook, time.Time{})), len(flood)-1)
	again := ok(s.Retry(DeliveryID{hook, flood[1]}))
	equal(t, "replayed success", [3]any{again.Status, again.Attempts, again.Spent}, [3]any{Pending, 1, 0})
	_, err := s.Retry(DeliveryID{hook, 1})
	equal(t, "unknown id", errors.Is(err, ErrNotFound), true)
}

func TestFanOutHappensOnceAndKeepsBatchesWhole(t *testing.T) {
	s := open(t)
	feed := addFeed(s, "blog")
	early := addWebhook(s, "early")
	must(s.RecordPoll(Poll{FeedID: feed, Events: posts(250)}))
	late := ok(s.AddWebhook(webhookNamed("late"), 0))

	for _, want := range []int{100, 100, 50} {
		backlog := ok(s.Backlog(10)).Events
		equal(t, "events", len(backlog), want)
		route := Route{Webhook: early}
		for i := range backlog {
			route.Events = append(route.Events, &backlog[i])
		}
		last := backlog[want-1]
		equal(t, "known at the late webhook's creation", last.Number <= late.After, true)
		equal(t, "fanned out early", ok(s.Fate(early, last)).FannedOut, false)
		for range 2 {
			must(s.FanOut(last.Number, []Route{route, {Webhook: 99, Events: route.Events}}))
		}
		equal(t, "batch of the last event", ok(s.Fate(early, last)).Delivery.ID.Event, backlog[0].Number)
	}
	equal(t, "deliveries", size(s, deliveries), 3)
	job, _, _ := s.Claim(early, time.Now(), nil)
	equal(t, "claimed events", len(job.Events), 100)
}

func TestDedupeHoldsBackOnlyOtherFeedsWithinTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		w := webhookNamed("chat")
		w.Dedupe = time.Hour
		hook, a, b := ok(s.AddWebhook(w, 0)).ID, addFeed(s, "a"), addFeed(s, "b")
		send := func(feed int64) Fate {
			n := publish(s, feed, []Event{{Type: ItemCreated, Entry: Entry{LinkKey: 1 << 63}}}, hook)
			return ok(s.Fate(hook, ok(s.Event(n[0]))))
		}
		send(a)
		again := send(a)
		equal(t, "from another feed", send(b), Fate{FannedOut: true, DuplicateOf: again.Delivery.ID.Event})
		time.Sleep(time.Hour)
		equal(t, "after the window", send(b).Delivery != nil, true)
	})
}

func TestParseDeliveryID(t *testing.T) {
	equal(t, "id", ok(ParseDeliveryID(" EVT_3_918\n")), DeliveryID{3, 918})
	for _, bad := range []string{"", "918", "evt_3", "evt_3_918x", "evt_3_9_1"} {
		if _, err := ParseDeliveryID(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestMendingAWebhookReleasesItsQueue(t *testing.T) {
	s, w := open(t), webhookNamed("ci")
	ok(s.ApplyFile(nil, []Webhook{w}))
	id := DeliveryID{1, publish(s, addFeed(s, "blog"), posts(1), 1)[0]}
	due := func(edit func(*Webhook)) bool {
		refuse(s, id, time.Hour)
		ok(s.UpdateWebhook(1, func(w *Webhook) error { edit(w); return nil }))
		return claim(s, 1, time.Now()) != 0
	}
	equal(t, "after a new label", due(func(w *Webhook) { w.Label = "x" }), false)
	equal(t, "after a new URL", due(func(w *Webhook) { w.URL += "/v2" }), true)
	equal(t, "after a pause", due(func(w *Webhook) { w.Paused = true }), false)
	equal(t, "after resuming", due(func(w *Webhook) { w.Paused = false }), true)
	refuse(s, id, time.Hour)
	ok(s.ApplyFile(nil, []Webhook{w}))
	equal(t, "after a new URL in the file", claim(s, 1, time.Now()), id.Event)
}
