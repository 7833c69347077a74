package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func pendingOf(s *testStore, hook int64) (all []model.Delivery) {
	for from, more := int64(0), true; more; {
		var page []model.Job
		var err error
		page, more, err = s.Pending(hook, from)
		must(err)
		for _, job := range page {
			all = append(all, job.Delivery)
			from = job.ID.Event + 1
		}
	}
	return all
}

func TestOnlyDigestsOfRestoredEntriesAreMarked(t *testing.T) {
	before := open(t)
	w := storetest.WebhookNamed("chat")
	w.Digest = "1h"
	hook, feed := ok(before.AddWebhook(w, 0)).ID, storetest.AddFeed(before, "a")
	older := storetest.Publish(before, feed, storetest.Posts(2), hook)
	target := newOptions(t)
	ok(Restore(target, backUp(t, before.Store)))

	s := openAt(t, target)
	newer := storetest.Publish(s, feed, storetest.Posts(2), hook)
	must(s.Gather(model.Gathering{Webhook: hook, From: pendingOf(s, hook), Digests: [][]int64{older, newer}}))
	digests := pendingOf(s, hook)
	equal(t, "the older", digests[0].Restored, true)
	equal(t, "the newer", digests[1].Restored, false)
}

func TestGatherWaitsJoinsAndDivides(t *testing.T) {
	s := open(t)
	w := storetest.WebhookNamed("chat")
	w.Limit = "1/1h"
	hook := ok(s.AddWebhook(w, 0)).ID
	events := storetest.Publish(s, storetest.AddFeed(s, "a"), storetest.Posts(600), hook)
	equal(t, "stage", pendingOf(s, hook)[0].Stage, model.StageJoinable)

	until := time.Now().Add(time.Hour)
	must(s.Gather(model.Gathering{Webhook: hook, From: pendingOf(s, hook), Until: until, Tally: model.Tally{Times: []time.Time{until}}}))
	s = reopen(t, s)
	ok(s.Prune(t.Context(), time.Nanosecond))
	equal(t, "due early", storetest.NextDue(s, hook, time.Now()), 0)
	equal(t, "due in time", storetest.NextDue(s, hook, until), events[0])
	health := ok(s.Webhook(hook)).Health
	equal(t, "waiting", health.Waiting, 600)
	equal(t, "counted", len(health.Times), 1)

	joining := model.Gathering{Webhook: hook, From: pendingOf(s, hook)[:5], Digests: [][]int64{events[:4]}}
	equal(t, "losing an event is refused", s.Gather(joining) != nil, true)
	joining.Digests = [][]int64{events[:4], events[4:5]}
	must(s.Gather(joining))
	equal(t, "a repeat is stale", errors.Is(s.Gather(joining), model.ErrStale), true)
	equal(t, "joining digests is refused", s.Gather(model.Gathering{Webhook: hook, From: pendingOf(s, hook)[:2], Digests: [][]int64{events[:5]}}) != nil, true)
	digest := ok(s.Fate(hook, ok(s.Event(events[3])))).Delivery
	equal(t, "the digest", fmt.Sprint(digest.ID.Event, digest.Batch, digest.Digest), fmt.Sprint(events[0], events[1:4], true))
	health = ok(s.Webhook(hook)).Health
	equal(t, "pending and waiting", [2]int64{health.Pending, health.Waiting}, [2]int64{597, 595})

	storetest.Refuse(s, digest.ID, time.Hour)
	must(s.Gather(model.Gathering{Webhook: hook, From: pendingOf(s, hook)[:1], Digests: [][]int64{events[:2], events[2:4]}}))
	equal(t, "the first part's attempts", storetest.Delivery(s, digest.ID).Attempts, 1)
	equal(t, "the second part", ok(s.Fate(hook, ok(s.Event(events[3])))).Delivery.ID.Event, events[2])
}

func TestGatherLeavesOutNothingThatWasCancelledMeanwhile(t *testing.T) {
	s := open(t)
	hook := storetest.AddWebhook(s, "chat")
	events := storetest.Publish(s, storetest.AddFeed(s, "a"), storetest.Posts(2), hook)
	read := pendingOf(s, hook)
	ok(s.Cancel(read[1].ID))
	equal(t, "stale", errors.Is(s.Gather(model.Gathering{Webhook: hook, From: read, Digests: [][]int64{events}}), model.ErrStale), true)
	equal(t, "the other is as it was", storetest.Delivery(s, read[0].ID).Digest, false)
}

func TestCancellingAFeedSparesADigestWithAnotherFeed(t *testing.T) {
	s := open(t)
	hook, a := storetest.AddWebhook(s, "chat"), storetest.AddFeed(s, "a")
	events := slices.Concat(storetest.Publish(s, a, storetest.Posts(3), hook), storetest.Publish(s, storetest.AddFeed(s, "b"), storetest.Posts(1), hook))
	must(s.Gather(model.Gathering{Webhook: hook, From: pendingOf(s, hook), Digests: [][]int64{events[:2], events[2:]}}))
	equal(t, "cancelled", ok(s.CancelPending(hook, a)), 1)
	equal(t, "left", storetest.NextDue(s, hook, time.Now()), events[2])
}

func TestWebhooksShareAURLOnlyWithOtherSettings(t *testing.T) {
	s := open(t)
	at := func(name, digest string) model.Webhook {
		return model.Webhook{Name: name, URL: "https://chat.example/", AllFeeds: true, Digest: digest, Secret: name}
	}
	conflictWith := func(_ any, err error) string {
		if conflict, is := errors.AsType[*model.ConflictError](err); is {
			return conflict.Name
		}
		return fmt.Sprint(err)
	}
	first, second := ok(s.AddWebhook(at("now", ""), 0)).ID, ok(s.AddWebhook(at("hourly", "1h"), 0)).ID
	equal(t, "a twin", conflictWith(s.AddWebhook(at("twin", "1h"), 0)), "hourly")
	equal(t, "an edit into a twin", conflictWith(s.UpdateWebhook(second, func(w *model.Webhook) error { w.Digest = ""; return nil })), "now")

	apply := func(listed ...model.Webhook) string {
		ok(s.ApplyFile(nil, listed))
		var state []string
		for _, w := range ok(s.Webhooks(model.AdminID)) {
			state = append(state, fmt.Sprint(w.ID-first, w.Name, w.FromFile))
		}
		return fmt.Sprint(state)
	}
	equal(t, "beside the others", apply(at("daily", "1d"), at("weekly", "7d")), "[0nowfalse 1hourlyfalse 2dailytrue 3weeklytrue]")
	equal(t, "both renamed", apply(at("d", "1d"), at("w", "7d")), "[0nowfalse 1hourlyfalse 2dtrue 3wtrue]")
	equal(t, "taken over", apply(at("w", "1d"), at("d", "7d"), at("now", "2h"), at("h", "1h")), "[0nowtrue 1htrue 2dtrue 3wtrue]")
}

func TestDedupeByTitle(t *testing.T) {
	s := open(t)
	w := storetest.WebhookNamed("chat")
	w.Dedupe, w.DedupeBy = time.Hour, []string{"link", "title"}
	hook, byLink := ok(s.AddWebhook(w, 0)).ID, storetest.WebhookNamed("links")
	byLink.Dedupe = time.Hour
	linksOnly := ok(s.AddWebhook(byLink, 0)).ID
	feeds := []int64{storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b")}
	start := time.Now()
	const week = 7 * 24 * time.Hour
	for i, step := range []struct {
		feed     int
		title    string
		at       time.Duration
		heldBack bool
	}{
		{0, "Harbour closes after the storm", 0, false},
		{1, "HARBOUR closes, after the storm!", 0, true},
		{0, "v1.2.0", 0, false}, {1, "v1.2.0", 0, false},
		{0, "Weekly update", 0, false}, {1, "Weekly update", 0, false},
		{0, "Release notes 2026-03-02", 0, false}, {1, "Release notes 2026-03-02", 0, false},
		{0, "台風で港が閉鎖され船便はすべて欠航", 0, false}, {1, "台風で港が閉鎖され船便はすべて欠航", 0, true},
		{0, "Ferry strike enters second day", 0, false}, {1, "Ferry strike enters second day", 2 * time.Hour, false},
		{0, "What we read this week", 0, false},
		{0, "What we read this week", week, false}, {1, "What we read this week", week, false},
	} {
		e := model.Event{Type: model.ItemCreated, CreatedAt: start.Add(step.at), Entry: model.Entry{Title: step.title, LinkKey: uint64(i + 1)}}
		e = ok(s.Event(storetest.Publish(s, feeds[step.feed], []model.Event{e}, hook, linksOnly)[0]))
		equal(t, step.title, ok(s.Fate(hook, e)).DuplicateOf != 0, step.heldBack)
		equal(t, "queued without dedupe_by", ok(s.Fate(linksOnly, e)).Delivery != nil, true)
	}
}
