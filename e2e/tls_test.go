package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/tlstest"
)

func TestClientCertificateIsCheckedAndRenewed(t *testing.T) {
	t.Parallel()
	root := tlstest.New(t, "Root", nil)
	clients := make(chan string, 100)
	site := tlstest.New(t, "site", root).Serve(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, func(w http.ResponseWriter, r *http.Request) {
		clients <- r.Method + " " + tlstest.Client(r)
		fmt.Fprint(w, rss("builds", []post{{title: "Old"}}))
	})
	h := newHome(t, t.TempDir())
	install := func(name, from string) {
		data, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		h.write(name, string(data))
	}
	h.write("config.yaml", fmt.Sprintf(`x-tls: &tls
  ca_file: %s
  cert_file: me.pem
  key_file: me.key
feeds: [{name: builds, url: %q, allow_private: true, schedule: 24h, tls: *tls}]
webhooks: [{name: ci, url: %[2]q, allow_private: true, tls: *tls}]
`, root.File, site.URL))

	first, renewed := tlstest.New(t, "first", root), tlstest.New(t, "renewed", root)
	install("me.pem", first.File)
	install("me.key", renewed.KeyFile)
	output, err := h.command("check").CombinedOutput()
	if want := "config.yaml:4: feeds[0].tls.key_file: private key does not match"; exitStatus(err) != 2 || !strings.Contains(string(output), want) {
		t.Errorf("check gave %v:\n%s", err, output)
	}
	install("me.key", first.KeyFile)
	h.daemon().await("baseline")

	expect := func(want string, command ...string) {
		t.Helper()
		h.run(command...)
		var last string
		for len(clients) > 0 {
			last = <-clients
		}
		if last != want {
			t.Errorf("%s: the server saw %q, want %q", command, last, want)
		}
	}
	expect("GET first", "feeds", "poll", "builds")
	expect("POST first", "webhooks", "test", "ci")
	install("me.pem", renewed.File)
	install("me.key", renewed.KeyFile)
	h.run("reload")
	expect("GET renewed", "feeds", "poll", "builds")
	expect("POST renewed", "webhooks", "test", "ci")
	if shown := h.run("feeds", "show", "builds"); !strings.Contains(shown, "shows "+h.path("me.pem")) {
		t.Errorf("feeds show says:\n%s", shown)
	}
}
