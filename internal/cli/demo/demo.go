// Package demo runs the real daemon against a sample publisher and receiver on loopback.
package demo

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

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/cli/receiver"
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	settings = `data_dir: data
listen: 127.0.0.1:0
allow_networks: [127.0.0.0/8]
delivery: {retries: [2s, 5s, 10s]}
`
	feedName    = "harbour"
	stepEvery   = 3 * time.Second
	lookEvery   = 250 * time.Millisecond
	digestEvery = "20s"
	failsEvery  = 4 // requests
)

// An Audience is told what happens, perhaps from several goroutines at once.
type Audience struct {
	Started  func(signInURL, configFile string)
	Aside    func(who, what string) // what the publisher or the receiver does
	Received func(receiver.Receipt)
	HeldBack func(first wire.Verdict, entries int) // entries of one poll, with one verdict and reason
}

// Run plays until ctx ends, and leaves no file behind.
func Run(ctx context.Context, log *slog.Logger, audience Audience) error {
	dir, err := os.MkdirTemp("", "feedlatch-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	source := config.Source{File: filepath.Join(dir, "config.yaml")}
	if err := os.WriteFile(source.File, []byte(settings), 0o600); err != nil {
		return err
	}
	c, err := source.Load()
	if err != nil {
		return err
	}
	c.Database = "" // $FEEDLATCH_DATABASE is the real one.
	d, err := daemon.Open(ctx, daemon.Options{Config: c, Logger: log, Load: source.Load})
	if err != nil {
		return err
	}
	defer d.Close()

	blog := newPublisher()
	stage, err := setStage(ctx, d.Admin, blog, audience)
	if err != nil {
		return err
	}
	defer stage.Close()
	key, err := d.Admin.AddKey(admin.Local(), wire.KeyInput{Name: "demo"})
	if err != nil {
		return err
	}
	link, err := d.SignInURL(key.Secret)
	if err != nil {
		return err
	}
	audience.Started(link, source.File)

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return d.Run(ctx, nil) })
	g.Go(func() error { return play(ctx, d.Admin, blog, audience) })
	return g.Wait()
}

// setStage serves the publisher and the receiver, and adds them as a user would.
func setStage(ctx context.Context, a *admin.Admin, blog *publisher, audience Audience) (*http.Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	origin, mux := "http://"+listener.Addr().String(), http.NewServeMux()
	mux.Handle("/feed.xml", blog)
	server := &http.Server{Handler: mux, ReadTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.

	hook, err := a.AddWebhook(ctx, admin.Local(), wire.WebhookInput{Webhook: model.Webhook{Name: "receiver", URL: origin + "/hook"}})
	if err == nil {
		mux.Handle("/hook", unreliable(receiver.Handler(hook.Secret, audience.Received), audience))
		hook, err = a.AddWebhook(ctx, admin.Local(), wire.WebhookInput{Webhook: model.Webhook{Name: "summary", URL: origin + "/summary", Digest: digestEvery}})
	}
	if err == nil {
		mux.Handle("/summary", receiver.Handler(hook.Secret, audience.Received))
		feed := wire.FeedInput{Feed: model.Feed{Name: feedName, URL: origin + "/feed.xml", Schedule: "@every 1s"}}
		_, err = a.AddFeed(ctx, admin.Local(), wire.AddFeed{FeedInput: feed})
	}
	if err != nil {
		server.Close()
		return nil, fmt.Errorf("cannot set up the demo: %w", err)
	}
	return server, nil
}

func unreliable(next http.Handler, audience Audience) http.Handler {
	var requests atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%failsEvery == failsEvery-1 {
			audience.Aside("receiver", "fails with HTTP 500, so feedlatch will try that delivery again")
			http.Error(w, "the demo's receiver fails now and then", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// play moves the story on, and reports what `feedlatch explain` would say was held back.
func play(ctx context.Context, a *admin.Admin, blog *publisher, audience Audience) error {
	steps, looks := time.NewTicker(stepEvery), time.NewTicker(lookEvery)
	defer steps.Stop()
	defer looks.Stop()
	blog.act(0)
	var told time.Time
	for step := 1; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-steps.C:
			if did := blog.act(step); did != "" {
				audience.Aside("publisher", did)
			}
			step++
		case <-looks.C:
			// It fails if the feed was removed in the console, which ends nothing.
			if e, err := a.Explain(ctx, admin.Local(), feedName, "", 2*window); err == nil && len(e.Entries) > 0 {
				reportHeldBack(e.Entries, told, audience)
				told = e.Entries[0].At.Time
			}
		}
	}
}

func reportHeldBack(newestFirst []wire.Verdict, after time.Time, audience Audience) {
	held := slices.DeleteFunc(slices.Clone(newestFirst), func(v wire.Verdict) bool { return v.Verdict == "new" || !v.At.After(after) })
	for len(held) > 0 {
		first, before := held[len(held)-1], len(held)
		held = slices.DeleteFunc(held, func(v wire.Verdict) bool { return v.Verdict == first.Verdict && v.Reason == first.Reason })
		audience.HeldBack(first, before-len(held))
	}
}
