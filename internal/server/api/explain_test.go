package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// story tells a timeline, as in "new TITLE: chat success".
func story(h wire.Timeline) []string {
	return pluck(h.Verdicts, func(v wire.Verdict) string {
		fates := pluck(v.Webhooks, func(f wire.Fate) string { return f.Webhook + " " + f.Status })
		return v.Verdict + " " + v.Title + ": " + strings.Join(fates, ", ")
	})
}

func (r *rig) find(search, more string) wire.Explanations {
	return get[wire.Explanations](r.keyed, "/v1/explain?search="+url.QueryEscape(search)+more)
}

func foundTitles(feeds ...wire.Explanation) []string {
	titles := []string{}
	for _, e := range feeds {
		titles = append(titles, pluck(e.Timelines, func(h wire.Timeline) string { return h.Latest().Title })...)
	}
	return titles
}

func TestExplainLeavesOutUnrelatedWebhooks(t *testing.T) {
	b := newBoard(t, `,"tags":["ops"]`)
	b.addFeed(b.local, "other", "")
	b.addWebhook(b.local, "former", `,"feeds":["board"]`)
	b.addWebhook(b.local, "tagged", `,"tags":["ops"],"exclude":["first"]`)
	b.addWebhook(b.local, "stranger", `,"feeds":["other"]`)
	b.retitle("First")
	b.patch("former", `{"feeds":["other"]}`)
	b.retitle("First again")

	e := get[wire.Explanation](b.local, "/v1/feeds/board/explain")
	equal(t, pluck(e.Timelines, story), [][]string{
		{"new First: former success, tagged none", "updated First again: former none, tagged none"},
		{"baseline API outage: tagged none"},
	})
	equal(t, []int{e.Followers, e.LeftOut}, []int{1, 2})
	equal(t, story(b.find("outage", "").Feeds[0].Timelines[0]), []string{"baseline API outage: tagged none"})

	ask[wire.Feed](b.local, "PATCH /v1/feeds/board", `{"tags":[]}`)
	e = get[wire.Explanation](b.local, "/v1/feeds/board/explain?allWebhooks=true")
	equal(t, []int{e.Followers, e.LeftOut, len(e.Entries)}, []int{0, 0, 3})
	for _, v := range append(e.Entries, b.find("first", "&allWebhooks=true").Feeds[0].Entries...) {
		contains(t, v.Webhooks[1].Reason, "does not follow")
		contains(t, v.Webhooks[2].Reason, "does not follow")
	}
}

func TestExplainFollowsAnEntryThroughItsVersions(t *testing.T) {
	r := setup(t)
	var item atomic.Value
	item.Store("")
	feed := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<rss version="2.0"><channel>%s<item><guid>0</guid><title>Welcome</title></item></channel></rss>`, item.Load())
	}))
	ask[wire.AddedFeed](r.local, "POST /v1/feeds", `{"name":"port","url":%q}`, feed)
	r.addWebhook(r.local, "chat", "")
	date := time.Now().Format(time.RFC1123Z)
	for _, version := range [][2]string{{"one", "Dredging"}, {"two", "Channel works"}, {"three", "Channel works"}} {
		item.Store(fmt.Sprintf(`<item><guid isPermaLink="false">%s</guid><link>https://example.org/%[1]s</link><title>%s</title><pubDate>%s</pubDate>
			<description>The channel is closed to all vessels from Monday to Friday while it is dredged.</description></item>`, version[0], version[1], date))
		ask[wire.PollResult](r.local, "POST /v1/feeds/port/poll", "")
		r.drain()
	}
	want := [][]string{{"new Dredging: chat success", "updated Channel works: chat none", "duplicate Channel works: chat none"}}
	for search, matching := range map[string]int{"dredging": 1, "works": 2, "example.org/one": 1, "example.org/three": 1} {
		inFeed := get[wire.Explanation](r.keyed, "/v1/feeds/port/explain?limit=2&search="+search)
		equal(t, pluck(inFeed.Timelines, story), want)
		equal(t, len(inFeed.Entries), matching)
		equal(t, pluck(r.find(search, "&limit=1").Feeds[0].Timelines, story), want)
	}
}

func TestExplainFindsTheDeliveryOfAVerdictThatWasPushedOut(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "chat", "")
	b.retitle("Dredging")
	for i := range 200 {
		b.set(fmt.Sprint("post-", i), fmt.Sprint("Notice ", i), fmt.Sprint("Text ", i))
	}
	b.poll()
	b.set("a", "Channel works", "The text.")
	b.poll()
	equal(t, story(b.find("works", "").Feeds[0].Timelines[0]), []string{"new Dredging: chat success", "updated Channel works: chat none"})
}

func TestExplainPagesWithExactTitlesFirst(t *testing.T) {
	r := setup(t)
	r.site.publish("a", "Rust-1", "Rust-2", "Rust-3")
	r.site.publish("b", "Rust", "Rust-4")
	r.site.publish("rust", "RUST")
	for _, name := range []string{"a", "b", "rust"} {
		r.addFeed(r.keyed, name, "")
	}
	first := r.find("rust", "&limit=1")
	equal(t, foundTitles(first.Feeds...), []string{"Rust", "RUST"})
	equal(t, first.Named[0].Name, "rust")
	second := r.find("rust", "&limit=3&after="+string(first.Next))
	equal(t, foundTitles(second.Feeds...), []string{"Rust-3", "Rust-2", "Rust-1"})
	last := r.find("rust", "&limit=1&after="+string(second.Next))
	equal(t, []any{foundTitles(last.Feeds...), last.Next}, []any{[]string{"Rust-4"}, wire.NullString("")})

	page := get[wire.Explanation](r.keyed, "/v1/feeds/b/explain?search=rust&limit=1")
	equal(t, page.Entries[0].Title, "Rust")
	page = get[wire.Explanation](r.keyed, "/v1/feeds/b/explain?search=rust&after="+string(page.Next))
	equal(t, foundTitles(page), []string{"Rust-4"})
	equal(t, foundTitles(r.find("rust", "&after=99").Feeds...), []string{})
	r.keyed.refused(wire.CodeInvalid, "GET /v1/explain?search=rust&after=-1", "")
}

func TestExplainFindsATitleAsItIsTyped(t *testing.T) {
	r := setup(t)
	r.site.publish("news", "Don’t panic", "Łódź", "O'Brien", "Thor")
	r.addFeed(r.keyed, "news", "")
	for search, want := range map[string]string{
		"dont panic": "Don’t panic", "don't": "Don’t panic", "lodz": "Łódź", "o brien": "O'Brien", "obrien": "O'Brien", "Þór": "Thor",
	} {
		equal(t, foundTitles(r.find(search, "").Feeds...), []string{want})
	}
}

func TestExplainNamesTheFeedsOfALinksSite(t *testing.T) {
	r := setup(t)
	for name, poll := range map[string]model.Poll{
		"by-site":    {Status: model.FeedStatus{SiteURL: "https://www.example.org/"}},
		"by-entries": {Verdicts: []model.Verdict{{Kind: model.VerdictOld, URL: "https://example.org/1"}}},
		"lookalike":  {Status: model.FeedStatus{SiteURL: "https://notexample.org/"}},
	} {
		poll.FeedID = must(r.Store.AddFeed(model.Feed{Name: name, URL: "https://burner.example/" + name}, 0)).ID
		equal(t, r.Store.RecordPoll(poll), nil)
	}
	names := pluck(r.find("https://example.org/unlisted", "").SiteFeeds, func(f wire.Feed) string { return f.Name })
	equal(t, names, []string{"by-site", "by-entries"})
}
