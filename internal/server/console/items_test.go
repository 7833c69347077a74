package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/server/api"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// posts returns a new entry for each title, with a link of its own.
func posts(titles ...string) (events []model.Event) {
	for _, title := range titles {
		entry := model.Entry{Title: title, URL: "https://example.org/" + url.PathEscape(title), LinkKey: xxhash.Sum64String(title)}
		events = append(events, model.Event{Type: model.ItemCreated, Entry: entry})
	}
	return events
}

// numbered returns the titles "Post 0." and so on.
func numbered(n int) (titles []string) {
	for i := range n {
		titles = append(titles, fmt.Sprintf("Post %d.", i))
	}
	return titles
}

// arrive stores a feed's events, and queues each for the webhooks.
func (s *site) arrive(feedID int64, events []model.Event, webhookIDs ...int64) []model.DeliveryID {
	f := must(s.store.Feed(feedID))
	for i := range events {
		events[i].Feed = model.Source{Name: f.Name, Tags: f.Tags}
	}
	check(s.store.RecordPoll(model.Poll{FeedID: feedID, FromRevision: f.Status.Revision, Status: f.Status, Events: events}))
	return fanOut(s.store, func(model.Event) []int64 { return webhookIDs })
}

func (r reply) errorBeside(input string) string {
	return r.find(`(?s)(?:id="` + input + `-help" ><p class="error"|name="` + input + `".*id="rule-error") role="alert">(.*?)</p>`)
}

func (r reply) next() string {
	return "/" + strings.TrimPrefix(r.find(`rel="next" href="(.*?)"`), "./")
}

func TestEntriesAreSelected(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour", "sea")
	s.addFeed("town")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "weather"}, Include: []wire.Rule{{Match: "fog"}}})
	s.arrive(1, posts("Fog at sea", "New ferry"))
	s.arrive(2, posts("Fog in town"))

	for query, want := range map[string]string{
		"":                           "Fog in town, New ferry, Fog at sea",
		"search=title:/^Fog/":        "Fog in town, Fog at sea",
		"feed=town":                  "Fog in town",
		"tag=sea":                    "New ferry, Fog at sea",
		"webhook=1&tag=sea&since=1h": "Fog at sea",
		"until=1h":                   "",
	} {
		var titles []string
		for _, row := range strings.Split(v.expect(v.get("/entries?"+query), http.StatusOK).body, `<td class="main">`)[1:] {
			titles = append(titles, reply{body: row}.find(`<bdi>(.*?)</bdi>`))
		}
		if got := strings.Join(titles, ", "); got != want {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
	v.expect(v.get("/entries?search=gale"), http.StatusOK, "No stored entry matches")
	v.expect(v.get("/entries?webhook=weather"), http.StatusOK, `value="1" selected`)
	v.expect(v.get("/feeds/2"), http.StatusOK, `href="entries?feed=town"`)
	v.expect(v.get("/webhooks/1"), http.StatusOK, `href="entries?webhook=1"`)

	_, key := s.user("bob")
	for _, query := range []string{"", "feed=1", "feed=town", "webhook=1", "tag=sea", "search=fog"} {
		v.refute(s.signIn(key).get("/entries?"+query), "Fog", "harbour", "weather")
	}
}

func TestEntriesSayWhereTheyWent(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	var all []int64
	for i := range namesPerLine + 3 {
		all = append(all, s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprint("hook-", i)}}).ID)
	}
	ids := s.arrive(1, posts("Fog warning"), all...)
	must(s.admin.CancelDelivery(admin.Local(), "", ids[7].String(), 0))
	page := v.expect(v.get("/entries"), http.StatusOK, "Pending", `href="deliveries/`+ids[0].String()+`">hook-0`, "and 2 more",
		"Cancelled", `href="deliveries/`+ids[7].String()+`">hook-7`, `href="https://example.org/Fog%20warning"`)
	v.refute(page, "Nowhere", ">update<")

	s.arrive(1, []model.Event{{Type: model.ItemUpdated, Entry: model.Entry{Title: "<b>Gale</b>", URL: "javascript:alert(1)"}}})
	page = v.expect(v.get("/entries?search=gale"), http.StatusOK, "Nowhere", ">update<")
	if strings.Contains(page.body, "<b>") || strings.Contains(page.body, `href="javascript`) {
		t.Errorf("a feed's text became markup:\n%s", page.body)
	}
}

func TestAnEntryThatWentNowhereLeadsToTheReason(t *testing.T) {
	s, v := signedInAdmin(t)
	s.run(s.poll)
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "picky"}, Exclude: []wire.Rule{{Match: "sponsored"}}})
	s.announce(admin.Local(), "Sponsored: rope", "https://example.org/rope?a=1&b=2")
	fanOut(s.store, func(model.Event) []int64 { return nil })
	why := v.get("/entries").find(`href="([^"]*)">Why didn’t it fire`)
	v.refute(v.expect(v.get("/"+why), http.StatusOK, "Sponsored: rope", "Not sent", `"sponsored"`), "Tide tables")

	check(s.admin.RemoveFeed(admin.Local(), "harbour", ""))
	v.refute(v.expect(v.get("/entries"), http.StatusOK, "harbour (removed)", "Nowhere"), `href="feeds/1`)
}

func TestAWrongSelectionIsRefusedBesideItsInput(t *testing.T) {
	_, v := signedInAdmin(t)
	for _, c := range []struct{ input, typed, message string }{
		{"search", "title:/(/", "expression"},
		{"feed", "nosuch", "no feed"},
		{"since", "lately", "not a time"},
		{"until", "soon", "not a time"},
		{"webhook", "99", "no webhook"},
	} {
		page := v.get("/entries?tag=kept&" + url.Values{c.input: {c.typed}}.Encode())
		if beside := page.errorBeside(c.input); page.status/100 != 4 || !strings.Contains(strings.ToLower(beside), c.message) {
			t.Errorf("%+v: status %d, with %q beside the input", c, page.status, beside)
		}
		if !page.has(`value="kept"`) || c.input != "webhook" && !page.has(`value="`+c.typed+`"`) {
			t.Errorf("%+v: what was typed is lost", c)
		}
		v.refute(page, "entry matches", "v1/items")
	}
	v.expect(v.get("/entries?tag=kept&after=x"), http.StatusBadRequest, "<code>after</code> is wrong", `value="kept"`, `href="entries?tag=kept"`)
}

func TestEntriesArePaged(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.arrive(1, posts("Gale"))
	s.arrive(1, posts(numbered(pageSize+1)...))
	page := v.expect(v.get("/entries?search=title:post"), http.StatusOK, "Post 1.", "Next page")
	v.refute(page, "Post 0.", "Searched back to")
	v.refute(v.expect(v.get(page.next()), http.StatusOK, "Post 0.", "First page"), "Post 1.", "Gale", `rel="next"`)
}

// Another feed's copies fill a search's page and are then dropped, which leaves it short or empty.
func TestASearchThatStopsEarlyOffersToGoOn(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "once", Dedupe: time.Hour}})
	s.addFeed("mirror")
	s.arrive(1, posts(numbered(2*pageSize-1)...))
	s.arrive(2, posts(numbered(2*pageSize-1)...))
	s.arrive(1, posts("Gale"))

	short := v.expect(v.get("/entries?webhook=1"), http.StatusOK, "Gale", "Searched back to <time", "Search further")
	empty := v.expect(v.get(short.next()), http.StatusOK, "None so far", "Searched back to <time", "Search further")
	v.refute(empty, "entry matches")
	v.refute(v.expect(v.get(empty.next()), http.StatusOK, "Post 98.", "Next page"), "Search further", "mirror")
	v.expect(v.get(empty.next()+"&search=gale"), http.StatusOK, "No older entry matches")
}

func TestTheSelectionAsAFeed(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.signIn(key)
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "weather"}})
	s.arrive(1, posts("Fog & rain", "New ferry"))
	page := v.expect(v.get("/entries?webhook=1&after=99&search="+url.QueryEscape("title:fog & rain")), http.StatusOK, "any user name")
	v.refute(page, `href="v1/`, `href="`+v.url+"/v1/") // A session would get a 401 there.

	reader := s.visitor()
	reader.url = strings.Replace(s.serve(api.New(s.admin, api.Options{})), "//", "//anyone:"+key.Secret+"@", 1)
	for _, ending := range []string{"atom", "json"} {
		feed := reader.get(page.find(`>` + v.url + `(/v1/items\.` + ending + `.*?)</code>`))
		reader.expect(feed, http.StatusOK, "entries for weather", "https://example.org/Fog")
		reader.refute(feed, "New ferry")
		if strings.Contains(feed.path, "after") {
			t.Errorf("%s begins at the page's cursor", feed.path)
		}
	}
}
