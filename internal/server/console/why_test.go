package console

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (v *visitor) why(search string) reply { return v.get("/why?search=" + url.QueryEscape(search)) }

func TestWhyFindsThePost(t *testing.T) {
	s, v := signedInAdmin(t)
	for name, posts := range map[string][][2]string{
		"tides":   {{"High water", "https://port.example.org/tides/high"}, {"Higher water", "https://port.example.org/tides/high-2"}},
		"ferries": {{"First boat", "https://port.example.org/?p=1"}, {"Twelfth boat", "https://port.example.org/?p=12&utm_source=rss"}},
		"relay":   {{"The café’s new hours — at last", "https://xn--bcher-kva.example/caf%C3%A9/"}, {"Low water", "https://elsewhere.example/low"}},
	} {
		feed := must(s.store.AddFeed(model.Feed{Name: name, URL: "https://port.example.org/" + name + ".xml"}, 0))
		poll := model.Poll{FeedID: feed.ID}
		for _, post := range posts {
			poll.Verdicts = append(poll.Verdicts, model.Verdict{Kind: model.VerdictOld, At: time.Now(), Title: post[0], URL: post[1]})
		}
		check(s.store.RecordPoll(poll))
	}
	for search, want := range map[string]struct{ feed, title, not string }{
		"https://port.example.org/tides/high?ref=chat#comments": {"tides", "High water", "Higher"},
		"port.example.org/tides/high":                           {"tides", "High water", "Higher"},
		"http://www.port.example.org/?p=12&utm_source=mail":     {"ferries", "Twelfth", "First"},
		"https://port.example.org/?p=1":                         {"ferries", "First", "Twelfth"},
		"https://bücher.example/café":                           {"relay", "new hours", "Low water"},
		"elsewhere.example/low":                                 {"relay", "Low water", "new hours"},
		"the cafe's new hours - at last":                        {"relay", "new hours", "Low water"},
	} {
		v.refute(v.expect(v.why(search), http.StatusOK, "<h1>"+want.feed+"</h1>", want.title), want.not)
	}
	v.refute(v.expect(v.why("water"), http.StatusOK, "High water", "Low water"), "boat")
	v.expect(v.why("https://port.example.org/unlisted"), http.StatusOK, "No recent entry matches", "Feeds on port.example.org", "tides", "ferries")
	v.expect(v.why(" "), http.StatusBadRequest, "post's link")
}

func TestWhySearchesTheLinksHostFirst(t *testing.T) {
	s, v := signedInAdmin(t)
	feeds := make([]model.Feed, 1001)
	for i := range feeds {
		feeds[i] = model.Feed{ID: int64(i + 1), Name: fmt.Sprintf("feed-%04d", i), URL: fmt.Sprintf("https://site-%d.example.org/feed", i)}
	}
	must(s.store.ApplyFile(feeds, nil))
	const link = "https://site-1000.example.org/fog"
	last := must(s.store.FeedByName(model.AdminID, "feed-1000"))
	check(s.store.RecordPoll(model.Poll{FeedID: last.ID, Verdicts: []model.Verdict{{Kind: model.VerdictOld, Title: "Fog warning", URL: link}}}))
	v.expect(v.why(link), http.StatusOK, "Fog warning")
	v.expect(v.why("Fog"), http.StatusOK, "Only 1,000 of your feeds were searched")

	beyond := must(s.store.AddFeed(model.Feed{Name: "weather", URL: "https://burner.example/weather"}, 0))
	check(s.store.RecordPoll(model.Poll{FeedID: beyond.ID, Status: model.FeedStatus{SiteURL: "https://weather.example/"}}))
	v.expect(v.why("https://weather.example/gale"), http.StatusOK, "Feeds on weather.example")
	v.refute(v.why("https://unknown.example/gale"), "add the feed")
}

// follow opens the link with a text.
func (v *visitor) follow(page reply, text string) reply {
	return v.get(html.UnescapeString(page.find(`href="\.(/[^"]*)">` + text)))
}

// storeFeed gives admin a feed that has had posts with these titles, on a site of its own.
func (s *site) storeFeed(name string, titles ...string) {
	poll := model.Poll{FeedID: must(s.store.AddFeed(model.Feed{Name: name, URL: "https://burner.example/" + name}, 0)).ID}
	for i, title := range titles {
		link := fmt.Sprintf("https://%s.example/%d", name, i)
		poll.Verdicts = append(poll.Verdicts, model.Verdict{Kind: model.VerdictOld, At: time.Now(), Title: title, URL: link})
	}
	check(s.store.RecordPoll(poll))
}

func TestWhyLeavesOutUnrelatedWebhooks(t *testing.T) {
	s, v := signedInAdmin(t)
	s.storeFeed("tides", "High water")
	s.storeFeed("ferries", "Low water")
	s.storeFeed("quays")
	stranger := s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "stranger"}, Feeds: []wire.Ref{"quays"}})
	const told = `stranger</a> · the webhook does not follow feed "tides"`
	for _, path := range []string{"/feeds/tides?search=high", "/why?search=high", "/why?search=water"} {
		page := v.expect(v.get(path), http.StatusOK, "No webhook follows this feed")
		v.refute(page, "stranger</a>")
		v.expect(v.follow(page, "Show all webhooks"), http.StatusOK, told)
		v.expect(v.get(fmt.Sprint(path, "&webhook=", stranger.ID)), http.StatusOK, told)
	}
}

func TestWhyShowsTheDeliveryOfARetitledPost(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	title := "Fog warning"
	s.announce(admin.Local(), title, "https://example.org/fog")
	must(s.notifier.Drain(t.Context()))
	delivery := "deliveries/" + s.nextAttempt().ID.String()
	for i := range 8 {
		next := fmt.Sprint("<b>Mist, day ", i)
		s.mu.Lock()
		s.posts[1] = strings.Replace(s.posts[1], title, next, 1)
		s.mu.Unlock()
		title = next
		must(s.admin.PollFeed(t.Context(), admin.Local(), "harbour"))
	}
	for _, search := range []string{"fog warning", "mist day 1", "mist day 7"} {
		page := v.expect(v.why(search), http.StatusOK, "Fog warning", delivery, "Mist, day 7", "webhook asked for item.updated", "All 9 verdicts")
		if strings.Contains(page.body, "<b>Mist") {
			t.Error("a title became markup")
		}
	}
}

func TestWhyLeadsToEveryMatch(t *testing.T) {
	s, v := signedInAdmin(t)
	var titles []string
	for i := range recentEntries + 1 {
		titles = append(titles, fmt.Sprintf("Tide table %02d", i))
	}
	s.storeFeed("almanac", titles...)
	for _, path := range []string{"/why?search=tide", "/feeds/almanac"} {
		page := v.expect(v.get(path), http.StatusOK, "There are more entries")
		v.refute(page, "Tide table 00")
		v.refute(v.expect(v.follow(page, "Next page"), http.StatusOK, "Tide table 00"), "There are more entries")
	}
	s.storeFeed("words", "Tide")
	page := v.expect(v.why("tide"), http.StatusOK, "almanac", "<bdi>Tide</bdi>")
	if strings.Index(page.body, "<bdi>Tide</bdi>") > strings.Index(page.body, "Tide table") {
		t.Error("the exact title is not first")
	}
}

func TestWhyShowsBothAFeedAndAPost(t *testing.T) {
	s, v := signedInAdmin(t)
	s.storeFeed("rust")
	s.storeFeed("metals", "Rust", "1", "Don’t panic in Łódź")
	v.expect(v.why("rust"), http.StatusOK, ">rust</a>", "<bdi>Rust</bdi>")
	v.expect(v.why("1"), http.StatusOK, ">rust</a>", "<bdi>1</bdi>")
	v.expect(v.why("dont panic in lodz"), http.StatusOK, "<h1>metals</h1>", "Don’t panic")
}

func TestWhyKnowsAFeedOnAnotherHostThanItsPosts(t *testing.T) {
	s, v := signedInAdmin(t)
	s.storeFeed("tides", "High water")
	v.refute(v.expect(v.why("https://tides.example/unlisted"), http.StatusOK, "Feeds on tides.example", ">tides</a>"), "add the feed")
	v.expect(v.why("https://ferries.example/unlisted"), http.StatusOK, "add the feed")
}
