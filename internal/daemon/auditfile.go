package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/feedlatch/feedlatch/internal/config"
)

// An auditFile takes the audit of a command that changes the database with no daemon
// to log it. Standard error would tell only the person who made the change.
type auditFile struct {
	dir  string
	warn func(string)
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
	// Root may be writing in a directory of the service's user, so no link may lead out of it.
	dir, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	file, err := dir.OpenFile("audit.log", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}
