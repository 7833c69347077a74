package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/cli/receiver"
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	demoSettings = `data_dir: data
listen: 127.0.0.1:0
allow_networks: [127.0.0.0/8]
delivery: {retries: [2s, 5s, 10s]}
`
	demoFeed       = "harbour"
	demoStepEvery  = 3 * time.Second
	demoLookEvery  = 250 * time.Millisecond
	demoFailsEvery = 4 // requests
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch feedlatch work on a sample blog, offline",
		Long: `Run the real daemon on a temporary directory, against a built-in blog that
posts, edits and changes its guids, and a receiver that sometimes fails.
It prints what arrives and what is held back, until Ctrl-C.`,
		Example: "  feedlatch demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.runDemo(cmd.Context())
		},
	}
}

// A demo is a sample blog and a sample receiver on loopback, around a real daemon.
type demo struct {
	admin    *admin.Admin
	blog     *demoBlog
	out      *printer // for all but the deliveries
	received func(receiver.Receipt)
}

// runDemo runs until ctx ends, and leaves no file behind.
func (a *app) runDemo(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "feedlatch-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	source := config.Source{File: filepath.Join(dir, "config.yaml")}
	if err := os.WriteFile(source.File, []byte(demoSettings), 0o600); err != nil {
		return err
	}
	c, err := source.Load()
	if err != nil {
		return err
	}
	c.Database = "" // $FEEDLATCH_DATABASE is the real one.
	log := a.logger(config.Log{Level: config.LogLevel(slog.LevelError)})
	d, err := daemon.Open(ctx, daemon.Options{Config: c, Logger: log, Load: source.Load})
	if err != nil {
		return err
	}
	defer d.Close()

	show := &demo{admin: d.Admin, blog: newDemoBlog(), out: a.stdout, received: a.printReceipt}
	if a.json {
		show.out = a.stderr // Standard output has only the deliveries.
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	server := &http.Server{Handler: mux, ReadTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	defer server.Close()
	if err := show.setUp(ctx, mux, "http://"+listener.Addr().String()); err != nil {
		return fmt.Errorf("cannot set up the demo: %w", err)
	}
	signIn, err := d.Admin.AddSignInLink(admin.Local(), "")
	if err != nil {
		return err
	}
	show.out.line("A sample blog is polled every second, and its new posts go to a sample receiver. Ctrl-C stops.")
	show.out.line("A second webhook gets the same posts as a digest, every 20 seconds.")
	show.out.line("  Console:   %s", accent(signIn.URL))
	show.out.line("  Commands:  %s", accent("feedlatch --config "+source.File+" explain "+demoFeed))
	show.out.line("")

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return d.Run(ctx, nil) })
	g.Go(func() error { show.play(ctx); return nil })
	return g.Wait()
}

// setUp adds two webhooks and the feed as a user would, and serves them on mux, which is at origin.
func (d *demo) setUp(ctx context.Context, mux *http.ServeMux, origin string) error {
	single := model.Webhook{Name: "receiver", URL: origin + "/hook"}
	added, err := d.admin.AddWebhook(ctx, admin.Local(), wire.WebhookInput{Webhook: single})
	if err != nil {
		return err
	}
	mux.Handle("/hook", d.unreliable(receiver.Handler(added.Secret, d.received)))

	digest := model.Webhook{Name: "summary", URL: origin + "/summary", Digest: "20s"}
	added, err = d.admin.AddWebhook(ctx, admin.Local(), wire.WebhookInput{Webhook: digest})
	if err != nil {
		return err
	}
	mux.Handle("/summary", receiver.Handler(added.Secret, d.received))

	mux.Handle("/feed.xml", d.blog)
	feed := model.Feed{Name: demoFeed, URL: origin + "/feed.xml", Schedule: "@every 1s"}
	_, err = d.admin.AddFeed(ctx, admin.Local(), wire.AddFeed{FeedInput: wire.FeedInput{Feed: feed}})
	return err
}

func (d *demo) unreliable(next http.Handler) http.Handler {
	var requests atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%demoFailsEvery == demoFailsEvery-1 {
			d.printAction("receiver", "fails with HTTP 500, so feedlatch will try that delivery again")
			http.Error(w, "the demo's receiver fails now and then", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// play changes the blog step by step, and prints what `feedlatch explain` would say was held back.
func (d *demo) play(ctx context.Context) {
	steps, looks := time.NewTicker(demoStepEvery), time.NewTicker(demoLookEvery)
	defer steps.Stop()
	defer looks.Stop()
	d.blog.act(0)
	var printedUntil time.Time
	for step := 1; ; {
		select {
		case <-ctx.Done():
			return
		case <-steps.C:
			if did := d.blog.act(step); did != "" {
				d.printAction("publisher", did)
			}
			step++
		case <-looks.C:
			// This fails if the feed was removed in the console. The demo goes on.
			if e, err := d.admin.Explain(ctx, admin.Local(), demoFeed, wire.ExplainQuery{Page: wire.Page{Limit: 2 * demoWindow}}); err == nil && len(e.Entries) > 0 {
				d.printHeldBack(e.Entries, printedUntil)
				printedUntil = e.Entries[0].At.Time
			}
		}
	}
}

func (d *demo) printAction(who, what string) {
	d.out.columns([]int{8, 12}, clock(wire.At(time.Now())), faint(who), faint(what))
}

// printHeldBack prints one line for the entries that have the same verdict and reason.
func (d *demo) printHeldBack(newestFirst []wire.Verdict, after time.Time) {
	held := slices.DeleteFunc(slices.Clone(newestFirst), func(v wire.Verdict) bool { return v.Verdict == "new" || !v.At.After(after) })
	for len(held) > 0 {
		first, before := held[len(held)-1], len(held)
		held = slices.DeleteFunc(held, func(v wire.Verdict) bool { return v.Verdict == first.Verdict && v.Reason == first.Reason })
		what := "“" + first.Title + "”"
		if entries := before - len(held); entries > 1 {
			what = count(entries, "post")
		}
		d.out.columns([]int{8, 12, 14}, clock(wire.At(time.Now())), caution("held back"), first.Verdict, what+": "+first.Reason)
	}
}
