package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/server/api"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/testkit/smtptest"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A world is a site whose requests all go to a network in memory, where any host can be served.
// It has the publisher at harbour.example, a mail relay, and a receiver at every other name.
type world struct {
	*site
	network  *memnet.Network
	received chan string
	relay    *smtptest.Relay
	browser  *visitor // signed in as admin
	client   *visitor // of the API, as admin
}

func newWorld(t *testing.T) *world {
	w := &world{site: &site{t: t, publisher: "https://harbour.example"}, network: memnet.New(t), received: make(chan string, 100)}
	w.network.Handle("harbour.example", http.HandlerFunc(w.servePosts))
	w.network.Handle("*", http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.received <- string(must(io.ReadAll(r.Body)))
		}
		fmt.Fprint(reply, `{"ok": true}`)
	}))
	w.relay = smtptest.Serve(t, w.network.Listen("localhost"), smtptest.Options{})

	quiet := slog.New(slog.DiscardHandler)
	w.store = must(store.Open(store.Options{Dir: t.TempDir()}))
	t.Cleanup(func() { check(w.store.Close()) })
	w.notifier = must(notifier.New(w.store, notifier.Options{Logger: quiet, MailRelay: "smtp://localhost", MailFrom: "feeds@example.org"}))
	w.send = func(ctx context.Context) error { return w.notifier.Run(netguard.WithNetwork(ctx, w.network)) }
	w.admin = admin.New(admin.Options{
		Store: w.store, Poller: must(poller.New(w.store, poller.Options{Logger: quiet})), Notifier: w.notifier, Running: true, Logger: quiet,
		Settings: admin.Settings{Rules: netguard.Rules{HasRelay: true}},
	})
	serve := func(h http.Handler) string {
		return w.serve(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			h.ServeHTTP(reply, r.WithContext(netguard.WithNetwork(r.Context(), w.network)))
		}))
	}
	w.url = serve(New(w.admin))
	_, key := w.user("admin")
	w.browser = w.signIn(key)
	w.client = &visitor{t: t, url: serve(api.New(w.admin, api.Options{})), header: http.Header{"Authorization": {"Bearer " + key.Secret}}}
	w.publish("Tide tables for March", "https://example.org/march")
	return w
}

// call sends the API some JSON, and returns the webhook that it answers with.
func (w *world) call(method, path, body string, args ...any) (hook wire.Webhook) {
	w.t.Helper()
	r := w.client.send(method, path, "application/json", fmt.Sprintf(body, args...))
	if r.status >= http.StatusMultipleChoices {
		w.t.Fatalf("%s %s: %s", method, path, r.body)
	}
	check(json.Unmarshal([]byte(r.body), &hook))
	return hook
}

func (w *world) webhook(name string) model.Webhook {
	return must(w.store.Webhook(must(w.admin.Webhook(admin.Local(), name)).ID)).Webhook
}

// A service is an address as its users would paste it, and someone whom it can mention.
type service struct{ url, mention string }

// services has every format that an address can show.
var services = map[string]service{
	"slack":      {"https://hooks.slack.com/services/T1/B2/T0KEN", "U0123ABCD"},
	"discord":    {"https://discord.com/api/webhooks/123/T0KEN", "1122334455"},
	"teams":      {"https://contoso.webhook.office.com/webhookb2/T0KEN", ""},
	"googlechat": {"https://chat.googleapis.com/v1/spaces/A/messages?key=K&token=T0KEN", "112233445566778899001"},
	"mattermost": {"https://harbour.cloud.mattermost.com/hooks/T0KEN", "adalovelace"},
	"telegram":   {"https://api.telegram.org/bot123:T0KEN/sendMessage?chat_id=-100200", "adalovelace"},
	"matrix":     {"https://chat.example.org/_matrix/client/v3/rooms/!abc:example.org/send/m.room.message?access_token=T0KEN", "@ada:example.org"},
	"ntfy":       {"https://ntfy.sh/T0KEN", ""},
	"gotify":     {"https://gotify.example.org/message?token=T0KEN", ""},
	"mastodon":   {"https://social.example.org/api/v1/statuses?access_token=T0KEN", "@ada@example.org"},
	"mail":       {"mailto:team@example.org", ""},
}

func TestAServicesAddressChoosesItsFormatOnAddingAndOnEditing(t *testing.T) {
	for format, service := range services {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t)
			v := w.browser
			// Each is removed again, since webhooks that are alike are refused.
			expect := func(how string) {
				t.Helper()
				if got := w.webhook("chat").Format; got != format {
					t.Errorf("%s: the format is %s", how, got)
				}
				check(w.admin.RemoveWebhook(admin.Local(), "chat", "", true))
			}
			v.expect(v.sendForm(v.get("/webhooks/new"), "name", "chat", "url", service.url), http.StatusOK, "with the format "+format)
			expect("added by the form")
			w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", "url": %q}`, service.url)
			expect("added by the API")

			before := []string{"https://ci.example.org/hook", services["slack"].url}
			if format == "slack" {
				before[1] = services["mail"].url
			}
			for _, old := range before {
				w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", "url": %q}`, old)
				v.expect(v.sendForm(v.get("/webhooks/chat/edit"), "url", service.url), http.StatusOK, "format is now "+format)
				expect("edited by the form from " + old)
				w.call(http.MethodPost, "/v1/webhooks", `{"name": "chat", "url": %q}`, old)
				w.call(http.MethodPatch, "/v1/webhooks/chat", `{"url": %q}`, service.url)
				expect("edited by the API from " + old)
			}
		})
	}
}

func TestAnEditKeepsAFormatThatWasChosen(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct{ added, edit, format, warning string }{
		{`"url": "https://ntfy.sh/a"`, `"url": "https://push.example.org/a"`, "ntfy", "still ntfy"},
		{`"url": "https://a.example.org/"`, `"url": "https://ntfy.sh/b", "format": "item"`, "item", "would choose ntfy"},
		{`"url": "https://b.example.org/", "template": "{}"`, `"url": "https://ntfy.sh/c"`, "template", "would choose ntfy"},
		{`"url": "https://discord.com/api/webhooks/1/a/slack", "format": "slack"`, `"url": "https://discord.com/api/webhooks/1/b/slack"`, "slack", ""},
		{`"url": "https://ntfy.sh/d", "options": {"priority": "4"}`, `"url": "https://hooks.slack.com/services/d"`, "slack", "Its options belonged"},
	} {
		w.call(http.MethodPost, "/v1/webhooks", `{"name": "w%d", %s}`, i, c.added)
		got := w.call(http.MethodPatch, fmt.Sprint("/v1/webhooks/w", i), "{%s}", c.edit)
		if warnings := strings.Join(got.Warnings, " "); got.Format != c.format || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s, then %s: the format is %s, with %q", c.added, c.edit, got.Format, warnings)
		}
	}
}

func TestTheFormFindsTheFeedsOfWellKnownSites(t *testing.T) {
	feeds := map[string]string{
		"github.com/golang/go":                     "github.com/golang/go/releases.atom",
		"https://github.com/golang/tools/tags":     "github.com/golang/tools/tags.atom",
		"https://github.com/ada":                   "github.com/ada.atom",
		"gitlab.com/harbour/docks/cranes":          "gitlab.com/harbour/docks/cranes/-/releases.atom",
		"codeberg.org/harbour/cranes.git":          "codeberg.org/harbour/cranes/releases.atom",
		"www.youtube.com/channel/UC1/videos":       "www.youtube.com/feeds/videos.xml?channel_id=UC1",
		"https://www.youtube.com/playlist?list=P1": "www.youtube.com/feeds/videos.xml?playlist_id=P1",
		"bsky.app/profile/ada.example.org":         "bsky.app/profile/ada.example.org/rss",
		"https://medium.com/@ada":                  "medium.com/feed/@ada",
		"ada.substack.com/p/tides":                 "ada.substack.com/feed",
		"harbour.statuspage.io":                    "harbour.statuspage.io/history.atom",
		"https://social.example.org/@ada":          "social.example.org/@ada.rss",
		"forum.example.org/c/news/5":               "forum.example.org/c/news/5.rss",
	}
	for page, feed := range feeds {
		w := newWorld(t)
		w.network.Handle("*", http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if r.Host+r.RequestURI != feed {
				fmt.Fprint(reply, "<!doctype html><html><title>A page that links to no feed</title>")
				return
			}
			fmt.Fprintf(reply, `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
				<entry><id>1</id><title>Part one</title><updated>%s</updated></entry></feed>`, time.Now().Add(-time.Hour).Format(time.RFC3339))
		}))
		v := w.browser
		previewed := v.expect(v.sendForm(v.get("/feeds/new"), "url", page), http.StatusOK, "Found at https://"+feed, "Part one")
		v.expect(v.sendForm(previewed, "add", "true"), http.StatusOK, "Added", "1 entry as the baseline")
		if stored := must(w.store.Feed(1)).URL; stored != "https://"+feed {
			t.Errorf("%s is followed at %s", page, stored)
		}
		v.expect(v.sendForm(v.get("/feeds/new"), "url", page, "add", "true"), http.StatusConflict, "has this URL already")
	}
}

func serviceOf(format string) service {
	return cmp.Or(services[format], service{url: "https://ci.example.org/hook"})
}
