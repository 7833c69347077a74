package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/config"
)

// An auditFile takes the audit of a command that changes the database with no daemon
// to log it. Standard error would tell only the person who made the change.
type auditFile struct {
	dir  string
	warn func(string)
}

// AuditRestore notes that a backup has been put in the place of the database.
func AuditRestore(source config.Source, dir string, warn func(string)) {
	var format config.LogFormat
	if c, _, err := source.LoadSettings(); err == nil { // A restore needs no file that is right.
		format = c.Log.Format
	}
	admin.NewAudit(auditFile{dir, warn}.logger(format), admin.Local(), "local", "restore").Done(nil)
}

func (f auditFile) logger(format config.LogFormat) *slog.Logger {
	if format == "json" {
		return slog.New(slog.NewJSONHandler(f, nil))
	}
	return slog.New(slog.NewTextHandler(f, nil))
}

// Write appends a line. Package slog drops errors, so it warns of its own.
func (f auditFile) Write(line []byte) (int, error) {
	if err := f.append(line); err != nil {
		f.warn(fmt.Sprintf("a change was made, but is missing from the audit: %v", err))
		return 0, err
	}
	return len(line), nil
}

func (f auditFile) append(line []byte) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil { // With PostgreSQL there may be none yet.
		return err
	}
	file, err := os.OpenFile(filepath.Join(f.dir, "audit.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	// As with the database, a command that is run with sudo must not lock the directory's owner out.
	if dir, statErr := os.Stat(f.dir); statErr == nil && os.Geteuid() == 0 {
		if owner := dir.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			err = errors.Join(err, file.Chown(int(owner.Uid), int(owner.Gid)))
		}
	}
	return errors.Join(err, file.Close())
}
