package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// maxFeedFile is the default limit of a feed's body.
const maxFeedFile = 50 << 20

func (a *app) feedsPoll() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "poll [FEED]",
		Short: "Poll a feed now, and wait for the result",
		Long: `Poll one feed, or with --all every active one, whatever its schedule says.
Of several, the table leaves out those that are unchanged.
The exit status is 1 if a poll fails, or if its site has asked for a pause.`,
		Example: `  feedlatch feeds poll go-blog
  feedlatch feeds poll --all`,
		Args: feedOrAll(&all),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all {
				list, err := call[wire.List[wire.PollResult]](cmd.Context(), a, post("/v1/poll", nil))
				if err != nil {
					return err
				}
				return a.reportPolls(list, list.Data)
			}
			result, err := call[wire.PollResult](cmd.Context(), a, post(at("feeds", args[0])+"/poll", nil))
			if err != nil {
				return err
			}
			if err := a.reportPolls(result, []wire.PollResult{result}); err != nil {
				return err
			}
			a.sayIfDisabled(cmd.Context(), args[0])
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "poll every active feed")
	return cmd
}

func feedOrAll(all *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if *all == (len(args) > 0) {
			return usagef("give either a FEED or --all")
		}
		return asUsed(cmd, args)
	}
}

// sayIfDisabled warns that a feed which a 410 disabled stays so, though this poll worked.
func (a *app) sayIfDisabled(ctx context.Context, ref string) {
	feed, err := call[wire.Feed](ctx, a, get(at("feeds", ref), nil))
	if err == nil && feed.Health == wire.HealthDisabled {
		a.hint("The feed is still disabled. To have it polled again: %s", a.suggest("feeds resume", feed.Name))
	}
}

func (a *app) reportPolls(reply any, results []wire.PollResult) error {
	var fresh, failed, unchanged int
	t := newTable("FEED", "OUTCOME", "ENTRIES OR ERROR")
	for _, r := range results {
		detail := plain(verdictCounts(r.Verdicts))
		if r.Outcome == "failed" || r.Outcome == "held" {
			failed++
			detail = bad(string(r.Error))
		}
		if r.Gap {
			a.warn(r.Feed + " has a gap: it lists nothing that it did at the last poll, so posts may have been missed")
		}
		fresh += r.Verdicts.New
		if r.Outcome == "unchanged" && len(results) > 1 {
			unchanged++
			continue
		}
		t.add(r.Feed, state(r.Outcome), detail)
	}
	err := a.report(reply, func(out *printer) {
		if len(results) == 0 {
			a.hint("No feed is active. To follow one: %s", a.suggest("feeds add URL"))
			return
		}
		listed := unchanged < len(results)
		if listed {
			out.table(t)
		}
		if len(results) > 1 {
			if listed {
				out.line("")
			}
			out.line("Polled %s: %s, %d failed, %d unchanged.", count(len(results), "feed"), count(fresh, "new entry"), failed, unchanged)
		}
	})
	if fresh > 0 {
		a.sayIfIdle("the new entries wait")
	}
	return cmp.Or(err, when(failed > 0, errReported))
}

func verdictCounts(v wire.Verdicts) string {
	counts := []int{v.New, v.Updated, v.Duplicate, v.Old, v.Baseline, v.Unchanged}
	var parts []string
	for i, class := range []string{"new", "updated", "duplicate", "old", "baseline", "unchanged"} {
		if counts[i] > 0 {
			parts = append(parts, fmt.Sprint(counts[i], " ", class))
		}
	}
	return strings.Join(parts, ", ")
}
