package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/store"
)

// compacted is the JSON output of compact.
type compacted struct {
	Database    string `json:"database"`
	BytesBefore int64  `json:"bytesBefore"`
	BytesAfter  int64  `json:"bytesAfter"`
}

func (a *app) compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compact",
		Short: "Give the database's free space back to the disk",
		Long: `Rewrite the database without its free pages. The daemon reuses those, so this
is worth doing only after removing a lot, or shortening the retention.

The daemon must be stopped, and the disk needs room for the new file. The old
one stays in place until the new one is whole.`,
		Example: "  sudo systemctl stop feedlatch && sudo feedlatch compact; sudo systemctl start feedlatch",
		Args:    asUsed,
		RunE: func(*cobra.Command, []string) error {
			dir, err := a.databaseDir()
			if err != nil {
				return err
			}
			before, after, err := store.Compact(dir)
			if err != nil {
				return fmt.Errorf("the database was not compacted: %w", withRemedy(err))
			}
			return a.report(compacted{store.Path(dir), before, after}, func(out *printer) {
				out.line("Compacted %s from %s to %s.", strong(store.Path(dir)), size(before), size(after))
			})
		},
	}
}
