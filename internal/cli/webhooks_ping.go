package cli

import (
	"cmp"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) webhooksTest() *cobra.Command {
	var in wire.Test
	cmd := &cobra.Command{
		Use:        "test WEBHOOK",
		SuggestFor: []string{"ping"},
		Short:      "Send a test now, or show what would be sent",
		Long: `Send a ping, once and at once, and show the receiver's reply. The exit status
is 1 if it is refused. With --feed, that feed's latest entry is sent in place of
the ping, whatever the filters say.

--dry-run sends nothing. It prints the request, unsigned, and with --feed which
of the feed's recent entries would pass the filters. It warns if the
configuration file differs from what is in force.`,
		Example: `  feedlatch webhooks test ci
  feedlatch webhooks test chat --feed go-blog
  feedlatch webhooks test chat --feed go-blog --dry-run`,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := call[wire.TestResult](cmd.Context(), a, post(at("webhooks", args[0])+"/ping", in))
			if err != nil {
				return err
			}
			a.warnAll(result.Warnings)
			err = a.report(result, func(out *printer) {
				if result.Request != nil {
					printDryRun(out, result)
				} else if result.Attempt != nil {
					a.printTest(out, args[0], result)
				}
			})
			return cmp.Or(err, when(result.Status == wire.StatusFailed, errReported))
		},
	}
	cmd.Flags().Var(required(&in.Feed), "feed", "send the latest entry of this `FEED`")
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "print the request, and send nothing")
	completeFlag(cmd, "feed", a.feedNames)
	return cmd
}

func (a *app) printTest(out *printer, webhook string, r wire.TestResult) {
	if r.Status == wire.StatusSuccess {
		out.line("%s Webhook %s accepted the test.", good("✓"), strong(webhook))
	} else {
		out.line("%s The test of webhook %s failed.", bad("✗"), strong(webhook))
	}
	var s sheet
	for _, e := range r.Entries {
		s.add("Entry", e.Title)
	}
	s.add("Status", wire.StatusLine(r.Attempt.Code, r.Attempt.Error))
	s.add("Error", bad(string(r.Attempt.Error)))
	s.add("Reply", r.Attempt.Reply)
	s.add("Took", milliseconds(r.Attempt.DurationMS))
	s.add("Delivery", r.ID)
	out.sheet(s)
	for _, e := range r.Entries {
		if !e.Passes {
			a.warn("outside a test, this entry would not be sent: " + string(e.Reason))
		}
	}
}

func printDryRun(out *printer, r wire.TestResult) {
	out.line("%s %s", strong(cmp.Or(r.Request.Method, http.MethodPost)), r.Request.URL)
	for _, header := range wire.PairLines(r.Request.Headers, ": ") {
		out.line("%s", faint(header))
	}
	out.line("")
	out.block("", readable(r.Request.Body))
	if len(r.Entries) == 0 {
		return
	}
	passing := 0
	t := newTable("PASSES", "ENTRY", "WHY NOT")
	for _, e := range r.Entries {
		verdict := faint("no")
		if e.Passes {
			verdict = good("yes")
			passing++
		}
		t.add(verdict, cuttable(e.Title), e.Reason)
	}
	out.line("")
	out.table(t)
	out.line("\n%d of %s would be sent.", passing, count(len(r.Entries), "recent entry"))
}
