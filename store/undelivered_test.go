package store

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/private"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
)

func TestDismissedDeliveriesStayFailed(t *testing.T) {
	s := open(t)
	feed, w := storetest.AddFeed(s, "feed"), storetest.AddWebhook(s, "hook")
	events := storetest.Publish(s, feed, storetest.Posts(4), w)
	storetest.Succeed(s, DeliveryID{Webhook: w, Event: events[0]})
	storetest.Refuse(s, DeliveryID{Webhook: w, Event: events[1]}, 0)
	storetest.Refuse(s, ok(s.RecordTest(w, Event{Type: Ping})).ID, 0)
	equal(t, "cancelled", ok(s.CancelPending(w, 0)), 2)

	listed := func(q DeliveryQuery) int {
		page, _, err := s.Deliveries(q)
		must(err)
		return len(page)
	}
	edited := func(e private.UndeliveredEdit) int {
		_, n, err := s.Internal().EditUndelivered(e)
		must(err)
		return n
	}
	h := ok(s.Webhook(w)).Health
	equal(t, "failed and dismissed", [2]int64{h.Failed, h.Dismissed}, [2]int64{4, 3})
	equal(t, "listed as failed", listed(DeliveryQuery{Status: Failed}), 4)
	equal(t, "of the feed", listed(DeliveryQuery{Status: Failed, FeedID: feed}), 3)
	equal(t, "not dismissed", listed(DeliveryQuery{Status: Failed, Undismissed: true, FeedID: feed}), 1)

	equal(t, "dismissed", edited(private.UndeliveredEdit{WebhookID: w, Dismiss: true}), 1)
	equal(t, "retried unasked", ok(s.RetryFailed(w, time.Time{})), 0)
	equal(t, "a success retried", edited(private.UndeliveredEdit{WebhookID: w, Event: events[0]}), 0)
	equal(t, "retried when asked", edited(private.UndeliveredEdit{WebhookID: w}), 3)
	equal(t, "still dismissed", ok(s.Webhook(w)).Health.Dismissed, 1)
}
