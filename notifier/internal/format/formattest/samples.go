// Package formattest has sample webhooks and events, and a stand-in for each
// chat service. Only tests import it. It must not import package format, so
// that a stand-in can disagree with a format.
package formattest

import (
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Texts that the samples hold.
const (
	sampleSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	Token        = "T0KEN"

	HostileText = `@everyone <!channel> <@U1> <users/all> <at>Al</at> <https://evil.example|x> [y](javascript:z) ` +
		"*b* _i_ a_b ~s~ `c` ||p|| #h $m$ &#64;all {{DATE(x)}} =?UTF-8?Q?x?= \"q\" \\\n\x1b[1m\u202e"
	LongUnit = "é😀*&"
)

// Time is when the sample events were found.
var Time = time.Date(2026, 3, 2, 8, 15, 0, 0, time.UTC)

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
	"mail":       "mailto:team@example.org",
	"matrix":     "https://matrix.example.org/_matrix/client/v3/rooms/!abc:example.org/send/m.room.message?access_token=T0KEN",
	"mastodon":   "https://social.example.org/api/v1/statuses?access_token=T0KEN",
	"ntfy":       "https://example.org/push/T0KEN",
	"gotify":     "https://push.example.org/message?token=T0KEN",
}

// Webhook returns a valid webhook of the named format.
func Webhook(format string) model.Webhook {
	w := model.Webhook{ID: 3, UserID: 1, Name: "news", Format: format, URL: sampleURLs[format], Secret: sampleSecret, AllFeeds: true}
	if format == "template" {
		w.Template = `{"text": "{{.Feed.Name}}: {{.Title | truncate 60}}", "body": {{truncate 100 .Summary}}, "link": {{json .URL}}}`
	}
	return w
}

// Event returns an ordinary new entry.
func Event() model.Event {
	return model.Event{
		Number: 918, Type: model.ItemCreated, CreatedAt: Time, UserID: 1, FeedID: 5, Poll: 918,
		Feed: model.Source{Name: "harbour", Title: "Harbour office", URL: "https://example.org/feed", SiteURL: "https://example.org/"},
		Entry: model.Entry{
			GUID: "post-77", URL: "https://example.org/77", Title: "Tide tables for April", Author: "Harbour office",
			Summary: "Now online.", ContentHTML: "<p>Now online.</p>", ImageURL: "https://example.org/77.jpg",
			PublishedAt: time.Date(2026, 3, 2, 9, 0, 0, 0, time.FixedZone("CET", 3600)),
			Media:       []model.Media{{URL: "https://example.org/77.mp3", Type: "audio/mpeg", Length: 1024}},
		},
	}
}

// EventSaying has s in every text that comes from a feed.
func EventSaying(s, link string) model.Event {
	e := Event()
	e.Feed.Title = s
	e.Entry = model.Entry{GUID: "post-77", Title: s, Summary: "- " + s, Author: "A " + s, URL: link, ImageURL: link}
	return e
}

// ReleaseNotes is content with all that a full message keeps.
const ReleaseNotes = `<h2>What is new</h2>
<p>It is <strong>faster</strong>, <em>smaller</em> and <del>late</del>: see <a href="/docs?a=1&amp;b=2">the <b>guide</b></a>.</p>
<ol><li>Run <code>tide --all</code>
  <ul><li>on Linux</li><li>by @ada</li></ul></li>
<li><p>Restart</p><pre><code>if a &lt; b {
  go()
}
</code></pre></li></ol>
<blockquote><p>Good.</p></blockquote>
<table><tr><th>Port</th><th>Tide</th></tr><tr><td>Oslo</td><td>0.3</td></tr></table>
<img src="comic.png" alt="A comic" title="Why? It's &quot;fine&quot;">`

// EventWith returns an ordinary new entry with this content.
func EventWith(contentHTML string) model.Event {
	e := Event()
	e.Entry.ContentHTML = contentHTML
	return e
}

// A Sample is an event with a name for test output.
type Sample struct {
	Name  string
	Event model.Event
}

// Samples returns each type of event, and entries that are hard to show.
func Samples() []Sample {
	hostile := EventSaying(HostileText, "https://user:pw@Bücher.example/@all/a_(b)?q=<!here>|*x* =?y")
	hostile.Entry.ImageURL = "javascript:alert(1)"
	long := EventSaying(strings.Repeat(LongUnit, 5000), "https://example.org/?"+strings.Repeat("a&", 980))
	long.Entry.Truncated = true

	bare, local, updated, test := Event(), Event(), Event(), Event()
	test.Test = true
	bare.Feed, bare.Entry = model.Source{Name: "harbour"}, model.Entry{}
	local.Entry.URL, local.Entry.ImageURL = "http://wiki:8080/77", "http://wiki:8080/77.jpg"
	updated.Type, updated.ChangedText = model.ItemUpdated, "Corrected for 12 April."

	alert := func(kind model.EventType, a model.Alert) model.Event {
		e := Event()
		a.Since = Time.Add(-time.Hour)
		e.Type, e.Entry, e.Alert = kind, model.Entry{}, a
		if kind == model.WebhookFailing {
			e.FeedID, e.Feed = 0, model.Source{}
		}
		return e
	}
	return []Sample{
		{"plain", Event()}, {"hostile", hostile}, {"long", long}, {"bare", bare}, {"local link", local},
		{"item.updated", updated},
		{"feed.failing", alert(model.FeedFailing, model.Alert{Reason: "the server answered 503 Service Unavailable"})},
		{"feed.silent", alert(model.FeedSilent, model.Alert{Reason: "no new entry came in the time that expect_every allows", Silence: true})},
		{"feed.gap", alert(model.FeedGap, model.Alert{Reason: "all 10 entries that the feed lists are new"})},
		{"feed.recovered", alert(model.FeedRecovered, model.Alert{})},
		{"webhook.failing", alert(model.WebhookFailing, model.Alert{Reason: "down: connection refused", WebhookID: 4, WebhookName: "ci"})},
		{"ping", model.Event{Number: 918, Type: model.Ping, CreatedAt: Time, UserID: 1, Test: true}},
		{"test entry", test},
	}
}

// Digest returns three entries of two feeds, of which one is an update and one has markup in its title.
func Digest() []model.Event {
	first, other, update := Event(), EventSaying("*Storm* <warning> @all", "https://example.net/a_(b)"), Event()
	other.Number, other.FeedID, other.Feed.Title = 919, 6, "Weather"
	update.Number, update.Type = 920, model.ItemUpdated
	return []model.Event{first, other, update}
}
