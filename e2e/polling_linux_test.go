package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// Only Linux has all of 127.0.0.0/8 on loopback, to stand for many sites.
func TestMoreSitesThanOpenFiles(t *testing.T) {
	long.Only(t)
	t.Parallel()
	const sites = 250
	s := &site{home: newHome(t, t.TempDir()), receiver: newReceiver(t)}
	s.publisher = newPublisher(t, s.dir)
	config := "allow_networks: [127.0.0.0/8]\nwebhooks: [{name: sink, url: '" + s.receiver.URL + "/sink'}]\nfeeds:\n"
	for i := range sites {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.1.%d:0", i+1))
		if err != nil {
			t.Fatal(err)
		}
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.publisher.Config.Handler}}
		server.Start()
		t.Cleanup(server.Close)
		s.feeds = append(s.feeds, fmt.Sprint("feed", i))
		config += fmt.Sprintf("  - {url: '%s/feed%d', backfill: 1}\n", server.URL, i)
	}
	s.write("config.yaml", config)
	s.publishRound()

	limited := exec.Command("sh", "-c", `ulimit -n 200 && exec "$0" run`, binary)
	limited.Dir, limited.Env = s.dir, s.env
	daemon := start(t, limited)
	s.awaitAll()
	daemon.stop()
	if log := daemon.output(); strings.Contains(log, "WRN") || strings.Contains(log, "ERR") {
		t.Errorf("the log has complaints:\n%s", log)
	}
}

func TestFeedsPollSeesThroughAFrozenETag(t *testing.T) {
	t.Parallel()
	var posts atomic.Pointer[[]post]
	posts.Store(&[]post{{"first", time.Now()}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"frozen"`)
		http.ServeContent(w, r, "feed.xml", time.Time{}, strings.NewReader(rss("news", *posts.Load())))
	}))
	t.Cleanup(server.Close)
	h := newHome(t, t.TempDir())
	h.run("feeds", "add", server.URL, "--name", "news", "--allow-private")
	posts.Store(new(append(*posts.Load(), post{"second", time.Now()})))
	if out := h.run("feeds", "poll", "news", "--json"); !strings.Contains(strings.ReplaceAll(out, " ", ""), `"new":1`) {
		t.Errorf("got %s", out)
	}
}

func TestHoldShowsInHealth(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, "")
	s.publisher.serve("feed0", http.StatusTooManyRequests)
	daemon := s.daemon()
	daemon.await(`site asked for a pause`)
	if out := s.run("feeds", "list"); !strings.Contains(out, "throttled") {
		t.Errorf("got %s", out)
	}
	if out := s.run("status"); !strings.Contains(out, "Held feeds") {
		t.Errorf("got %s", out)
	}
	for _, name := range []string{"1", "2"} {
		if out := s.run("feeds", "show", name); !strings.Contains(out, "asked for a pause until") {
			t.Errorf("got %s", out)
		}
	}
	daemon.stop()
}
