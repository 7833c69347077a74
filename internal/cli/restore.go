package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// restored is the JSON output of restore.
type restored struct {
	Database string          `json:"database"`
	Replaced wire.NullString `json:"replaced"` // where the old database is kept
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the database's place",
		Long: `Check a backup and make a copy of it the database. The daemon must be stopped.
The old database is kept beside the new one. With - as FILE, the backup is read
from standard input.

A backup goes into a file or into PostgreSQL, whichever it came from, so this is
also how to move between the two. With PostgreSQL, stop every node first.

Deliveries that were pending in the backup are sent again with the same ids.
A digest of entries that waited there gets a longer id.
Posts found since the backup are announced again with new ids, if their feeds
still list them.`,
		Example: `  feedlatch restore /var/backups/feedlatch.db
  gunzip < feedlatch.db.gz | feedlatch restore -`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := a.source().Store()
			if err != nil {
				return err
			}
			kept, err := a.restore(cmd.Context(), o, args[0])
			if err != nil {
				return fmt.Errorf("nothing was restored: %w", err)
			}
			daemon.AuditRestore(a.source(), o.Dir, a.warn)
			return a.report(restored{databaseName(o), wire.NullString(kept)}, func(out *printer) {
				out.line("Restored %s.", strong(databaseName(o)))
				switch {
				case kept != "" && o.URL != "":
					out.line("The tables that it replaced are kept until you run: DROP SCHEMA %s CASCADE", kept)
				case kept != "":
					out.line("The database that it replaced is kept as %s.", kept)
				}
				a.hint("Posts that were found after this backup will be announced again, with new ids.")
			})
		},
	}
}

func (a *app) restore(ctx context.Context, o store.Options, file string) (kept string, err error) {
	if file == "-" {
		return restoreStream(ctx, o, a.stdin, "standard input")
	}
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", usagef("%s is a directory; give the file that `feedlatch backup` wrote", file)
	case info.Mode()&os.ModeNamedPipe != 0:
		return restoreStream(ctx, o, f, file)
	}
	kept, err = store.Restore(o, file)
	return kept, withRestoreRemedy(o, err)
}

func restoreStream(ctx context.Context, o store.Options, r io.Reader, name string) (kept string, err error) {
	spool, err := newSpool()
	if err != nil {
		return "", err
	}
	defer discard(spool)
	copied := make(chan error, 1)
	go func() { _, err := io.Copy(spool, r); copied <- err }()
	select {
	case err = <-copied:
	case <-ctx.Done(): // nothing interrupts a read of standard input
		err = ctx.Err()
	}
	if err != nil {
		return "", err
	}
	kept, err = store.Restore(o, spool.Name())
	return kept, asOriginal(withRestoreRemedy(o, err), spool, name)
}

func withRestoreRemedy(o store.Options, err error) error {
	if o.URL != "" && errors.Is(err, model.ErrLocked) {
		return fmt.Errorf("%w; stop every node that `feedlatch status` lists, or wait for the other command to end", err)
	}
	return withRemedy(err)
}
