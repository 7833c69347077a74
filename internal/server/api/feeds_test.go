package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAddFeedReportsItsBaseline(t *testing.T) {
	r := setup(t)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { equal(t, r.Poller.Run(ctx), nil) })
	defer running.Wait()
	defer stop()

	r.addWebhook(r.keyed, "ci", "")
	r.site.publish("news", "one", "two", "three")
	feed := r.addFeed(r.keyed, "news", `,"backfill":1`)
	equal(t, []any{feed.Title, feed.Baseline, feed.Announced, feed.Health}, []any{"News of news", 2, 1, wire.HealthOK})
	if feed.LastPolledAt.IsZero() || !feed.NextPollAt.After(feed.LastPolledAt.Time) {
		t.Errorf("polled at %v, next at %v", feed.LastPolledAt, feed.NextPollAt)
	}
	r.drain()
	equal(t, titles(r.keyed, "/v1/deliveries"), []string{"three"})

	equal(t, r.keyed.refused(wire.CodeConflict, "POST /v1/feeds", `{"url":%q}`, feed.URL).Field, "url")
	equal(t, r.keyed.refused(wire.CodeConflict, "POST /v1/feeds", `{"name":"NEWS","url":"%s2"}`, feed.URL).Field, "name")
}

func TestAddFeedFromAPage(t *testing.T) {
	r := setup(t)
	feed := ask[wire.AddedFeed](r.keyed, "POST /v1/feeds", `{"url":"%s/page?link=/feeds/a"}`, r.site.url)
	equal(t, []any{feed.Name, feed.URL, feed.Discovered}, []any{"127-0-0-1", r.site.url + "/feeds/a", true})

	choice := r.keyed.refused(wire.CodeChooseFeed, "POST /v1/feeds", `{"url":"%s/page?link=/feeds/a&link=/feeds/b"}`, r.site.url)
	equal(t, choice.Candidates, []wire.FeedLink{{URL: feed.URL, Title: "Posts"}, {URL: r.site.url + "/feeds/b", Title: "Posts"}})
	equal(t, ask[wire.AddedFeed](r.keyed, "POST /v1/feeds", `{"url":%q}`, choice.Candidates[1].URL).Name, "news-of-b")
	r.keyed.refused(wire.CodeUnreadableFeed, "POST /v1/feeds", `{"url":"%s/page"}`, r.site.url)

	elsewhere := newSite(t)
	r.keyed.refused(wire.CodeChooseFeed, "POST /v1/feeds", `{"url":"%s/page?link=%s/feeds/c","headers":{"X-Key":"hunter2"}}`, r.site.url, elsewhere.url)
	equal(t, len(elsewhere.got("/")), 0)
}

func TestAFailingFeed(t *testing.T) {
	r := setup(t)
	r.site.answer("/feeds/news", http.StatusNotFound)
	contains(t, r.keyed.refused(wire.CodeUnreadableFeed, "POST /v1/feeds", `{"url":"%s/feeds/news?token=hunter2"}`, r.site.url).Message, "404")
	equal(t, feedNames(r.keyed, ""), []string{})
	contains(t, strings.Join(r.addFeed(r.keyed, "news", `,"force":true`).Warnings, ""), "404")
	r.addFeed(r.keyed, "sound", "")

	results := ask[wire.List[wire.PollResult]](r.keyed, "POST /v1/poll", "").Data
	equal(t, pluck(results, func(p wire.PollResult) string { return p.Feed + " " + p.Outcome }), []string{"news failed", "sound unchanged"})
	feed := get[wire.Feed](r.keyed, "/v1/feeds/news")
	equal(t, []any{feed.Health, feed.Failures, feed.FailingSince.IsZero()}, []any{wire.HealthFailing, 1, false})
	contains(t, feed.LastError, "404")
	equal(t, feedNames(r.keyed, "?failing=true"), []string{"news"})
	status := get[wire.Status](r.keyed, "/v1/status")
	equal(t, []any{status.Feeds, len(status.FailingFeeds)}, []any{wire.Counts{Total: 2, Failing: 1}, 1})

	r.site.answer("/feeds/news", http.StatusGone)
	ask[any](r.keyed, "POST /v1/feeds/news/poll", "")
	equal(t, get[wire.Feed](r.keyed, "/v1/feeds/news").Health, wire.HealthDisabled)
	equal(t, len(ask[wire.List[wire.PollResult]](r.keyed, "POST /v1/poll", "").Data), 1)
	equal(t, ask[wire.Feed](r.keyed, "PATCH /v1/feeds/news", `{"paused":false}`).Health, wire.HealthDisabled)
	r.site.answer("/feeds/news", http.StatusNotFound)
	resumed := ask[wire.Feed](r.keyed, "PATCH /v1/feeds/news", `{"paused":false}`)
	equal(t, resumed.NextPollAt.IsZero(), false)
	contains(t, resumed.LastError, "404")

	ask[any](r.keyed, "PATCH /v1/feeds/news", `{"paused":true}`)
	r.site.answer("/feeds/news", http.StatusForbidden)
	contains(t, ask[wire.Feed](r.keyed, "PATCH /v1/feeds/news", `{"paused":false}`).LastError, "403")
}

func TestGapWarning(t *testing.T) {
	r := setup(t)
	r.site.publish("news", "one", "two")
	equal(t, r.addFeed(r.keyed, "news", "").Warnings, []string{})
	r.site.withdraw("news")
	r.announce(r.keyed, "news", "nine", "ten")
	contains(t, strings.Join(get[wire.Feed](r.keyed, "/v1/feeds/news").Warnings, ""), "shorter schedule")
}

func TestListFeeds(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "c", `,"tags":["Go"]`)
	r.addFeed(r.keyed, "B", "")
	r.addFeed(r.keyed, "a", `,"tags":["go","sea"]`)
	page := get[wire.List[wire.Feed]](r.keyed, "/v1/feeds?limit=2")
	equal(t, len(page.Data), 2)
	equal(t, feedNames(r.keyed, "?"+wire.FeedQuery{Page: wire.Page{After: string(page.Next)}}.Values().Encode()), []string{"c"})
	equal(t, feedNames(r.keyed, "?tag=+GO"), []string{"a", "c"})
	equal(t, feedNames(r.keyed, "?search=news+OF+b"), []string{"B"})
	for query, field := range map[string]string{"limit=1001": "limit", "limit=ten": "limit", "failing=yes": "failing", "after=!": "after"} {
		equal(t, r.keyed.refused(wire.CodeInvalid, "GET /v1/feeds?"+query, "").Field, field)
	}
}

func TestAPatchKeepsAFeedsMaskedSecrets(t *testing.T) {
	r := setup(t)
	feed := ask[wire.AddedFeed](r.keyed, "POST /v1/feeds",
		`{"name":"a","url":"%s/feeds/a?token=hunter2","username":"me","password":"hunter2","headers":{"X-Key":"hunter2"},"schedule":"1h"}`, r.site.url)
	renamed := ask[wire.Feed](r.keyed, "PATCH /v1/feeds/A", `{"name":"My feed","url":%q,"password":%q,"headers":{"x-key":%q,"X-New":"1"},"schedule":null}`,
		feed.URL, feed.Password, feed.Headers["X-Key"])
	equal(t, []any{renamed.ID, renamed.Schedule}, []any{feed.ID, ""})
	ask[any](r.keyed, "POST /v1/feeds/my%20feed/poll", "")
	requests := r.site.got("/feeds/a")
	last := requests[len(requests)-1]
	_, password, _ := last.BasicAuth()
	equal(t, []string{last.FormValue("token"), password, last.Header.Get("X-Key"), last.Header.Get("X-New")}, []string{secret, secret, secret, "1"})

	path := fmt.Sprint("PATCH /v1/feeds/", feed.ID)
	equal(t, r.keyed.refused(wire.CodeInvalid, path, `{"url":"%s&more=1"}`, feed.URL).Field, "url")
	equal(t, r.keyed.refused(wire.CodeInvalid, path, `{"headers":{"X-Other":"***"}}`).Field, "headers.X-Other")
	equal(t, r.keyed.refused(wire.CodeInvalid, path, `{"name":" "}`).Field, "name")
}

func TestConcurrentPatchesAllHold(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "a", "")
	var group sync.WaitGroup
	for _, patch := range []string{`{"backfill":3}`, `{"tags":["x"]}`, `{"paused":true}`, `{"identity":"guid"}`, `{"username":"me"}`} {
		group.Go(func() { equal(t, r.keyed.send("PATCH /v1/feeds/a", strings.NewReader(patch)).status, http.StatusOK) })
	}
	group.Wait()
	f := get[wire.Feed](r.keyed, "/v1/feeds/a")
	equal(t, []any{f.Backfill, f.Tags, f.Paused, f.Identity, f.Username}, []any{3, []string{"x"}, true, "guid", "me"})
}

func TestPreviewStoresNothing(t *testing.T) {
	r := setup(t)
	r.site.publish("a", "one", "two")
	preview := ask[wire.Preview](r.keyed, "POST /v1/preview", `{"url":"%s/page?link=/feeds/a"}`, r.site.url)
	equal(t, []any{preview.Title, preview.Discovered, len(preview.Entries)}, []any{"News of a", true, 2})
	equal(t, string(preview.Entries[0].URL), r.site.url+"/posts/two")
	equal(t, feedNames(r.keyed, ""), []string{})
}

func TestExplain(t *testing.T) {
	r := setup(t)
	r.site.publish("news", "old-post")
	r.addFeed(r.keyed, "news", "")
	r.addFeed(r.keyed, "mirror", "")
	r.addWebhook(r.keyed, "all", "")
	r.addWebhook(r.keyed, "deduped", `,"dedupe":"7d"`)
	r.addWebhook(r.keyed, "elsewhere", `,"feeds":["mirror"]`)
	r.addWebhook(r.keyed, "filtered", `,"exclude":["tide"]`)
	r.addWebhook(r.keyed, "paused", `,"paused":true`)
	r.announce(r.keyed, "mirror", "Tide")
	r.announce(r.keyed, "news", "Tide")
	r.addWebhook(r.keyed, "late", "")

	entries := get[wire.Explanation](r.keyed, "/v1/feeds/news/explain?search=TIDE&allWebhooks=true").Entries
	equal(t, pluck(entries, func(v wire.Verdict) string { return v.Verdict }), []string{"new"})
	want := [][2]string{
		{"success", "delivered"}, {"none", "dedupe"}, {"none", "does not follow"}, {"none", "tide"}, {"pending", "paused"}, {"none", "created after"},
	}
	equal(t, len(entries[0].Webhooks), len(want))
	for i, fate := range entries[0].Webhooks {
		equal(t, []any{fate.Status, fate.DeliveryID == ""}, []any{want[i][0], want[i][0] == "none"})
		contains(t, fate.Reason, want[i][1])
	}
	contains(t, get[wire.Explanation](r.keyed, "/v1/feeds/news/explain?search=old-").Entries[0].Webhooks[0].Reason, "baseline")
	equal(t, len(get[wire.Explanation](r.keyed, "/v1/feeds/news/explain?limit=1").Entries), 1)
}

func TestImportAndExport(t *testing.T) {
	r := setup(t)
	file := fmt.Sprintf(`<opml><body>
		<outline text="Sea"><outline text="Boats">
			<outline text="Ferries &amp; tugs" xmlUrl="%s/feeds/a" feedlatch:schedule="1h" feedlatch:identity="guid"/>
		</outline></outline>
		<outline text="Broken" xmlUrl="gopher://example.org/"/>
		<outline text="%[1]s/feeds/b?token=hunter2" xmlUrl="%[1]s/feeds/b?token=hunter2"/>
		<outline text="%[1]s/?token=hunter2" type="rss"/>
	</body></opml>`, r.site.url)
	result := ask[wire.ImportResult](r.keyed, "POST /v1/opml?tag=imported", "%s", file)
	equal(t, []int{result.Added, result.Existing}, []int{2, 0})
	equal(t, pluck(result.Problems, func(p wire.ImportProblem) int { return p.Line }), []int{5, 7})
	equal(t, feedNames(r.keyed, ""), []string{"127-0-0-1", "ferries-tugs"})
	equal(t, get[wire.Feed](r.keyed, "/v1/feeds/ferries-tugs").Tags, []string{"Sea", "Boats", "imported"})
	equal(t, len(r.site.got("/")), 0)

	masked, whole := r.keyed.send("GET /v1/opml", nil).body, r.local.send("GET /v1/opml?wholeUrls=true", nil).body
	for _, again := range []string{file, string(masked), string(whole)} {
		result = ask[wire.ImportResult](r.keyed, "POST /v1/opml", "%s", again)
		equal(t, []int{result.Added, result.Existing}, []int{0, 2})
	}
	ask[wire.ImportResult](r.user("ann"), "POST /v1/opml", "%s", whole)
	equal(t, string(r.local.as("ann").send("GET /v1/opml?wholeUrls=true", nil).body), string(whole))
	equal(t, get[wire.Feed](r.local.as("ann"), "/v1/feeds/ferries-tugs").Identity, "guid")
	contains(t, ask[wire.ImportResult](r.user("bob"), "POST /v1/opml", "%s", masked).Problems[0].Message, "in place of a secret")
	contains(t, r.keyed.refused(wire.CodeInvalid, "POST /v1/opml", "<rss/>").Message, "not an OPML file")
}

func TestAddingCountsMoreEntriesThanVerdictsAreKept(t *testing.T) {
	r := setup(t)
	for i := range 260 {
		r.site.publish("long", fmt.Sprint("Post ", i))
	}
	added := ask[wire.AddedFeed](r.keyed, "POST /v1/feeds", `{"url": "%s/feeds/long", "backfill": 250}`, r.site.url)
	equal(t, []int{added.Announced, added.Baseline}, []int{250, 10})
}

func TestAnnounceSinceIsChecked(t *testing.T) {
	r := setup(t)
	for since, want := range map[string]string{`"lately"`: "a time or a duration", `7`: "a time or a duration", `"2999-01-01"`: "in the future"} {
		refusal := r.keyed.refused(wire.CodeInvalid, "POST /v1/feeds", `{"url": "%s/feeds/a", "announceSince": %s}`, r.site.url, since)
		equal(t, refusal.Field, "announceSince")
		contains(t, refusal.Message, want)
	}
	equal(t, r.keyed.refused(wire.CodeInvalid, "POST /v1/opml?announceSince=lately", "<opml/>").Field, "announceSince")
	r.addFeed(r.keyed, "a", "")
	equal(t, ask[wire.Feed](r.keyed, "PATCH /v1/feeds/a", `{"announceSince": "1W"}`).AnnounceSince, model.Moment{Before: 7 * 24 * time.Hour})
	equal(t, ask[wire.Feed](r.keyed, "PATCH /v1/feeds/a", `{"announceSince": null}`).AnnounceSince, model.Moment{})
}

func TestImportNamesFeedsInTheFilesOrder(t *testing.T) {
	r := setup(t)
	var file strings.Builder
	for i := range 300 {
		fmt.Fprintf(&file, `<outline text="Blog" xmlUrl="%s/feeds/%d"/>`, r.site.url, i)
	}
	equal(t, ask[wire.ImportResult](r.keyed, "POST /v1/opml", "<opml>%s</opml>", &file).Added, 300)
	equal(t, get[wire.Feed](r.keyed, "/v1/feeds/blog").URL, r.site.url+"/feeds/0")
}

func TestFeedThatIsRemovedDuringItsPollHasNotFailed(t *testing.T) {
	r := setup(t)
	addVanishing := func() {
		var id atomic.Int64
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if err := r.Store.RemoveFeed(id.Load(), nil); err != nil {
				t.Error(err)
			}
			r.site.ServeHTTP(w, req)
		}))
		id.Store(must(r.Store.AddFeed(model.Feed{UserID: model.AdminID, Name: "vanishing", URL: url + "/feeds/vanishing"}, 0)).ID)
	}
	r.addFeed(r.keyed, "staying", "")

	addVanishing()
	r.keyed.refused(wire.CodeNotFound, "POST /v1/feeds/vanishing/poll", "")
	addVanishing()
	results := ask[wire.List[wire.PollResult]](r.keyed, "POST /v1/poll", "").Data
	equal(t, len(results), 1)
	equal(t, results[0].Feed, "staying")
}

func TestAddingAnotherSpellingOfAnAddressWarns(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "a", "")
	warnings := func(c client, path string) string {
		return strings.Join(ask[wire.AddedFeed](c, "POST /v1/feeds", `{"url":%q}`, r.site.url+path).Warnings, " ")
	}
	equal(t, warnings(r.keyed, "/feeds/a?page=2"), "")
	equal(t, warnings(r.user("ann"), "/feeds/a/"), "")
	contains(t, warnings(r.keyed, "/feeds/a/?utm_source=x"), `"a" has this address too`)
}

func TestAPlaylistWarnsHoweverItIsAdded(t *testing.T) {
	r := setup(t)
	network := memnet.New(t)
	network.Handle("www.youtube.com", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><title>Part 1</title></entry></feed>`)
	}))
	ctx, caller := netguard.WithNetwork(t.Context(), network), admin.Local()
	const feeds = "https://www.youtube.com/feeds/videos.xml?"
	warned := func(warnings []string) int { return strings.Count(strings.Join(warnings, ""), "first 15 videos") }

	in := wire.FeedInput{Feed: model.Feed{Name: "course", URL: "https://www.youtube.com/playlist?list=PL1"}}
	equal(t, warned(must(r.admin.Preview(ctx, caller, in)).Warnings), 1)
	equal(t, warned(must(r.admin.AddFeed(ctx, caller, wire.AddFeed{FeedInput: in})).Warnings), 1)
	equal(t, warned(get[wire.Feed](r.keyed, "/v1/feeds/course").Warnings), 1)

	// A channel's feed and its list of uploads have the newest first.
	opml := fmt.Appendf(nil, `<opml><outline xmlUrl="%splaylist_id=PL2"/><outline xmlUrl="%[1]splaylist_id=UULF1"/><outline xmlUrl="%[1]schannel_id=UC1"/></opml>`, feeds)
	imported := must(r.admin.Import(ctx, caller, opml, admin.ImportOptions{}))
	equal(t, []int{imported.Added, warned(imported.Warnings)}, []int{3, 1})

	_, _, problems := validate.File(r.Settings.Rules, []wire.FeedInput{in}, nil)
	equal(t, warned(pluck(problems, func(p validate.Problem) string { return p.Message })), 1)
}
