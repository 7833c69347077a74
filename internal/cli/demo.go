package cli

import (
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/cli/demo"
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch feedlatch work on a sample blog, offline",
		Long: `Run the real daemon on a temporary directory, against a built-in blog that
posts, edits and changes its guids, and a receiver that sometimes fails.
It prints what arrives and what is held back, until Ctrl-C.`,
		Example: "  feedlatch demo",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), a.logger(config.Log{Level: config.LogLevel(slog.LevelError)}), a.audience())
		},
	}
}

// audience prints the demo. With --json, standard output has only the deliveries.
func (a *app) audience() demo.Audience {
	out := a.stdout
	if a.json {
		out = a.stderr
	}
	now := func() span { return clock(wire.At(time.Now())) }
	return demo.Audience{
		Started: func(signInURL, configFile string) {
			out.line("A sample blog is polled every second, and its new posts go to a sample receiver. Ctrl-C stops.")
			out.line("A second webhook gets the same posts as a digest, every 20 seconds.")
			out.line("  Console:   %s", accent(signInURL))
			out.line("  Commands:  %s", accent("feedlatch --config "+configFile+" explain harbour"))
			out.line("")
		},
		Aside:    func(who, what string) { out.columns([]int{8, 12}, now(), faint(who), faint(what)) },
		Received: a.printReceipt,
		HeldBack: func(v wire.Verdict, entries int) {
			what := "“" + v.Title + "”"
			if entries > 1 {
				what = count(entries, "post")
			}
			out.columns([]int{8, 12, 14}, now(), caution("held back"), v.Verdict, what+": "+v.Reason)
		},
	}
}
