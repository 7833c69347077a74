package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestApplyFileMatchesByURLThenName(t *testing.T) {
	s := open(t)
	for _, step := range []struct {
		file    []model.Feed
		changes string
		ids     string
	}{
		{storetest.Listed("a=1", "b=2"), "[{feed a added} {feed b added}]", "a1 b2"},
		{storetest.Listed("b=2", "a=1"), "[]", "b2 a1"},
		{storetest.Listed("renamed=1", "b=moved"), "[{feed renamed changed} {feed b changed}]", "renamed1 b2"},
		{storetest.Listed("renamed=moved", "b=1"), "[{feed renamed changed} {feed b changed}]", "renamed2 b1"},
		{storetest.Listed("b=moved"), "[{feed b retired} {feed b changed}]", "b2"},
		{storetest.Listed("c=moved", "b=3", "d=4"), "[{feed c changed} {feed b restored} {feed d added}]", "c2 b1 d3"},
	} {
		equal(t, "changes", fmt.Sprint(ok(s.ApplyFile(step.file, nil))), step.changes)
		var ids []string
		for _, f := range step.file {
			ids = append(ids, fmt.Sprint(f.Name, storetest.IDOf(s, f.Name)))
		}
		equal(t, "ids", strings.Join(ids, " "), step.ids)
	}
}

func TestARetiredFeedYieldsToTheLiveOneAtItsURL(t *testing.T) {
	s := open(t)
	for _, file := range []string{"a=1", "z=2", "a=1", "a=2", "z=2"} {
		ok(s.ApplyFile(storetest.Listed(file), nil))
	}
	equal(t, "after a rename", storetest.IDOf(s, "z"), 1)

	ok(s.ApplyFile(nil, nil))
	added := ok(s.AddFeed(model.Feed{Name: "z", URL: storetest.Listed("z=2")[0].URL}, 0))
	ok(s.ApplyFile(storetest.Listed("z=2"), nil))
	equal(t, "after it was added otherwise", storetest.IDOf(s, "z"), added.ID)
}

func TestApplyFileKeepsSecretQueueAndPauseForSevenDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, w := open(t), storetest.WebhookNamed("ci")
		w.FeedIDs, w.Include = []int64{101}, []model.Rule{{Match: "go", FeedID: 100}}
		ok(s.ApplyFile(storetest.Listed("a=1", "b=2"), []model.Webhook{w}))
		first := ok(s.UpdateWebhook(1, func(w *model.Webhook) error { w.Paused = true; return nil }))
		equal(t, "feed ids", [2]int64{first.FeedIDs[0], first.Include[0].FeedID}, [2]int64{storetest.IDOf(s, "b"), storetest.IDOf(s, "a")})
		queued := storetest.Publish(s, storetest.IDOf(s, "b"), storetest.Posts(2), first.ID)

		ok(s.ApplyFile(nil, nil))
		time.Sleep(7*24*time.Hour - time.Hour)
		ok(s.Prune(t.Context(), 30*24*time.Hour))
		w.Name, w.Secret = "builds", ""
		ok(s.ApplyFile(storetest.Listed("a=1", "b=2"), []model.Webhook{w}))
		back := ok(s.Webhook(first.ID))
		equal(t, "kept", [4]any{back.Name, back.Secret, back.Paused, back.Health.Pending}, [4]any{"builds", first.Secret, true, int64(2)})

		w.Secret = "given" // as the embedding guide gives it
		ok(s.ApplyFile(storetest.Listed("a=1", "b=2"), []model.Webhook{w}))
		equal(t, "secret", ok(s.Webhook(first.ID)).Secret, "given")

		ok(s.ApplyFile(nil, nil))
		time.Sleep(7*24*time.Hour + time.Hour)
		ok(s.Prune(t.Context(), 30*24*time.Hour))
		dismissAll(s, first.ID) // Its queue has expired, which its owner must have seen.
		ok(s.Prune(t.Context(), 30*24*time.Hour))
		equal(t, "left", storedFeeds(s)+len(ok(s.Webhooks(0))), 0)
		for _, event := range queued {
			_, _, err := s.Delivery(model.DeliveryID{Webhook: first.ID, Event: event})
			equal(t, "delivery is gone", errors.Is(err, model.ErrNotFound), true)
		}
	})
}

func TestApplyFileBesideObjectsOfTheAPI(t *testing.T) {
	s := open(t)
	mine, other := storetest.AddFeed(s, "mine"), storetest.AddFeed(s, "other")
	storetest.AddWebhook(s, "ci")
	clash := model.Webhook{Name: "CI", URL: "https://example.org/elsewhere"}
	if _, err := s.ApplyFile(storetest.Listed("new=1"), []model.Webhook{clash}); err == nil || !strings.Contains(err.Error(), `webhook "CI"`) {
		t.Errorf("got %v", err)
	}
	equal(t, "feeds after a refused file", storedFeeds(s), 2)

	ok(s.ApplyFile(storetest.Listed("adopted=mine"), nil))
	equal(t, "adopted", storetest.IDOf(s, "adopted"), mine)
	equal(t, "not in the file", ok(s.Feed(other)).Active(), true)
}

func TestFeedsAreListedFromTheIndex(t *testing.T) {
	s := open(t)
	file := storetest.Listed("Delta=4", "alpha=1", "charlie=3", "bravo=2")
	file[0].Tags, file[1].Tags = []string{"Go"}, []string{"golang"}
	ok(s.ApplyFile(file, nil))
	must(s.RecordPoll(model.Poll{FeedID: storetest.IDOf(s, "bravo"), Status: model.FeedStatus{Title: "Čas", Error: "HTTP 500"}}))
	for want, q := range map[string]model.FeedQuery{
		"alpha bravo charlie|Delta": {Limit: 3},
		"Delta":                     {Tag: "go"},
		"alpha|Delta":               {Search: "GO", Limit: 1},
		"bravo":                     {Search: "čAS", Failing: true},
	} {
		var pages []string
		q.UserID = model.AdminID
		for more := true; more; more = q.After != "" {
			page, next, err := s.Feeds(q)
			must(err)
			var names []string
			for _, f := range page {
				names = append(names, f.Name)
			}
			pages, q.After = append(pages, strings.Join(names, " ")), next
		}
		equal(t, "pages", strings.Join(pages, "|"), want)
	}
	equal(t, "counts", ok(s.CountFeeds(0)), model.FeedCounts{Total: 4, Failing: 1})
}

func TestWebhookOfTheFileStartsAtItsCreation(t *testing.T) {
	s, file := open(t), []model.Webhook{storetest.WebhookNamed("ci")}
	feed := storetest.AddFeed(s, "news")
	last := storetest.Publish(s, feed, storetest.Posts(1))[0]
	ok(s.ApplyFile(nil, file))
	equal(t, "After", ok(s.Webhook(1)).After, last)

	must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(1)}))
	ok(s.ApplyFile(nil, file))
	equal(t, "After, following a reload", ok(s.Webhook(1)).After, last)
}
