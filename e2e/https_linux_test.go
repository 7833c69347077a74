package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// Go reads SSL_CERT_FILE once, and not on macOS, hence the binary and Linux.
func TestAnHTTPSSiteByItsBareAddress(t *testing.T) {
	t.Parallel()
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/feed.xml" {
			fmt.Fprint(w, rss("harbour", []post{{title: "Old"}}))
		} else {
			fmt.Fprint(w, `<!doctype html><html><link rel="alternate" type="application/rss+xml" href="/feed.xml">`)
		}
	}))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	t.Cleanup(site.Close)
	address := site.Listener.Addr().String()

	h := newHome(t, t.TempDir())
	output, err := h.command("feeds", "add", address, "--allow-private").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "certificate") {
		t.Errorf("an unknown certificate gave %v:\n%s", err, output)
	}
	h.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})))
	h.env = append(h.env, "SSL_CERT_FILE="+h.path("ca.pem"))
	if added := h.run("feeds", "add", address, "--allow-private", "--name", "harbour"); !strings.Contains(added, site.URL+"/feed.xml") {
		t.Errorf("the command says:\n%s", added)
	}
	h.run("feeds", "remove", "harbour")

	key := strings.TrimSpace(h.run("keys", "create"))
	h.write("config.yaml", "listen: 127.0.0.1:0\n")
	console := h.daemon().await(`http://127\.0\.0\.1:\d+`)[0]
	jar, _ := cookiejar.New(nil)
	submit := func(path string, form url.Values) string {
		res, err := (&http.Client{Jar: jar}).PostForm(console+path, form)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		page, _ := io.ReadAll(res.Body)
		return string(page)
	}
	submit("/sign-in", url.Values{"key": {key}})
	page := submit("/feeds/new", url.Values{"url": {address}, "allowPrivate": {"true"}, "add": {"true"}})
	if !strings.Contains(page, "1 entry as the baseline") || !strings.Contains(page, site.URL+"/feed.xml") {
		t.Errorf("the console says:\n%s", page)
	}
}
