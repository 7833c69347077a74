package console

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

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
}
