package console

import (
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func signedInAdmin(t *testing.T) (*site, *visitor) {
	s := newSite(t)
	_, key := s.user("admin")
	return s, s.signIn(key)
}

func (r reply) find(pattern string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(r.body); m != nil {
		return html.UnescapeString(m[1])
	}
	return ""
}

func (r reply) secret() string { return r.find(`id="secret">(.*?)<`) }

func (v *visitor) upload(file string, pairs ...string) reply {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	fmt.Fprint(must(w.CreateFormFile("file", "feeds.opml")), file)
	check(w.WriteField("allowPrivate", "true"))
	for i := 0; i < len(pairs); i += 2 {
		check(w.WriteField(pairs[i], pairs[i+1]))
	}
	check(w.Close())
	return v.send(http.MethodPost, "/feeds/import", w.FormDataContentType(), body.String())
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	_, v := signedInAdmin(t)
	for path, advice := range map[string]string{
		"/": "Get started", "/feeds": "Add your first feed", "/webhooks": "Add your first webhook", "/deliveries": "send a test",
		"/feeds?search=x": "No feed matches", "/deliveries?status=failed": "Widen the filter", "/entries": "No entries yet",
	} {
		v.expect(v.get(path), http.StatusOK, advice)
	}
}

func TestErrorsStandBesideTheirField(t *testing.T) {
	s, v := signedInAdmin(t)
	for _, c := range []struct{ path, field, typed, message string }{
		{"/webhooks/new", "url", "not a URL", "https"},
		{"/webhooks/new", "name", "123", "digits"},
		{"/webhooks/new", "feeds", "nosuch", "no feed"},
		{"/webhooks/new", "include", "/(/", "expression"},
		{"/webhooks/new", "options", "colour: red", "colour"},
		{"/webhooks/new", "headers", "no colon", "name: value"},
		{"/webhooks/new", "retries", "1m, soon", "duration"},
		{"/webhooks/new", "concurrency", "many", "whole number"},
		{"/webhooks/new", "concurrency", "999", "from 1 to"},
		{"/feeds/new", "schedule", "sometimes", "interval"},
		{"/feeds/new", "url", s.publisher + "/missing", "404"},
		{"/keys", "name", "a/b", "slash"},
		{"/users", "name", "admin", "already"},
	} {
		r := v.post(c.path, c.field, c.typed, "url", s.receiver, "allowPrivate", "true", "events", "item.created", "label", "<kept>")
		beside := r.errorBeside(c.field)
		if r.status/100 != 4 || !strings.Contains(strings.ToLower(beside), c.message) || !r.has(c.typed) || r.has("<kept>") != (c.path == "/webhooks/new") {
			t.Errorf("%+v: status %d, with %q beside the field", c, r.status, beside)
		}
	}
	v.expect(v.post("/webhooks/new", "url", s.receiver, "allowPrivate", "true"), http.StatusBadRequest, "at least one event")
	v.expect(v.get("/deliveries?since=lately"), http.StatusBadRequest, "is not a time", `value="lately"`)
}

func TestSecretsAreShownOnce(t *testing.T) {
	s, v := signedInAdmin(t)
	once := func(r reply) string {
		t.Helper()
		v.refute(v.get(r.path), `id="secret"`)
		return r.secret()
	}
	first := once(v.post("/webhooks/new", "url", s.receiver, "allowPrivate", "true", "events", "item.created"))
	second := once(v.post("/webhooks/1/rotate", "overlap", "1h"))
	if w := must(s.store.Webhook(1)); w.OldSecret != first || w.Secret != second || time.Until(w.OldSecretUntil) > time.Hour {
		t.Errorf("showed %q and %q for %+v", first, second, w)
	}
	v.post("/users", "name", "ada")
	if c := must(s.admin.Authenticate(once(v.post("/users/ada/keys")), "")); c.Name != "ada" {
		t.Errorf("the key is %s's", c.Name)
	}
}

func TestANoticeWaitsForItsPage(t *testing.T) {
	_, v := signedInAdmin(t)
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	v.expect(v.post("/keys"), http.StatusSeeOther)
	v.refute(v.get("/feeds"), `id="secret"`)
	v.expect(v.get("/keys"), http.StatusOK, `id="secret"`)
}

func TestObjectsFromTheFile(t *testing.T) {
	s, v := signedInAdmin(t)
	must(s.store.ApplyFile([]model.Feed{{ID: 1, Name: "harbour", URL: s.publisher}},
		[]model.Webhook{{Name: "pipeline", URL: s.receiver, Secret: "given", SecretGiven: true}}))
	for _, list := range []string{"/feeds", "/webhooks"} {
		v.expect(v.get(list), http.StatusOK, "config file")
		v.refute(v.expect(v.get(list+"/1/edit"), http.StatusOK, "config file", "have the daemon reload it"), "/edit", "/remove", "/rotate")
		v.expect(v.post(list+"/1/pause", "paused", "true"), http.StatusOK, "Paused", "Resume")
		v.expect(v.post(list+"/1/pause", "paused", "false"), http.StatusOK, "Resumed")
		v.expect(v.post(list+"/1/remove"), http.StatusConflict, "edit it there")
	}
	must(s.store.ApplyFile(nil, nil))
	v.expect(v.get("/feeds/1"), http.StatusOK, "Retired", "/remove")
	v.expect(v.post("/feeds/1/remove"), http.StatusOK, "Removed harbour", "No feeds yet")
}

// queue makes n pending deliveries of a feed to a webhook.
func (s *site) queue(feedID, webhookID int64, n int) {
	events := make([]model.Event, n)
	for i := range events {
		events[i] = model.Event{Type: model.ItemCreated, Entry: model.Entry{Title: fmt.Sprint("Post ", i)}}
	}
	check(s.store.RecordPoll(model.Poll{FeedID: feedID, FromRevision: must(s.store.Feed(feedID)).Status.Revision, Events: events}))
	fanOut(s.store, func(model.Event) []int64 { return []int64{webhookID} })
}

func fanOut(db *store.Store, webhooks func(model.Event) []int64) (ids []model.DeliveryID) {
	for {
		users := must(db.BacklogUsers())
		if len(users) == 0 {
			return ids
		}
		backlog := must(db.Backlog(users[0], 10000))
		var routes []model.Route
		for _, e := range backlog.Events {
			for _, w := range webhooks(e) {
				routes = append(routes, model.Route{Webhook: w, Events: []*model.Event{&e}})
				ids = append(ids, model.DeliveryID{Webhook: w, Event: e.Number})
			}
		}
		check(db.SaveRouting(users[0], backlog.Through, model.Routing{Routes: routes}))
	}
}

func TestRemovalAsksWithTheCount(t *testing.T) {
	for path, owner := range map[string]string{"/webhooks/1/remove": "admin", "/users/ada/remove": "ada"} {
		s, v := signedInAdmin(t)
		c, _ := s.user(owner)
		feed, webhook := s.follow(c)
		v.refute(v.expect(v.get(path), http.StatusOK, "No delivery is pending"), "warned")
		s.queue(feed.ID, webhook.ID, 3)
		v.expect(v.post(path), http.StatusOK, "discards 3 pending deliveries", `name="warned"`)
		must(s.store.Webhook(webhook.ID))
		v.expect(v.post(path, "warned", "true"), http.StatusOK, "Removed")
		if left := must(s.store.Webhooks(0)); len(left) > 0 {
			t.Errorf("%s left %v", path, left)
		}
	}
}

func TestPagingKeepsTheFilter(t *testing.T) {
	s, v := signedInAdmin(t)
	feed, webhook := s.follow(admin.Local())
	s.queue(feed.ID, webhook.ID, pageSize+5)
	v.post("/deliveries/" + v.get("/deliveries").find(`deliveries/(evt_\w+)`) + "/cancel")
	for path, rows := range map[string]int{"/deliveries?status=pending&feed=harbour&since=": 4, "/deliveries": 5} {
		next := v.get(path).find(`rel="next" href="\.(.*?)"`)
		if r := v.expect(v.get(next), http.StatusOK, "First page"); strings.Count(r.body, `href="deliveries/evt_`) != rows || r.has("Next page") {
			t.Errorf("%s should end with %d rows:\n%s", next, rows, r.body)
		}
	}
}

func TestCancelAndRetryAll(t *testing.T) {
	s, v := signedInAdmin(t)
	feed, webhook := s.follow(admin.Local())
	other := must(s.store.AddWebhook(model.Webhook{Name: "other", URL: s.receiver + "/other"}, 0))
	for _, path := range []string{"/deliveries/retry?webhook=1", "/deliveries/retry"} {
		s.queue(feed.ID, webhook.ID, 2)
		s.queue(feed.ID, other.ID, 1)
		v.expect(v.post("/webhooks/1/cancel"), http.StatusOK, "Cancelled")
		v.expect(v.post("/webhooks/2/cancel"), http.StatusOK, "Cancelled 1 delivery")
		want := map[bool]string{true: "Queued 2 deliveries", false: "Queued 6 deliveries"}[strings.Contains(path, "?")]
		v.expect(v.post(path, "since", "lately"), http.StatusBadRequest, "is not a time")
		v.expect(v.get(path), http.StatusOK, "the 0 failed deliveries", "cancelled or dismissed")
		v.expect(v.post(path), http.StatusOK, "Queued 0 deliveries")
		v.expect(v.post(path, "dismissed", "true"), http.StatusOK, want)
	}
}

func TestAddingAFeed(t *testing.T) {
	s, v := signedInAdmin(t)
	add := func(pairs ...string) reply { return v.post("/feeds/new", append(pairs, "allowPrivate", "true")...) }
	v.expect(add("url", s.publisher+"/several"), http.StatusUnprocessableEntity, `name="candidate" value="`+s.publisher+`/notices.json"`)
	v.expect(add("url", s.publisher+"/several", "candidate", s.publisher+"/notices.json"), http.StatusOK, "Tide tables", `value="`+s.publisher+`/notices.json"`)
	v.expect(add("url", s.publisher+"/missing", "add", "true"), http.StatusUnprocessableEntity, "Add by force")
	v.expect(v.get("/feeds"), http.StatusOK, "No feeds yet")
	v.expect(add("url", s.publisher+"/missing", "add", "force"), http.StatusOK, "added by force")
	v.expect(v.post("/feeds/1/poll"), http.StatusOK, "The poll failed", "404")
	v.expect(v.get("/"), http.StatusOK, "Needs attention", `href="feeds/1"`)
}

func TestImportAndExport(t *testing.T) {
	s, v := signedInAdmin(t)
	v.expect(v.upload("not OPML"), http.StatusBadRequest, "OPML")
	v.expect(v.post("/feeds/import"), http.StatusBadRequest, "Choose an OPML file")
	v.expect(v.upload("\ufeff<opml><body><outline text='Port'>\r\n<outline text='Harbour' xmlUrl='"+s.publisher+"/posts.json'/>\r\n"+
		"<outline text='Broken' xmlUrl='gopher://example.org'/></outline></body></opml>"), http.StatusOK, "Added 1 feed.", "Broken", "line 3")
	v.expect(v.get("/feeds?tag=port"), http.StatusOK, "harbour")
	v.expect(v.upload(v.get("/feeds/export").body), http.StatusOK, "Added 0 feeds.", "already followed 1")
}

func TestWhy(t *testing.T) {
	s := newSite(t)
	s.run(s.poll, s.send)
	c, key := s.user("admin")
	v := s.signIn(key)
	s.follow(c)
	must(s.admin.UpdateWebhook(t.Context(), c, "pipeline", wire.WebhookPatch{
		Given:  []string{"exclude"},
		Values: wire.WebhookInput{Exclude: []wire.Rule{{Match: "sponsored"}}},
	}))
	s.announce(c, "Sponsored: rope", s.publisher+"/rope")
	s.announce(c, "Fog warning", s.publisher+"/fog")
	id := s.nextAttempt().ID.String()
	why := func(search string) reply { return v.get("/why?search=" + url.QueryEscape(search)) }

	v.expect(why(" "+strings.ToUpper(id)), http.StatusOK, "Payload", "Fog warning")
	v.expect(why("office"), http.StatusOK, "Recent entries", "deliveries/"+id, "baseline")
	v.refute(v.expect(why(s.publisher+"/rope/?utm_source=mail"), http.StatusOK, "Not sent", `"sponsored"`), "Fog warning")
	v.expect(why("nothing like it"), http.StatusOK, "No feed matches")
	v.expect(v.post("/webhooks/1", "feed", "harbour", "dryRun", "true"), http.StatusOK, "Nothing was sent", "Held back", "Passes")
	v.expect(v.post("/webhooks/1", "feed", "nosuch"), http.StatusNotFound, "no feed", `value="nosuch"`)
}

func TestRevokingTheSessionsOwnKey(t *testing.T) {
	_, v := signedInAdmin(t)
	v.expect(v.get("/keys/1/revoke"), http.StatusOK, "You signed in with this key")
	v.refute(v.expect(v.post("/keys/1/revoke", "warned", "true"), http.StatusOK, "API key"), "Sign out")
}

func TestOnlyWebAddressesAreLinks(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.org/a?b=c": "https://example.org/a?b=c", "HTTP://example.org": "http://example.org",
		"javascript://example.org/%0Aalert(1)": "", "data:text/html,x": "", "mailto:a@example.org": "", "//example.org": "", "sign-out": "", "https:keys": "",
	} {
		if got := linkTo(address, "").Href; got != want {
			t.Errorf("%s links to %q, want %q", address, got, want)
		}
	}
}

func TestRelativeTimes(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "just now", -5 * time.Second: "5 s ago", time.Millisecond: "in 1 s", 5*time.Minute - time.Second: "in 5 min",
		-26 * time.Hour: "26 h ago", -72 * time.Hour: "3 days ago",
	} {
		if got := relative(d); got != want {
			t.Errorf("%v is %q, want %q", d, got, want)
		}
	}
}

func TestChart(t *testing.T) {
	c := drawChart([]wire.Hour{{}, {Succeeded: 3000, Retried: 400, Failed: 1}}, time.UTC)
	want := []barPart{{good, 25, 75}, {warn, 15, 10}, {bad, 13, leastHeight}}
	if diff := cmp.Diff(want, c.Bars[1].Parts); diff != "" || c.Top != 4000 || len(c.Bars[0].Parts) != 0 {
		t.Errorf("top %d: %s", c.Top, diff)
	}
}

func TestManyFatesAreCondensed(t *testing.T) {
	var v wire.Verdict
	for id := range int64(20) {
		v.Webhooks = append(v.Webhooks, wire.Fate{WebhookID: id, Status: wire.StatusNone, Reason: "filtered"})
	}
	if e := condense(v, "", false); len(e.Fates) != 1 || !e.Fates[0].All {
		t.Errorf("one reason for all gave %+v", e.Fates)
	}
	if diff := cmp.Diff(v.Webhooks[17:18], condense(v, "17", false).Fates[0].Shown); diff != "" {
		t.Errorf("choosing a webhook: %s", diff)
	}
	v.Webhooks[19].Status = wire.StatusFailed
	if f := condense(v, "", false).Fates; len(f) != 2 || f[0].Shown[0].WebhookID != 19 || f[1].More != 19-namesPerLine || f[1].All {
		t.Errorf("one failure gave %+v", f)
	}
	for i := range v.Webhooks {
		v.Webhooks[i].Reason = fmt.Sprint("rule ", i)
	}
	if e := condense(v, "", false); len(e.Fates) != linesPerEntry || !e.More || e.Fates[0].Status != wire.StatusFailed {
		t.Errorf("twenty reasons gave %+v", e.Fates)
	}
}

func TestOutcome(t *testing.T) {
	const answer = "the receiver answered 502 Bad Gateway"
	for want, d := range map[string]wire.Delivery{
		"Waiting for its first attempt":    {},
		"421":                              {Attempts: 1, LastStatus: 421, LastError: "the relay refused the recipient: 421 busy"},
		"Waits until the receiver is back": {Waiting: true, Wait: &wire.Wait{Detail: "until the receiver is back"}},
		"200 OK":                           {Attempts: 1, LastStatus: 200},
		"502 Bad Gateway":                  {Attempts: 8, LastStatus: 502, LastError: answer, Reason: "gave up after 8 attempts: " + answer},
		"Cancelled":                        {Attempts: 1, LastStatus: 502, LastError: answer, Reason: "cancelled"},
		"Expired":                          {Reason: "expired"},
		"No reply in 10s":                  {Attempts: 1, LastError: "no reply in 10s"},
	} {
		if got := outcome(d); got != want {
			t.Errorf("%+v is %q, want %q", d, got, want)
		}
	}
}
