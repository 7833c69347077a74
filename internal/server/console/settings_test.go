package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/internal/wire/wiretest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAnUntouchedFormSendsEverySettingBack(t *testing.T) {
	feed := wire.Feed{FeedInput: wiretest.Filled[wire.FeedInput]()}
	sendsBack(t, "feed_form", feedForm{Feed: &feed}, feedValues(feed), feed.FeedInput)
	webhook := wire.Webhook{WebhookInput: wiretest.Filled[wire.WebhookInput]()}
	webhook.Format = "ntfy"
	sendsBack(t, "webhook_form", webhookForm{Webhook: &webhook}, webhookValues(webhook), webhook.WebhookInput)
}

func sendsBack[In wire.Input[In]](t *testing.T, page string, data any, stored url.Values, want In) {
	t.Helper()
	var text strings.Builder
	if err := pages()[page].ExecuteTemplate(&text, "content", view{Data: data, Form: form{Values: stored}, Caller: admin.Local()}); err != nil {
		t.Fatal(err)
	}
	sent := form{Values: submitted(must(html.Parse(strings.NewReader(text.String()))))}
	p := readSettings[In](&sent)
	for _, s := range want.Table() {
		if diff := cmp.Diff(s.Field(&want), s.Field(&p.Values)); diff != "" && !s.FileOnly {
			t.Errorf("%s: %s\n%s", page, s.Key, diff)
		}
	}
	if list := differences(stored, sent.Values); list != nil || sent.Err != nil {
		t.Errorf("%s: it differs in %v, with the error %v", page, list, sent.Err)
	}
}

// submitted returns what a browser would send of a page's inputs.
func submitted(page *html.Node) url.Values {
	attribute := func(n *html.Node, key string) (value string, found bool) {
		i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
		if i < 0 {
			return "", false
		}
		return n.Attr[i].Val, true
	}
	valueOf := func(n *html.Node) string {
		value, found := attribute(n, "value")
		if !found && n.FirstChild != nil {
			return n.FirstChild.Data
		}
		return value
	}
	sent := url.Values{}
	for n := range page.Descendants() {
		name, _ := attribute(n, "name")
		kind, _ := attribute(n, "type")
		_, checked := attribute(n, "checked")
		switch {
		case (kind == "checkbox" || kind == "radio") && !checked:
		case n.DataAtom == atom.Input, n.DataAtom == atom.Textarea:
			sent.Add(name, valueOf(n))
		case n.DataAtom == atom.Select:
			var chosen string // Each first option is the empty one.
			for option := range n.Descendants() {
				if _, selected := attribute(option, "selected"); selected {
					chosen = valueOf(option)
				}
			}
			sent.Add(name, chosen)
		}
	}
	return sent
}

func TestAnEditCannotEraseAnother(t *testing.T) {
	s, v := signedInAdmin(t)
	c := admin.Local()
	feed, webhook := s.follow(c)
	feedForm, webhookForm := v.get("/feeds/1/edit"), v.get("/webhooks/1/edit")
	must(s.admin.UpdateFeed(t.Context(), c, "1", wire.FeedPatch{
		Given:  []string{"tags"},
		Values: wire.FeedInput{Feed: model.Feed{Tags: []string{"theirs"}}},
	}))
	must(s.admin.UpdateWebhook(t.Context(), c, "1", wire.WebhookPatch{
		Given:  []string{"label"},
		Values: wire.WebhookInput{Webhook: model.Webhook{Label: "theirs"}},
	}))

	for _, edit := range []struct {
		form   reply
		inputs []string
	}{
		{feedForm, []string{"url", feed.URL, "tags", ""}},
		{webhookForm, []string{"url", webhook.URL, "label", "", "format", "item", "allFeeds", "true", "events", "item.created"}},
	} {
		inputs := append(edit.inputs, "name", "mine", "allowPrivate", "true")
		conflict := v.submit(edit.form, edit.form.path, inputs...)
		v.expect(conflict, http.StatusPreconditionFailed, "changed elsewhere", "<code>theirs</code>", `value="mine"`)
		v.refute(conflict, "<dt>url", "<dt>etag")
		v.refute(v.expect(v.get(edit.form.path), http.StatusOK, "theirs"), "mine")
		v.expect(v.submit(conflict, edit.form.path, inputs...), http.StatusOK, "Saved.", "mine")
	}
}

func TestCredentialsMoveOnlyWhenAskedTo(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "pipeline", Headers: map[string]string{"X-Key": "k"}}})
	v.refute(v.get("/webhooks/1/edit"), "keepCredentials")
	inputs := []string{"name", "pipeline", "url", s.publisher, "headers", "X-Key: ***", "allowPrivate", "true", "events", "item.created"}
	v.expect(v.post("/webhooks/1/edit", inputs...), http.StatusBadRequest, `name="keepCredentials"`)
	v.expect(v.post("/webhooks/1/edit", append(inputs, "keepCredentials", "true")...), http.StatusOK, "Saved.")
}

func TestRulesAreSpeltAsInTheCLI(t *testing.T) {
	f := form{Values: map[string][]string{
		"exclude":       {"Title:Sponsored", "title:ad", "text: a memoir"},
		"exclude.field": {"", "", "title"},
		"exclude.tag":   {"", "news", ""},
	}}
	want := []wire.Rule{{Match: "Sponsored", Field: "title"}, {Match: "ad", Field: "title", Tag: "news"}, {Match: "text: a memoir", Field: "title"}}
	if diff := cmp.Diff(want, f.rules("exclude")); diff != "" {
		t.Error(diff)
	}

	_, v := signedInAdmin(t)
	const literal = `{"match":"author: unknown"}`
	refused := v.post("/webhooks/new", "url", "https://example.org/", "events", "item.created", "exclude", literal, "exclude", "feed=:ad")
	v.expect(refused, http.StatusBadRequest, "name after feed= is missing", literal)
	if shown := refused.find(`value="([^"]*)"[^>]*aria-invalid`); shown != "feed=:ad" {
		t.Errorf("the row at fault is %q", shown)
	}
}

func TestLiteralWordsSurviveAnEdit(t *testing.T) {
	want := []wire.Rule{{Match: "author: unknown"}, {Match: "tag=a:b", Field: "title"}}
	f := form{Values: webhookValues(wire.Webhook{WebhookInput: wire.WebhookInput{Exclude: want}})}
	if diff := cmp.Diff(want, f.rules("exclude")); diff != "" {
		t.Error(diff)
	}
}
