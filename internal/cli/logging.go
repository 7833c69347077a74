package cli

import (
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/text"
)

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
