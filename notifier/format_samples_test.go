package notifier

import (
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

const (
	sampleSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	sampleToken  = "T0KEN"

	hostileText = `@everyone <!channel> <@U1> <users/all> <at>Al</at> <https://evil.example|x> [y](javascript:z) ` +
		"*b* _i_ a_b ~s~ `c` ||p|| #h $m$ &#64;all {{DATE(x)}} =?UTF-8?Q?x?= \"q\" \\\n\x1b[1m\u202e"
	longUnit = "é😀*&"
)

var sampleTime = time.Date(2026, 3, 2, 8, 15, 0, 0, time.UTC)

// sampleURLs are as their users would paste them. Tests never dial them.
var sampleURLs = map[string]string{
	"item":       "https://ci.example.org/hooks/feeds",
	"slashfeed":  "https://ci.example.org/hooks/feeds",
	"miniflux":   "https://ci.example.org/hooks/feeds",
	"template":   "https://push.example.org/send/T0KEN",
	"slack":      "https://slack.example.org/services/T1/B2/T0KEN",
	"discord":    "https://discord.example.org/api/webhooks/123/T0KEN?thread_id=456",
	"teams":      "https://teams.example.org/workflows/1/triggers/manual/paths/invoke?sp=%2Frun&sig=T0KEN",
	"googlechat": "https://chat.example.org/v1/spaces/A/messages?key=K&token=T0KEN",
	"mattermost": "https://chat.example.org/hooks/T0KEN",
	"telegram":   "https://telegram.example.org/bot123:T0KEN/sendMessage?chat_id=-100200",
	"ntfy":       "https://example.org/push/T0KEN",
	"gotify":     "https://push.example.org/message?token=T0KEN",
}

func sampleWebhook(format string) store.Webhook {
	w := store.Webhook{ID: 3, UserID: 1, Name: "news", Format: format, URL: sampleURLs[format], Secret: sampleSecret, AllFeeds: true}
	if format == "template" {
		w.Template = `{"text": "{{.Feed.Name}}: {{.Title | truncate 60}}", "body": {{truncate 100 .Summary}}, "link": {{json .URL}}}`
	}
	return w
}

func plainEvent() store.Event {
	return store.Event{
		Number: 918, Type: store.ItemCreated, CreatedAt: sampleTime, UserID: 1, FeedID: 5, Poll: 918,
		Feed: store.Source{Name: "harbour", Title: "Harbour office", URL: "https://example.org/feed", SiteURL: "https://example.org/"},
		Entry: store.Entry{
			GUID: "post-77", URL: "https://example.org/77", Title: "Tide tables for April", Author: "Harbour office",
			Summary: "Now online.", ContentHTML: "<p>Now online.</p>", ImageURL: "https://example.org/77.jpg",
			PublishedAt: time.Date(2026, 3, 2, 9, 0, 0, 0, time.FixedZone("CET", 3600)),
			Media:       []store.Media{{URL: "https://example.org/77.mp3", Type: "audio/mpeg", Length: 1024}},
		},
	}
}

// eventSaying has s in every text that comes from a feed.
func eventSaying(s, link string) store.Event {
	e := plainEvent()
	e.Feed.Title = s
	e.Entry = store.Entry{GUID: "post-77", Title: s, Summary: "- " + s, Author: "A " + s, URL: link, ImageURL: link}
	return e
}

type sampleEvent struct {
	name  string
	event store.Event
}

func sampleEvents() []sampleEvent {
	hostile := eventSaying(hostileText, "https://user:pw@Bücher.example/@all/a_(b)?q=<!here>|*x* =?y")
	hostile.Entry.ImageURL = "javascript:alert(1)"
	long := eventSaying(strings.Repeat(longUnit, 5000), "https://example.org/?"+strings.Repeat("a&", 980))
	long.Entry.Truncated = true

	bare, local, updated := plainEvent(), plainEvent(), plainEvent()
	bare.Feed, bare.Entry = store.Source{Name: "harbour"}, store.Entry{}
	local.Entry.URL, local.Entry.ImageURL = "http://wiki:8080/77", "http://wiki:8080/77.jpg"
	updated.Type = store.ItemUpdated

	alert := func(kind store.EventType, a store.Alert) store.Event {
		e := plainEvent()
		a.Since = sampleTime.Add(-time.Hour)
		e.Type, e.Entry, e.Alert = kind, store.Entry{}, a
		if kind == store.WebhookFailing {
			e.FeedID, e.Feed = 0, store.Source{}
		}
		return e
	}
	return []sampleEvent{
		{"plain", plainEvent()}, {"hostile", hostile}, {"long", long}, {"bare", bare}, {"local link", local},
		{"item.updated", updated},
		{"feed.failing", alert(store.FeedFailing, store.Alert{Reason: "the server answered 503 Service Unavailable"})},
		{"feed.recovered", alert(store.FeedRecovered, store.Alert{})},
		{"webhook.failing", alert(store.WebhookFailing, store.Alert{Reason: "down: connection refused", WebhookID: 4, WebhookName: "ci"})},
		{"ping", store.Event{Number: 918, Type: store.Ping, CreatedAt: sampleTime, UserID: 1, Test: true}},
	}
}
