package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	benchFeeds    = 100_000
	benchWebhooks = 20
)

// fill gives each feed an entry, and the first feed 200. Each goes to half of
// the webhooks. Of those deliveries, 5% stay pending and 1% fail.
func fill(db *store.Store) (middle model.DeliveryID) {
	feeds, webhooks := make([]model.Feed, benchFeeds), make([]model.Webhook, benchWebhooks)
	for i := range feeds {
		feeds[i] = model.Feed{ID: int64(i + 1), Name: fmt.Sprintf("feed-%06d", i), URL: fmt.Sprintf("https://site-%d.example.org/feed", i), Tags: []string{fmt.Sprint("tag-", i%50)}}
	}
	must(db.ApplyFile(feeds, nil))
	for i := range webhooks {
		must(db.AddWebhook(model.Webhook{Name: fmt.Sprint("hook-", i), URL: fmt.Sprint("https://example.org/", i), AllFeeds: true}, 0))
	}
	var polls errgroup.Group
	polls.SetLimit(5000)
	for i, f := range feeds {
		polls.Go(func() error {
			p := model.Poll{FeedID: must(db.FeedByName(model.AdminID, f.Name)).ID, Status: model.FeedStatus{Title: "The news", BaselineAt: time.Now(), LastPollAt: time.Now()}}
			if i == benchFeeds-1 {
				p.Status.Error = "the server answered 404 Not Found" // the last that a search for failures reaches
			}
			for n := int64(1); n == 1 || i == 0 && n <= 200; n++ {
				p.Events = append(p.Events, model.Event{Type: model.ItemCreated, Feed: model.Source{Name: f.Name}, Entry: model.Entry{Title: "A post", URL: f.URL}})
				p.Verdicts = append(p.Verdicts, model.Verdict{Kind: model.VerdictNew, At: time.Now(), Title: "A post", Event: n})
			}
			return db.RecordPoll(p)
		})
	}
	check(polls.Wait())
	ids := fanOut(db, func(e model.Event) (ids []int64) {
		for id := 1 + e.Number%2; id <= benchWebhooks; id += 2 {
			ids = append(ids, id)
		}
		return ids
	})
	ended := ids[:len(ids)*95/100]
	for i, id := range ended {
		r := model.Result{ID: id, Status: model.Success, Attempt: model.Attempt{At: time.Now(), Status: model.Success, Code: http.StatusOK}}
		if i%101 == 0 {
			r.Status, r.Attempt.Status, r.Attempt.Code = model.Failed, model.Failed, http.StatusBadGateway
		}
		if done := db.SaveResult("", r); i%20000 == 0 || i == len(ended)-1 {
			check(<-done)
		}
	}
	return ended[len(ended)/2]
}

// BenchmarkPages loads each page over HTTP, with 100,000 feeds and a million deliveries.
func BenchmarkPages(b *testing.B) {
	s := newSite(b)
	middle := fill(s.store).String()
	_, key := s.user("admin")
	must(s.store.AddFeed(model.Feed{Name: "own", URL: s.publisher}, 0))
	v := s.signIn(key)
	for _, page := range [][2]string{
		{"overview", "/"}, {"why", "/why?search=https://site-99999.example.org/a/post"},
		{"feeds", "/feeds"}, {"feeds-search", "/feeds?search=nothing-has-this"}, {"feeds-tag", "/feeds?tag=tag-7"}, {"feeds-failing", "/feeds?failing=true"},
		{"feed", "/feeds/feed-000000"}, {"feed-new", "/feeds/new"}, {"feed-edit", "/feeds/own/edit"}, {"feed-remove", "/feeds/own/remove"},
		{"import", "/feeds/import"}, {"export", "/feeds/export"},
		{"webhooks", "/webhooks"}, {"webhook", "/webhooks/1"}, {"webhook-edit", "/webhooks/1/edit"}, {"webhook-remove", "/webhooks/1/remove"},
		{"deliveries", "/deliveries"}, {"deliveries-deep", "/deliveries?after=" + middle}, {"deliveries-failed", "/deliveries?status=failed"},
		{"deliveries-feed", "/deliveries?feed=feed-000000&status=failed&since=1d"}, {"delivery", "/deliveries/" + middle}, {"retry-all", "/deliveries/retry"},
		{"keys", "/keys"}, {"users", "/users"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for v.t = b; b.Loop(); {
				v.expect(v.get(page[1]), http.StatusOK)
			}
		})
	}
}
