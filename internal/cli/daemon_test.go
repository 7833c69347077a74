package cli

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// start runs a daemon, and returns when it has started.
func (in installation) start(args ...string) (stop func()) {
	return startIn(in.t.Context(), in.t, args...)
}

func startIn(ctx context.Context, t *testing.T, args ...string) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	log, ended := startLog(make(chan struct{}, 1)), make(chan int, 1)
	a := &app{stdin: strings.NewReader(""), stdout: &printer{w: log}, stderr: &printer{w: log}}
	go func() { ended <- a.execute(ctx, args) }()
	stop = sync.OnceFunc(func() {
		cancel()
		<-ended
	})
	select {
	case <-log:
	case status := <-ended:
		t.Fatalf("the daemon ended with %d", status)
	}
	t.Cleanup(stop)
	return stop
}

// A startLog receives when the daemon logs its start.
type startLog chan struct{}

func (l startLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "started") {
		l <- struct{}{}
	}
	return len(line), nil
}

func TestADryRunTellsThatTheFileDiffers(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, in installation) {
		const dryRun, differs = "webhooks test team --feed live --dry-run", "differs in 1 webhook from what is in force"
		in.start(in.arguments("live.yaml", "run")...)
		in.write("live.yaml", liveFile+"\n# A comment changes nothing.")
		in.expect("live.yaml", dryRun, "1 of 1", "")
		in.expect("draft.yaml", dryRun, "1 of 1", "differs from the daemon's")

		in.write("live.yaml", strings.Replace(liveFile, "name: team,", "name: team, exclude: [post],", 1))
		in.expect("live.yaml", dryRun, "1 of 1", differs)
		in.expect("live.yaml", dryRun+" --json", differs, differs)
		in.expect("live.yaml", "explain live", "live", differs)
		in.expect("live.yaml", "reload", "", "")
		in.expect("live.yaml", dryRun, "0 of 1", "")

		in.write("live.yaml", liveFile+"\nunknown: key")
		in.expect("live.yaml", dryRun, "0 of 1", "cannot be applied")
	})
}

func TestANodeKnowsItsFileWhateverHashAnotherReleaseLeft(t *testing.T) {
	long.Only(t)
	in := install(t, pgtest.URL(t))
	in.run("live.yaml", "once")
	s, err := store.Open(store.Options{URL: in.url})
	in.check(err)
	defer s.Close()
	in.check(s.UpdateRecord("applied file", func(r *model.Record) error {
		r.Value = []byte("another")
		return nil
	}))
	in.start(in.arguments("live.yaml", "run")...)
	if r, err := s.Record("applied file"); err != nil || string(r.Value) == "another" {
		t.Errorf("the file was left aside: %v", err)
	}
}

// A movingName resolves every name to one address, or to none, and dials nothing.
type movingName struct{ address atomic.Value }

func (n *movingName) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	address, err := netip.ParseAddr(n.address.Load().(string))
	if err != nil {
		return nil, err
	}
	return []netip.Addr{address}, nil
}

func (*movingName) Dial(context.Context, netip.AddrPort) (net.Conn, error) {
	return nil, errors.New("nothing is dialled")
}

func TestANameOfTheCommandLineKeepsItsGuard(t *testing.T) {
	const public, internal, unresolved = "93.184.216.34", "192.168.1.20", ""
	for first, allowed := range map[string]string{public: "false", unresolved: "false", internal: "true"} {
		in, name := install(t, ""), new(movingName)
		ctx := netguard.WithNetwork(t.Context(), name)
		run := []string{"run", "--data-dir", in.dataDir(), "--feed", "https://example.org/feed", "--webhook", "https://example.org/hook"}
		expect := func(allowed string) {
			t.Helper()
			in.expect("live.yaml", "feeds list --json", `"allowPrivate": `+allowed, "")
			in.expect("live.yaml", "webhooks list --json", `"allowPrivate": `+allowed, "")
		}
		name.address.Store(first)
		stop := startIn(ctx, t, run...)
		name.address.Store(internal)
		in.expect("live.yaml", "reload", "nothing has changed", "")
		expect(allowed)
		stop()

		stop = startIn(ctx, t, run...)
		expect(allowed)
		stop()

		stop = startIn(ctx, t, append(run, "--allow-private")...)
		expect("true")
		stop()
	}
}

func TestTheStatusTellsOfARefusedReloadUntilOneSucceeds(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, in installation) {
		const none = `"reloadRefusedAt": null`
		in.start(in.arguments("live.yaml", "run")...)
		in.expect("live.yaml", "status --json", none, "")

		in.write("live.yaml", liveFile+"\nhunter2: key")
		if status, _, _ := in.run("live.yaml", "reload"); status == exitOK {
			t.Fatal("a file with an unknown key was applied")
		}
		in.expect("live.yaml", "status", "A reload was refused", "")
		if _, stdout, _ := in.run("live.yaml", "status --json"); strings.Contains(stdout, none) || strings.Contains(stdout, "hunter2") {
			t.Errorf("the status hides the refusal, or quotes the file:\n%s", stdout)
		}

		in.write("live.yaml", liveFile)
		in.expect("live.yaml", "reload", "", "")
		in.expect("live.yaml", "status --json", none, "")
	})
}
