package console

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func sleepUntil(moment string) { time.Sleep(time.Until(must(time.Parse(time.RFC3339, moment)))) }

// inZoneAt runs a test on a simulated clock, with one feed and one webhook, and a browser in a zone.
func inZoneAt(t *testing.T, zone, start string, test func(*site, *visitor)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(start)
		s := &site{t: t, url: "http://example.org", store: must(store.Open(store.Options{Dir: dir}))}
		defer s.store.Close()
		s.admin = admin.New(admin.Options{Store: s.store, Poller: must(poller.New(s.store, poller.Options{})), AuditLog: slog.New(slog.DiscardHandler)})
		s.console = New(s.admin)
		must(s.store.AddFeed(model.Feed{Name: "harbour", URL: "https://example.org/feed"}, 0))
		must(s.store.AddWebhook(model.Webhook{Name: "room", URL: "https://example.org/in", AllFeeds: true}, 0))
		v := s.visitor()
		v.client.Transport = s
		v.header.Set("Cookie", "feedlatch_zone="+zone)
		v.post("/sign-in", "key", must(s.admin.AddKey(admin.Local(), wire.KeyInput{})).Secret)
		test(s, v)
	})
}

func (s *site) deliverAt(moment string, titles ...string) {
	sleepUntil(moment)
	for range s.arrive(1, posts(titles...), 1) {
		s.finish(model.Result{Status: model.Success})
	}
}

var barTitle = regexp.MustCompile(`<title>From (.*? delivered)`)

// expectLastBars also checks that the chart has 24 bars, of which no two are labelled alike.
func (v *visitor) expectLastBars(want ...string) {
	v.t.Helper()
	var bars []string
	for _, found := range barTitle.FindAllStringSubmatch(html.UnescapeString(v.get("/").body), -1) {
		bars = append(bars, found[1])
	}
	if len(slices.Compact(slices.Sorted(slices.Values(bars)))) != 24 || !slices.Equal(bars[24-len(want):], want) {
		v.t.Errorf("the bars are %q, and should end with %q", bars, want)
	}
}

func TestTheChartAcrossTheTurnOfAnHour(t *testing.T) {
	inZoneAt(t, "UTC", "2026-03-02T09:00:00Z", func(s *site, v *visitor) {
		s.deliverAt("2026-03-02T09:59:59.999Z", "Gale")
		v.expectLastBars("Mon 08:00 UTC: 0 delivered", "Mon 09:00 UTC: 1 delivered")
		s.deliverAt("2026-03-02T10:00:00Z", "Fog", "Ice")
		v.expectLastBars("Mon 09:00 UTC: 1 delivered", "Mon 10:00 UTC: 2 delivered")

		for hour, total := range []string{"<strong>3</strong>delivered", "<strong>2</strong>delivered", "<strong>0</strong>delivered"} {
			sleepUntil(fmt.Sprintf("2026-03-03T%02d:59:59Z", 8+hour))
			must(s.store.Prune(s.t.Context(), model.DefaultRetention))
			v.expect(v.get("/"), http.StatusOK, total)
		}
	})
}

func TestTheChartAcrossAChangeOfTheClocks(t *testing.T) {
	for _, c := range []struct {
		zone, before, after string
		want                []string
	}{
		{"Europe/Oslo", "2026-03-29T00:30:00Z", "2026-03-29T01:30:00Z", []string{"Sun 01:00 CET: 1 delivered", "Sun 03:00 CEST: 2 delivered"}},
		{"Europe/Oslo", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z", []string{"Sun 02:00 CEST: 1 delivered", "Sun 02:00 CET: 2 delivered"}},
		{"Asia/Kolkata", "2026-03-02T17:59:00Z", "2026-03-02T18:40:00Z", []string{"Mon 22:30 IST: 1 delivered", "Mon 23:30 IST: 2 delivered"}},
		{"Australia/Lord_Howe", "2026-04-04T14:30:00Z", "2026-04-04T15:30:00Z", []string{"Sun 01:00 +11: 1 delivered", "Sun 01:30 +1030: 2 delivered"}},
		{"Mars/Olympus", "2026-03-02T08:30:00Z", "2026-03-02T09:30:00Z", []string{"Mon 08:00 UTC: 1 delivered", "Mon 09:00 UTC: 2 delivered"}},
	} {
		inZoneAt(t, c.zone, c.before, func(s *site, v *visitor) {
			s.deliverAt(c.before, "Gale")
			s.deliverAt(c.after, "Fog", "Ice")
			v.expectLastBars(c.want...)
		})
	}
}

func TestDatesAreReadInTheZoneOfThePages(t *testing.T) {
	inZoneAt(t, "Europe/Oslo", "2026-10-24T12:00:00Z", func(s *site, v *visitor) {
		s.deliverAt("2026-10-24T21:59:00Z", "Saturday night")
		s.deliverAt("2026-10-24T22:01:00Z", "Sunday morning")
		s.deliverAt("2026-10-25T22:59:00Z", "Sunday night") // This day has 25 hours.
		s.deliverAt("2026-10-25T23:01:00Z", "Monday morning")
		for _, list := range []string{"/deliveries", "/entries"} {
			v.refute(v.expect(v.get(list+"?since=2026-10-25&until=2026-10-25"), http.StatusOK, "Sunday morning", "Sunday night"), "Saturday night", "Monday morning")
			v.refute(v.expect(v.get(list+"?until=2026-10-25+00:00"), http.StatusOK, "Saturday night"), "Sunday morning")
			v.expect(v.get(list+"?until=2026-10-25T00:00Z"), http.StatusOK, "Sunday morning")
		}
		must(s.store.AddWebhook(model.Webhook{Name: "late", URL: "https://example.org/late", AllFeeds: true}, 0))
		v.expect(v.get("/webhooks/late/replay?since=2026-10-25"), http.StatusOK, "Send 3 entries")
	})
}

func TestBrowserFiltersByTheDateThatItShows(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	s.follow(admin.Local())
	s.arrive(1, posts("Gale"), 1)
	created := s.deliveries()[0].CreatedAt
	zone := "Pacific/Kiritimati" // One of the two has another date than UTC.
	if created.Hour() < 10 {
		zone = "Pacific/Pago_Pago"
	}
	b := s.browser(t)
	b.url = s.behindProxy()
	must(chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone}))
	b.signIn(key.Secret)
	b.open("/deliveries")
	day := created.In(must(time.LoadLocation(zone))).Format(time.DateOnly)
	b.fill("since", day)
	b.fill("until", day)
	b.press("Filter")
	b.expect("main", "Gale")
}
