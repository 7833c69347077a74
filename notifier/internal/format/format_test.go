package format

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

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

var updateGolden = flag.Bool("update", false, "rewrite testdata/golden")

func mustRequest(t interface{ Fatal(...any) }, w model.Webhook, events ...model.Event) Request {
	r, err := Of(w).Render(w, Message{Events: events}, formattest.Time)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGoldenPayloads(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			var all bytes.Buffer
			write := func(title string, w model.Webhook, m Message) {
				r := mustRender(t, w, m)
				fmt.Fprintf(&all, "-- %s --\n%s %s\n", title, r.Method, r.URL)
				if err := r.Header.Write(&all); err != nil {
					t.Fatal(err)
				}
				if r.Mail != nil {
					all.WriteString(r.Mail.Text)
				} else if err := json.Indent(&all, r.Body, "", " "); err != nil {
					t.Fatal(err)
				}
				all.WriteString("\n\n")
			}
			w := formattest.Webhook(name)
			for _, sample := range formattest.Samples() {
				write(sample.Name, w, Message{Events: []model.Event{sample.Event}})
			}
			for _, digest := range Of(w).Split(w, formattest.Digest()) {
				write("digest", w, Message{Events: digest, Digest: true})
			}
			if Of(w).markup != nil {
				w.Text = "{{.Feed.Title}}:\n{{.Title}} {{.URL}}"
				write("text", w, Message{Events: []model.Event{formattest.Event()}})
			}
			if Of(w).isForPeople() {
				w.Text, w.Content = "", model.ContentFull
				write("full", w, Message{Events: []model.Event{formattest.EventWith(formattest.ReleaseNotes)}})
				w.Content = model.ContentNone
				write("none", w, Message{Events: []model.Event{formattest.Event()}})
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
	for _, unit := range []string{formattest.LongUnit, `é😀\\*&`, `é😀\\*&amp;`, "é😀*&amp;", "é😀∗&amp;", "é😀∗&", "a&amp;", "a&"} {
		for _, run := range regexp.MustCompile("(?:"+regexp.QuoteMeta(unit)+"){5,}").FindAllString(s, -1) {
			s = strings.Replace(s, run, fmt.Sprintf("«%d × %s»", len(run)/len(unit), unit), 1)
		}
	}
	return strings.NewReplacer("\r", "", zeroWidth, `\u200b`, "\u202e", `\u202e`).Replace(s)
}

func TestOwnHeadersCannotReplaceSignatures(t *testing.T) {
	for _, name := range []string{"item", "template", "slashfeed", "miniflux"} {
		w := formattest.Webhook(name)
		want := mustRequest(t, w, formattest.Event()).Header
		w.Headers = map[string]string{"authorization": "Bearer x"}
		for header := range want {
			if header != "Content-Type" {
				w.Headers[strings.ToLower(header)] = "forged"
			}
		}
		want.Set("Authorization", "Bearer x")
		if diff := cmp.Diff(want, mustRequest(t, w, formattest.Event()).Header); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got := Check(w); len(got) != len(w.Headers)-1 {
			t.Errorf("%s: Check reports %v of %v", name, got, w.Headers)
		}
	}
}

func TestRotationOverlap(t *testing.T) {
	for name, newSignsAtOnce := range map[string]bool{"item": true, "template": true, "slashfeed": false, "miniflux": false} {
		w := formattest.Webhook(name)
		before := mustRequest(t, w, formattest.Event())
		w.Secret, w.OldSecret = NewSecret(name), w.Secret
		verifies := func(secret string) bool {
			r := mustRequest(t, w, formattest.Event())
			return signature.Verify(secret, r.Header, r.Body, formattest.Time) == nil
		}

		w.OldSecretUntil = formattest.Time.Add(time.Second)
		if !verifies(w.OldSecret) || verifies(w.Secret) != newSignsAtOnce {
			t.Errorf("%s during the overlap: old %v, new %v", name, verifies(w.OldSecret), verifies(w.Secret))
		}
		_, old, _ := strings.Cut(before.Header.Get("Feedlatch-Signature"), ",")
		if got := mustRequest(t, w, formattest.Event()).Header.Get("Feedlatch-Signature"); !strings.HasSuffix(got, old) {
			t.Errorf("%s: the old signature is not last in %s", name, got)
		}
		w.OldSecretUntil = formattest.Time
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
		"https://social.example.org/api/v1/statuses":                     "mastodon",
		"https://social.example.org/api/v1/statuses/1":                   "item",
		"https://ntfy.sh/news":                                           "ntfy",
		"https://ntfy.example.org/news":                                  "ntfy",
		"https://gotify.example.org/message?token=x":                     "gotify",
		"https://example.org/hooks/slack":                                "item",
		"://":                                                            "item",
	} {
		if got := Detect(url); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func TestShownRequestsHoldNoSecret(t *testing.T) {
	for _, name := range Names() {
		w := formattest.Webhook(name)
		w.Headers = map[string]string{"X-Key": formattest.Token}
		r, err := Show(w, Message{Events: []model.Event{formattest.Event()}})
		shown := fmt.Sprintf("%s %s %v %s", DisplayURL(w), r.URL, r.Header, r.Body)
		if err != nil || strings.Contains(shown, formattest.Token) || strings.Contains(shown, "Signature") ||
			r.Header.Get("X-Key") != "***" || !strings.Contains(shown, "Tide tables") {
			t.Errorf("%s: %s, %v", name, shown, err)
		}
	}
	for url, want := range map[string]string{
		"https://u:p@example.org/hook?token=x&a=b": "https://***@example.org/hook?token=***&a=b",
		"https://hooks.slack.com/services/T/B/x":   "https://hooks.slack.com/***",
	} {
		if got := DisplayURL(model.Webhook{URL: url}); got != want {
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
		w := model.Webhook{Format: c.format, URL: c.pasted}
		if r := mustRequest(t, w, formattest.Event()); r.URL != c.posted || !bytes.Contains(r.Body, []byte(c.inBody)) || Check(w) != nil {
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
		{"mastodon", "visibility", "Unlisted", `"visibility":"unlisted"`},
		{"mastodon", "language", "nb", `"language":"nb"`},
		{"mastodon", "content_warning", "Tides", `"spoiler_text":"Tides"`},
		{"gotify", "priority", "0", `"priority":0`},
		{"gotify", "priority", "default", `/77","extras"`},
	} {
		w := formattest.Webhook(c.format)
		w.URL, w.Options = strings.TrimSuffix(w.URL, "?thread_id=456"), map[string]string{c.option: c.value}
		if r := mustRequest(t, w, formattest.Event()); !bytes.Contains(r.Body, []byte(c.inBody)) || Check(w) != nil {
			t.Errorf("%s %s=%s: %s; %v", c.format, c.option, c.value, r.Body, Check(w))
		}
	}
}

func TestCheck(t *testing.T) {
	for _, name := range Names() {
		if problems := Check(formattest.Webhook(name)); problems != nil {
			t.Errorf("%s: %v", name, problems)
		}
	}
	type W = model.Webhook
	for _, c := range []struct {
		w              W
		field, message string
	}{
		{W{Format: "irc"}, "format", `unknown format "irc"; use one of item, slashfeed`},
		{W{Options: map[string]string{"priority": "1"}}, "options.priority", "format item has no options"},
		{W{Format: "ntfy", URL: "https://n.example/a", Options: map[string]string{"prio": "1"}}, "options.prio", `"prio"; format ntfy has icon, priority, tags`},
		{W{Format: "ntfy", URL: "https://n.example/a", Options: map[string]string{"priority": "6"}}, "options.priority", "must be 1 to 5"},
		{W{Format: "discord", Options: map[string]string{"role": "@everyone"}}, "options.role", "numeric id"},
		{W{Format: "discord", Options: map[string]string{"username": "My DisCord news"}}, "options.username", `without "discord" or "clyde"`},
		{W{Format: "discord", Options: map[string]string{"tags": "news"}}, "options.tags", "numeric ids"},
		{W{Format: "ntfy", URL: "https://n.example/"}, "url", "must end in a topic"},
		{W{Format: "ntfy", URL: "https://n.example/T0KEN!"}, "url", "must end in a topic"},
		{W{Format: "telegram", URL: "https://t.example/botT0KEN/sendMessage"}, "url", "names no chat"},
		{W{Format: "telegram", URL: "https://t.example/T0KEN?chat_id=1"}, "url", "names no bot"},
		{W{Format: "telegram", URL: "https://t.example/botT0KEN?chat_id=news"}, "url", "chat_id must be"},
		{W{Format: "gotify", URL: "https://g.example/message"}, "url", "no application token"},
		{W{Format: "matrix", URL: "https://m.example/_matrix/client/v3/rooms/#news:m.example/send/m.room.message"}, "url", "room's id"},
		{W{Format: "matrix", URL: "https://m.example/_matrix/client/v3/rooms/!a:m.example/send/m.room.message"}, "url", "no access token"},
		{W{Format: "mastodon", URL: "https://m.example/@news?access_token=T0KEN"}, "url", "/api/v1/statuses"},
		{W{Format: "mastodon", URL: "https://m.example/api/v1/statuses"}, "url", "no access token"},
		{W{Format: "mastodon", URL: "https://m.example/api/v1/statuses?access_token=x", Headers: map[string]string{"idempotency-key": "1"}}, "headers.idempotency-key", "itself"},
		{W{Content: model.ContentFull}, "content", "format item always gets the whole entry"},
		{W{Format: "template", Template: "1", Content: model.ContentNone}, "content", "mastodon, mail"},
		{W{Text: "{{.Title}}"}, "text", "text is for slack, discord"},
		{W{Format: "slack", Text: "{{.Titel}}"}, "text", "field Titel; an example is"},
		{W{Format: "slack", Text: " "}, "text", "empty"},
		{W{Format: "slack", Text: "{{range 1000000}}{{end}}x"}, "text", "too much work"},
		{W{Format: "slack", Text: strings.Repeat("x", 4001)}, "text", "longer than 4000"},
		{W{Format: "discord", Text: strings.Repeat("x", 2001)}, "text", "too long for the service"},
		{W{Format: "telegram", URL: "https://t.example/bot1?chat_id=1", Text: "<b>{{.Title}}"}, "text", "<b> is not closed"},
		{W{Format: "telegram", URL: "https://t.example/bot1?chat_id=1", Text: "{{.Title}}<br>"}, "text", "<br> is not among"},
		{W{Format: "telegram", URL: "https://t.example/bot1?chat_id=1", Text: "1 < 2"}, "text", "&lt;"},
		{W{Format: "teams", Mentions: []model.Mention{{Who: "x"}}}, "mentions", "mentions are for slack"},
		{W{Format: "discord", Mentions: []model.Mention{{Who: "everyone"}}}, "mentions[0].mention", "numeric id of a role"},
		{W{Format: "slack", Mentions: make([]model.Mention, 21)}, "mentions", "limit is 20"},
		{W{Format: "slack", EditUpdates: true}, "updates", "use discord, telegram, matrix"},
		{W{Format: "discord", EditUpdates: true}, "updates", "item.updated"},
		{W{Method: "PUT"}, "method", "only format template"},
		{W{Format: "template", Template: "1", Method: "GET"}, "method", "POST, PUT or PATCH"},
		{W{Secret: "T0KEN\n"}, "secret", "line break"},
		{W{SecretGiven: true}, "secret", "empty"},
		{W{Template: "{}"}, "template", "set the format to template"},
		{W{ContentType: "text/plain"}, "content_type", "only format template"},
		{W{Format: "template"}, "template", "needs a template"},
		{W{Format: "template", Template: "x", ContentType: "json"}, "content_type", "not a content type"},
		{W{Format: "template", Template: "New: {{.Title}}"}, "template", "not JSON"},
		{W{Format: "template", Template: "{{.Titel}}"}, "template", "line 1: can't evaluate field Titel"},
		{W{Format: "template", Template: "{{(index .Media 0).URL}}"}, "template", "nothing but a title"},
		{W{Format: "template", Template: `{{if .Alert.Reason}}{{.Why}}{{end}}1`, Events: []model.EventType{model.FeedFailing}}, "template", "for feed.failing: "},
	} {
		got := Check(c.w)
		if len(got) != 1 || got[0].Field != c.field || !strings.Contains(got[0].Message, c.message) || strings.Contains(got[0].Message, formattest.Token) {
			t.Errorf("got %v, want %s: %s", got, c.field, c.message)
		}
	}
}

func TestUnknownFormatFailsItsDeliveries(t *testing.T) {
	w := model.Webhook{Format: "irc"}
	if _, err := Of(w).Render(w, Message{Events: []model.Event{formattest.Event()}}, formattest.Time); err == nil || !strings.Contains(err.Error(), `"irc"`) {
		t.Errorf("got %v", err)
	}
}

func TestServiceReplies(t *testing.T) {
	for _, c := range []struct {
		format string
		code   int
		body   string
		want   Hint
	}{
		{"item", 400, "", Hint{}},
		{"template", 404, "", Hint{}},
		{"slack", 200, "ok", Hint{}},
		{"slack", 400, "invalid_payload", Hint{Final: FinalForMessage, Reason: "invalid_payload"}},
		{"slack", 400, "invalid_token", Hint{Final: FinalForURL, Reason: "invalid_token"}},
		{"slack", 404, "channel_not_found", Hint{Final: FinalForURL, Reason: "channel_not_found"}},
		{"slack", 500, "rollup_error", Hint{Reason: "rollup_error"}},
		{"discord", 429, `{"message":"Slow","retry_after":1.5}`, Hint{Wait: 1500 * time.Millisecond, Reason: "Slow"}},
		{"discord", 429, `{"retry_after":1e300}`, Hint{Wait: time.Hour}},
		{"discord", 404, `{"message":"Unknown Webhook","code":10015}`, Hint{Final: FinalForURL, Resend: true, Reason: "Unknown Webhook"}},
		{"discord", 400, `{"embeds":["0"]}`, Hint{Final: FinalForMessage, Resend: true}},
		{"discord", 400, `{"code":220001}`, Hint{Final: FinalForURL, Resend: true, Reason: "the channel is a forum"}},
		{"discord", 400, `{"code":220003}`, Hint{Final: FinalForURL, Resend: true, Reason: "the channel is not a forum"}},
		{"discord", 400, `{"code":40067}`, Hint{Final: FinalForURL, Resend: true, Reason: "the forum requires a tag"}},
		{"discord", 400, `{"code":50035,"errors":{"username":{"_errors":[]}}}`, Hint{Final: FinalForURL, Resend: true, Reason: "Discord refuses the option username"}},
		{"discord", 502, "<html>", Hint{}},
		{"teams", 401, `{"error":{"message":"Bad sig"}}`, Hint{Final: FinalForURL, Reason: "Bad sig"}},
		{"teams", 200, "1", Hint{}},
		{"teams", 200, formattest.TeamsFailure(429), Hint{Status: 429}},
		{"teams", 200, formattest.TeamsFailure(413), Hint{Status: 413, Final: FinalForMessage}},
		{"teams", 200, formattest.TeamsFailure(403), Hint{Status: 403, Final: FinalForURL}},
		{"teams", 200, "Webhook message delivery failed with error: Error contacting Microsoft Teams endpoint", Hint{Status: 502}},
		{"teams", 413, "", Hint{Final: FinalForMessage}},
		{"googlechat", 400, `{"error":{"message":"API key not valid."}}`, Hint{Final: FinalForURL, Reason: "API key"}},
		{"googlechat", 400, `{"error":{"message":"Too long"}}`, Hint{Final: FinalForMessage, Reason: "Too long"}},
		{"mattermost", 501, "", Hint{Final: FinalForURL, Reason: "incoming webhooks are turned off"}},
		{"mattermost", 400, `{"id":"web.incoming_webhook.invalid.app_error"}`, Hint{Unavailable: true, Reason: "web.incoming"}},
		{"mattermost", 400, `{"id":"web.incoming_webhook.general.app_error"}`, Hint{Unavailable: true, Reason: "web.incoming"}},
		{"mattermost", 400, `{"id":"web.incoming_webhook.decode.app_error"}`, Hint{Final: FinalForMessage, Reason: "web.incoming"}},
		{"mattermost", 404, `{"id":"web.incoming_webhook.general.app_error"}`, Hint{Final: FinalForURL, Reason: "Mattermost knows no such channel"}},
		{"mattermost", 404, "404 page not found", Hint{}},
		{"telegram", 429, `{"parameters":{"retry_after":31}}`, Hint{Wait: 31 * time.Second}},
		{"telegram", 400, `{"parameters":{"migrate_to_chat_id":-1009}}`, Hint{Final: FinalForURL, Reason: "the group has a new id; change chat_id to -1009"}},
		{"telegram", 400, `{"description":"Bad Request: chat not found"}`, Hint{Final: FinalForURL, Reason: "Bad Request: chat"}},
		{"telegram", 400, `{"description":"Bad Request: message is too long"}`, Hint{Final: FinalForMessage, Reason: "Bad Request: message"}},
		{"telegram", 400, `{"description":"Bad Request: CHAT_RESTRICTED"}`, Hint{Final: FinalForURL}},
		{"telegram", 400, `{"description":"Bad Request: WEBPAGE_URL_INVALID"}`, Hint{Final: FinalForMessage, Resend: true}},
		{"matrix", 429, `{"errcode":"M_LIMIT_EXCEEDED","retry_after_ms":2500}`, Hint{Wait: 2500 * time.Millisecond}},
		{"matrix", 400, `{"errcode":"M_UNSUPPORTED_ROOM_VERSION","error":"missing room info"}`, Hint{Final: FinalForURL, Resend: true, Reason: "M_UNSUPPORTED_ROOM_VERSION"}},
		{"matrix", 401, `{"errcode":"M_UNKNOWN_TOKEN","error":"Invalid token"}`, Hint{Final: FinalForURL, Resend: true, Reason: "M_UNKNOWN_TOKEN: Invalid"}},
		{"matrix", 401, formattest.MatrixTokenExpired, Hint{Final: FinalForURL, Resend: true, Reason: "M_UNKNOWN_TOKEN: Token is not active; the access token has expired"}},
		{"matrix", 400, `{"errcode":"M_BAD_JSON"}`, Hint{Final: FinalForMessage, Resend: true}},
		{"teams", 400, `{"error":{"code":"InvalidRequestContent"}}`, Hint{Final: FinalForMessage}},
		{"discord", 403, `{"code":240000}`, Hint{Final: FinalForMessage, Resend: true}},
		{"matrix", 404, "404 page not found", Hint{}},
		{"ntfy", 429, `{"code":42901}`, Hint{}},
		{"ntfy", 429, `{"code":42908,"error":"quota"}`, Hint{Wait: time.Hour, Reason: "quota"}},
		{"ntfy", 403, `{"code":40301,"error":"forbidden"}`, Hint{Final: FinalForURL, Reason: "forbidden"}},
		{"ntfy", 404, "404 page not found", Hint{}},
		{"mastodon", 401, `{"error":"The access token was revoked"}`, Hint{Final: FinalForURL, Reason: "The access token"}},
		{"mastodon", 403, `{"error":"This action is outside the authorized scopes"}`, Hint{Final: FinalForURL, Reason: "This action is outside the authorized scopes; give"}},
		{"mastodon", 404, `{"error":"Record not found"}`, Hint{Reason: "Record"}},
		{"mastodon", 422, `{"error":"Validation failed: Text can't be blank"}`, Hint{Final: FinalForMessage, Reason: "Validation"}},
		{"mastodon", 422, `{"error":"This method requires an authenticated user"}`, Hint{Final: FinalForURL}},
		{"mastodon", 503, `{"error":"There was a temporary problem"}`, Hint{Reason: "There was"}},
		{"gotify", 401, `{"errorDescription":"no token"}`, Hint{Final: FinalForURL, Reason: "no token"}},
	} {
		got := named(c.format).Read(c.code, nil, []byte(c.body))
		if strings.HasPrefix(got.Reason, c.want.Reason) {
			got.Reason = c.want.Reason
		}
		if !cmp.Equal(got, c.want) {
			t.Errorf("%s %d %s: got %+v, want %+v", c.format, c.code, c.body, got, c.want)
		}
	}
	for remaining, want := range map[string]time.Duration{"0": 2500 * time.Millisecond, "1": 0} {
		header := http.Header{"X-Ratelimit-Remaining": {remaining}, "X-Ratelimit-Reset-After": {"2.5"}}
		if got := discordFormat.Read(200, header, nil); got.Wait != want {
			t.Errorf("with %s requests left, Discord's success gives %+v", remaining, got)
		}
	}
}

func BenchmarkItemRequest(b *testing.B) {
	w, events := formattest.Webhook("item"), []model.Event{formattest.Event()}
	events[0].Entry.ContentHTML = strings.Repeat("<p>Now online, with high and low water.</p>", 25)
	b.ReportAllocs()
	for b.Loop() {
		mustRequest(b, w, events...)
	}
}
