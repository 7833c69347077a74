package simulation

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
)

// A process is one run of the daemon.
type process struct {
	api, public *http.Transport // to the socket, and to the address in `listen`
	store       *store.Store
	background  sync.WaitGroup // what an operation has begun beside the test's goroutine
	stop        func() error
}

func (s *sim) source() config.Source {
	return config.Source{File: filepath.Join(s.dir, "config.yaml"), DataDir: filepath.Join(s.dir, "data")}
}

func TestMain(m *testing.M) {
	// The daemon's own setting saves memory, and would cost much time here.
	os.Setenv("GOGC", "400")
	debug.SetGCPercent(400)
	m.Run()
	pgtest.Stop()
}

func (s *sim) open(o daemon.Options) (context.Context, *daemon.Daemon) {
	s.writeConfig("")
	var err error
	o.Config, err = s.source().Load()
	s.must(err)
	o.Logger = slog.New(slog.NewTextHandler(logWriter{s}, nil))
	ctx := netguard.WithNetwork(s.t.Context(), s.network)
	d, err := daemon.Open(ctx, o)
	s.must(err)
	return ctx, d
}

func (s *sim) start() {
	control, public := memnet.NewListener(), memnet.NewListener()
	s.popular.public.Store(public)
	ctx, d := s.open(daemon.Options{Load: s.source().Load, Control: control, Public: public})
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- d.Run(ctx, nil) }()
	p := &process{api: transportTo(control), public: transportTo(public), store: d.Store()}
	p.stop = func() error {
		p.background.Wait()
		cancel()
		return errors.Join(<-ended, d.Close())
	}
	s.daemon, s.startedAt, s.excused = p, time.Now(), time.Now()
}

func transportTo(l *memnet.Listener) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return l.Dial(ctx) }}
}

func (s *sim) stop() {
	p, began := s.daemon, time.Now()
	s.daemon = nil
	err := p.stop()
	if !s.diskBroken {
		s.must(err)
	}
	stored := s.stored()
	if strings.Contains(stored, token) {
		s.failf("the database holds a token from the environment")
	}
	if wholeKey.MatchString(stored) {
		s.failf("the database holds an API key")
	}
	if took := time.Since(began); took > deliveryTimeout+slack {
		s.failf("the daemon took %v to stop", took)
	}
	s.must(s.storage.closed())
	s.settle()
	s.stopped()
}

func (s *sim) stored() string {
	data, err := s.storage.contents()
	s.must(err)
	return data
}

type logWriter struct{ s *sim }

func (w logWriter) Write(line []byte) (int, error) {
	_, message, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	w.s.note(message)
	if auditOfEdit.MatchString(message) {
		w.s.locked(func() { w.s.audited = append(w.s.audited, message) })
	}
	if wholeKey.MatchString(message) {
		w.s.observe("that line holds an API key", func(time.Time) { w.s.failf("an API key is logged: %s", message) })
	}
	return len(line), nil
}
