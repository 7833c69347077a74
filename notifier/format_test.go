package notifier

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/signature"
	"github.com/feedlatch/feedlatch/store"
)

var updateGolden = flag.Bool("update", false, "rewrite testdata/golden")

func mustRequest(t interface{ Fatal(...any) }, w store.Webhook, events ...store.Event) Request {
	r, err := formatOf(w).request(w, events, sampleTime)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGoldenPayloads(t *testing.T) {
	for _, name := range Formats() {
		t.Run(name, func(t *testing.T) {
			var all bytes.Buffer
			for _, sample := range sampleEvents() {
				r := mustRequest(t, sampleWebhook(name), sample.event)
				fmt.Fprintf(&all, "-- %s --\nPOST %s\n", sample.name, r.URL)
				if err := r.Header.Write(&all); err != nil {
					t.Fatal(err)
				}
				if err := json.Indent(&all, r.Body, "", " "); err != nil {
					t.Fatal(err)
				}
				all.WriteString("\n\n")
			}
			got := readable(all.String())
			path := filepath.Join("testdata", "golden", name+".txt")
			if *updateGolden {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("if this change is meant, run go test -run Golden -update\n%s", diff)
			}
		})
	}
}

// readable shortens the repeats of the long sample, and spells out what is invisible.
func readable(s string) string {
	for _, unit := range []string{longUnit, `é😀\\*&`, `é😀\\*&amp;`, "é😀*&amp;", "é😀∗&amp;", "é😀∗&", "a&amp;", "a&"} {
		for _, run := range regexp.MustCompile("(?:"+regexp.QuoteMeta(unit)+"){5,}").FindAllString(s, -1) {
			s = strings.Replace(s, run, fmt.Sprintf("«%d × %s»", len(run)/len(unit), unit), 1)
		}
	}
	return strings.NewReplacer("\r", "", zeroWidth, `\u200b`, "\u202e", `\u202e`).Replace(s)
}

func TestOwnHeadersCannotReplaceSignatures(t *testing.T) {
	for _, name := range []string{"item", "template", "slashfeed", "miniflux"} {
		w := sampleWebhook(name)
		want := mustRequest(t, w, plainEvent()).Header
		w.Headers = map[string]string{"authorization": "Bearer x"}
		for header := range want {
			if header != "Content-Type" {
				w.Headers[strings.ToLower(header)] = "forged"
			}
		}
		want.Set("Authorization", "Bearer x")
		if diff := cmp.Diff(want, mustRequest(t, w, plainEvent()).Header); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got := Check(w); len(got) != len(w.Headers)-1 {
			t.Errorf("%s: Check reports %v of %v", name, got, w.Headers)
		}
	}
}

func TestRotationOverlap(t *testing.T) {
	for name, newSignsAtOnce := range map[string]bool{"item": true, "template": true, "slashfeed": false, "miniflux": false} {
		w := sampleWebhook(name)
		before := mustRequest(t, w, plainEvent())
		w.Secret, w.OldSecret = NewSecret(name), w.Secret
		verifies := func(secret string) bool {
			r := mustRequest(t, w, plainEvent())
			return signature.Verify(secret, r.Header, r.Body, sampleTime) == nil
		}

		w.OldSecretUntil = sampleTime.Add(time.Second)
		if !verifies(w.OldSecret) || verifies(w.Secret) != newSignsAtOnce {
			t.Errorf("%s during the overlap: old %v, new %v", name, verifies(w.OldSecret), verifies(w.Secret))
		}
		_, old, _ := strings.Cut(before.Header.Get("Feedlatch-Signature"), ",")
		if got := mustRequest(t, w, plainEvent()).Header.Get("Feedlatch-Signature"); !strings.HasSuffix(got, old) {
			t.Errorf("%s: the old signature is not last in %s", name, got)
		}
		w.OldSecretUntil = sampleTime
		if verifies(w.OldSecret) || !verifies(w.Secret) {
			t.Errorf("%s after the overlap: old %v, new %v", name, verifies(w.OldSecret), verifies(w.Secret))
		}
	}
}

func TestNewSecret(t *testing.T) {
	for name, c := range map[string]struct {
		prefix string
		decode func(string) ([]byte, error)
	}{
		"":          {"whsec_", base64.StdEncoding.DecodeString},
		"template":  {"whsec_", base64.StdEncoding.DecodeString},
		"slashfeed": {"", base64.RawURLEncoding.DecodeString},
		"miniflux":  {"", hex.DecodeString},
	} {
		secret := NewSecret(name)
		encoded, prefixed := strings.CutPrefix(secret, c.prefix)
		if key, err := c.decode(encoded); !prefixed || err != nil || len(key) != 32 || secret == NewSecret(name) {
			t.Errorf("%q: %s, %v", name, secret, err)
		}
	}
}

func TestDetectFormat(t *testing.T) {
	for url, want := range map[string]string{
		"https://hooks.slack.com/services/T/B/x":                         "slack",
		" HTTPS://Hooks.Slack.com.:443/services/T/B/x":                   "slack",
		"https://hooks.slack.com.example.org/services/T/B/x":             "item",
		"https://hooks.slack.com@example.org/":                           "item",
		"https://canary.discordapp.com/api/v10/webhooks/1/x":             "discord",
		"https://notdiscord.com/api/webhooks/1/x":                        "item",
		"https://a.b.environment.api.powerplatform.com:443/powerautomat": "teams",
		"https://chat.googleapis.com/v1/spaces/A/messages":               "googlechat",
		"https://acme.cloud.mattermost.com/hooks/x":                      "mattermost",
		"https://api.telegram.org/bot1:x/sendMessage":                    "telegram",
		"https://ntfy.sh/news":                                           "ntfy",
		"https://ntfy.example.org/news":                                  "ntfy",
		"https://gotify.example.org/message?token=x":                     "gotify",
		"https://example.org/hooks/slack":                                "item",
		"://":                                                            "item",
	} {
		if got := DetectFormat(url); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func TestShownRequestsHoldNoSecret(t *testing.T) {
	for _, name := range Formats() {
		w := sampleWebhook(name)
		w.Headers = map[string]string{"X-Key": sampleToken}
		r, err := Render(w, []store.Event{plainEvent()})
		shown := fmt.Sprintf("%s %s %v %s", DisplayURL(w), r.URL, r.Header, r.Body)
		if err != nil || strings.Contains(shown, sampleToken) || strings.Contains(shown, "Signature") ||
			r.Header.Get("X-Key") != "***" || !strings.Contains(shown, "Tide tables") {
			t.Errorf("%s: %s, %v", name, shown, err)
		}
	}
	for url, want := range map[string]string{
		"https://u:p@example.org/hook?token=x&a=b": "https://***@example.org/hook?token=***&a=b",
		"https://hooks.slack.com/services/T/B/x":   "https://hooks.slack.com/***",
	} {
		if got := DisplayURL(store.Webhook{URL: url}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPastedURLs(t *testing.T) {
	for _, c := range []struct{ format, pasted, posted, inBody string }{
		{"ntfy", "https://n.example/news", "https://n.example/", `"topic":"news"`},
		{"ntfy", "https://u:p@n.example/a/b/news/?auth=x", "https://u:p@n.example/a/b/?auth=x", `"topic":"news"`},
		{"telegram", "https://t.example/bot1:x?chat_id=@news", "https://t.example/bot1:x/sendMessage", `"chat_id":"@news"`},
		{"telegram", "https://t.example/bot1:x/sendmessage?chat_id=5&message_thread_id=7&parse_mode=HTML&text=hi",
			"https://t.example/bot1:x/sendMessage", `"chat_id":"5","message_thread_id":7`},
		{"gotify", "https://g.example/?token=x", "https://g.example/message", ""},
		{"gotify", "https://g.example/push/message/?token=x", "https://g.example/push/message", ""},
		{"discord", "https://d.example/api/webhooks/1/x/slack?wait=false&thread_id=9", "https://d.example/api/webhooks/1/x?thread_id=9&wait=true", ""},
	} {
		w := store.Webhook{Format: c.format, URL: c.pasted}
		if r := mustRequest(t, w, plainEvent()); r.URL != c.posted || !bytes.Contains(r.Body, []byte(c.inBody)) || Check(w) != nil {
			t.Errorf("%s: posts to %s: %s; %v", c.pasted, r.URL, r.Body, Check(w))
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct{ format, option, value, inBody string }{
		{"slack", "mention", "@here", `"text":"<!here> *<https`},
		{"slack", "mention", "U024BE7LH", `"text":"<@U024BE7LH> Tide`},
		{"slack", "mention", "S024BE7LH", `<!subteam^S024BE7LH>`},
		{"discord", "role", "1234567", `"content":"<@&1234567>"`},
		{"discord", "role", "1234567", `"allowed_mentions":{"parse":[],"roles":["1234567"]}`},
		{"discord", "username", "Tides", `"username":"Tides"`},
		{"discord", "avatar_url", "https://example.org/a.png", `"avatar_url":"https://example.org/a.png"`},
		{"discord", "forum", "True", `"thread_name":"Tide tables for April"`},
		{"mattermost", "mention", "here", `"text":"@here **[Tide`},
		{"mattermost", "channel", "town-square", `"channel":"town-square"`},
		{"mattermost", "username", "Tides", `"username":"Tides"`},
		{"mattermost", "icon_url", "https://example.org/a.png", `"icon_url":"https://example.org/a.png"`},
		{"telegram", "chat_id", "42", `"chat_id":"42"`},
		{"telegram", "message_thread_id", "7", `"message_thread_id":7`},
		{"telegram", "silent", "true", `"disable_notification":true`},
		{"ntfy", "priority", " High ", `"priority":4`},
		{"ntfy", "priority", "urgent", `"priority":5`},
		{"ntfy", "priority", "1", `"priority":1`},
		{"ntfy", "tags", "newspaper, go", `"tags":["newspaper","go"]`},
		{"ntfy", "icon", "https://example.org/a.png", `"icon":"https://example.org/a.png"`},
		{"gotify", "priority", "0", `"priority":0`},
	} {
		w := sampleWebhook(c.format)
		w.URL, w.Options = strings.TrimSuffix(w.URL, "?thread_id=456"), map[string]string{c.option: c.value}
		if r := mustRequest(t, w, plainEvent()); !bytes.Contains(r.Body, []byte(c.inBody)) || Check(w) != nil {
			t.Errorf("%s %s=%s: %s; %v", c.format, c.option, c.value, r.Body, Check(w))
		}
	}
}

func TestCheck(t *testing.T) {
	for _, name := range Formats() {
		if problems := Check(sampleWebhook(name)); problems != nil {
			t.Errorf("%s: %v", name, problems)
		}
	}
	type W = store.Webhook
	for _, c := range []struct {
		w              W
		field, message string
	}{
		{W{Format: "irc"}, "format", `unknown format "irc"; use one of item, slashfeed`},
		{W{Options: map[string]string{"priority": "1"}}, "options.priority", "format item has no options"},
		{W{Format: "ntfy", URL: "https://n.example/a", Options: map[string]string{"prio": "1"}}, "options.prio", `"prio"; format ntfy has icon, priority, tags`},
		{W{Format: "ntfy", URL: "https://n.example/a", Options: map[string]string{"priority": "6"}}, "options.priority", "must be 1 to 5"},
		{W{Format: "discord", Options: map[string]string{"role": "@everyone"}}, "options.role", "numeric id"},
		{W{Format: "ntfy", URL: "https://n.example/"}, "url", "must end in a topic"},
		{W{Format: "ntfy", URL: "https://n.example/T0KEN!"}, "url", "must end in a topic"},
		{W{Format: "telegram", URL: "https://t.example/botT0KEN/sendMessage"}, "url", "names no chat"},
		{W{Format: "telegram", URL: "https://t.example/T0KEN?chat_id=1"}, "url", "names no bot"},
		{W{Format: "telegram", URL: "https://t.example/botT0KEN?chat_id=news"}, "url", "chat_id must be"},
		{W{Format: "gotify", URL: "https://g.example/message"}, "url", "no application token"},
		{W{Secret: "T0KEN\n"}, "secret", "line break"},
		{W{SecretGiven: true}, "secret", "empty"},
		{W{Template: "{}"}, "template", "set the format to template"},
		{W{ContentType: "text/plain"}, "content_type", "only format template"},
		{W{Format: "template"}, "template", "needs a template"},
		{W{Format: "template", Template: "x", ContentType: "json"}, "content_type", "not a content type"},
		{W{Format: "template", Template: "New: {{.Title}}"}, "template", "not JSON"},
		{W{Format: "template", Template: "{{.Titel}}"}, "template", "line 1: can't evaluate field Titel"},
		{W{Format: "template", Template: "{{(index .Media 0).URL}}"}, "template", "nothing but a title"},
		{W{Format: "template", Template: `{{if .Alert.Reason}}{{.Why}}{{end}}1`, Events: []store.EventType{store.FeedFailing}}, "template", "for feed.failing: "},
		{W{Include: []store.Rule{{Match: "go"}, {Match: "/(?=x)/"}}}, "include[1]", "RE2"},
		{W{Include: []store.Rule{{Match: "/" + strings.Repeat("x{1000}", 100) + "/"}}}, "include[0]", "repeats too much"},
		{W{Exclude: []store.Rule{{Match: " "}}}, "exclude[0]", "empty"},
		{W{Exclude: []store.Rule{{Match: "//"}}}, "exclude[0]", "empty"},
		{W{Exclude: []store.Rule{{Match: "x", Field: "body"}}}, "exclude[0]", `unknown field "body"; use one of title, text`},
		{W{Exclude: []store.Rule{{Match: strings.Repeat("x", 1001)}}}, "exclude[0]", "longer than 1000"},
		{W{Include: make([]store.Rule, 1001)}, "include", "limit is 1000"},
	} {
		got := Check(c.w)
		if len(got) != 1 || got[0].Field != c.field || !strings.Contains(got[0].Message, c.message) || strings.Contains(got[0].Message, sampleToken) {
			t.Errorf("got %v, want %s: %s", got, c.field, c.message)
		}
	}
}

func TestUnknownFormatFailsItsDeliveries(t *testing.T) {
	w := store.Webhook{Format: "irc"}
	if _, err := formatOf(w).request(w, []store.Event{plainEvent()}, sampleTime); err == nil || !strings.Contains(err.Error(), `"irc"`) {
		t.Errorf("got %v", err)
	}
}

func TestServiceReplies(t *testing.T) {
	for _, c := range []struct {
		format string
		code   int
		body   string
		want   hint
	}{
		{"item", 400, "", hint{}},
		{"template", 404, "", hint{}},
		{"slack", 200, "ok", hint{}},
		{"slack", 400, "invalid_payload", hint{final: finalForMessage, reason: "invalid_payload"}},
		{"slack", 400, "invalid_token", hint{final: finalForURL, reason: "invalid_token"}},
		{"slack", 404, "channel_not_found", hint{final: finalForURL, reason: "channel_not_found"}},
		{"slack", 500, "rollup_error", hint{reason: "rollup_error"}},
		{"discord", 429, `{"message":"Slow","retry_after":1.5}`, hint{wait: 1500 * time.Millisecond, reason: "Slow"}},
		{"discord", 429, `{"retry_after":1e300}`, hint{wait: time.Hour}},
		{"discord", 404, `{"message":"Unknown Webhook","code":10015}`, hint{final: finalForURL, reason: "Unknown Webhook"}},
		{"discord", 400, `{"embeds":["0"]}`, hint{final: finalForMessage}},
		{"discord", 400, `{"code":220001}`, hint{final: finalForURL, reason: "the channel is a forum"}},
		{"discord", 502, "<html>", hint{}},
		{"teams", 401, `{"error":{"message":"Bad sig"}}`, hint{final: finalForURL, reason: "Bad sig"}},
		{"teams", 413, "", hint{final: finalForMessage}},
		{"googlechat", 400, `{"error":{"message":"API key not valid."}}`, hint{final: finalForURL, reason: "API key"}},
		{"googlechat", 400, `{"error":{"message":"Too long"}}`, hint{final: finalForMessage, reason: "Too long"}},
		{"mattermost", 501, "", hint{final: finalForURL, reason: "incoming webhooks are turned off"}},
		{"mattermost", 400, `{"id":"web.incoming_webhook.invalid.app_error"}`, hint{final: finalForURL, reason: "Mattermost knows no such webhook"}},
		{"mattermost", 400, `{"id":"web.incoming_webhook.general.app_error"}`, hint{final: finalForMessage, reason: "web.incoming"}},
		{"mattermost", 404, `{"id":"web.incoming_webhook.general.app_error"}`, hint{final: finalForURL, reason: "Mattermost knows no such channel"}},
		{"mattermost", 404, "404 page not found", hint{}},
		{"telegram", 429, `{"parameters":{"retry_after":31}}`, hint{wait: 31 * time.Second}},
		{"telegram", 400, `{"parameters":{"migrate_to_chat_id":-1009}}`, hint{final: finalForURL, reason: "the group has a new id; change chat_id to -1009"}},
		{"telegram", 400, `{"description":"Bad Request: chat not found"}`, hint{final: finalForURL, reason: "Bad Request: chat"}},
		{"telegram", 400, `{"description":"Bad Request: message is too long"}`, hint{final: finalForMessage, reason: "Bad Request: message"}},
		{"ntfy", 429, `{"code":42901}`, hint{}},
		{"ntfy", 429, `{"code":42908,"error":"quota"}`, hint{wait: time.Hour, reason: "quota"}},
		{"ntfy", 403, `{"code":40301,"error":"forbidden"}`, hint{final: finalForURL, reason: "forbidden"}},
		{"ntfy", 404, "404 page not found", hint{}},
		{"gotify", 401, `{"errorDescription":"no token"}`, hint{final: finalForURL, reason: "no token"}},
	} {
		got := formatNamed(c.format).read(c.code, nil, []byte(c.body))
		if got.final != c.want.final || got.wait != c.want.wait || !strings.HasPrefix(got.reason, c.want.reason) {
			t.Errorf("%s %d %s: got %+v, want %+v", c.format, c.code, c.body, got, c.want)
		}
	}
	for remaining, want := range map[string]time.Duration{"0": 2500 * time.Millisecond, "1": 0} {
		header := http.Header{"X-Ratelimit-Remaining": {remaining}, "X-Ratelimit-Reset-After": {"2.5"}}
		if got := discordFormat.read(200, header, nil); got.wait != want {
			t.Errorf("with %s requests left, Discord's success gives %+v", remaining, got)
		}
	}
}

func BenchmarkItemRequest(b *testing.B) {
	w, events := sampleWebhook("item"), []store.Event{plainEvent()}
	events[0].Entry.ContentHTML = strings.Repeat("<p>Now online, with high and low water.</p>", 25)
	b.ReportAllocs()
	for b.Loop() {
		mustRequest(b, w, events...)
	}
}
