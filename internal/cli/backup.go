package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/lib/durable"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// backedUp is the JSON output of backup.
type backedUp struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a checked copy of the database",
		Long: `Copy the database as it is at one instant, whether or not the daemon runs. The
copy is read back and checked before it becomes FILE, so a failure leaves an
earlier FILE as it was. It holds every secret, and only its owner can read it.
It is the same kind of file from PostgreSQL.

With - as FILE, the copy is checked in $TMPDIR and then goes to standard output.`,
		Example: `  feedlatch backup /var/backups/feedlatch.db
  feedlatch backup - | gzip > feedlatch.db.gz`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := a.existingStore()
			if err != nil {
				return err
			}
			if args[0] == "-" {
				return a.streamBackup(cmd.Context(), o)
			}
			return a.saveBackup(cmd.Context(), o, args[0])
		},
	}
}

// existingStore returns where the data is. A data directory must have a database already.
func (a *app) existingStore() (store.Options, error) {
	o, err := a.source().Store()
	if err != nil || o.URL != "" {
		return o, err
	}
	_, err = os.Stat(store.Path(o.Dir))
	if errors.Is(err, fs.ErrNotExist) {
		return o, fmt.Errorf("there is no database in %s; if yours is elsewhere, give --data-dir or --config", o.Dir)
	}
	return o, withRemedy(err)
}

// databaseName returns a file's path, or a URL without its user, password and parameters.
func databaseName(o store.Options) string {
	if o.URL == "" {
		return store.Path(o.Dir)
	}
	u, err := url.Parse(o.URL)
	if err != nil {
		return "PostgreSQL"
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}

// withRemedy adds what to do to an error from working on the database's file.
func withRemedy(err error) error {
	switch {
	case errors.Is(err, model.ErrLocked):
		return fmt.Errorf("%w; stop the daemon first (sudo systemctl stop feedlatch), or wait for the other command to end", err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; run this with sudo, or as the data directory's owner", err)
	}
	return err
}

func (a *app) saveBackup(ctx context.Context, o store.Options, file string) error {
	target, err := a.backupTarget(o.Dir, file)
	if err != nil {
		return err
	}
	draft, err := durable.CreateTemp(filepath.Dir(target), ".feedlatch-backup-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w; choose a directory that exists and is yours", filepath.Dir(target), errors.Unwrap(err))
	}
	defer discard(draft)
	if err := a.checkedCopy(ctx, o, draft); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	info, err := draft.Stat()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := durable.Rename(draft, target); err != nil {
		return err
	}
	return a.report(backedUp{target, info.Size()}, func(out *printer) {
		out.line("Saved and checked %s (%s).", strong(file), size(info.Size()))
	})
}

// backupTarget returns the path that a backup named file replaces.
func (a *app) backupTarget(dir, file string) (string, error) {
	info, err := os.Stat(file)
	switch {
	case strings.HasSuffix(file, "/") || err == nil && info.IsDir():
		return "", usagef("%s is a directory; name a file in it, such as %s", file, filepath.Join(file, "backup.db"))
	case err != nil:
		return filepath.Abs(file) // writing there will say what is wrong, if anything is
	case !info.Mode().IsRegular():
		return "", usagef("%s is not a regular file; to write to a pipe or a device, give - and redirect the output", file)
	}
	inUse := map[string]string{
		store.Path(dir):                      "belongs to the live database",
		filepath.Join(dir, "feedlatch.lock"): "belongs to the live database",
		a.source().Path():                    "is the configuration file",
	}
	for name, use := range inUse {
		if live, err := os.Stat(name); err == nil && os.SameFile(info, live) {
			return "", usagef("%s %s; give the backup another name", file, use)
		}
	}
	file, err = filepath.EvalSymlinks(file)
	if err != nil {
		return "", err
	}
	return filepath.Abs(file)
}

// streamBackup closes the database before it writes, so a slow reader holds no lock.
func (a *app) streamBackup(ctx context.Context, o store.Options) error {
	switch {
	case a.stdout.terminal:
		return usagef("a backup is not for the terminal; give a FILE, or redirect the output")
	case a.json:
		return usagef("the backup and --json both need standard output; give a FILE, or leave out --json")
	}
	spool, err := newSpool()
	if err != nil {
		return err
	}
	defer discard(spool)
	if err := a.checkedCopy(ctx, o, spool); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	// A closed pipe kills this process, which must not leave the secrets behind.
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(a.stdout, spool)
	return err
}

// checkedCopy writes the database to f, and checks what it wrote.
func (a *app) checkedCopy(ctx context.Context, o store.Options, f *os.File) error {
	if err := a.copyDatabase(ctx, o, f); err != nil {
		return err
	}
	return checkCopy(f, databaseName(o))
}

// checkCopy reports what is wrong with f as being wrong with its original.
func checkCopy(f *os.File, original string) error {
	return asOriginal(store.Check(f.Name()), f, original)
}

// asOriginal replaces the name of the temporary file f in an error.
func asOriginal(err error, f *os.File, original string) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.ReplaceAll(err.Error(), f.Name(), original))
}

// copyDatabase opens the store itself if it can, so that the configuration's
// feeds and webhooks are not needed.
func (a *app) copyDatabase(ctx context.Context, o store.Options, w io.Writer) error {
	if daemon.Answers(ctx, o.Dir) {
		return a.download(ctx, w)
	}
	s, err := daemon.OpenToRead(ctx, o)
	switch {
	case errors.Is(err, daemon.ErrRunning):
		return a.download(ctx, w)
	case err != nil:
		return err
	}
	return errors.Join(s.Backup(w), s.Close())
}

// download asks whoever has the database for a copy.
func (a *app) download(ctx context.Context, w io.Writer) error {
	body, err := a.send(ctx, get("/v1/backup", nil))
	if err != nil {
		return err
	}
	_, err = io.Copy(w, body)
	return errors.Join(err, body.Close(), a.disconnect())
}

// newSpool makes a private temporary file for a copy of the database.
func newSpool() (*os.File, error) {
	f, err := durable.CreateTemp(os.TempDir(), "feedlatch-copy-")
	if err != nil {
		return nil, fmt.Errorf("%w; set $TMPDIR to a directory with room for the database", err)
	}
	return f, nil
}

func discard(f *os.File) {
	os.Remove(f.Name())
	f.Close()
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
