package store

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestPrune(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		feed, hook := storetest.AddFeed(s, "blog"), storetest.AddWebhook(s, "ci")
		after := func(d time.Duration) { time.Sleep(d); ok(s.Prune(t.Context(), 10*time.Hour)) }
		n := storetest.Publish(s, feed, storetest.Posts(3), hook)
		done, late, stuck := model.DeliveryID{Webhook: hook, Event: n[0]}, model.DeliveryID{Webhook: hook, Event: n[1]}, model.DeliveryID{Webhook: hook, Event: n[2]}
		unwanted := storetest.Publish(s, feed, storetest.Posts(1))[0]
		must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(1)}))
		storetest.Succeed(s, done)

		after(9 * time.Hour)
		equal(t, "events within the retention", len(ok(s.Events(model.AdminID, 0, 10))), 5)
		storetest.Succeed(s, late)

		after(2 * time.Hour)
		_, _, err := s.Delivery(done)
		equal(t, "ended long ago", errors.Is(err, model.ErrNotFound), true)
		_, err = s.Event(unwanted)
		equal(t, "event without deliveries", errors.Is(err, model.ErrNotFound), true)
		equal(t, "ended recently", storetest.Delivery(s, late).Status, model.Success)
		equal(t, "pending for too long", storetest.Delivery(s, stuck).Reason, rules.ReasonExpired)

		ok(s.Retry(stuck))
		after(9 * time.Hour)
		equal(t, "replayed", storetest.Delivery(s, stuck).Status, model.Pending)

		after(2 * time.Hour)
		after(30 * time.Hour)
		equal(t, "not fanned out: a post, and an alert of each expiry", len(ok(s.Backlog(model.AdminID, 10)).Events), 3)
		before := s.commits.Load()
		after(time.Hour)
		equal(t, "commits with nothing to prune", s.commits.Load(), before)
	})
}

func TestPruningPassesAnEventFromTheFuture(t *testing.T) {
	s, events := open(t), storetest.Posts(3)
	events[0].CreatedAt = time.Now().AddDate(10, 0, 0)
	events[1].CreatedAt = time.Now().Add(-48 * time.Hour)
	numbers := storetest.Publish(s, storetest.AddFeed(s, "news"), events)
	ok(s.Prune(t.Context(), 24*time.Hour))
	for i, kept := range []bool{true, false, true} {
		_, err := s.Event(numbers[i])
		equal(t, events[i].Entry.Title+" is kept", err == nil, kept)
	}
}

// A betweenCommits is a context that calls a function whenever a long job asks whether to go on.
type betweenCommits struct {
	context.Context
	call func()
}

func (c betweenCommits) Err() error {
	c.call()
	return nil
}

func TestPruningNeverShowsADeliveredEntryAsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		hook := storetest.AddWebhook(s, "ci")
		n := storetest.Publish(s, storetest.AddFeed(s, "blog"), storetest.Posts(1), hook)
		storetest.Succeed(s, model.DeliveryID{Webhook: hook, Event: n[0]})
		time.Sleep(2 * time.Hour)
		ok(s.Prune(betweenCommits{t.Context(), func() {
			v := ok(s.Versions(n))[n[0]]
			equal(t, "could be a first match", v.First != 0 && len(v.Had) == 0, false)
		}}, time.Hour))
		equal(t, "events left", len(ok(s.Versions(n))), 0)
	})
}
