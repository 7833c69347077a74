package store

import (
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestDismissedDeliveriesStayFailed(t *testing.T) {
	s := open(t)
	feed, w := storetest.AddFeed(s, "feed"), storetest.AddWebhook(s, "hook")
	events := storetest.Publish(s, feed, storetest.Posts(4), w)
	storetest.Succeed(s, model.DeliveryID{Webhook: w, Event: events[0]})
	storetest.Refuse(s, model.DeliveryID{Webhook: w, Event: events[1]}, 0)
	storetest.Refuse(s, ok(s.RecordTest(w, model.Event{Type: model.Ping})).ID, 0)
	equal(t, "cancelled", ok(s.CancelPending(w, 0)), 2)

	listed := func(q model.DeliveryQuery) int {
		page, _, err := s.Deliveries(q)
		must(err)
		return len(page)
	}
	edited := func(e model.UndeliveredEdit) int {
		_, n, err := s.EditUndelivered(e)
		must(err)
		return n
	}
	h := ok(s.Webhook(w)).Health
	equal(t, "failed and dismissed", [2]int64{h.Failed, h.Dismissed}, [2]int64{4, 3})
	equal(t, "listed as failed", listed(model.DeliveryQuery{Status: model.Failed}), 4)
	equal(t, "of the feed", listed(model.DeliveryQuery{Status: model.Failed, FeedID: feed}), 3)
	equal(t, "not dismissed", listed(model.DeliveryQuery{Status: model.Failed, Undismissed: true, FeedID: feed}), 1)

	equal(t, "dismissed", edited(model.UndeliveredEdit{WebhookID: w, Dismiss: true}), 1)
	equal(t, "retried unasked", edited(model.UndeliveredEdit{WebhookID: w}), 0)
	equal(t, "a success retried", edited(model.UndeliveredEdit{WebhookID: w, Event: events[0]}), 0)
	equal(t, "retried when asked", edited(model.UndeliveredEdit{WebhookID: w, Dismissed: true}), 3)
	equal(t, "still dismissed", ok(s.Webhook(w)).Health.Dismissed, 1)
}
