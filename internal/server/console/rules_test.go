package console

import (
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestClearingAConditionKeepsTheRestOfItsRule(t *testing.T) {
	f := form{Values: map[string][]string{
		"include": {"fog", "", ""}, "include.tag": {"", "sea", ""},
		"include.1.and": {"", "gale"}, "include.1.and.field": {"", "text"}, "include.2.and": {""},
	}}
	want := []wire.Rule{{Match: "fog"}, {Match: "gale", Field: "text", Tag: "sea"}}
	if diff := cmp.Diff(want, f.rules("include")); diff != "" {
		t.Error(diff)
	}
}

func TestWordsBesideAVersionMustMatchToo(t *testing.T) {
	f := form{Values: map[string][]string{
		"mentions": {"openssl", "fog"}, "mentions.field": {"major", ""}, "mentions.tag": {"sea"}, "mentions.who": {"here", "all"},
		"mentions.1.and": {"title:gale"}, "mentions.1.and.field": {"patch"},
	}}
	want := []wire.Mention{
		{All: []wire.Rule{{Match: "openssl"}, {Version: "major"}}, Tag: "sea", Mention: "here"},
		{All: []wire.Rule{{Match: "fog"}, {Match: "gale", Field: "title"}, {Version: "patch"}}, Mention: "all"},
	}
	if diff := cmp.Diff(want, f.mentions("mentions")); diff != "" {
		t.Error(diff)
	}
}

func TestTheMemberAtFaultIsMarked(t *testing.T) {
	_, v := signedInAdmin(t)
	refused := v.post("/webhooks/new", "url", "https://example.org/", "events", "item.created",
		"exclude", "", "exclude", "fog", "exclude.1.and", "", "exclude.1.and", "/(/")
	v.expect(refused, http.StatusBadRequest, "RE2")
	if shown := refused.find(`name="exclude.0.and" value="([^"]*)"[^>]*aria-invalid`); shown != "/(/" {
		t.Errorf("the condition at fault is %q", shown)
	}
}

func TestFullFiltersFitInAForm(t *testing.T) {
	f := form{Values: webhookValues(wire.Webhook{WebhookInput: wire.WebhookInput{Exclude: slices.Repeat([]wire.Rule{{Match: "ad"}}, 1000)}})}
	inputs := 0
	for _, row := range f.WebhookControls().Named("exclude").Rows {
		inputs += 2 + 2*len(row.Conditions) + 2*len(row.Spare)
	}
	if inputs > 4500 {
		t.Errorf("one list has %d inputs, and package url reads 10,000", inputs)
	}
}

func TestBrowserMakesRulesOfEachKind(t *testing.T) {
	s, _ := signedInAdmin(t)
	c, key := s.user("admin")
	s.addWebhook(wire.WebhookInput{Include: []wire.Rule{{Version: "major"}}})
	b := s.browser(t)
	b.signIn(key.Secret)
	b.open("/webhooks/1/edit")
	nth := func(selector, n string) chromedp.JSPath {
		return chromedp.JSPath(`document.querySelectorAll('` + selector + `')[` + n + `]`)
	}
	b.do(
		chromedp.SendKeys(nth(`[name="include"]`, "1"), "openssl"),
		chromedp.Click(nth(`.rule summary`, "1")),
		chromedp.SendKeys(nth(`[name="include.1.and"]`, "0"), "critical"),
		chromedp.SendKeys(nth(`[name="include.1.and.field"]`, "0"), "c"),
		chromedp.SendKeys(nth(`[name="include.1.and.field"]`, "1"), "ss"),
	)
	b.do( // Words stay in sight, and can be edited, once a version is chosen.
		chromedp.SendKeys(nth(`[name="exclude"]`, "0"), "open"),
		chromedp.SendKeys(nth(`[name="exclude.field"]`, "0"), "s"),
		chromedp.SendKeys(nth(`[name="exclude"]`, "0"), "ssh"),
	)
	b.inspect("webhook-rules")
	b.press("Save")
	b.expect("main", "Saved.", "version major", "openssl and critical in category and version minor", "openssh and version major")
	want := []wire.Rule{{Version: "major"}, {All: []wire.Rule{{Match: "openssl"}, {Match: "critical", Field: "category"}, {Version: "minor"}}}}
	if diff := cmp.Diff(want, must(s.admin.Webhook(c, "1")).Include); diff != "" {
		t.Error(diff)
	}
}
