package cli

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/lib/opml"
)

func (a *app) feedsExport() *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the feeds as OPML",
		Long: `Write your feeds as OPML, to standard output or a file. It holds their names,
tags, schedules and identity, and no other setting: no headers, passwords, select
or full_text. 'feedlatch backup' keeps those. With --server, secrets in URLs are
masked.`,
		Example: `  feedlatch feeds export > feeds.opml
  feedlatch feeds export --user alice alice.opml`,
		Args:              asUsed,
		ValidArgsFunction: firstArg(anyFile),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json {
				return usagef("an export is OPML; for JSON, use: feedlatch feeds list --json")
			}
			body, err := a.send(cmd.Context(), get("/v1/opml", nil))
			if err != nil {
				return err
			}
			data, err := io.ReadAll(body)
			err = cmp.Or(err, body.Close(), a.disconnect())
			if err != nil {
				return err
			}
			if n := opml.CountPartial(data); n > 0 {
				a.warn("the export lacks the select or full_text of " + count(n, "feed") + ", marked in it by a comment; set those again after an import")
			}
			if len(args) > 0 && args[0] != "-" {
				return os.WriteFile(args[0], data, 0o600) // URLs may hold tokens
			}
			_, err = a.stdout.Write(data)
			return err
		},
	}
}
