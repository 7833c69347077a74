package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A link is the connection to the API: a remote server, the local daemon's socket, or
// the handler in this process. The last holds the database's lock while it is open.
type link struct {
	server         string                       // --server
	user           string                       // --user
	timeout        wire.Optional[wire.Duration] // --timeout
	ifMatch        string                       // --if-match
	idempotencyKey string                       // --idempotency-key

	transport http.RoundTripper // nil while closed
	local     *daemon.Conn
	base      string
	key       string
	idle      bool // no daemon runs; still known after disconnect
}

func (l *link) String() string {
	if l.server != "" {
		return redact.Origin(l.server)
	}
	return "the daemon"
}

// notTheAPI returns the error for a reply that did not come from the API.
func (l *link) notTheAPI(what string) error {
	return fmt.Errorf("%s answered with %s; --server must be the address on which feedlatch listens", l, what)
}

// managing gives a command, and those below it, the flags of a client of the API.
func (a *app) managing(cmd *cobra.Command) *cobra.Command {
	flags := cmd.PersistentFlags()
	flags.Var(required(&a.link.server), "server", "manage the daemon at `URL`, with the key in $FEEDLATCH_API_KEY")
	flags.Var(required(&a.link.user), "user", "act as this `USER` in place of admin")
	flags.Var(setting(&a.link.timeout, duration), "timeout", "with --server, wait this `DURATION` for each reply, or 0 for ever (default 2m; 1h for poll --all, plan and replay)")
	completeFlag(cmd, "user", a.userNames)
	return cmd
}

// editFlags defines the flags of an update that are not settings.
func (a *app) editFlags(cmd *cobra.Command, keepCredentials *bool) {
	cmd.Flags().BoolVar(keepCredentials, "keep-credentials", false, "send the stored credentials to a new --url at another origin")
	cmd.Flags().Var(required(&a.link.ifMatch), "if-match", "change it only if it still has this `ETAG`, from 'show --json'")
}

// repeatable gives --idempotency-key to a command that makes one POST.
func (a *app) repeatable(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(required(&a.link.idempotencyKey), "idempotency-key", "for 24 hours, let the same command with this random `KEY` print its first result again")
	return cmd
}

// timeoutOf returns how long r may take, or zero for no limit. A local daemon that
// stalls is restarted by its watchdog, but a lost connection may never say so.
func (l *link) timeoutOf(r request) time.Duration {
	switch {
	case l.server == "":
		return 0
	case l.timeout.Given:
		return time.Duration(l.timeout.Value)
	case r.path == "/v1/poll", r.doing != "":
		return time.Hour
	}
	return 2 * time.Minute
}

// source says where the configuration and the data directory are.
func (a *app) source() config.Source {
	return config.Source{File: a.configFile, DataDir: a.dataDir}
}

// connect opens the link, unless it is open.
func (a *app) connect(ctx context.Context) error {
	l := a.link
	switch {
	case l.transport != nil:
		return nil
	case l.server != "":
		return a.connectRemote()
	}
	conn, err := daemon.Connect(ctx, a.source(), a.warn)
	if err != nil {
		return err
	}
	l.transport, l.local, l.base = conn, conn, "http://feedlatch"
	return nil
}

func (a *app) connectRemote() error {
	l := a.link
	u, err := url.Parse(l.server)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return usagef("--server needs a URL such as https://feeds.example.com or http://127.0.0.1:8686")
	}
	l.key = text.Line(os.Getenv("FEEDLATCH_API_KEY"))
	if l.key == "" {
		return usagef("--server needs a key in $FEEDLATCH_API_KEY; make one on the server with: feedlatch keys create")
	}
	if address, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !address.IsLoopback() && u.Hostname() != "localhost" {
		a.warn("the key is sent unencrypted; use https:// for a server on another machine")
	}
	l.transport, l.base = http.DefaultTransport, strings.TrimRight(u.String(), "/")
	return nil
}

// disconnect closes the link, which the next request opens again.
func (a *app) disconnect() error {
	local := a.link.local
	a.link.transport, a.link.local = nil, nil
	if local == nil {
		return nil
	}
	return local.Close()
}

// sayIfIdle notes, if no daemon runs, what therefore does not happen.
func (a *app) sayIfIdle(waiting string) {
	if a.link.idle {
		a.stderr.line("%s no daemon is running, so %s. To start one: %s", caution("note:"), waiting, a.commandLine("run"))
		if a.configFile == "" && a.dataDir == "" {
			a.stderr.line("If yours runs with --config or --data-dir, give this command the same.")
		}
	}
}
