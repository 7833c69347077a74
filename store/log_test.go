package store

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestEveryQueryPagesLikeAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, random, start := open(t), rand.New(rand.NewPCG(1, 2)), time.Now()
		feedIDs := []int64{storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b")}
		hooks := []int64{storetest.AddWebhook(s, "x"), storetest.AddWebhook(s, "y"), storetest.AddWebhook(s, "z")}
		var all []model.Job
		for range 20 {
			time.Sleep(time.Minute)
			to := hooks[random.IntN(3):]
			for _, number := range storetest.Publish(s, feedIDs[random.IntN(2)], storetest.Posts(2), to...) {
				for _, hook := range to {
					id := model.DeliveryID{Webhook: hook, Event: number}
					switch random.IntN(3) {
					case 0:
						storetest.Succeed(s, id)
					case 1:
						storetest.Refuse(s, id, 0)
					}
					job, _, _ := s.Delivery(id)
					all = append(all, job)
				}
			}
		}
		slices.Reverse(all)

		for range 300 {
			moments := []time.Time{{}, start.Add(time.Duration(random.IntN(23)) * time.Minute)}
			q := model.DeliveryQuery{
				UserID: model.AdminID, WebhookID: random.Int64N(4), FeedID: random.Int64N(3), Limit: 1 + random.IntN(9),
				Status: []model.Status{"", model.Pending, model.Success, model.Failed}[random.IntN(4)],
				Since:  moments[random.IntN(2)], Until: moments[random.IntN(2)],
			}
			if !q.Until.IsZero() {
				q.Until = q.Until.Add(5 * time.Minute)
			}
			var got, want []model.DeliveryID
			for _, job := range all {
				e := job.Events[0]
				if (q.WebhookID == 0 || q.WebhookID == job.ID.Webhook) && (q.FeedID == 0 || q.FeedID == e.FeedID) &&
					(q.Status == "" || q.Status == job.Status) && !e.CreatedAt.Before(q.Since) &&
					(q.Until.IsZero() || e.CreatedAt.Before(q.Until)) {
					want = append(want, job.ID)
				}
			}
			for more := true; more; more = q.Before != (model.DeliveryID{}) {
				page, next, err := s.Deliveries(q)
				must(err)
				for _, job := range page {
					got = append(got, job.ID)
				}
				q.Before = next
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v:\n got %v\nwant %v", q, got, want)
			}
		}

		page, _, _ := s.Deliveries(model.DeliveryQuery{UserID: ok(s.AddUser("other")).ID, FeedID: feedIDs[0]})
		equal(t, "another user's page", len(page), 0)
	})
}

func TestVerdictsAreBoundedAndKeepWhatWasAnnounced(t *testing.T) {
	s := open(t)
	feed, at := storetest.AddFeed(s, "blog"), time.Now()
	must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(2), Verdicts: []model.Verdict{{Kind: model.VerdictNew, Event: 2, At: at}}}))
	for i := range 30 {
		noise := slices.Repeat([]model.Verdict{{Kind: model.VerdictDuplicate, At: at.Add(time.Duration(i+1) * time.Minute)}}, 30)
		must(s.RecordPoll(model.Poll{FeedID: feed, Verdicts: noise}))
	}
	all := ok(s.Verdicts(feed))
	equal(t, "kept", len(all), 211)
	equal(t, "oldest", ok(s.Event(all[210].Event)).Entry.Title, "post 1")
}
