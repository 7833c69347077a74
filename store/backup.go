package store

import (
	"io"
	"os"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/bolt"
	"github.com/feedlatch/feedlatch/store/internal/postgres"
)

// Backup writes a consistent copy of the database to w, as a bbolt file whichever
// kind it is. The copy is first made in the data directory, or without one in
// the temporary directory, so a slow w keeps no transaction open.
func (s *Store) Backup(w io.Writer) error {
	if file, isFile := s.raw.(*bolt.DB); isFile {
		return file.Backup(w)
	}
	dir, err := scratchDir(s.dir)
	if err != nil {
		return err
	}
	return bolt.WriteBackup(dir, s.steps.Export, w)
}

func scratchDir(dir string) (string, error) {
	if dir == "" {
		return os.TempDir(), nil
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// Restore checks a backup and makes a copy of it the database that o names. One
// that any store has open is model.ErrLocked. kept is the file, or the schema, in
// which the replaced data is kept, or "" if there was none. After an error or a
// crash, the old database is still in place.
func Restore(o Options, backup string) (kept string, err error) {
	if o.URL == "" {
		return bolt.Restore(o.Dir, backup)
	}
	dir, err := scratchDir(o.Dir)
	if err != nil {
		return "", err
	}
	err = bolt.ReadBackup(dir, backup, func(export backend.Exporter) (err error) {
		kept, err = postgres.Restore(o.URL, export)
		return err
	})
	return kept, err
}

// Compact rewrites the database of dir, which must not be in use, without its
// free pages, and returns its size before and after. After an error or a crash,
// the old file is still in place.
func Compact(dir string) (before, after int64, err error) {
	return bolt.Compact(dir)
}

// Check reads all of a database or backup that is not in use, and reports the
// first thing wrong with its pages, its records or how they refer to each other.
func Check(file string) error {
	return bolt.Check(file)
}

// Path returns where the database of a data directory is.
func Path(dir string) string {
	return bolt.Path(dir)
}
