package console

import (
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
)

func TestAnUntouchedFormSendsEverySettingBack(t *testing.T) {
	feed := wire.Feed{FeedInput: wiretest.Filled[wire.FeedInput]()}
	sendsBack(t, "feed_form", feedForm{Feed: &feed}, feedValues(feed), feed.FeedInput)
	webhook := wire.Webhook{WebhookInput: wiretest.Filled[wire.WebhookInput]()}
	webhook.Format = "ntfy"
	sendsBack(t, "webhook_form", webhook, webhookValues(webhook), webhook.WebhookInput)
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
			for option := range n.ChildNodes() {
				if _, selected := attribute(option, "selected"); selected {
					chosen = valueOf(option)
				}
			}
			sent.Add(name, chosen)
		}
	}
	return sent
}
