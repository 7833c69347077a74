package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) onceCommand() *cobra.Command {
	var logs logFlags
	var tolerate wire.Optional[wire.Duration]
	cmd := &cobra.Command{
		Use:   "once",
		Short: "Poll every feed now, deliver what is due, and exit",
		Long: `Do one round of the daemon's work, as from cron. Schedules and the backoff of
failing feeds are ignored; a site's Retry-After is not. A delivery that fails
stays queued, and a later round sends it when it is due.

The exit status is 1 if a poll or an attempt failed. With --tolerate it is 1 only
if that has gone on for longer, or if something was given up or disabled. It is
always 1 if a feed had a gap or a delivery expired, since posts are lost then.`,
		Example: `  feedlatch once --config config.yaml
  feedlatch once --log-level warn --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.daemonOptions(a.source().Load, logs)
			if err != nil {
				return err
			}
			d, err := daemon.Open(cmd.Context(), options)
			if errors.Is(err, daemon.ErrRunning) {
				return fmt.Errorf("%w\nTo make it poll now: feedlatch feeds poll --all", err)
			} else if err != nil {
				return err
			}
			round, err := d.Once(cmd.Context())
			if err := errors.Join(err, d.Close()); err != nil {
				return err
			}
			return a.reportRound(round, time.Duration(tolerate.Value))
		},
	}
	logs.add(cmd)
	cmd.Flags().Var(setting(&tolerate, duration), "tolerate", "exit with 0 while no failure has lasted this `DURATION`, such as 6h")
	return cmd
}

func (a *app) reportRound(r daemon.Round, tolerate time.Duration) error {
	err := a.report(r, func(out *printer) {
		out.line("Polled %s (%d failed) and found %s. Delivered %d; %s failed; %d pending.",
			count(r.Feeds, "feed"), r.FailedFeeds, count(r.NewEntries, "new entry"), r.Delivered, count(r.FailedAttempts, "attempt"), r.Pending)
		if r.Gaps > 0 {
			out.line("%s had a gap, so posts may have been missed: %s", count(r.Gaps, "feed"), a.commandLine("feeds list --gap"))
		}
		if r.Lost > 0 {
			out.line("%s expired or failed unsent: %s", count(r.Lost, "delivery"), a.commandLine("deliveries list --status failed --undismissed"))
		}
	})
	if r.Feeds == 0 {
		a.hint("There is no feed to poll. Add one: %s", accent("feedlatch feeds add URL"))
	}
	failed := r.FailedFeeds+r.FailedAttempts > 0 && (tolerate == 0 || r.FailingFor > tolerate)
	if err == nil && (failed || r.Gaps+r.Lost > 0) {
		return errReported
	}
	return err
}
