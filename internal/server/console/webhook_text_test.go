package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestBrowserPreviewsTheTextAsItIsTyped(t *testing.T) {
	s := newSite(t)
	s.run(s.poll)
	caller, key := s.user("admin")
	s.posts = nil
	s.publish("<b>Fog</b> & *storm*", "https://example.org/fog")
	s.follow(caller)
	b := s.browser(t)
	b.signIn(key.Secret)
	b.open("/webhooks/new")
	shows := func(text string) {
		t.Helper()
		must(chromedp.Run(b.ctx, chromedp.Poll[bool](fmt.Sprintf(`document.getElementById("text-preview").innerText.includes(%q)`, text))))
	}

	b.fill("url", s.receiver+"/chat")
	b.fill("name", "chat")
	b.allowPrivate()
	evaluate[bool](b, `document.getElementById("format").value = "discord", document.getElementById("text").closest("details").open = true`)
	b.fill("text", "**{{.Titel}}**")
	shows("field Titel")
	b.fill("text", "**{{.Title}}** {{.URL}}")
	shows(`& \*storm\*** https://example.org/fog`)

	evaluate[string](b, `document.querySelector("[name=mentions]").value = "storm", document.querySelector("[name='mentions.who']").value = "everyone"`)
	b.press("Add webhook")
	b.expect("#rule-error", "numeric id")
	evaluate[string](b, `document.querySelector("[name='mentions.who']").value = "1122334455"`)
	b.press("Add webhook")
	b.expect("main", "**{{.Title}}** {{.URL}}", "1122334455")

	b.press("Edit")
	shows("https://example.org/fog")
	b.press("Save")
	saved := must(s.store.Webhook(2))
	want := []model.Mention{{Rule: model.Rule{Match: "storm"}, Who: "1122334455"}}
	if !cmp.Equal(saved.Mentions, want) || !strings.HasPrefix(saved.Text, "**") {
		t.Errorf("saved %+v", saved.Webhook)
	}
}

func TestBrowserPreviewsTheMessageWithoutScripts(t *testing.T) {
	s := newSite(t)
	caller, key := s.user("admin")
	s.publish("<b>Fog</b>", "https://example.org/fog")
	s.follow(caller)
	before := must(s.store.Webhooks(0))
	b := s.browser(t)
	b.runScripts(false)
	b.signIn(key.Secret)
	for _, path := range []string{"/webhooks/new", "/webhooks/1/edit"} {
		b.open(path)
		evaluate[bool](b, `document.getElementById("format").value = "slack", document.getElementById("text").closest("details").open = true`)
		b.fill("text", "{{.Titel}}")
		b.press("Preview")
		b.expect("#text-preview .error", "field Titel")
		b.fill("text", "<i>New</i> {{.URL}}")
		b.press("Preview")
		b.expect("#text-preview", "As it would be sent", "<i>New</i> https://example.org/")
	}
	if diff := cmp.Diff(before, must(s.store.Webhooks(0))); diff != "" {
		t.Errorf("a preview saved:\n%s", diff)
	}
	b.do(chromedp.Focus(chromedp.ID("name")))
	b.load(chromedp.KeyEvent("\r"))
	b.expect("main", "Saved", "<i>New</i> {{.URL}}")
}
