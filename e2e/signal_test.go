package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
)

// hangingServer never answers. It tells of each request that arrives.
func hangingServer(t *testing.T) (url string, arrived <-chan struct{}) {
	requests := make(chan struct{}, 100)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests <- struct{}{}
		<-t.Context().Done()
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestInterruptEndsACommandThatWaits(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	url, arrived := hangingServer(t)
	p := start(t, h.command("feeds", "add", url, "--allow-private"))
	<-arrived
	p.signal(os.Interrupt)
	if status := p.wait(); status != 1 || !strings.Contains(p.output(), "interrupted") {
		t.Errorf("exit status %d, with %q", status, p.output())
	}
	if feeds := h.run("feeds", "list"); feeds != "" {
		t.Errorf("a feed was added:\n%s", feeds)
	}
}

func TestSecondSignalKills(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	h.write("config.yaml", "delivery: {timeout: 5m}")
	pub := newPublisher(t, h.dir)
	pub.publish("blog", "First")
	url, arrived := hangingServer(t)
	h.run("webhooks", "add", url, "--allow-private")
	h.run("feeds", "add", pub.URL+"/blog", "--allow-private", "--backfill", "1")
	p := h.daemon()
	<-arrived

	// The first signal waits for the delivery. Nothing shows when it has been
	// taken, so the second is repeated.
	for p.cmd.Process.Signal(syscall.SIGTERM) == nil {
		_ = h.command("completion", "bash").Run()
	}
	if status := p.wait(); status != -1 {
		t.Errorf("exit status %d, and not a death by the signal:\n%s", status, p.output())
	}
}
