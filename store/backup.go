package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Backup writes a consistent copy of the database to w. The copy is first made
// in the data directory, so a slow w keeps no transaction open.
func (s *Store) Backup(w io.Writer) error {
	spool, err := os.CreateTemp(s.dir, "backup-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	if err := snapshot(s.db, spool); err != nil {
		return fmt.Errorf("cannot copy the database, which needs its size in free space in %s: %w", s.dir, err)
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(w, spool)
	return err
}

func snapshot(db *bolt.DB, w io.Writer) error {
	return inspect(db, func(t *txn) error {
		_, err := t.tx.WriteTo(w)
		return err
	})
}

// Restore checks a backup and makes a copy of it the database of dir, which
// must not be in use. It returns where the replaced file is kept, or "" if
// there was none. After an error or a crash, the old database is still in place.
func Restore(dir, backup string) (kept string, err error) {
	if err := Check(backup); err != nil {
		if damage, ok := errors.AsType[*damageError](err); ok {
			err = fmt.Errorf("%s is not a whole backup (%w); unpack it if it is compressed, or use another", backup, damage.cause)
		}
		return "", err
	}
	source, err := os.Open(backup)
	if err != nil {
		return "", err
	}
	defer source.Close()
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := Path(dir)
	err = install(path, func(draft *os.File) error {
		if _, err := io.Copy(draft, source); err != nil {
			return err
		}
		if err := edit(draft.Name(), advanceEventCounter); err != nil {
			return err
		}
		kept = path + ".replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
		err := os.Link(path, kept)
		if errors.Is(err, fs.ErrNotExist) {
			kept, err = "", nil
		}
		return err
	})
	return kept, err
}

// Compact rewrites the database of dir, which must not be in use, without its
// free pages, and returns its size before and after. After an error or a crash,
// the old file is still in place.
func Compact(dir string) (before, after int64, err error) {
	path := Path(dir)
	old, err := os.Stat(path)
	if err != nil {
		return 0, 0, err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return 0, 0, err
	}
	defer lock.Close()
	source, _, err := openChecked(path, true, latestFormat(migrations))
	if err != nil {
		return 0, 0, err
	}
	defer source.Close()
	err = install(path, func(draft *os.File) error {
		target, err := bolt.Open(draft.Name(), 0o600, nil)
		if err != nil {
			return err
		}
		err = survive(path, func() error { return bolt.Compact(target, source, 64<<20) })
		used := inspect(target, func(t *txn) error { after = t.tx.Size(); return nil })
		if err := errors.Join(err, used, target.Close()); err != nil {
			return err
		}
		return draft.Truncate(after)
	})
	return old.Size(), after, err
}

// Path returns where the database of a data directory is.
func Path(dir string) string { return filepath.Join(dir, fileName) }
