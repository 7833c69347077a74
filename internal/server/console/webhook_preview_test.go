package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

func (v *visitor) preview(form ...string) (p messagePreview) {
	v.t.Helper()
	check(json.Unmarshal([]byte(v.expect(v.post("/webhooks/preview", form...), http.StatusOK).body), &p))
	return p
}

// numbering matches what an event gets only when it is stored: its id, its numbers and its time.
var numbering = regexp.MustCompile(`evt_\w+|"(id|number|hash|created_?[aA]t|changed_at|timestamp)":("[^"]*"|\d+)`)

// unnumbered also masks the token, as a preview does.
func unnumbered(body string) string {
	return numbering.ReplaceAllString(strings.ReplaceAll(body, "T0KEN", "***"), "$1")
}

// messageForms returns the inputs of each kind of message that a format takes.
func messageForms(format string) (forms [][]string) {
	service := serviceOf(format)
	usual := []string{"name", "chat", "url", service.url, "format", format, "events", "item.created", "allFeeds", "true"}
	if format == "template" {
		usual = append(usual, "template", `{"text": "{{.Title}}"}`)
	}
	if service.mention != "" {
		usual = append(usual, "mentions", "storm", "mentions.who", service.mention)
	}
	takes := func(w model.Webhook, setting string) bool {
		w.Format, w.URL = format, service.url
		return !strings.Contains(fmt.Sprint(notifier.Check(w)), "{"+setting)
	}
	forms = append(forms, usual)
	if takes(model.Webhook{Text: "x"}, "text") {
		forms = append(forms, append([]string{"text", "New: {{.Title}} {{.URL}}"}, usual...))
	}
	for _, content := range []string{"full", "none"} {
		if takes(model.Webhook{Content: content}, "content") {
			forms = append(forms, append([]string{"content", content}, usual...))
		}
	}
	return forms
}

func (w *world) nextBody() string {
	select {
	case body := <-w.received:
		return body
	case mail := <-w.relay.Mails:
		_, parts, _ := bytes.Cut(mail.Data, []byte("\r\n\r\n"))
		return strings.ReplaceAll(string(must(io.ReadAll(quotedprintable.NewReader(bytes.NewReader(parts))))), "\r\n", "\n")
	case <-time.After(time.Minute):
		w.t.Fatal("nothing was sent")
		return ""
	}
}

func TestEachFormatsPreviewIsWhatIsSent(t *testing.T) {
	for _, format := range notifier.Formats() {
		for i, form := range messageForms(format) {
			t.Run(fmt.Sprint(format, i), func(t *testing.T) {
				w := newWorld(t)
				v, mention := w.browser, serviceOf(format).mention
				if takes := !strings.Contains(fmt.Sprint(notifier.Check(model.Webhook{Format: format, Mentions: make([]model.Mention, 1)})), "cannot mention"); takes && mention == "" {
					t.Fatal("give its service someone to mention")
				}
				v.expect(v.post("/feeds/new", "name", "harbour", "url", w.publisher+"/posts.json", "add", "true"), http.StatusOK, "Added")
				v.expect(v.post("/webhooks/new", form...), http.StatusOK, "Added")
				w.posts = nil
				w.publish("A *storm* & <fog>", "https://example.org/storm")
				added := v.preview(form...)
				edited := v.preview(append(v.get("/webhooks/1/edit").pairs(), "webhook", "1")...)

				w.run(w.send)
				v.post("/feeds/1/poll")
				sent := w.nextBody()
				same := func(what, shown string) {
					t.Helper()
					if format == "mail" && shown != "" && strings.Contains(sent, shown) {
						return // The mail has its HTML too.
					}
					if unnumbered(shown) != unnumbered(sent) {
						t.Errorf("%s shows\n%s\nbut this was sent:\n%s", what, shown, sent)
					}
				}
				same("the form for adding", added.Body)
				same("the form for editing", edited.Body)
				if !strings.Contains(added.Message, mention) || !strings.Contains(added.Message, "storm") {
					t.Errorf("the message lacks the entry or %q: %+v", mention, added)
				}
				if mention == "" {
					return
				}
				id := must(w.admin.Deliveries(admin.Local(), wire.DeliveryQuery{})).Data[0].ID
				v.expect(v.get("/deliveries/"+id), http.StatusOK)
				same("the delivery", string(must(w.admin.Delivery(admin.Local(), "", id)).Payload))

				var dryRun wire.TestResult
				check(json.Unmarshal([]byte(w.client.send(http.MethodPost, "/v1/webhooks/chat/ping", "application/json", `{"feed": "harbour", "dryRun": true}`).body), &dryRun))
				w.client.send(http.MethodPost, "/v1/webhooks/chat/ping", "application/json", `{"feed": "harbour"}`)
				sent = w.nextBody()
				same("a dry run", dryRun.Request.Body)
			})
		}
	}
}

// pairs returns what a page's form would send.
func (r reply) pairs() (pairs []string) {
	for name, values := range r.inputs() {
		for _, value := range values {
			pairs = append(pairs, name, value)
		}
	}
	return pairs
}

func TestThePreviewHasTheNewestEntryOfAWorkingFeed(t *testing.T) {
	w := newWorld(t)
	v := w.browser
	expect := func(title string, more ...string) {
		t.Helper()
		p := v.preview(append(more, "format", "slack", "text", "{{.Title}}", "allFeeds", "true")...)
		if !strings.Contains(p.Message+p.Caption, title) || p.Wrong {
			t.Errorf("want %q, got %+v", title, p)
		}
	}
	expect("Add a feed")
	v.expect(v.post("/feeds/new", "name", "a-broken", "url", w.publisher+"/gone", "add", "force"), http.StatusOK, "Added")
	expect("No feed has an entry to show")
	w.network.Handle("fading.example", http.HandlerFunc(w.servePosts))
	v.post("/feeds/new", "name", "b-fading", "url", "https://fading.example/posts.json", "add", "true")
	v.post("/feeds/new", "name", "harbour", "url", w.publisher+"/posts.json", "add", "true")
	w.network.Handle("fading.example", http.NotFoundHandler())
	expect("Tide tables")

	w.posts = nil
	w.publish("Fog warning", "https://example.org/fog")
	expect("Tide tables") // Typing does not ask the site again.
	expect("Fog warning", "fresh", "true")
	w.posts = nil
	w.publish("Gale warning", "https://example.org/gale")
	v.post("/feeds/harbour/poll")
	expect("Gale warning")
}

func TestThePreviewHasTheFullText(t *testing.T) {
	w := newWorld(t)
	w.network.Handle("example.org", http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(reply, "<!doctype html><title>Tide tables</title><main><p>High water is at noon on every day of the month.</p></main>")
	}))
	w.browser.post("/feeds/new", "url", w.publisher+"/posts.json", "article.select", "main", "add", "true")
	if p := w.browser.preview("format", "item"); !strings.Contains(p.Message, "High water is at noon") {
		t.Errorf("got %+v", p)
	}
}

func TestThePreviewSaysWhatWouldNotBeSent(t *testing.T) {
	w := newWorld(t)
	v := w.browser
	v.post("/feeds/new", "name", "harbour", "url", w.publisher+"/posts.json", "add", "true")
	v.post("/webhooks/new", "name", "first", "url", services["slack"].url, "allFeeds", "true", "events", "item.created")
	const sent, withheld = "As it would be sent for “Tide tables", "Nothing would be sent for “Tide tables"
	for _, c := range []struct{ input, value, begins, says string }{
		{"exclude", "fog", sent, ""},
		{"dedupe", "7d", sent, ""},
		{"limit", "10/1h", sent, "go together as a digest"},
		{"exclude", "tide", withheld, `Exclude rule "tide"`},
		{"include", "fog", withheld, "include rule"},
		{"fallback", "true", withheld, `webhook "first"`},
		{"exclude", "/(/", "As it would look", "not known until this is mended"},
	} {
		p := v.preview("format", "slack", "allFeeds", "true", "events", "item.created", c.input, c.value)
		if !strings.HasPrefix(p.Caption, c.begins) || !strings.Contains(p.Caption, c.says) || !strings.Contains(p.Message, "Tide tables") {
			t.Errorf("with %s %s: %+v", c.input, c.value, p)
		}
	}
}

func TestEachFormatsPreviewOfADigestIsWhatIsSent(t *testing.T) {
	long.Only(t)
	for _, format := range notifier.Formats() {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t)
			v := w.browser
			form := append(messageForms(format)[0], "digest", "1s")
			v.post("/feeds/new", "name", "harbour", "url", w.publisher+"/posts.json", "add", "true")
			v.expect(v.post("/webhooks/new", form...), http.StatusOK, "Added")
			w.posts = nil
			w.publish("A storm", "https://example.org/storm")
			p := v.preview(form...)
			if !strings.Contains(p.Caption, "as a digest") {
				t.Errorf("the caption is %q", p.Caption)
			}

			w.run(w.send)
			v.post("/feeds/1/poll")
			sent := w.nextBody()
			if unnumbered(p.Body) != unnumbered(sent) && (format != "mail" || p.Body == "" || !strings.Contains(sent, p.Body)) {
				t.Errorf("the form shows\n%s\nbut this was sent:\n%s", p.Body, sent)
			}
		})
	}
}

func TestAPreviewAndATestSayThatTheArticleIsMissing(t *testing.T) {
	const missing = "only the feed's own text"
	for _, c := range []struct {
		fullText bool
		code     int
		warns    bool
	}{{true, http.StatusInternalServerError, true}, {true, http.StatusOK, false}, {false, http.StatusInternalServerError, false}} {
		s, v := signedInAdmin(t)
		page := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.code)
			fmt.Fprint(w, "<!doctype html><article>", strings.Repeat("<p>The ferries leave the harbour each morning, with the tide, and return at dusk.</p>", 12))
		}))
		s.posts = nil
		s.publish("Ferries", page+"/posts/ferries")
		s.follow(admin.Local())
		must(s.store.UpdateFeed(1, func(f *model.Feed) error {
			f.FullText = c.fullText
			return nil
		}))
		caption := v.preview("url", services["slack"].url, "format", "slack", "events", "item.created", "allFeeds", "true").Caption
		test := must(s.admin.TestWebhook(t.Context(), admin.Local(), "pipeline", wire.Test{Feed: "harbour", DryRun: true}))
		if strings.Contains(caption, missing) != c.warns || strings.Contains(fmt.Sprint(test.Warnings), missing) != c.warns {
			t.Errorf("%+v: the caption is %q, and a test warns of %q", c, caption, test.Warnings)
		}
		if c.warns && !strings.Contains(caption, "500") {
			t.Errorf("the caption does not name the cause: %q", caption)
		}
	}
}
