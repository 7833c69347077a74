package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/lib/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
)

// A process is one run of the daemon.
type process struct {
	api  *http.Transport
	stop func() error
}

func (s *sim) source() config.Source {
	return config.Source{File: filepath.Join(s.dir, "config.yaml"), DataDir: filepath.Join(s.dir, "data")}
}

// fromVariable is in each of the file's feeds and webhooks, so that the store conceals them.
const fromVariable, variableValue = "${SIMULATION_TOKEN}", "t0ken-of-the-simulation"

func TestMain(m *testing.M) {
	os.Setenv("SIMULATION_TOKEN", variableValue)
	m.Run()
	pgtest.Stop()
}

// writeConfig writes the file that the model describes, and then extra.
func (s *sim) writeConfig(extra string) {
	var feeds, webhooks []string
	for _, f := range s.feeds {
		if f.inFile && !f.retired {
			feeds = append(feeds, fmt.Sprintf("{name: %s, url: %q, schedule: %v, headers: {User-Agent: %q}, tls: {legacy: true}}", f, f.address.url(), f.schedule, fromVariable))
		}
	}
	for _, w := range s.webhooks {
		if w.inFile && !w.retired {
			webhooks = append(webhooks, fmt.Sprintf("{name: %s, url: %q, secret: %s, headers: {X-Origin: %q}, tls: {legacy: true}, %s}",
				w, w.endpoint.url(), w.secret, fromVariable, w.timing.yaml()))
		}
	}
	text := fmt.Sprintf("polling: {per_host: %d}\nfeeds: [%s]\nwebhooks: [%s]\n%s\n",
		s.perHost, strings.Join(feeds, ", "), strings.Join(webhooks, ", "), extra)
	text += "listen: 127.0.0.1:8686\npublic_url: " + publicURL + "\n"
	text += mailSettings
	text += s.storage.settings()
	s.must(os.WriteFile(s.source().File, []byte(text), 0o600))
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
	s.daemon = &process{
		api: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return control.Dial(ctx) }},
		stop: func() error {
			cancel()
			return errors.Join(<-ended, d.Close())
		},
	}
	s.excused = time.Now()
}

func (s *sim) stop() {
	p, began := s.daemon, time.Now()
	s.daemon = nil
	err := p.stop()
	if !s.diskBroken {
		s.must(err)
	}
	if data, _ := os.ReadFile(store.Path(s.source().DataDir)); strings.Contains(string(data), variableValue) {
		s.failf("the database holds a token from the environment")
	}
	if took := time.Since(began); took > deliveryTimeout+slack {
		s.failf("the daemon took %v to stop", took)
	}
	s.must(s.storage.closed())
	s.settle()
	s.stopped()
}

type logWriter struct{ s *sim }

func (w logWriter) Write(line []byte) (int, error) {
	_, message, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	w.s.note(message)
	return len(line), nil
}
