package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// back presses the browser's Back, and waits for a page of the console with that heading.
func (b *browser) back(heading string) {
	b.t.Helper()
	evaluate[bool](b, `window.left = true, addEventListener("pagehide", () => delete window.left), setTimeout(() => history.back(), 50), true`)
	arrived := fmt.Sprintf(`!window.left && document.readyState === "complete" && document.querySelector("h1")?.innerText.includes(%q) === true`, heading)
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); {
		// It fails while a page is being replaced.
		if done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](arrived)); done {
			return
		}
	}
	b.t.Fatalf("Back did not lead to %q, but to:\n%s", heading, b.text("body"))
}

func TestBrowserGoesBackAfterEachKindOfForm(t *testing.T) {
	s := newSite(t)
	s.run(s.poll)
	_, key := s.user("admin")
	b := s.browser(t)
	b.url = s.behindProxy()
	b.signIn(key.Secret)

	b.press("Add feed")
	b.fill("url", s.publisher)
	b.press("Preview") // It is refused.
	b.allowPrivate()
	b.press("Preview")
	b.press("Add feed")
	b.expect("main", "Added")
	for range 3 {
		b.back("Add a feed")
	}

	b.open("/webhooks/new")
	b.fill("url", s.receiver)
	b.allowPrivate()
	b.press("Try on stored entries")
	b.press("Add webhook")
	secret := b.text("#secret")
	b.back("Add a webhook")
	b.do(chromedp.NavigateForward())
	if page := b.text("body"); secret == "" || strings.Contains(page, secret) || !strings.Contains(page, "Send test") {
		t.Errorf("the secret was %q, and going forward shows:\n%s", secret, page)
	}

	b.open("/keys")
	b.fill("expiresIn", "soon")
	b.press("Create key")
	b.fill("expiresIn", "1d")
	b.press("Create key")
	b.expect("#secret", "flk_")
	b.back("Keys")

	for list, question := range map[string][2]string{
		"Feeds": {"/feeds/1/remove", "Remove feed"}, "Webhooks": {"/webhooks/1/remove", "Remove webhook"}, "Keys": {fmt.Sprintf("/keys/%d/revoke", key.ID+1), "Revoke key"},
	} {
		b.open(question[0])
		b.press(question[1])
		b.back(list)
	}
}

func TestBrowserGoesBackAfterSigningIn(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	b := s.browser(t)
	b.signIn("flk_mistyped")
	b.fill("key", key.Secret)
	b.press("Sign in")
	home := b.text("h1")
	b.back(home)

	b.press("Sign out")
	b.open(s.link(key, ""))
	b.press("Sign in")
	b.back(home)
}
