package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// limitFileSize makes every write past size fail, as on a full disk.
func (p *process) limitFileSize(size uint64) {
	if err := unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
		p.t.Fatalf("%v", err)
	}
}

func TestFullDisk(t *testing.T) {
	long.Only(t)
	t.Parallel()
	s := newSite(t, 5, "listen: 127.0.0.1:0")
	daemon := s.daemon()
	base := daemon.await(`listen=(\S+)`)[1]

	// The disk fills up while this receiver has a request, so that its result cannot be saved.
	second := newReceiver(t)
	fill := sync.OnceFunc(func() { daemon.limitFileSize(1) })
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fill()
		second.Config.Handler.ServeHTTP(w, r)
	}))
	t.Cleanup(gate.Close)
	s.run("webhooks", "add", gate.URL+"/sink", "--name", "second")

	s.publishRound()
	daemon.await(`deliveries wait for a fault on this machine to pass`)
	s.publishRound()
	daemon.await(`polls cannot be saved`)
	daemon.await(`unhealthy.*check that its disk has room`)
	if status, _ := get(t, base+"/healthz", ""); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz answers %d", status)
	}

	daemon.limitFileSize(unix.RLIM_INFINITY)
	daemon.await(`healthy again`)
	for _, s.receiver = range []*receiver{s.receiver, second} {
		if repeats := s.awaitAll(); repeats > 0 {
			t.Errorf("%d deliveries were sent again", repeats)
		}
	}
	if status, _ := get(t, base+"/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz still answers %d", status)
	}
	daemon.stop()
	if n := strings.Count(daemon.output(), "ERR"); n > 12 {
		t.Errorf("%d errors in the log:\n%s", n, daemon.output())
	}
}
