package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/cli/receiver"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) listenCommand() *cobra.Command {
	var secret string
	var showBody bool
	cmd := &cobra.Command{
		Use:   "listen [ADDRESS]",
		Short: "Receive deliveries here, verify them and print them",
		Long: `Run a receiver that prints each delivery's type, title and signature verdict,
until Ctrl-C. ADDRESS is a port on loopback or HOST:PORT; the default is
127.0.0.1:8687, and port 0 takes a free one.

With a secret, a request that does not verify gets a 401. Without one, every
request is accepted and marked as not checked.`,
		Example: `  feedlatch listen
  FEEDLATCH_SECRET=whsec_... feedlatch listen 9000 --body`,
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := listenAddress(cmp.Or(strings.Join(args, ""), "8687"))
			if err != nil {
				return err
			}
			return a.listen(cmd.Context(), address, strings.TrimSpace(cmp.Or(secret, os.Getenv("FEEDLATCH_SECRET"))), showBody)
		},
	}
	cmd.Flags().StringVar(&secret, "secret", "", "verify with the webhook's `SECRET` (or $FEEDLATCH_SECRET, which other users cannot see)")
	cmd.Flags().BoolVar(&showBody, "body", false, "print each request's body too")
	return cmd
}

// listenAddress returns HOST:PORT. Without a host it uses loopback.
func listenAddress(arg string) (string, error) {
	host, port, err := net.SplitHostPort(arg)
	if err != nil {
		port = arg
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", usagef("%s is not an address to listen on; give a port, or HOST:PORT", quoteArgument(arg))
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

func (a *app) listen(ctx context.Context, address, secret string, showBody bool) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w\nChoose another port, or let the system choose: feedlatch listen 0", err)
	}
	url := "http://" + listener.Addr().String() + "/"
	a.stderr.line("Listening on %s", strong(url))
	a.hint("Point a webhook at it:  %s", a.commandLine("webhooks add", url, "--name", "local", "--allow-private"))
	a.hint("Then send it a test:    %s", a.commandLine("webhooks test local"))
	if secret == "" {
		a.hint("To check signatures, start it again with that webhook's secret in $FEEDLATCH_SECRET.")
	}

	var printing sync.Mutex
	server := &http.Server{
		ReadTimeout: time.Minute,
		Handler: receiver.Handler(secret, func(r receiver.Receipt) {
			printing.Lock()
			defer printing.Unlock()
			a.printReceipt(r)
			if showBody && !a.json {
				a.stdout.block("    ", readable(r.Body))
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// printReceipt prints a line for each entry of a delivery that has arrived.
func (a *app) printReceipt(r receiver.Receipt) {
	if a.json {
		_ = a.stdout.jsonLine(r) // a failed write is reported at exit
		return
	}
	verdict := map[receiver.Verdict]span{
		receiver.Verified:  good("✓ signature ok"),
		receiver.Invalid:   bad("✗ bad signature"),
		receiver.Stale:     bad("✗ stale signature"),
		receiver.Unsigned:  caution("· unsigned"),
		receiver.Unchecked: faint("· not checked"),
	}[r.Signature]
	for _, title := range r.Titles {
		a.stdout.columns([]int{8, 12, 14}, clock(r.At), accent(r.Type), verdict, title)
	}
}

// readable indents a body if it is JSON.
func readable(body string) string {
	return cmp.Or(wire.DeliveryDetail{Payload: []byte(body)}.PayloadText(), body)
}
