package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) runCommand() *cobra.Command {
	var quick config.Flags
	var logs logFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon",
		Long: `Poll the feeds on their schedules and deliver their new posts, until SIGTERM or
Ctrl-C. SIGHUP reloads the configuration. A feed's first poll announces nothing
that it listed before it was added.

With --feed and --webhook no file is read. Those URLs may be private, and get a
data directory of their own, whatever $FEEDLATCH_DATABASE says. Deliveries are
signed with $FEEDLATCH_SECRET, or with a generated secret that is printed once.
A name that was not private at the first run stays behind the guard.`,
		Example: `  feedlatch run --config config.yaml
  feedlatch run --feed https://go.dev/blog/feed.atom --webhook https://example.com/hook --backfill 1`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			load := a.source().Load
			if len(quick.Feeds) > 0 {
				if a.configFile != "" {
					return usagef("--feed and --webhook stand in for a file; give them or --config, not both")
				}
				quick.DataDir, quick.Secret = a.dataDir, os.Getenv("FEEDLATCH_SECRET")
				load = func() (*config.Config, error) { return quick.Load(cmd.Context()) }
			} else if quick.AllowPrivate {
				return usagef("--allow-private goes with --feed; in a file, give allow_private to each feed or webhook that needs it")
			} else if quick.Schedule != "" || quick.Backfill != 0 || quick.AnnounceSince != (wire.Moment{}) {
				return usagef("--schedule, --backfill and --announce-since go with --feed; in a file they are keys of each feed")
			}
			return a.run(cmd.Context(), load, logs, quick)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&quick.Feeds, "feed", nil, "follow the feed at `URL` (repeatable)")
	flags.StringArrayVar(&quick.Webhooks, "webhook", nil, "announce to `URL` (repeatable)")
	flags.StringVar(&quick.Schedule, "schedule", "", "poll on this `SCHEDULE`, such as 5m or \"0 * * * *\" (default 15m)")
	flags.IntVar(&quick.Backfill, "backfill", 0, "announce the newest `N` posts at the first poll")
	flags.Var(parseInto(&quick.AnnounceSince, wire.ParseMoment), "announce-since", wire.FeedSettings.Named("announceSince").Flag.Usage)
	flags.BoolVar(&quick.AllowPrivate, "allow-private", false, "let the URLs be private, whatever their names resolved to at the first run")
	cmd.MarkFlagsRequiredTogether("feed", "webhook")
	logs.add(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, load func() (*config.Config, error), logs logFlags, quick config.Flags) error {
	// Until this, a SIGHUP would kill.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	options, err := a.daemonOptions(load, logs)
	if err != nil {
		return err
	}
	var generated []config.Secret
	if len(quick.Feeds) > 0 {
		options.KeepPermissions = !quick.AllowPrivate
		generated = options.Config.GeneratedSecrets()
	}
	options.Load = load
	d, err := daemon.Open(ctx, options)
	if errors.Is(err, daemon.ErrRunning) {
		return fmt.Errorf("%w\nSee it with `feedlatch status`, or give this one another --data-dir", err)
	} else if err != nil {
		return err
	}
	for _, s := range generated {
		if d.Added("webhook", s.Webhook) {
			a.printGenerated(s)
		}
	}
	return errors.Join(d.Run(ctx, hangups), d.Close())
}

func (a *app) printGenerated(s config.Secret) {
	if a.json {
		_ = a.stdout.jsonLine(s) // a failed write is reported at exit
		return
	}
	a.stdout.line("Secret of webhook %s, shown only now: %s", s.Webhook, strong(s.Secret))
}

func (a *app) daemonOptions(load func() (*config.Config, error), logs logFlags) (daemon.Options, error) {
	c, err := load()
	if err != nil {
		return daemon.Options{}, err
	}
	settings, err := logs.over(c.Log)
	if err != nil {
		return daemon.Options{}, err
	}
	log := a.logger(settings)
	for _, warning := range c.Warnings {
		log.Warn(warning)
	}
	return daemon.Options{Config: c, Logger: log}, nil
}

// logFlags override the file's log settings.
type logFlags struct{ format, level string }

func (f *logFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "log-format", "", "log in this `FORMAT`: text or json")
	cmd.Flags().StringVar(&f.level, "log-level", "", "log from this `LEVEL` up: debug, info, warn or error")
}

func (f logFlags) over(settings config.Log) (config.Log, error) {
	if f.format != "" {
		if err := settings.Format.UnmarshalText([]byte(f.format)); err != nil {
			return settings, usagef("--log-format: %w", err)
		}
	}
	if f.level != "" {
		if err := settings.Level.UnmarshalText([]byte(f.level)); err != nil {
			return settings, usagef("--log-level: %w", err)
		}
	}
	return settings, nil
}

func (a *app) logger(settings config.Log) *slog.Logger {
	level := slog.Level(settings.Level)
	if a.json || settings.Format == "json" {
		return slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	}
	layout := time.RFC3339
	if a.stderr.terminal {
		layout = time.TimeOnly
	}
	journal := os.Getenv("JOURNAL_STREAM") != "" && !a.stderr.terminal
	return slog.New(tint.NewTextHandler(a.stderr, &tint.Options{
		Level: level, TimeFormat: layout, NoColor: !a.stderr.color,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			_, isError := attr.Value.Any().(error)
			switch {
			case attr.Key == slog.TimeKey && journal: // which adds its own
				return slog.Attr{}
			case isError, attr.Value.Kind() == slog.KindString: // tint lets escape sequences through
				return slog.String(attr.Key, text.Line(attr.Value.String()))
			}
			return attr
		},
	}))
}
