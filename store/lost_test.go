package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// ruledBy adds a webhook that names a feed in every way that it can.
func ruledBy(s *testStore, f model.Feed) model.Webhook {
	rule := model.Rule{Match: "sponsored", FeedID: f.ID}
	all := model.Rule{All: []model.Rule{rule, {Version: "minor", FeedID: f.ID}}, FeedID: f.ID}
	return ok(s.AddWebhook(model.Webhook{
		UserID: f.UserID, Name: "ruled", URL: "https://example.org/ruled", FeedIDs: []int64{f.ID},
		Include: []model.Rule{rule, all}, Exclude: []model.Rule{rule}, Mentions: []model.Mention{{Rule: rule, Who: "here"}},
	}, 0))
}

func expectRulesFor(t *testing.T, s *testStore, w model.Webhook, feedID int64) {
	t.Helper()
	stored := ok(s.Webhook(w.ID))
	stored.EachRule(func(list string, r *model.Rule) { equal(t, "the feed of the rule in "+list, r.FeedID, feedID) })
	equal(t, "the listed feed", stored.FeedIDs[0], w.FeedIDs[0])
}

func TestRulesPassToTheFeedThatReturns(t *testing.T) {
	for name, c := range map[string]struct {
		added   model.Feed
		returns bool
	}{
		"the same name":  {model.Feed{Name: "NEWS", URL: "https://example.org/other"}, true},
		"the same URL":   {model.Feed{Name: "other", URL: "http://www.example.org/news/"}, true},
		"another feed":   {model.Feed{Name: "other", URL: "https://example.org/other"}, false},
		"another's feed": {model.Feed{UserID: 2, Name: "news", URL: "https://example.org/news"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			ok(s.AddUser("ann"))
			old := ok(s.AddFeed(model.Feed{Name: "news", URL: "https://example.org/news"}, 0))
			w := ruledBy(s, old)
			must(s.RemoveFeed(old.ID, nil))
			s = reopen(t, s)
			want := ok(s.AddFeed(c.added, 0))
			if !c.returns {
				want = old
			}
			expectRulesFor(t, s, w, want.ID)
		})
	}
}

func TestRulesFollowAFeedInAndOutOfTheFile(t *testing.T) {
	s := open(t)
	listed := []model.Feed{{ID: 1, Name: "news", URL: "https://example.org/news"}}
	ok(s.ApplyFile(listed, nil))
	first := ok(s.FeedByName(model.AdminID, "news")).Feed
	w := ruledBy(s, first)

	ok(s.ApplyFile(nil, nil))
	ok(s.ApplyFile(listed, nil))
	equal(t, "notes of a feed that was restored", len(ok(s.Webhook(w.ID)).LostFeeds), 0)

	ok(s.ApplyFile(nil, nil))
	must(s.RemoveFeed(first.ID, nil)) // as pruning does
	ok(s.ApplyFile(listed, nil))
	expectRulesFor(t, s, w, ok(s.FeedByName(model.AdminID, "news")).ID)

	ok(s.ApplyFile(nil, nil))
	for range 5 {
		added := ok(s.AddFeed(model.Feed{Name: "news", URL: "https://example.org/news"}, 0))
		expectRulesFor(t, s, w, added.ID)
		must(s.RemoveFeed(added.ID, nil))
	}
	if notes := ok(s.Webhook(w.ID)).LostFeeds; len(notes) > 3 {
		t.Errorf("the notes pile up: %v", notes)
	}

	renamed := ok(s.AddFeed(model.Feed{Name: "draft", URL: "https://example.org/draft"}, 0))
	ok(s.UpdateFeed(renamed.ID, func(f *model.Feed) error {
		f.Name = "news"
		return nil
	}))
	expectRulesFor(t, s, w, renamed.ID)
}

func TestCountTagsFoldsAsRoutingDoes(t *testing.T) {
	s := open(t)
	ok(s.ApplyFile([]model.Feed{{ID: 1, Name: "retired", URL: "https://example.org/retired", Tags: []string{"old", "go"}}}, nil))
	ok(s.ApplyFile(nil, nil))
	for i, tags := range [][]string{{"Straße", "STRASSE"}, {"strasse", "Go"}, {"go"}, {"go"}, nil} {
		ok(s.AddFeed(model.Feed{Name: fmt.Sprint("feed", i), URL: fmt.Sprint("https://example.org/", i), Tags: tags}, 0))
	}
	equal(t, "counts", fmt.Sprint(ok(s.CountTags(model.AdminID))), "map[go:3 strasse:2]")
	equal(t, "another user's", len(ok(s.CountTags(2))), 0)
}

func TestAGapIsListedUntilItIsDismissed(t *testing.T) {
	s := open(t)
	file := []model.Feed{{ID: 1, Name: "busy", URL: "https://example.org/busy"}, {ID: 2, Name: "calm", URL: "https://example.org/calm"}}
	ok(s.ApplyFile(file, nil))
	id, at := ok(s.FeedByName(model.AdminID, "busy")).ID, time.Now()
	expect := func(when string, gaps, failing int) {
		t.Helper()
		equal(t, "counts "+when, ok(s.CountFeeds(model.AdminID)), model.FeedCounts{Total: 2, Gaps: gaps, Failing: failing})
		for query, want := range map[model.FeedQuery]int{{UserID: model.AdminID, Gap: true}: gaps, {UserID: model.AdminID, Failing: true}: failing} {
			page, _, err := s.Feeds(query)
			must(err)
			equal(t, "listed "+when, len(page), want)
		}
	}
	must(s.RecordPoll(model.Poll{FeedID: id, Status: model.FeedStatus{GapAt: at, Error: "503"}}))
	expect("while it fails too", 1, 1)
	must(s.RecordPoll(model.Poll{FeedID: id, Status: model.FeedStatus{GapAt: at}}))
	s = reopen(t, s)
	expect("after a good poll and a restart", 1, 0)

	stored := ok(s.Feed(id)).Status.GapAt
	ok(s.UpdateFeed(id, func(f *model.Feed) error {
		f.DismissedGap = stored
		return nil
	}))
	expect("once dismissed", 0, 0)
	equal(t, "changes by a reload", len(ok(s.ApplyFile(file, nil))), 0)
	must(s.RecordPoll(model.Poll{FeedID: id, Status: model.FeedStatus{GapAt: at}}))
	expect("after a reload and a poll", 0, 0)
	must(s.RecordPoll(model.Poll{FeedID: id, Status: model.FeedStatus{GapAt: at.Add(time.Minute)}}))
	expect("after another gap", 1, 0)
}
