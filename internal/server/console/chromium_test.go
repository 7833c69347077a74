package console

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// A browser is a tab of a headless Chromium. A script's exception, or anything
// that the Content-Security-Policy has to stop, fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func (s *site) browser(t *testing.T) *browser {
	long.Only(t)
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("CI must run the browser tests, but chromium is not on PATH")
	} else if err != nil {
		t.Skip("install chromium to run the browser tests")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %+v", e.ExceptionDetails)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				t.Errorf("%s: %s", e.Entry.URL, e.Entry.Text)
			}
		}
	}))
	t.Cleanup(func() { closeTab(); stopChromium(); stopWaiting() })
	b := &browser{t, ctx, s.url}
	b.do()
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// runScripts turns the pages' own scripts on or off. The test's still run.
func (b *browser) runScripts(on bool) {
	b.t.Helper()
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on}))
}

// load does something that loads a page, and returns that page's status.
func (b *browser) load(step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	res, err := chromedp.RunResponse(ctx, step)
	if err != nil {
		b.t.Fatalf("%v, on the page:\n%s", err, b.text("body"))
	}
	return int(res.Status)
}

func (b *browser) open(path string) int {
	b.t.Helper()
	return b.load(chromedp.Navigate(b.url + path))
}

// labelled finds the first link or button whose text begins with label.
func labelled(label string) chromedp.JSPath {
	return chromedp.JSPath(`[...document.querySelectorAll("a, button")].find(e => !e.hidden && e.textContent.trim().startsWith("` + label + `"))`)
}

func (b *browser) press(label string) {
	b.t.Helper()
	b.load(chromedp.Click(labelled(label)))
}

func (b *browser) fill(id, text string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.ID(id)))
	evaluate[bool](b, `document.activeElement.select(); document.execCommand("insertText", false, "`+text+`")`)
}

func (b *browser) allowPrivate() {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.ID("allowPrivate")))
}

func (b *browser) signIn(key string) {
	b.t.Helper()
	b.open("/")
	b.fill("key", key)
	b.load(chromedp.KeyEvent("\r"))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector("`+selector+`")?.innerText ?? ""`)
}

func (b *browser) expect(selector string, texts ...string) {
	b.t.Helper()
	shown := b.text(selector)
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("%s lacks %q on the page:\n%s", selector, text, b.text("body"))
		}
	}
}
