package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (r reply) inputs() url.Values { return submitted(must(html.Parse(strings.NewReader(r.body)))) }

// sendForm posts a page's inputs as a browser would, with the first of some names changed or added.
func (v *visitor) sendForm(page reply, pairs ...string) reply {
	inputs := page.inputs()
	for i := 0; i < len(pairs); i += 2 {
		if inputs.Has(pairs[i]) {
			inputs[pairs[i]][0] = pairs[i+1]
		} else {
			inputs.Set(pairs[i], pairs[i+1])
		}
	}
	return v.send(http.MethodPost, page.path, "application/x-www-form-urlencoded", inputs.Encode())
}

// weatherSite has a webhook that asks for fog, and three stored entries.
func weatherSite(t *testing.T) (*site, *visitor) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "weather"}, Include: []wire.Rule{{Match: "fog"}}})
	s.arrive(1, posts("Fog warning", "Gale <b>one</b>", "Gale two"))
	return s, v
}

func TestTryingAnEditSavesNothing(t *testing.T) {
	s, v := weatherSite(t)
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "rest", Fallback: true}})
	before := must(s.store.Webhooks(0))
	tried := v.sendForm(v.get("/webhooks/1/edit"), "try", "true", "include", "gale", "digest", "0 8 * * *", "label", "kept", "period", "7d")
	v.expect(tried, http.StatusOK, "Tried on 3 stored entries", "Nothing is saved yet", "rest would fare otherwise")
	own := reply{body: tried.find(`(?s)id="trial"(.*?)</section>`)}
	v.expect(own, 0, "Before<b>1</b><", "After<b>2</b>in 1 message", "gained 2", "lost 1", "Fog warning")
	if strings.Index(own.body, "Gale two") > strings.Index(own.body, "Gale <b>one") || strings.Contains(tried.body, "<b>one") {
		t.Errorf("the titles should be text, newest first:\n%s", tried.body)
	}
	if diff := cmp.Diff(before, must(s.store.Webhooks(0))); diff != "" || tried.inputs().Get("period") != "7d" {
		t.Errorf("the period is %q after trying, which changed: %s", tried.inputs().Get("period"), diff)
	}

	v.expect(v.sendForm(tried), http.StatusOK, "Saved.", "<code>gale</code>", "0 8 * * *", "kept")
}

func TestASaveAfterATryKeepsItsETag(t *testing.T) {
	s, v := weatherSite(t)
	opened := v.get("/webhooks/1/edit")
	must(s.admin.UpdateWebhook(t.Context(), admin.Local(), "1", wire.WebhookPatch{
		Given:  []string{"label"},
		Values: wire.WebhookInput{Webhook: model.Webhook{Label: "theirs"}},
	}))
	tried := v.expect(v.sendForm(opened, "try", "true"), http.StatusOK, "the same entries")
	v.refute(v.expect(v.sendForm(tried), http.StatusPreconditionFailed, "changed elsewhere", "theirs"), "<dt>period")
}

func TestTryingANewWebhookNeedsNoURL(t *testing.T) {
	s, v := signedInAdmin(t)
	blank := v.get("/webhooks/new")
	if period := blank.inputs().Get("period"); period != "30d" {
		t.Errorf("the period starts as %q", period)
	}
	v.expect(v.sendForm(blank, "try", "true"), http.StatusOK, "No entry of this period is stored")

	s.addFeed("harbour")
	s.arrive(1, posts(numbered(trialEntries+2)...))
	v.refute(v.expect(v.sendForm(blank, "try", "true"), http.StatusOK, "gained 12", "Post 11.", "and 2 older"), "Post 1.", "messages</div>")
	tried := v.sendForm(blank, "try", "true", "url", s.receiver, "allowPrivate", "true", "include", "gale")
	v.expect(tried, http.StatusOK, "none of them")
	if added := must(s.store.Webhooks(0)); len(added) > 0 {
		t.Fatalf("trying added %v", added)
	}
	v.expect(v.sendForm(tried), http.StatusOK, "Added", "<code>gale</code>")
}

func TestTryingAWrongRuleMarksItsRow(t *testing.T) {
	_, v := weatherSite(t)
	for _, path := range []string{"/webhooks/new", "/webhooks/1/edit"} {
		page := v.post(path, "try", "true", "allFeeds", "true", "events", "item.created", "include", "fog", "include", "/(/")
		v.refute(v.expect(page, http.StatusBadRequest, `value="fog"`), `id="trial"`)
		if marked := page.find(`name="include" value="([^"]*)"[^>]*aria-invalid`); marked != "/(/" || page.errorBeside("include") == "" {
			t.Errorf("%s marks %q:\n%s", path, marked, page.body)
		}
	}
	v.expect(v.sendForm(v.get("/webhooks/new"), "try", "true", "period", "lately"), http.StatusBadRequest, "is not a time")
}

func TestBrowserTriesWithoutScriptsAndSavesOnEnter(t *testing.T) {
	s, _ := weatherSite(t)
	b := s.browser(t)
	b.url = s.behindProxy()
	b.signIn(must(s.admin.AddKey(admin.Local(), wire.KeyInput{})).Secret)
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	b.open("/webhooks/1/edit")
	b.fill("label", "typed first")
	b.press("Try on stored entries")
	b.expect("#trial", "Tried on 3 stored entries")
	b.fill("name", "renamed")
	b.load(chromedp.KeyEvent("\r"))
	b.expect("main", "Saved.", "renamed", "typed first")
}
