package console

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// siteWithMany gives admin n feeds and n webhooks, and then the webhooks of last, whose ids follow.
// Each of n entries has gone to one of the n, and that delivery has failed for every second one.
func siteWithMany(t testing.TB, n int, last ...model.Webhook) (*site, admin.Caller, *visitor) {
	s := newSite(t)
	feeds, webhooks := make([]model.Feed, n), make([]model.Webhook, n)
	posts := make([]model.Event, n)
	for i := range n {
		name := fmt.Sprintf("%05d", i)
		feeds[i] = model.Feed{ID: int64(i + 1), Name: "feed-" + name, URL: "https://example.org/" + name}
		webhooks[i] = model.Webhook{Name: "hook-" + name, URL: "https://example.org/" + name, AllFeeds: true}
		posts[i] = model.Event{Type: model.ItemCreated, Entry: model.Entry{Title: "A post"}}
	}
	must(s.store.ApplyFile(feeds, append(webhooks, last...)))
	check(s.store.RecordPoll(model.Poll{FeedID: 1, Events: posts}))
	var webhook int64
	var saved []<-chan error
	for _, id := range fanOut(s.store, func(model.Event) []int64 { webhook++; return []int64{webhook} }) {
		r := model.Result{ID: id, Status: model.Success, Attempt: model.Attempt{At: time.Now(), Status: model.Success, Code: http.StatusOK}}
		if id.Webhook%2 == 0 {
			r = failure(id)
		}
		saved = append(saved, s.store.SaveResult("", r))
	}
	for _, done := range saved {
		check(<-done)
	}
	c, key := s.user("admin")
	return s, c, s.signIn(key)
}

func failure(id model.DeliveryID) model.Result {
	return model.Result{ID: id, Status: model.Failed, Attempt: model.Attempt{At: time.Now(), Status: model.Failed, Code: http.StatusBadGateway, Error: "HTTP 502"}}
}

type namedRequest struct {
	name string
	run  func()
}

// requestsAmongMany are those whose cost must not grow with what [siteWithMany] stores.
func requestsAmongMany(s *site, c admin.Caller, v *visitor) []namedRequest {
	added := 0
	all := []namedRequest{
		{"status", func() { must(s.admin.Status(c)) }},
		{"page-of-100", func() { must(s.admin.Webhooks(c, wire.Page{Limit: 100})) }},
		{"by-name", func() { must(s.admin.Webhook(c, "hook-00099")) }},
		{"add-feed", func() {
			added++
			must(s.store.AddFeed(model.Feed{Name: fmt.Sprint("new-", added), URL: fmt.Sprint(s.publisher, "/", added)}, 1_000_000))
		}},
		{"add", func() {
			added++
			must(s.admin.AddWebhook(s.t.Context(), c, wire.WebhookInput{Webhook: model.Webhook{
				Name: fmt.Sprint("new-", added), URL: fmt.Sprint(s.receiver, "/", added), AllowPrivate: true,
			}}))
		}},
	}
	for _, page := range [][2]string{
		{"overview", "/"}, {"webhooks", "/webhooks"}, {"webhook", "/webhooks/hook-00099"}, {"feeds", "/feeds"}, {"entries", "/entries"},
		{"deliveries", "/deliveries"}, {"deliveries-failed", "/deliveries?status=failed"}, {"deliveries-feed", "/deliveries?feed=feed-00000"},
		{"retry-all", "/deliveries/retry"}, {"users", "/users"},
	} {
		all = append(all, namedRequest{page[0], func() { v.expect(v.get(page[1]), http.StatusOK) }})
	}
	return all
}

func BenchmarkAmongMany(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		s, c, v := siteWithMany(b, n)
		for _, r := range requestsAmongMany(s, c, v) {
			b.Run(fmt.Sprint(r.name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for v.t = b; b.Loop(); {
					r.run()
				}
			})
		}
	}
}

// Reading a webhook allocates, so a request that read them all would take several times as much.
func TestWorkDoesNotGrowWithAUsersWebhooks(t *testing.T) {
	long.Only(t)
	allocations := func(n int) map[string]float64 {
		byRequest := map[string]float64{}
		for _, r := range requestsAmongMany(siteWithMany(t, n)) {
			byRequest[r.name] = testing.AllocsPerRun(3, r.run)
		}
		return byRequest
	}
	const few, many = 200, 3000
	small, large := allocations(few), allocations(many)
	for name := range small {
		if large[name]-small[name] > (many-few)/2 {
			t.Errorf("%s allocates %.0f times among %d, and %.0f times among %d", name, small[name], few, large[name], many)
		}
	}
}

func TestWebhooksComeInPages(t *testing.T) {
	_, _, v := siteWithMany(t, 2*pageSize+1)
	next := regexp.MustCompile(`rel="next" href="\.([^"]+)"`)
	var sizes []int
	for path := "/webhooks"; ; {
		page := v.expect(v.get(path), http.StatusOK, fmt.Sprintf(">hook-%05d<", len(sizes)*pageSize))
		sizes = append(sizes, strings.Count(page.body, ">hook-"))
		link := next.FindStringSubmatch(page.body)
		if link == nil {
			break
		}
		path = html.UnescapeString(link[1])
	}
	if got := fmt.Sprint(sizes); got != "[50 50 1]" {
		t.Errorf("the pages have %s webhooks", got)
	}
	v.expect(v.get("/webhooks?after=!"), http.StatusBadRequest, "of an earlier page")
}

func TestOneOfManyWebhooksIsChosenByName(t *testing.T) {
	_, _, v := siteWithMany(t, menuSize+2)
	page := v.expect(v.get("/deliveries?webhook=HOOK-00051"), http.StatusOK, `value="hook-00051"`, "Retry 1 failed")
	v.refute(page, "hook-00050")
	v.expect(v.get("/deliveries"), http.StatusOK, "Retry 26 failed")
	v.expect(v.get("/deliveries?webhook=nobody"), http.StatusNotFound, `value="nobody"`)
	v.expect(v.get("/feeds/feed-00000?search=post&webhook=hook-00051"), http.StatusOK, `value="hook-00051"`)
	v.expect(v.get("/feeds/feed-00000?webhook=nobody"), http.StatusNotFound, "no webhook of that name")
}

// Each of these comes after more webhooks than a status looks at by name.
func TestStatusFindsTroubleAmongManyWebhooks(t *testing.T) {
	const n = 40
	last := []model.Webhook{
		{Name: "z-failing"}, {Name: "z-paused"}, {Name: "z-throttled"},
		{Name: "z-tag", Tags: []string{"unused"}},
		{Name: "z-rule-tag", Include: []model.Rule{{Match: "x", Tag: "unknown"}}},
		{Name: "z-dedupe-by", DedupeBy: []string{"title"}},
		{Name: "z-dedupe", Dedupe: 400 * 24 * time.Hour},
		{Name: "z-fallback", Fallback: true, Events: []model.EventType{model.WebhookFailing}},
		{Name: "z-template", Digest: "1h", Format: "template", Template: "{{.Title}}"},
		{Name: "z-scope", Include: []model.Rule{{Match: "title:go"}}},
		{Name: "z-object", Exclude: []model.Rule{{Match: "version=major"}}},
	}
	for i := range last {
		last[i].URL, last[i].AllFeeds = "https://example.org/"+last[i].Name, true
	}
	s, c, v := siteWithMany(t, n, last...)
	for i := 2; i <= n; i += 2 {
		must(s.admin.DismissFailed(c, fmt.Sprint(i)))
	}
	must(s.admin.UpdateWebhook(t.Context(), c, "z-paused", wire.WebhookPatch{Paused: wire.Set(true)}))
	check(s.store.RecordPoll(model.Poll{FeedID: 2, Events: []model.Event{{Type: model.ItemCreated}}}))
	ids := fanOut(s.store, func(model.Event) []int64 { return []int64{n + 1, n + 2, n + 3} })
	held := failure(ids[2])
	held.Status, held.Lane = model.Pending, &model.Lane{HoldUntil: time.Now().Add(time.Hour)}
	check(<-s.store.SaveResult("", failure(ids[0])))
	check(<-s.store.SaveResult("", held))

	status := must(s.admin.Status(c))
	got := fmt.Sprint(status.Webhooks)
	for _, list := range [][]wire.Webhook{status.FailingWebhooks, status.DelayedWebhooks, status.WarnedWebhooks} {
		got += ";"
		for _, w := range list {
			got += " " + w.Name
		}
	}
	want := fmt.Sprint(wire.Counts{Total: n + len(last), Failing: 1, Paused: 1}) + "; z-failing; z-throttled z-paused;" +
		" z-tag z-rule-tag z-dedupe-by z-dedupe z-fallback z-template z-scope z-object"
	if got != want {
		t.Errorf("the status has\n%s\nwant\n%s", got, want)
	}
	v.expect(v.get("/"), http.StatusOK, "1 waiting")
}
