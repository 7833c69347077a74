package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) webhooksReplay() *cobra.Command {
	var in wire.ReplayInput
	cmd := &cobra.Command{
		Use:   "replay WEBHOOK",
		Short: "Send a webhook the stored entries that it has not had",
		Long: `Queue, oldest first, the stored entries that a webhook's present settings pass
and that it has not had. Its digest, limit and hours apply, and new posts go
first. Repeating it sends nothing twice. It leaves out the deliveries that have
failed, which 'deliveries retry --failed' sends.`,
		Example: `  feedlatch webhooks replay chat --since 7d --dry-run
  feedlatch webhooks replay chat --since 7d`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r := post(at("webhooks", args[0])+"/replay", in)
			r.doing = "Reading stored entries"
			err := ask(cmd.Context(), a, r, func(out *printer, replay wire.Replay) { a.printReplay(out, args[0], replay) })
			if _, isRefusal := errors.AsType[*wire.Error](err); err != nil && !isRefusal && !in.DryRun {
				a.hint("The replay may or may not have begun. To be sure, run it again, which sends nothing twice.")
			}
			return err
		},
	}
	cmd.Flags().Var(required(&in.Since), "since", "go back to this `TIME`: how long ago (7d), a date, or an RFC 3339 time")
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "only list what would be queued")
	must(cmd.MarkFlagRequired("since"))
	return cmd
}

func (a *app) printReplay(out *printer, webhook string, r wire.Replay) {
	a.warnAll(r.Warnings)
	switch {
	case r.Count == 0:
		out.line("Nothing to replay: %s has had every stored entry since %s that its settings pass.", strong(webhook), exact(r.Since))
	case r.DryRun:
		t := newTable("ARRIVED", "FEED", "TITLE")
		for _, e := range r.Entries {
			t.add(relative(e.CreatedAt), e.Feed, cuttable(mentionTitle(e)))
		}
		out.table(t)
		if more := r.Count - len(r.Entries); more > 0 {
			out.line("and %s more", comma(more))
		}
		out.line("\n%s would be queued for %s.", count(r.Count, "entry"), strong(webhook))
	default:
		out.line("Queued %s for %s.", count(r.Count, "entry"), strong(webhook))
		a.sayIfIdle("nothing is sent")
	}
}

func mentionTitle(e wire.EntryMention) string {
	return eventTitle(e.Type, e.Title, string(e.URL))
}
