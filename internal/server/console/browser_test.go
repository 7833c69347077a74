package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestBrowserFromSignInToARetry(t *testing.T) {
	s := newSite(t)
	s.run(s.poll, s.send)
	_, key := s.user("admin")
	b := s.browser(t)
	b.url = s.behindProxy()
	b.signIn(key.Secret)
	if cookies := evaluate[string](b, "document.cookie"); strings.Contains(cookies, cookiePrefix) {
		t.Errorf("scripts can read %q", cookies)
	}

	b.press("Add feed")
	b.fill("url", s.publisher)
	b.press("Preview")
	b.expect("#url-help", "Allow a private address")
	b.allowPrivate()
	b.press("Preview")
	b.expect("#preview", "Harbour office", "/posts.json", "Tide tables for March")
	b.fill("name", "harbour")
	b.press("Add feed")
	b.expect("main", "1 entry as the baseline")

	b.press("Webhooks")
	b.press("Add webhook")
	b.fill("url", s.receiver)
	b.fill("name", "pipeline")
	b.allowPrivate()
	b.press("Add webhook")
	secret := must(s.store.Webhook(1)).Secret
	b.expect("#secret", secret)
	b.do(chromedp.Click(labelled("Copy")))
	must(chromedp.Run(b.ctx, chromedp.Poll[bool](`/Copied|Selected/.test(document.querySelector("[data-copy]").textContent)`)))
	b.press("Send test")
	b.expect("#test", "The test was delivered", "200")
	b.do(chromedp.NavigateBack())
	if strings.Contains(b.text("body"), secret) {
		t.Error("going back shows the secret again")
	}

	s.code.Store(http.StatusInternalServerError)
	s.publish("Fog warning", "https://example.org/fog")
	b.press("Feeds")
	b.press("harbour")
	b.press("Poll now")
	b.expect("main", "Fog warning")
	for s.nextAttempt().Status != model.Failed {
		continue // past the test
	}

	b.press("Overview")
	b.expect("#attention", "pipeline", "500")
	b.press("pipeline")
	b.press("Fog warning")
	b.expect("#status", "Failed")
	b.expect(".timeline", "500 Internal Server Error", s.reply)
	b.expect("#payload", `"title": "Fog warning"`)

	s.code.Store(http.StatusOK)
	b.press("Retry now")
	s.nextAttempt()
	b.load(chromedp.Reload())
	b.expect("#status", "Delivered")
	b.expect(".timeline", "500 Internal Server Error", "200 OK", "Attempt 2")
	b.press("Overview")
	b.expect("main", "All is well")
	b.open("/deliveries?status=success")
	b.do(chromedp.KeyEvent("\t\r\t"))
	if focused := evaluate[string](b, "document.activeElement.id + location.search"); focused != "status?status=success" {
		t.Errorf("skipping the navigation by keyboard led to %q", focused)
	}
	b.press("Sign out")
	b.expect("main", "API key")
}

func TestBrowserKeepsMarkupAsText(t *testing.T) {
	const markup = `"'></title></pre></textarea><img id=x src=x onerror=alert(1)><script>alert(2)</script>{{.}}&amp;` +
		"AndAWordSoLongThatNoPhoneCouldEverShowTheWholeOfItOnOneLineAndAWordSoLongThatNoPhoneCouldEver"
	s := newSite(t)
	s.reply = markup
	s.code.Store(http.StatusBadRequest)
	c, key := s.user("admin")
	feed, _ := s.follow(c)
	must(s.admin.UpdateWebhook(t.Context(), c, "pipeline", wire.WebhookPatch{
		Given:  []string{"label"},
		Values: wire.WebhookInput{Webhook: model.Webhook{Label: markup}},
	}))
	// It goes straight to the store, so that nothing has cleaned it on the way.
	const script = "javascript:alert(3)"
	check(s.store.RecordPoll(model.Poll{
		FeedID: feed.ID, FromRevision: must(s.store.Feed(feed.ID)).Status.Revision,
		Status:   model.FeedStatus{Title: markup, SiteURL: script, Error: markup, LastPollAt: time.Now()},
		Events:   []model.Event{{Type: model.ItemCreated, Entry: model.Entry{Title: markup, URL: script, ContentHTML: markup}}},
		Verdicts: []model.Verdict{{Kind: model.VerdictNew, Title: markup, URL: script, Event: 1}},
	}))
	s.run(s.send)
	id := s.nextAttempt().ID.String()

	b := s.browser(t)
	b.signIn(key.Secret)
	b.do(chromedp.EmulateViewport(320, 600))
	expectText := func(name string) {
		b.inspect(name)
		b.expect("main", markup)
		if n := evaluate[int](b, `document.querySelectorAll("#x, body script, [href^='javascript' i], [href*=ZgotmplZ]").length`); n > 0 {
			t.Errorf("%s has %d elements made of a feed's text", evaluate[string](b, "location.pathname"), n)
		}
	}
	for i, path := range []string{"/", "/feeds", "/feeds/1", "/webhooks", "/webhooks/1", "/entries", "/deliveries", "/deliveries/" + id} {
		b.open(path)
		expectText(fmt.Sprint("markup-", i))
	}
	b.expect("h1", markup)
	b.expect(".timeline pre", markup)

	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "late"}})
	for path, button := range map[string]string{"/webhooks/new": "Try", "/webhooks/late": "Replay"} {
		b.open(path)
		b.press(button)
		expectText("markup-" + button)
	}
}

func TestBrowserChoosesASuggestion(t *testing.T) {
	s := newSite(t)
	page := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Vacancies</title><main>")
		for i, title := range []string{"A cook for the &lt;night&gt; ferry", "A mate for the pilot boat", "A clerk for the ticket office", "A keeper for the locks"} {
			fmt.Fprintf(w, `<div class="job"><h2><a href="/jobs/%d">%s</a></h2><p>From November.</p></div>`, i, title)
		}
	}))
	_, key := s.user("admin")
	b := s.browser(t)
	b.signIn(key.Secret)
	b.press("Add feed")
	b.fill("url", page)
	b.allowPrivate()
	b.press("Preview")
	b.inspect("suggestions")
	b.expect("#suggestions", "A cook for the <night> ferry", "4 entries")
	b.press("Choose")
	b.expect("#preview", "A keeper for the locks")
	b.press("Add feed")
	b.expect("main", "4 entries as the baseline", ".job")
}

func TestBrowserKeepsUsersApart(t *testing.T) {
	s := newSite(t)
	s.run(s.poll, s.send)
	ada, adasKey := s.user("ada")
	_, bobsKey := s.user("bob")
	feed, webhook := s.follow(ada)
	s.announce(ada, "Fog warning", "https://example.org/fog")
	paths := map[string]string{
		fmt.Sprint("/feeds/", feed.ID): "harbour", fmt.Sprint("/webhooks/", webhook.ID): "pipeline",
		"/deliveries/" + s.nextAttempt().ID.String(): "Fog warning", fmt.Sprintf("/keys/%d/revoke", adasKey.ID): "ada-laptop",
	}
	b := s.browser(t)
	b.signIn(adasKey.Secret)
	for path, text := range paths {
		b.open(path)
		b.expect("h1", text)
	}
	b.press("Sign out")
	b.signIn(bobsKey.Secret)
	b.expect("main", "Get started")
	for path, text := range paths {
		if status := b.open(path); status != http.StatusNotFound || strings.Contains(b.text("body"), text) {
			t.Errorf("%s gave bob %d:\n%s", path, status, b.text("body"))
		}
	}
}

// The forms show secrets masked and settings as text, and must lose nothing by it.
func TestBrowserSavesOnlyWhatWasChanged(t *testing.T) {
	s := newSite(t)
	c, key := s.user("admin")
	feed := must(s.admin.AddFeed(t.Context(), c, wire.AddFeed{FeedInput: wire.FeedInput{
		Feed: model.Feed{
			Name: "port, north", URL: s.publisher + "/posts.json?token=t0", Schedule: "*/10 * * * *",
			Tags: []string{"sea", "local news"}, Backfill: 2, Headers: map[string]string{"X-Key": "k:1"}, Username: "ada",
			Password: "pw", AllowPrivate: true,
		},
		Identity: "guid",
	}}))
	for _, in := range []wire.WebhookInput{{
		Webhook: model.Webhook{
			URL: s.receiver + "/a?secret=s", Label: "x", Format: "template", Template: "\n{{.ID}}\n\nend\n",
			ContentType: "text/plain", Headers: map[string]string{"Authorization": "Bearer b"}, Tags: []string{"sea"},
			Events: []model.EventType{"item.updated", "webhook.failing"}, Dedupe: 36 * time.Hour, Concurrency: 4,
			Retries: []time.Duration{},
		},
		Feeds:   []wire.Ref{"port, north"},
		Include: []wire.Rule{{Match: "/a|b/", Field: "title", Feed: "port, north"}, {Match: "fog"}},
		Exclude: []wire.Rule{
			{Match: "ad", Tag: "sea"}, {Version: "major", Tag: "sea"}, {All: []wire.Rule{{Match: "alone"}}},
			{All: []wire.Rule{{Version: "minor"}, {Match: "fog", Field: "text", Feed: "port, north"}}, Tag: "sea"},
		},
	}, {
		Webhook: model.Webhook{
			URL: s.receiver + "/topic", Format: "ntfy", Options: map[string]string{"priority": "high"},
			Standing: model.Standing{Paused: true}, Retries: []time.Duration{time.Second, 90 * time.Minute},
		},
	}} {
		in.AllowPrivate = true
		must(s.admin.AddWebhook(t.Context(), c, in))
	}
	wantFeed, wantWebhooks := must(s.store.Feed(feed.ID)), must(s.store.Webhooks(0))
	wantFeed.Name, wantWebhooks[0].Name, wantWebhooks[1].Name = "renamed-0", "renamed-1", "renamed-2"

	b := s.browser(t)
	b.signIn(key.Secret)
	for i, path := range []string{"/feeds/1", "/webhooks/1", "/webhooks/2"} {
		b.open(path)
		b.press("Edit")
		b.fill("name", fmt.Sprint("renamed-", i))
		b.press("Save")
		b.expect("main", "Saved.")
	}
	if diff := cmp.Diff([]any{wantFeed, wantWebhooks}, []any{must(s.store.Feed(feed.ID)), must(s.store.Webhooks(0))}); diff != "" {
		t.Error(diff)
	}
}
