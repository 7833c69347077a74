package console

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

var sampleFeeds = []struct{ name, title, tag, posts string }{
	{"advisories", "Security advisories", "security", "Heap overflow in libtide before 2.4.1|Session fixation in Quay admin panel|Path traversal in Mooring’s upload handler|Weak default cipher in Beacon 1.x"},
	{"engineering", "Harbour engineering", "blogs", "How we halved our build times|Sponsored: a faster way to ship|Notes from a database migration|What a year of on-call taught us"},
	{"releases", "Quay releases", "releases", "Quay 4.2.0|Quay 4.2.1|Quay 4.3.0 release candidate 1|Quay 4.1.9"},
	{"cloud-status", "Cloud status", "status", "Raised error rates in eu-west|Resolved: slow object storage|Planned maintenance of the DNS API|Monitoring: delayed queue metrics"},
	{"weekly", "Systems weekly", "blogs", "Issue 212: queues all the way down|Issue 213: the cost of a cache miss|A reading list on consensus"},
	{"vendor-news", "Vendor news", "blogs", "New regions this spring|Changes to our pricing"},
}

// sampleSite holds a day of an invented team's work. It must never be run,
// since its addresses are not on loopback.
func sampleSite(t *testing.T) *site {
	dir, end := t.TempDir(), time.Now().Add(-2*time.Minute)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(end.AddDate(0, 0, -12)))
		db := must(store.Open(store.Options{Dir: dir}))
		defer db.Close()
		addSampleObjects(db)
		random := rand.New(rand.NewPCG(1, 7))
		const step = 10 * time.Minute
		for left := 24 * time.Hour; left >= 0; left -= step {
			time.Sleep(time.Until(end.Add(-left)))
			if busy := 3 + (24-int(left.Hours())+16)%24/3; left < time.Hour || random.IntN(10) < busy {
				addSamplePost(db, random, left)
			}
		}
		status := must(db.Feed(6)).Status
		status.Title, status.Entries = sampleFeeds[5].title, 12
		status.Error, status.Failures, status.FailingSince, status.LastPollAt = "the server answered 404 Not Found", 7, end.Add(-3*time.Hour), end.Add(-9*time.Minute)
		check(db.RecordPoll(model.Poll{FeedID: 6, Status: status}))
		for id := range int64(5) {
			db.NoteUnchanged(id+1, end, nil)
		}
	})
	return openSite(t, dir)
}

func addSampleObjects(db *store.Store) {
	var feeds []model.Feed
	for i, f := range sampleFeeds {
		feeds = append(feeds, model.Feed{ID: int64(i + 1), Name: f.name, URL: "https://" + f.name + ".example.org/feed.xml", Tags: []string{f.tag}})
	}
	webhooks := []model.Webhook{
		{Name: "search-index", Label: "Feeds the intranet search", URL: "https://search.example.org/hooks/feeds", AllFeeds: true},
		{Name: "deploy-bot", Label: "Opens upgrade tickets", URL: "https://ci.example.org/hooks/feeds", FeedIDs: []int64{1, 2, 3}, Exclude: []model.Rule{
			{Match: "sponsored", Field: "title"},
			{All: []model.Rule{{Match: "webinar"}, {Match: "events", Field: "category"}}},
			{Version: "major", FeedID: 3},
		}},
		{Name: "team-chat", Label: "#reading", URL: "https://chat.example.org/hooks/T0", Format: "slack", Tags: []string{"blogs", "releases"}, Dedupe: 7 * 24 * time.Hour},
		{Name: "on-call", URL: "https://ntfy.example.org/on-call", Format: "ntfy", Options: map[string]string{"priority": "high"}, Tags: []string{"security", "status"}},
		{Name: "old-archive", URL: "https://archive.example.org/in", Tags: []string{"archive"}, Standing: model.Standing{Paused: true}},
	}
	for i := range webhooks {
		webhooks[i].Secret = notifier.NewSecret("item")
	}
	must(db.ApplyFile(feeds[:1], webhooks[:1]))
	for _, f := range feeds[1:] {
		must(db.AddFeed(f, 0))
	}
	for _, w := range webhooks[1:] {
		must(db.AddWebhook(w, 0))
	}
}

// addSamplePost has search-index stumble at midday, and deploy-bot go down at the end.
func addSamplePost(db *store.Store, random *rand.Rand, left time.Duration) {
	index, now := random.IntN(len(sampleFeeds)-1), time.Now()
	f := sampleFeeds[index]
	titles := strings.Split(f.posts, "|")
	home := "https://" + f.name + ".example.org/"
	title, link := titles[len(must(db.Verdicts(int64(index+1))))%len(titles)], fmt.Sprint(home, "posts/", 100+random.IntN(900))
	check(db.RecordPoll(model.Poll{
		FeedID: int64(index + 1),
		Status: model.FeedStatus{Title: f.title, SiteURL: home, Entries: 20, BaselineAt: now, LastPollAt: now, LastNewAt: now},
		Events: []model.Event{{
			Type: model.ItemCreated, Feed: model.Source{Name: f.name, Title: f.title, SiteURL: home, Tags: []string{f.tag}},
			Entry: model.Entry{GUID: link, URL: link, Title: title, Author: f.title, Summary: "What changed, and what to do about it.", PublishedAt: now},
		}},
		Verdicts: []model.Verdict{{Kind: model.VerdictNew, Reason: "its guid was not seen before", At: now, Title: title, URL: link, Event: 1}},
	}))
	for _, id := range fanOut(db, func(e model.Event) (ids []int64) {
		for _, w := range must(db.Webhooks(0)) {
			if reason, _ := notifier.WhyWithheld(context.Background(), w.Webhook, nil, e, model.Version{}); reason == "" {
				ids = append(ids, w.ID)
			}
		}
		return ids
	}) {
		attempt := func(code int, reply string, r model.Result) {
			r.ID, r.Attempt = id, model.Attempt{At: time.Now(), Status: model.Success, Code: code, Reply: reply, Duration: time.Duration(40+random.IntN(200)) * time.Millisecond}
			if r.Status != model.Success {
				r.Attempt.Status, r.Attempt.Error = model.Failed, fmt.Sprint("the receiver answered ", code, " ", http.StatusText(code))
			}
			check(<-db.SaveResult("", r))
			time.Sleep(15 * time.Second)
		}
		retry := model.Result{Status: model.Pending, NextAttemptAt: now.Add(3 * time.Hour)}
		switch hours := int(left.Hours()); {
		case id.Webhook == 2 && hours < 2:
			attempt(http.StatusBadGateway, "upstream connect error", retry)
			retry.Lane = &model.Lane{DownSince: now.Add(left - 100*time.Minute)}
			attempt(http.StatusServiceUnavailable, `{"error":"no healthy upstream"}`, retry)
		case id.Webhook == 3 && left/(80*time.Minute) == 5:
			attempt(http.StatusBadRequest, "invalid_blocks", model.Result{Status: model.Failed, Reason: "the receiver answered 400 Bad Request: invalid_blocks"})
		case id.Webhook == 1 && hours/2 == 6:
			attempt(http.StatusBadGateway, "", retry)
			fallthrough
		default:
			attempt(http.StatusOK, "ok", model.Result{Status: model.Success})
		}
	}
}
