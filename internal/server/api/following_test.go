package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A board is a feed, named "board", whose entries can be edited. Each links to a page.
type board struct {
	*rig
	mu      sync.Mutex
	entries map[string]string // the elements of each, by guid
	page    string            // the article on each; if empty, they fail
	pages   int               // how many were asked for
}

const withUpdates = `,"events":["item.created","item.updated"]`

// newBoard returns a board whose baseline has the entry "open".
func newBoard(t *testing.T, settings string) *board {
	b := &board{rig: setup(t), entries: map[string]string{}}
	b.set("open", "API outage", "Looking into it.")
	ask[wire.AddedFeed](b.local, "POST /v1/feeds", `{"name":"board","url":"%s/feed"%s}`, serve(t, b), settings)
	return b
}

func (b *board) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.URL.Path != "/feed" {
		b.pages++
		if b.page == "" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<html><body><article><p>%s</p></article></body></html>", b.page)
		return
	}
	fmt.Fprint(w, `<rss version="2.0"><channel><title>Board</title>`)
	for _, guid := range slices.Sorted(maps.Keys(b.entries)) {
		fmt.Fprintf(w, `<item><guid isPermaLink="false">%s</guid><link>http://%s/%[1]s</link>%[3]s</item>`, guid, r.Host, b.entries[guid])
	}
	fmt.Fprint(w, `</channel></rss>`)
}

func (b *board) set(guid, title, text string, elements ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries[guid] = fmt.Sprintf("<title>%s</title><description>%s</description>%s", title, text, strings.Join(elements, ""))
}

func (b *board) poll() { ask[wire.PollResult](b.local, "POST /v1/feeds/board/poll", "") }

// retitle publishes each title in turn as the entry "a", and sends what follows.
func (b *board) retitle(titles ...string) {
	for _, title := range titles {
		b.set("a", title, "The text.")
		b.poll()
		b.drain()
	}
}

func (b *board) patch(webhook, body string) {
	ask[wire.Webhook](b.local, "PATCH /v1/webhooks/"+webhook, "%s", body)
}

type sentItem struct {
	Type string
	Item struct{ Title, ChangedText string }
}

func (b *board) items(webhook string) (items []sentItem) {
	for _, r := range b.site.got("/hooks/" + webhook) {
		var payload struct {
			Type string
			Data struct {
				sentItem
				Items []sentItem
			}
		}
		equal(b.t, json.Unmarshal([]byte(r.body), &payload), nil)
		if payload.Type != "digest" {
			payload.Data.Items = []sentItem{{payload.Type, payload.Data.Item}}
		}
		items = append(items, payload.Data.Items...)
	}
	return items
}

// expect checks all that a webhook has got, as in "created: TITLE".
func (b *board) expect(webhook string, want ...string) {
	b.t.Helper()
	var got []string
	for _, i := range b.items(webhook) {
		got = append(got, strings.TrimPrefix(i.Type, "item.")+": "+i.Item.Title)
	}
	equal(b.t, got, want)
}

// why returns what explain says of a webhook and the newest verdict on a title.
func (b *board) why(webhook, title string) string {
	for _, v := range get[wire.Explanation](b.local, "/v1/feeds/board/explain").Entries {
		if i := slices.IndexFunc(v.Webhooks, func(f wire.Fate) bool { return f.Webhook == webhook }); v.Title == title {
			return v.Webhooks[i].Reason
		}
	}
	return ""
}

func TestAnEditCanBeTheFirstMatch(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "in", `,"include":["openssl"]`)
	b.addWebhook(b.local, "ex", `,"exclude":["analysis"]`)
	b.addWebhook(b.local, "all", "")
	b.retitle("Awaiting analysis")
	b.addWebhook(b.local, "late", `,"include":["openssl"]`)
	b.set("open", "OpenSSL outage", "Looking into it.")
	b.retitle("More analysis", "A hole in OpenSSL", "Back in analysis", "Two holes in OpenSSL")

	b.expect("in", "created: A hole in OpenSSL")
	b.expect("ex", "created: A hole in OpenSSL")
	b.expect("all", "created: Awaiting analysis")
	b.expect("late")
	equal(t, len(list[json.RawMessage](b.local, "/v1/items")), 1)
	contains(t, b.why("in", "A hole in OpenSSL"), "first version to pass")
	contains(t, b.why("in", "Awaiting analysis"), "no include rule matches")
	contains(t, b.why("in", "More analysis"), "went to no webhook and was edited again")

	first := list[wire.Delivery](b.local, "/v1/webhooks/in/events")[0]
	equal(t, first.Type, "item.created")
	ask[wire.Delivery](b.local, "POST /v1/webhooks/in/events/"+first.ID+"/retry", "")
	b.drain()
	sent := b.site.got("/hooks/in")
	equal(t, sent[1].body, sent[0].body)
}

func TestANewCategoryCanBeTheFirstMatchButIsNoUpdate(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "critical", withUpdates+`,"include":[{"all":["openssl","category:critical"]}]`)
	b.addWebhook(b.local, "every", withUpdates)
	for _, category := range []string{"unrated", "critical", "high"} {
		b.set("a", "A hole in OpenSSL", "The text.", "<category>"+category+"</category>")
		b.poll()
		b.drain()
	}
	b.expect("critical", "created: A hole in OpenSSL")
	b.expect("every", "created: A hole in OpenSSL")
	contains(t, b.why("critical", "A hole in OpenSSL"), "first version to pass")
}

func TestOnlyExcludeAppliesToAFollowedEntry(t *testing.T) {
	versions := []string{"API outage", "API errors", "Test message", "Resolved"}
	for name, isBacklog := range map[string]bool{"one by one": false, "in one backlog": true} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t, "")
			b.addWebhook(b.local, "both", withUpdates+`,"include":["outage"],"exclude":["test"]`)
			b.addWebhook(b.local, "edits", `,"events":["item.updated"],"include":["outage"],"exclude":["test"]`)
			for _, title := range versions {
				b.set("a", title, "The text.")
				b.poll()
				if !isBacklog {
					b.drain()
				}
			}
			b.drain()
			b.expect("both", "created: API outage", "updated: API errors", "updated: Resolved")
			b.expect("edits", "updated: API errors", "updated: Resolved")
		})
	}
}

func TestAChangeOfFiltersSendsNothing(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "wider", `,"include":["curl"]`)
	b.addWebhook(b.local, "narrower", "")
	b.retitle("OpenSSL 1")
	b.patch("wider", `{"include":["openssl"]}`)
	b.patch("narrower", `{"include":["2"]}`)
	b.retitle("OpenSSL 2")
	b.expect("wider")
	b.expect("narrower", "created: OpenSSL 1")
	contains(t, b.why("wider", "OpenSSL 2"), "a change of filters sends nothing")
}

func TestEditsAreStoredOnlyWhileAWebhookWaits(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "all", "")
	b.addWebhook(b.local, "no-ads", `,"exclude":["sponsored"]`)
	b.addWebhook(b.local, "elsewhere", `,"tags":["other"],"include":["curl"]`)
	b.retitle("1 comment", "2 comments")
	contains(t, b.why("all", "2 comments"), "no webhook asked for item.updated")
}

func TestACounterTakesTheRoomOfOneEdit(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "hook", `,"include":["1000"]`)
	b.retitle("0 points", "1 point", "2 points")
	for _, title := range []string{"3 points", "4 points", "5 points"} { // These are routed together.
		b.set("a", title, "The text.")
		b.poll()
	}
	b.drain()
	created := must(b.Store.Events(store.AdminID, 0, 10))[0].Number
	stored := must(b.Store.Versions([]int64{created + 1, created + 2, created + 3, created + 4, created + 5}))
	equal(t, slices.Collect(maps.Keys(stored)), []int64{created + 5})
	equal(t, stored[created+5].Event.Previous, created)
	contains(t, b.why("hook", "5 points"), "no include rule matches")
	b.retitle("1000 points")
	b.expect("hook", "created: 1000 points")
}

func TestAnEditFindsItsEntryAmongManyOthers(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "in", withUpdates+`,"include":["openssl"]`)
	b.retitle("Awaiting analysis")
	for i := range 450 {
		b.set(fmt.Sprint("other-", i), fmt.Sprint("Advisory ", i), "Not ours.")
	}
	b.poll()
	b.retitle("A hole in OpenSSL", "Mended")
	b.expect("in", "created: A hole in OpenSSL", "updated: Mended")
}

func TestAFirstMatchStaysNewInADigestAndABatch(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "digest", withUpdates+`,"include":["openssl"],"limit":"1/1h"`)
	b.addWebhook(b.local, "batch", `,"include":["openssl"],"format":"slashfeed"`)
	b.addWebhook(b.local, "parted", `,"include":["openssl"],"format":"slashfeed"`)
	b.patch("parted", `{"paused":true}`)
	b.retitle("Awaiting analysis")
	b.set("b", "OpenSSL 4", "The text.")
	b.set("a", "A hole in OpenSSL", "The text.")
	b.poll()
	b.retitle("Mended")
	b.patch("parted", `{"paused":false,"format":"item"}`)
	b.patch("digest", `{"limit":null}`)
	b.drain()

	kinds := func(webhook string) []string {
		return pluck(b.items(webhook), func(i sentItem) string { return i.Type })
	}
	equal(t, kinds("digest"), []string{"item.created", "item.created", "item.updated"})
	contains(t, b.site.got("/hooks/digest")[1].body, `"digest"`)
	equal(t, kinds("parted"), []string{"item.created", "item.created"})
	equal(t, len(b.site.got("/hooks/batch")), 1)
	contains(t, b.site.got("/hooks/batch")[0].body, "new_entries")
}

// article returns a page's text that ends with a sentence.
func article(end string) string {
	return strings.Repeat("This is a long sentence of the article, with many words. ", 20) + end
}

// publish gives the entry "a" a page and a text, sends what follows, and returns how many pages were asked for.
func (b *board) publish(page, text string, elements ...string) int {
	b.mu.Lock()
	b.page, b.pages = page, 0
	b.mu.Unlock()
	b.set("a", "News", text, elements...)
	b.poll()
	b.drain()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pages
}

func TestAFirstMatchHasItsFullText(t *testing.T) {
	b := newBoard(t, `,"fullText":true`)
	b.addWebhook(b.local, "hook", `,"exclude":["sponsored"]`)
	publish := func(end, text string) int { return b.publish(article(end), text) }
	equal(t, publish("It is sponsored.", "1 comments"), 1)
	equal(t, publish("It is sponsored.", "2 comments"), 0)
	equal(t, publish("It is sponsored.", "A new teaser"), 1)
	b.expect("hook")
	equal(t, publish("It is our own.", "A newer teaser"), 1)
	equal(t, publish("It is our own.", "The last teaser"), 0)
	b.expect("hook", "created: News")
	contains(t, b.site.got("/hooks/hook")[0].body, "It is our own.")
}

func TestAnEditKeepsTheArticleThatExcludedItsEntry(t *testing.T) {
	long := strings.Repeat("A teaser of many words. ", 40)
	for name, c := range map[string]struct {
		before, after, page string
		pages               int
	}{
		"the page fails":             {"A teaser", "Another teaser", "", 1},
		"a counter in a long teaser": {"Likes: 1. " + long, "Likes: 2. " + long, article("It is sponsored."), 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t, `,"fullText":true`)
			b.addWebhook(b.local, "hook", `,"exclude":["sponsored"]`)
			b.publish(article("It is sponsored."), c.before)
			equal(t, b.publish(c.page, c.after), c.pages)
			b.expect("hook")
		})
	}
}

func TestCountersAndCategoriesCostNoPages(t *testing.T) {
	b := newBoard(t, `,"fullText":true`)
	b.addWebhook(b.local, "waits", `,"exclude":["sponsored"]`)
	b.addWebhook(b.local, "updates", withUpdates)
	page := article("It is sponsored.")
	equal(t, b.publish(page, "A teaser. Likes: 1"), 1)
	equal(t, b.publish(page, "A teaser. Likes: 2"), 0)
	equal(t, b.publish(page, "A teaser. Likes: 2", "<category>popular</category>"), 0)
	b.expect("waits")
	equal(t, pluck(b.items("updates"), func(i sentItem) string { return i.Item.ChangedText }), []string{"", "Likes: 2"})
}

func TestEditsDoNotCrowdOutANewEntry(t *testing.T) {
	b := newBoard(t, `,"fullText":true`)
	b.addWebhook(b.local, "hook", `,"include":["openssl"]`)
	setOthers := func(text string) {
		for i := range 210 { // More than one poll has pages or verdicts for, on both sides of the new entry.
			b.set(fmt.Sprint("0-", i), fmt.Sprint("Before ", i), text)
			b.set(fmt.Sprint("b-", i), fmt.Sprint("After ", i), text)
		}
	}
	setOthers("Open.")
	b.poll()
	b.drain()
	setOthers("Closed.")
	b.publish(article("It names OpenSSL."), "A teaser")
	contains(t, b.why("hook", "News"), "delivered")
}

func TestAnUpdateAlwaysSaysWhatChanged(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "hook", withUpdates)
	for _, version := range [][2]string{
		{"API outage", "Found. Looking into it."},
		{"API outage", "Mended. Found. Looking into it."},
		{"Resolved", "Mended. Found. Looking into it."},
		{"Resolved", "Mended. Found."},
	} {
		b.set("open", version[0], version[1])
		b.poll()
	}
	b.drain()
	equal(t, pluck(b.items("hook"), func(i sentItem) string { return i.Item.ChangedText }),
		[]string{"Found. Looking into it.", "Mended.", "Resolved", "Mended. Found."})
}

func TestAFallbackGetsWhatNoOtherGot(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "ssl", `,"include":["openssl"]`)
	b.addWebhook(b.local, "paused", `,"include":["curl"]`)
	b.addWebhook(b.local, "pager", `,"events":["feed.failing"]`)
	b.addWebhook(b.local, "rest", withUpdates+`,"fallback":true`)
	b.addWebhook(b.local, "second", `,"fallback":true,"exclude":["draft"]`)
	b.patch("paused", `{"paused":true}`)
	b.set("b", "OpenSSL 4", "The text.")
	b.set("c", "curl 9", "The text.")
	b.retitle("Draft")
	b.set("b", "Withdrawn", "The text.")
	b.retitle("Awaiting analysis", "A hole in OpenSSL")
	b.set("open", "Resolved", "Mended.")
	b.retitle("A hole in OpenSSL")

	b.expect("ssl", "created: OpenSSL 4", "created: A hole in OpenSSL")
	b.expect("rest", "created: Draft", "updated: Awaiting analysis", "updated: A hole in OpenSSL", "updated: Resolved")
	b.expect("second", "created: Awaiting analysis")

	dryRun := ask[wire.TestResult](b.local, "POST /v1/webhooks/rest/ping", `{"feed":"board","dryRun":true}`)
	for _, e := range dryRun.Entries {
		equal(t, e.Passes, e.Title == "Withdrawn" || e.Title == "Resolved")
	}
	b.patch("ssl", `{"include":["nothing"]}`)
	contains(t, b.why("rest", "OpenSSL 4"), `goes to webhook "ssl"`)
	contains(t, b.why("rest", "Withdrawn"), `goes to webhook "ssl"`)
}

func TestACopyThatDedupeHeldBackCountsAsGot(t *testing.T) {
	b := newBoard(t, "")
	url := get[wire.Feed](b.local, "/v1/feeds/board").URL
	ask[wire.AddedFeed](b.local, "POST /v1/feeds", `{"name":"mirror","url":"%s?mirror"}`, url)
	b.addWebhook(b.local, "once", `,"dedupe":"7d","include":["openssl"]`)
	b.addWebhook(b.local, "rest", withUpdates+`,"fallback":true`)
	b.set("a", "OpenSSL 4", "The text.")
	ask[wire.PollResult](b.local, "POST /v1/feeds/mirror/poll", "")
	b.retitle("OpenSSL 4", "Withdrawn", "OpenSSL 5")
	b.expect("once", "created: OpenSSL 4")
	b.expect("rest")
}

func TestAnEntryIsFollowedIntoTheFeedThatReplacesItsOwn(t *testing.T) {
	b := newBoard(t, "")
	url := get[wire.Feed](b.local, "/v1/feeds/board").URL
	listAs := func(name string) {
		must(b.Store.ApplyFile([]model.Feed{{ID: 1, Name: name, URL: url + "?" + name, AllowPrivate: true}}, nil))
	}
	pollAs := func(name string) {
		listAs(name)
		ask[wire.PollResult](b.local, "POST /v1/feeds/"+name+"/poll", "")
		b.drain()
	}
	b.addWebhook(b.local, "in", withUpdates+`,"include":["openssl"]`)
	b.addWebhook(b.local, "rest", withUpdates+`,"fallback":true,"include":["mended"]`)
	pollAs("first")
	b.set("a", "Awaiting analysis", "The text.")
	b.set("b", "OpenSSL 4", "Other words.")
	pollAs("first")
	pollAs("second")
	pollAs("third")
	b.set("a", "A hole in OpenSSL", "The text.")
	b.set("b", "Mended", "Other words.")
	pollAs("third")
	equal(t, slices.Sorted(slices.Values(pluck(b.items("in"), func(i sentItem) string { return i.Type + " " + i.Item.Title }))),
		[]string{"item.created A hole in OpenSSL", "item.created OpenSSL 4", "item.updated Mended"})
	b.expect("rest")
}

func TestAnEntryIsFollowedBackIntoARestoredFeed(t *testing.T) {
	b := newBoard(t, "")
	url := get[wire.Feed](b.local, "/v1/feeds/board").URL
	pollAs := func(name string) {
		must(b.Store.ApplyFile([]model.Feed{{ID: 1, Name: name, URL: url + "?" + name, AllowPrivate: true}}, nil))
		ask[wire.PollResult](b.local, "POST /v1/feeds/"+name+"/poll", "")
		b.drain()
	}
	b.addWebhook(b.local, "in", withUpdates+`,"include":["openssl"]`)
	pollAs("first")
	b.set("a", "Awaiting analysis", "The text.")
	pollAs("first")
	b.set("a", "A hole in OpenSSL", "The text.")
	pollAs("second")
	b.set("b", "OpenSSL 4", "Other words.")
	pollAs("second")
	pollAs("first")
	type feedOut struct{ Items []struct{ Title string } }
	equal(t, fmt.Sprint(get[feedOut](b.local, "/v1/items.json").Items), "[{OpenSSL 4} {A hole in OpenSSL}]")

	b.set("a", "OpenSSL is mended", "The text.")
	pollAs("first")
	b.expect("in", "created: A hole in OpenSSL", "created: OpenSSL 4", "updated: OpenSSL is mended")
}

func TestOtherSelectorsCanMakeAFirstMatchButNoUpdate(t *testing.T) {
	b := &board{rig: setup(t)}
	var jobs atomic.Value
	list := func(names ...string) {
		page := "<html><body>"
		for _, name := range names {
			page += fmt.Sprintf(`<article><a href="/%s"><h2>%[1]s</h2></a><h3>%[1]s, remote</h3></article>`, name)
		}
		jobs.Store(page)
	}
	list("cook")
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, jobs.Load()) }))
	ask[wire.AddedFeed](b.local, "POST /v1/feeds", `{"name":"board","url":"%s/jobs","select":{"item":"article","title":"h2"}}`, site)
	b.addWebhook(b.local, "remote", `,"include":["title:remote"]`)
	b.addWebhook(b.local, "every", withUpdates)
	list("baker", "cook")
	b.poll()
	ask[wire.Feed](b.local, "PATCH /v1/feeds/board", `{"select":{"item":"article","title":"h3"}}`)
	b.poll()
	b.drain()
	b.expect("remote", "created: baker, remote")
	b.expect("every", "created: baker")
}

func TestExplainSaysWhyAnEditIsNoFirstMatch(t *testing.T) {
	b := newBoard(t, "")
	b.addWebhook(b.local, "early", `,"include":["openssl"]`)
	b.set("open", "OpenSSL is down", "Looking into it.")
	b.retitle("Awaiting analysis")
	contains(t, b.why("early", "OpenSSL is down"), "baseline")

	b.addWebhook(b.local, "late", `,"include":["openssl"]`)
	b.addWebhook(b.local, "updates", withUpdates)
	b.set("open", "OpenSSL is up", "Looking into it.")
	b.retitle("OpenSSL 1", "OpenSSL 2")
	contains(t, b.why("early", "OpenSSL is up"), "in the baseline")
	contains(t, b.why("late", "OpenSSL 1"), "before the webhook was added")
	contains(t, b.why("early", "OpenSSL 2"), "has had the entry")
}
