package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) statusCommand() *cobra.Command {
	return a.managing(&cobra.Command{
		Use:   "status",
		Short: "Show health at a glance",
		Long: `Show whether the daemon runs, what it has sent, and what needs attention.

The exit status is 1 if the daemon cannot do its work, as on a full disk. A
failing feed or receiver is listed, but is not a fault of the daemon.`,
		Example: `  feedlatch status
  feedlatch status --json | jq -e .running`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := call[wire.Status](cmd.Context(), a, get("/v1/status", nil))
			if err != nil {
				return err
			}
			err = a.report(status, func(out *printer) { a.printStatus(out, status) })
			return cmp.Or(err, when(status.Running && !status.Healthy, errReported))
		},
	})
}

func (a *app) printStatus(out *printer, st wire.Status) {
	switch name := strong("feedlatch " + st.Version); {
	case !st.Running:
		out.line("%s is %s, so nothing is polled or sent.", name, caution("not running"))
	case !st.Healthy:
		out.line("%s is %s: %s", name, bad("unhealthy"), st.Problem)
	case st.StartedAt.IsZero():
		out.line("%s is %s.", name, good("running on other nodes"))
	default:
		out.line("%s is %s, started %s.", name, good("running"), relative(st.StartedAt))
	}
	if st.Server != nil && !st.Server.ReloadRefusedAt.IsZero() {
		out.line("A reload was %s %s, so the earlier configuration is still in force.", bad("refused"), relative(st.Server.ReloadRefusedAt))
		out.line("The log says why, and so does %s", a.suggest("reload"))
	}
	var s sheet
	s.add("User", when(st.Quota != nil, st.User))
	s.add("Feeds", counts(st.Feeds, tally(st.Totals.HeldFeeds, "throttled"))...)
	behind := each(st.Totals.Behind, func(t wire.HealthTotal) any { return tally(t.Total, string(t.Health)) })
	s.add("Webhooks", counts(st.Webhooks, append(behind, tally(st.Totals.TestFailedWebhooks, "failed a test"))...)...)
	s.add("Deliveries", deliveryCounts(st.Deliveries))
	s.add("Last 24 hours", activity(st.Activity)...)
	if q := st.Quota; q != nil {
		s.add("Quota", fmt.Sprintf("%s, %s, a poll every %s", count(q.MaxFeeds, "feed"), count(q.MaxWebhooks, "webhook"), q.MinSchedule))
		s.add("Storage", size(st.Usage.Storage)+" of "+size(int64(q.MaxStorage)))
	}
	if server := st.Server; server != nil {
		if server.Users > 1 {
			s.add("All users", fmt.Sprintf("%s, %s, %s pending", count(server.Users, "user"), count(server.Feeds, "feed"), comma(server.Pending)))
		}
		s.addTime("Oldest pending", server.OldestPendingAt)
		s.add("Database", size(server.DatabaseBytes))
		s.add("Configuration", cmp.Or(server.ConfigFile, "no file"))
	}
	out.sheet(s)
	if st.Server != nil && len(st.Server.Nodes) > 0 {
		printNodes(out, st.Server.Nodes, st.Version)
	}
	a.printTroubles(out, st)

	switch {
	case st.Feeds.Total == 0:
		a.hint("\nNext, follow a feed: %s", a.suggest("feeds add URL"))
	case st.Webhooks.Total == 0:
		a.hint("\nNext, say where to announce new entries: %s", a.suggest("webhooks add URL"))
	case !st.Running:
		a.hint("\nTo start it: %s", a.commandLine("run"))
	}
}

func printNodes(out *printer, nodes []wire.Node, version string) {
	t := newTable()
	t.indent = "  "
	for _, n := range nodes {
		notes := when(n.Self, ", this one") + when(n.Version != version, ", version "+n.Version)
		t.add(n.Name, n.Work(), "started "+relative(n.StartedAt)+notes)
	}
	out.heading("Nodes")
	out.table(t)
}

func (a *app) printTroubles(out *printer, st wire.Status) {
	section := func(title string, t *table, rest, more string) {
		if len(t.rows) == 0 && rest == "" {
			return
		}
		out.heading(title)
		t.indent = "  "
		out.table(t)
		if rest != "" {
			out.line("  %s %s", faint(rest+":"), a.suggest(more))
		}
	}
	restOf := func(total int, t *table) string { return wire.Total{Count: total}.Rest(len(t.rows)) }
	feeds, webhooks, behind, deliveries := newTable(), newTable(), newTable(), newTable()
	for _, f := range st.FailingFeeds {
		feeds.add(f.Name, state(f.Health), cuttable(f.HealthDetail))
	}
	held := newTable()
	for _, f := range st.HeldFeeds {
		held.add(f.Name, state(f.Health), cuttable(f.HealthDetail))
	}
	gaps, warned := newTable(), newTable()
	for _, f := range st.GapFeeds {
		gaps.add(f.Name, caution("gap"), relative(f.GapAt), cuttable("Posts may have been missed; a shorter schedule would help."))
	}
	for _, w := range st.WarnedWebhooks {
		for _, warning := range w.Warnings {
			warned.add(w.Name, cuttable(warning))
		}
	}
	for _, w := range st.FailingWebhooks {
		webhooks.add(w.Name, state(w.Health), cuttable(w.HealthDetail))
	}
	for _, w := range st.DelayedWebhooks {
		behind.add(w.Name, state(w.Health), comma(w.Deliveries.Pending)+" waiting", cuttable(w.HealthDetail))
	}
	tests := newTable()
	for _, w := range st.TestFailedWebhooks {
		tests.add(w.Name, relative(w.LastAttemptedAt), cuttable(w.HealthDetail))
	}
	for _, d := range st.FailedDeliveries {
		deliveries.add(d.ID, d.Webhook, relative(d.EndedAt), cuttable(bad(string(d.Reason))), cuttable(subject(d)))
	}
	section("Failing feeds", feeds, restOf(st.Feeds.Failing, feeds), "feeds list --failing")
	section("Feeds with a gap", gaps, restOf(st.Gaps, gaps), "feeds list --gap")
	if st.Gaps > 0 {
		out.line("  %s %s", faint("to dismiss one:"), a.suggest("feeds dismiss FEED"))
	}
	section("Held feeds", held, st.Totals.HeldFeeds.Rest(len(st.HeldFeeds)), "feeds list")
	section("Failing webhooks", webhooks, restOf(st.Webhooks.Failing, webhooks), "webhooks list")
	section("Webhooks that are behind", behind, st.Totals.DelayedWebhooks.Rest(len(st.DelayedWebhooks)), "webhooks list")
	section("Webhooks whose test failed", tests, st.Totals.TestFailedWebhooks.Rest(len(st.TestFailedWebhooks)), "webhooks list")
	section("Webhooks with warnings", warned, st.Totals.WarnedWebhooks.Rest(len(st.WarnedWebhooks)), "webhooks list")
	section("Failed deliveries", deliveries, restOf(int(st.Deliveries.Undismissed()), deliveries), "deliveries list --status failed --undismissed")
}

// counts puts the others between those that fail and those that are paused.
func counts(n wire.Counts, others ...any) []any {
	parts := []any{comma(n.Total), when(n.Failing > 0, bad(comma(n.Failing)+" failing"))}
	parts = append(parts, others...)
	return append(parts, tally(wire.Total{Count: n.Paused}, "paused"))
}

func tally(total wire.Total, kind string) span {
	return when(total.Count > 0, caution(total.String()+" "+kind))
}

// activity draws the attempts of each hour, and sums them by outcome.
func activity(hours []wire.Hour) []any {
	var sum wire.Hour
	var peak int64
	attempts := each(hours, func(h wire.Hour) int64 { return h.Succeeded + h.Retried + h.Failed })
	for i, h := range hours {
		sum.Succeeded, sum.Retried, sum.Failed = sum.Succeeded+h.Succeeded, sum.Retried+h.Retried, sum.Failed+h.Failed
		peak = max(peak, attempts[i])
	}
	if peak == 0 {
		return []any{"no attempts"}
	}
	levels := []rune("▁▂▃▄▅▆▇█")
	var bars strings.Builder
	for _, n := range attempts {
		// Rounding up keeps the lowest bar for an hour with none.
		bars.WriteRune(levels[(n*int64(len(levels)-1)+peak-1)/peak])
	}
	return []any{accent(bars.String()), fmt.Sprintf("%s sent, %s retried, %s failed", comma(sum.Succeeded), comma(sum.Retried), comma(sum.Failed))}
}
