package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/hubtest"
)

func TestPushIsShown(t *testing.T) {
	t.Parallel()
	hub := &hubtest.Hub{Client: http.DefaultClient, Lease: time.Hour}
	hubServer := httptest.NewServer(hub)
	t.Cleanup(hubServer.Close)
	const topic = "https://example.org/topic"
	var posts atomic.Pointer[[]post]
	posts.Store(&[]post{{title: "Old"}})
	blog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", fmt.Sprintf(`<%s>; rel=hub, <%s>; rel=self`, hubServer.URL, topic))
		fmt.Fprint(w, rss("blog", *posts.Load()))
	}))
	t.Cleanup(blog.Close)
	// The public address must be known before the daemon has its port.
	var daemonURL atomic.Pointer[url.URL]
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(daemonURL.Load()) }})
	t.Cleanup(proxy.Close)

	h := newHome(t, t.TempDir())
	h.write("config.yaml", "listen: 127.0.0.1:0\npolling: {schedule: 365d}\npublic_url: "+proxy.URL)
	daemon := h.daemon()
	console := &url.URL{Scheme: "http", Host: daemon.await(`listen=http://(\S+)`)[1]}
	daemonURL.Store(console)
	h.run("feeds", "add", blog.URL, "--name", "blog", "--allow-private")
	for deadline := time.Now().Add(30 * time.Second); len(hub.Subscriptions(topic)) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the hub has no subscription:\n%s", daemon.output())
		}
	}
	posts.Store(&[]post{{title: "New"}, {title: "Old"}})
	hub.Publish(topic, "")
	daemon.await("new entries")

	jar, _ := cookiejar.New(nil) // it never fails
	browser := &http.Client{Jar: jar}
	signedIn, err := browser.PostForm(console.String()+"/sign-in", url.Values{"key": {strings.TrimSpace(h.run("keys", "create"))}})
	if err != nil {
		t.Fatal(err)
	}
	signedIn.Body.Close()
	response, err := browser.Get(console.String() + "/feeds/1")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body) // one that is cut short fails below
	for _, shown := range []string{h.run("feeds", "show", "blog"), string(page)} {
		if !strings.Contains(shown, "Subscribed at "+hubServer.Listener.Addr().String()) || !strings.Contains(shown, "Last push") {
			t.Errorf("the subscription and its push are not shown in:\n%s", shown)
		}
	}
}
