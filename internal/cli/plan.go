package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// plannedEntries is how many of a webhook's gained and lost entries a person is shown by default.
const plannedEntries = 10

func (a *app) planCommand() *cobra.Command {
	var query wire.PlanQuery
	var noSecrets bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Say what the file would change, and what it would have sent",
		Long: `Compare the configuration file with what is in force, and change nothing. It
says what a reload would add, change and retire, whose queue would move or be
stranded, and which of the stored entries each webhook would have gained and
lost. It works with a daemon or without, and the file need not be the daemon's.`,
		Example: `  feedlatch plan
  feedlatch plan --config draft.yaml --data-dir /var/lib/feedlatch --since 7d
  feedlatch plan --config config.yaml --no-secrets --server https://feeds.example.com`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.source().Path() == "" {
				return usagef("there is no configuration file to plan; name one with --config")
			}
			draft, err := a.source().Draft(noSecrets)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("limit") && !a.json {
				query.Limit = plannedEntries
			}
			r := post("/v1/plan", draft)
			r.query, r.doing = query.Values(), "Reading stored entries"
			return ask(cmd.Context(), a, r, a.printPlan)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(required(&query.Since), "since", "try the entries that arrived since this `TIME` (default 30d)")
	flags.Func("limit", "list the newest `N` of what a webhook gains and loses, up to 1000 (default 10; 1000 with --json)", func(s string) (err error) {
		query.Limit, err = number(s)
		return err
	})
	flags.BoolVar(&noSecrets, "no-secrets", false, "take the secrets that are not set here to be unchanged")
	return a.managing(cmd)
}

func (a *app) printPlan(out *printer, p wire.Plan) {
	a.warnAll(p.Warnings)
	printPlannedChanges(out, p)
	if len(p.Webhooks) > 0 {
		out.heading(fmt.Sprintf("Of %s since %s", count(p.Entries, "stored entry"), exact(p.Since)))
		t := newTable("WEBHOOK", "BEFORE", "AFTER", "GAINED", "LOST")
		t.indent = "  "
		for _, w := range p.Webhooks {
			t.add(w.Name, traffic(w.Before, w.MessagesBefore), traffic(w.After, w.MessagesAfter), comma(w.GainedCount), comma(w.LostCount))
		}
		out.table(t)
	}
	for _, w := range p.Webhooks {
		printPlannedEntries(out, w.Name+" would have gained", good("+"), w.Gained, w.GainedCount)
		printPlannedEntries(out, w.Name+" would have lost", bad("-"), w.Lost, w.LostCount)
	}
	if len(p.NoHistory) > 0 {
		out.heading("No history")
	}
	for _, sentence := range p.NoHistory {
		out.line("  %s", sentence)
	}
}

func printPlannedChanges(out *printer, p wire.Plan) {
	if len(p.Changes)+len(p.Settings) == 0 {
		out.line("A reload would change nothing.")
		return
	}
	out.line("%s", strong("A reload would make these changes"))
	t := newTable()
	t.indent = "  "
	for _, c := range p.Changes {
		t.add(state(c.Action), c.Kind, c.Name+when(len(c.Settings) > 0, ": ")+strings.Join(c.Settings, ", "))
	}
	for _, key := range p.Settings {
		t.add(state("changed"), "setting", key)
	}
	out.table(t)
	if slices.ContainsFunc(p.Changes, func(c wire.PlannedChange) bool { return c.Queue != nil }) {
		out.heading("Queues")
	}
	outcomes := map[string]span{
		wire.QueueMoves:    caution("would go to its new address"),
		wire.QueueStranded: bad("would be stranded, and not sent"),
		wire.QueueResumes:  caution("would be sent after all"),
		wire.QueueUnknown:  bad("would be stranded, or go to a new address; only a plan with the secrets can tell"),
	}
	for _, c := range p.Changes {
		if c.Queue != nil {
			out.line("  %s: %s %s", c.Name, count(c.Queue.Deliveries, "unsent delivery"), cmp.Or(outcomes[c.Queue.Outcome], plain(c.Queue.Outcome)))
		}
	}
}

func traffic(entries, messages int) string {
	return comma(entries) + when(messages != entries, " in "+count(messages, "message"))
}

func printPlannedEntries(out *printer, heading string, sign span, entries []wire.EntryMention, total int) {
	if total == 0 {
		return
	}
	out.heading(heading)
	t := newTable()
	t.indent = "  "
	for _, e := range slices.Backward(entries) {
		t.add(sign, e.CreatedAt.Local().Format("2006-01-02"), e.Feed, cuttable(mentionTitle(e)), faint(string(e.URL)))
	}
	out.table(t)
	if older := total - len(entries); older > 0 {
		out.line("  and %s older", comma(older))
	}
}
