package cli

import (
	"errors"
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
one stays in place until the new one is whole. PostgreSQL has its own vacuum.`,
		Example: "  sudo systemctl stop feedlatch && sudo feedlatch compact; sudo systemctl start feedlatch",
		RunE: func(*cobra.Command, []string) error {
			o, err := a.existingStore()
			if err != nil {
				return err
			}
			if o.URL != "" {
				return errors.New("compact is for a database in a file; PostgreSQL reuses free space by itself. " +
					"To give it back to the disk, stop every node and run: vacuumdb --full DATABASE")
			}
			before, after, err := store.Compact(o.Dir)
			if err != nil {
				return fmt.Errorf("the database was not compacted: %w", withRemedy(err))
			}
			return a.report(compacted{store.Path(o.Dir), before, after}, func(out *printer) {
				out.line("Compacted %s from %s to %s.", strong(store.Path(o.Dir)), size(before), size(after))
			})
		},
	}
}
