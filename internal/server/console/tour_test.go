package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of every page, wide and narrow, light and dark")

const unlabelledControls = `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
	.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`

const hiddenSections = `[...document.querySelectorAll("nav a")]
	.filter(a => a.getBoundingClientRect().right > a.parentElement.getBoundingClientRect().right + 0.5).map(a => a.textContent)`

const buriesWhy = `[...document.querySelectorAll(".split .card")]
	.some(card => card.offsetTop < document.getElementById("why")?.closest(".card").offsetTop)`

// inspect checks that the page fits the narrowest phone, and names its controls.
func (b *browser) inspect(name string) {
	b.t.Helper()
	if extra := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); extra > 0 {
		b.t.Errorf("%s is %d pixels too wide", name, extra)
	}
	if labels := evaluate[[]string](b, hiddenSections); len(labels) > 0 {
		b.t.Errorf("%s cuts off part of the navigation: %v", name, labels)
	}
	if names := evaluate[[]string](b, unlabelledControls); len(names) > 0 {
		b.t.Errorf("%s has controls without a label: %v", name, names)
	}
	if evaluate[bool](b, buriesWhy) {
		b.t.Errorf("%s has other cards above “Why didn’t it fire?”", name)
	}
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"light", "dark"} {
		b.prefer(scheme)
		for _, width := range []int64{1200, 375} {
			b.do(chromedp.EmulateViewport(width, 600))
			b.save(fmt.Sprintf("%s-%d-%s", name, width, scheme), chromedp.FullScreenshot(100))
		}
	}
	b.do(chromedp.EmulateViewport(320, 600))
}

func (b *browser) prefer(scheme string) {
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
}

func (b *browser) save(name string, picture chromedp.Action[[]byte]) {
	check(os.MkdirAll(*screenshots, 0o755))
	check(os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(b.ctx, picture)), 0o644))
}

func TestBrowserTourOfEveryPage(t *testing.T) {
	s := sampleSite(t)
	c, key := s.user("admin")
	_, newcomer := s.user("newsroom")
	s.user("support")
	must(s.admin.AddKey(c, wire.KeyInput{Name: "dashboard", Scope: wire.ScopeRead, ExpiresIn: new(wire.Duration(90 * 24 * time.Hour))}))
	waiting, _, err := s.store.Deliveries(model.DeliveryQuery{Status: model.Pending})
	check(err)

	b := s.browser(t)
	b.do(chromedp.EmulateViewport(320, 600))
	b.open("/")
	b.inspect("sign-in")
	b.signIn(key.Secret)
	if *screenshots != "" {
		b.prefer("light")
		b.do(chromedp.EmulateViewport(1200, 924, chromedp.EmulateScale(1.5)))
		b.save("console", chromedp.CaptureScreenshot())
		b.do(chromedp.EmulateViewport(320, 600))
	}
	for name, path := range map[string]string{
		"overview": "/", "feeds": "/feeds", "feed": "/feeds/engineering", "feed-failing": "/feeds/vendor-news", "feed-edit": "/feeds/2/edit",
		"import": "/feeds/import", "webhooks": "/webhooks", "webhook": "/webhooks/deploy-bot", "webhook-edit": "/webhooks/2/edit",
		"webhook-remove": "/webhooks/2/remove", "rotate": "/webhooks/2/rotate", "deliveries": "/deliveries",
		"delivery": "/deliveries/" + waiting[0].ID.String(), "keys": "/keys", "users": "/users", "not-found": "/nowhere",
		"why": "/why?search=quay", "feed-remove": "/feeds/2/remove", "entries": "/entries?since=3h",
		"replay-nothing": "/webhooks/2/replay",
	} {
		if status := b.open(path); status != 200 && name != "not-found" {
			t.Errorf("%s: status %d: %s", path, status, b.text("main"))
		}
		b.inspect(name)
	}
	b.open("/entries?search=/(/&tag=blogs")
	b.inspect("entries-wrong")
	tourOfHistory(s, b)
	tourOfADigest(s, b)
	b.open("/users/" + newcomer.User + "/quota")
	b.inspect("quota")
	b.press("Sign out")

	b.open(s.link(newcomer, ""))
	b.inspect("sign-in-link")
	b.press("Sign in")
	b.inspect("overview-empty")
	b.open("/deliveries")
	b.inspect("deliveries-empty")
	b.open("/entries")
	b.inspect("entries-empty")
	b.open("/feeds/new")
	b.fill("url", s.publisher+"/several")
	b.press("Preview")
	b.inspect("feed-choose")
	b.press("Choose")
	b.inspect("feed-preview")
	b.fill("name", "harbour")
	b.press("Add feed")
	b.inspect("feed-added")
	b.open("/webhooks/new")
	b.press("Add webhook")
	b.inspect("webhook-error")
	b.fill("url", s.receiver)
	b.fill("name", "pipeline")
	b.press("Add webhook")
	b.inspect("webhook-secret")
	s.code.Store(503)
	b.press("Send test")
	b.inspect("webhook-test")
	b.press("Dry run")
	b.inspect("webhook-choose-feed")
	b.press("Dry run harbour")
	b.expect("#test", "Passes")
	b.inspect("webhook-dry-run")
}

// tourOfHistory needs webhooks that are newer than the entries, so it comes after the sample's other pages.
func tourOfHistory(s *site, b *browser) {
	must(s.store.AddWebhook(model.Webhook{Name: "leftovers", URL: s.receiver + "/a", AllFeeds: true, Fallback: true}, 0))
	must(s.store.AddWebhook(model.Webhook{
		Name: "newcomer", URL: s.receiver + "/b", Tags: []string{"blogs"}, Dedupe: time.Hour, Standing: model.Standing{Paused: true},
	}, 0))
	b.open("/webhooks/newcomer")
	b.press("Replay")
	b.inspect("replay")

	// A search by newcomer's settings drops the second feed's copies, which leaves its page short.
	s.arrive(2, posts(numbered(pageSize)...))
	s.arrive(5, posts(numbered(pageSize)...))
	s.arrive(2, posts("To every webhook"), 1, 2, 3, 4, 5, 6, 7)
	s.arrive(2, posts("To no webhook"))
	b.open("/entries?webhook=newcomer")
	b.expect("main", "Search further")
	b.inspect("entries-short")

	// This retires search-index, which gets every entry and so would leave a fallback none.
	must(s.store.ApplyFile(nil, nil))
	b.open("/webhooks/on-call/edit")
	b.fill("tags", "releases")
	b.do(chromedp.Click(chromedp.JSPath(`document.getElementById("digest").closest("details").firstElementChild`)))
	b.fill("digest", "0 8 * * *")
	b.press("Try on stored entries")
	b.expect("main", "Would have gained", "Would have lost", "leftovers would fare otherwise")
	must(chromedp.Run(b.ctx, chromedp.Poll[bool](`document.activeElement.id === "trial-title" && scrollY > 0`)))
	b.inspect("webhook-trial")
}

func tourOfADigest(s *site, b *browser) {
	w := must(s.store.AddWebhook(model.Webhook{Name: "morning", URL: s.receiver + "/c", AllFeeds: true, Digest: leapDay}, 0))
	ids := s.arrive(2, posts("Gale warning", "Fog at the quay", "Ice in the north"), w.ID)
	queue, _, err := s.store.Pending(w.ID, 0)
	check(err)
	wait := model.Gathering{Webhook: w.ID, Until: time.Now().Add(time.Hour)}
	for _, job := range queue {
		wait.From = append(wait.From, job.Delivery)
	}
	check(s.store.Gather(wait))
	b.open("/webhooks/morning")
	b.inspect("webhook-waiting")
	b.open("/deliveries/" + ids[1].String())
	s.join(ids)
	b.press("Cancel delivery")
	b.inspect("digest-cancel")
	b.press("Cancel 3 entries")
	b.expect("#banner", "Cancelled the digest of 3 entries")
	b.inspect("digest")
}
