package store

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// listed makes feeds from "name=path" pairs.
func listed(pairs ...string) (all []Feed) {
	for i, p := range pairs {
		name, path, _ := strings.Cut(p, "=")
		all = append(all, Feed{ID: int64(100 + i), Name: name, URL: "https://example.org/" + path})
	}
	return all
}

func idOf(s *Store, name string) int64 { return ok(s.FeedByName(AdminID, name)).ID }

func TestApplyFileMatchesByNameThenURL(t *testing.T) {
	s := open(t)
	for _, step := range []struct {
		file    []Feed
		changes string
		ids     string
	}{
		{listed("a=1", "b=2"), "[{feed a added} {feed b added}]", "a1 b2"},
		{listed("b=2", "a=1"), "[]", "b2 a1"},
		{listed("renamed=1", "b=moved"), "[{feed renamed changed} {feed b changed}]", "renamed1 b2"},
		{listed("renamed=moved", "b=1"), "[{feed renamed changed} {feed b changed}]", "renamed1 b2"},
		{listed("b=moved"), "[{feed renamed retired} {feed b changed}]", "b2"},
		{listed("b=moved", "renamed=3", "c=4"), "[{feed renamed restored} {feed c added}]", "b2 renamed1 c3"},
	} {
		equal(t, "changes", fmt.Sprint(ok(s.ApplyFile(step.file, nil))), step.changes)
		var ids []string
		for _, f := range step.file {
			ids = append(ids, fmt.Sprint(f.Name, idOf(s, f.Name)))
		}
		equal(t, "ids", strings.Join(ids, " "), step.ids)
	}
}

func TestApplyFileKeepsSecretQueueAndPauseForSevenDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, w := open(t), webhookNamed("ci")
		w.FeedIDs, w.Include = []int64{101}, []Rule{{Match: "go", FeedID: 100}}
		ok(s.ApplyFile(listed("a=1", "b=2"), []Webhook{w}))
		first := ok(s.UpdateWebhook(1, func(w *Webhook) error { w.Paused = true; return nil }))
		equal(t, "feed ids", [2]int64{first.FeedIDs[0], first.Include[0].FeedID}, [2]int64{idOf(s, "b"), idOf(s, "a")})
		publish(s, idOf(s, "b"), posts(2), first.ID)

		ok(s.ApplyFile(nil, nil))
		time.Sleep(retirement - time.Hour)
		must(s.Prune(t.Context(), 30*24*time.Hour))
		w.Name, w.Secret = "builds", "newly generated"
		ok(s.ApplyFile(listed("a=1", "b=2"), []Webhook{w}))
		back := ok(s.Webhook(first.ID))
		equal(t, "kept", [4]any{back.Name, back.Secret, back.Paused, back.Health.Pending}, [4]any{"builds", first.Secret, true, int64(2)})

		w.Secret, w.SecretGiven = "given", true
		ok(s.ApplyFile(listed("a=1", "b=2"), []Webhook{w}))
		equal(t, "secret", ok(s.Webhook(first.ID)).Secret, "given")

		ok(s.ApplyFile(nil, nil))
		time.Sleep(retirement + time.Hour)
		must(s.Prune(t.Context(), 30*24*time.Hour))
		equal(t, "left", size(s, feeds)+size(s, webhooks)+size(s, deliveries), 0)
	})
}

func TestApplyFileBesideObjectsOfTheAPI(t *testing.T) {
	s := open(t)
	mine, other := addFeed(s, "mine"), addFeed(s, "other")
	addWebhook(s, "ci")
	clash := Webhook{Name: "CI", URL: "https://example.org/elsewhere"}
	if _, err := s.ApplyFile(listed("new=1"), []Webhook{clash}); err == nil || !strings.Contains(err.Error(), `webhook "CI"`) {
		t.Errorf("got %v", err)
	}
	equal(t, "feeds after a refused file", size(s, feeds), 2)

	ok(s.ApplyFile(listed("adopted=mine"), nil))
	equal(t, "adopted", idOf(s, "adopted"), mine)
	equal(t, "not in the file", ok(s.Feed(other)).Active(), true)
}

func TestFeedsAreListedFromTheIndex(t *testing.T) {
	s := open(t)
	file := listed("Delta=4", "alpha=1", "charlie=3", "bravo=2")
	file[0].Tags, file[1].Tags = []string{"Go"}, []string{"golang"}
	ok(s.ApplyFile(file, nil))
	must(s.RecordPoll(Poll{FeedID: idOf(s, "bravo"), Status: FeedStatus{Title: "Čas", Error: "HTTP 500"}}))
	for want, q := range map[string]FeedQuery{
		"alpha bravo charlie|Delta": {Limit: 3},
		"Delta":                     {Tag: "go"},
		"alpha|Delta":               {Search: "GO", Limit: 1},
		"bravo":                     {Search: "čAS", Failing: true},
	} {
		var pages []string
		q.UserID = AdminID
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
	equal(t, "counts", ok(s.CountFeeds(0)), FeedCounts{Total: 4, Failing: 1})
}
