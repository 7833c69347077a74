package store

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// deduping returns a function that publishes an event to a webhook with Dedupe,
// from one of two feeds, and reports whether it was queued.
func deduping(s *testStore, window time.Duration) func(feed int, kind model.EventType, entry model.Entry) bool {
	w := storetest.WebhookNamed("chat")
	w.Dedupe, w.Events = window, []model.EventType{model.ItemCreated, model.ItemUpdated}
	hook := ok(s.AddWebhook(w, 0)).ID
	feeds := []int64{storetest.AddFeed(s, "a"), storetest.AddFeed(s, "b")}
	return func(feed int, kind model.EventType, entry model.Entry) bool {
		entry.LinkKey = 7
		e := model.Event{Type: kind, Entry: entry, Feed: model.Source{SiteURL: "https://net.example/shows/a"}}
		number := storetest.Publish(s, feeds[feed], []model.Event{e}, hook)[0]
		return ok(s.Fate(hook, ok(s.Event(number)))).Delivery != nil
	}
}

func TestDedupeTellsEntriesApartThatShareALink(t *testing.T) {
	const page = "https://net.example/2026/tides"
	audio := func(name string) []model.Media {
		return []model.Media{{URL: "https://cdn.example/" + name, Type: "audio/mpeg"}}
	}
	for name, tc := range map[string]struct {
		first  []model.Entry // from one feed
		second model.Entry   // from the other
		queued bool
	}{
		"an article, retitled":      {[]model.Entry{{URL: page, Title: "Tides"}}, model.Entry{URL: page, Title: "On tides"}, false},
		"an article, with audio":    {[]model.Entry{{URL: page, Title: "Tides"}}, model.Entry{URL: page, Title: "On tides", Media: audio("1")}, false},
		"the front page":            {[]model.Entry{{URL: "https://other.example/", Title: "One"}}, model.Entry{URL: "https://other.example", Title: "Two"}, true},
		"a page above the feed's":   {[]model.Entry{{URL: "https://net.example/shows/", Title: "One"}}, model.Entry{URL: "https://net.example/shows", Title: "Two"}, true},
		"two episodes":              {[]model.Entry{{URL: page, Title: "One", Media: audio("1")}}, model.Entry{URL: page, Title: "Two", Media: audio("2")}, true},
		"a link that is reused":     {[]model.Entry{{URL: page, Title: "One"}, {URL: page, Title: "Two"}}, model.Entry{URL: page, Title: "Three"}, true},
		"one episode, in each show": {[]model.Entry{{URL: page, Title: "One", Media: audio("1")}, {URL: page, Title: "Two"}}, model.Entry{URL: page, Title: "ONE", Media: audio("b1")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			send := deduping(open(t), time.Hour)
			for _, entry := range tc.first {
				equal(t, "the first feed's is queued", send(0, model.ItemCreated, entry), true)
			}
			equal(t, "the second feed's is queued", send(1, model.ItemCreated, tc.second), tc.queued)
		})
	}
}

func TestDedupeHoldsBackEditsOfACopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		send := deduping(s, time.Hour)
		send(0, model.ItemCreated, model.Entry{GUID: "original", Title: "Tides"})
		equal(t, "the copy", send(1, model.ItemCreated, model.Entry{GUID: "copy", Title: "Tides"}), false)
		time.Sleep(3 * time.Hour)
		storetest.OK(s.Prune(t.Context(), 24*time.Hour))
		equal(t, "its edit", send(1, model.ItemUpdated, model.Entry{GUID: "copy", Title: "New tides"}), false)
		equal(t, "the original's edit", send(0, model.ItemUpdated, model.Entry{GUID: "original", Title: "New tides"}), true)
		equal(t, "another entry's edit", send(1, model.ItemUpdated, model.Entry{GUID: "other", Title: "Winds"}), true)
	})
}
