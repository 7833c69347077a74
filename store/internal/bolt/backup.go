package bolt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

// Backup writes a copy of the file to w. It makes the copy on disk first, so that a slow w holds up no write.
func (db *DB) Backup(w io.Writer) error {
	if db.file.IsReadOnly() {
		return snapshot(db.file, w) // There is no writer for a slow w to hold up.
	}
	spool, err := os.CreateTemp(db.dir, "backup-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	if err := snapshot(db.file, spool); err != nil {
		return fmt.Errorf("cannot copy the database, which needs its size in free space in %s: %w", db.dir, err)
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(w, spool)
	return err
}

func snapshot(db *bbolt.DB, w io.Writer) error {
	return inspect(db, func(t *txn) (err error) {
		t.bbolt(func() { _, err = t.tx.WriteTo(w) })
		return err
	})
}

// Restore implements store.Restore.
func Restore(dir, backup string) (kept string, err error) {
	kept, err = restore(dir, backup)
	if damage, ok := errors.AsType[*damageError](err); ok {
		err = fmt.Errorf("%s is not a whole backup (%w); unpack it if it is compressed, or use another", backup, damage.cause)
	}
	return kept, err
}

func restore(dir, backup string) (kept string, err error) {
	if err := Check(backup); err != nil {
		return "", err
	}
	lock, err := LockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := Path(dir)
	err = install(path, func(draft *os.File) error {
		if err := copyInLatestFormat(backup, draft); err != nil {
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

func copyInLatestFormat(backup string, draft *os.File) error {
	source, version, err := openChecked(backup, true)
	if err != nil {
		return err
	}
	defer source.Close()
	if version == latestFormat {
		return snapshot(source, draft)
	}
	if err := convert(source, version, draft); err != nil {
		return err
	}
	return Check(draft.Name())
}

// Compact implements store.Compact.
func Compact(dir string) (before, after int64, err error) {
	path := Path(dir)
	old, err := os.Stat(path)
	if err != nil {
		return 0, 0, err
	}
	lock, err := LockDir(dir)
	if err != nil {
		return 0, 0, err
	}
	defer lock.Close()
	source, _, err := openChecked(path, true)
	if err != nil {
		return 0, 0, err
	}
	defer source.Close()
	err = install(path, func(draft *os.File) error {
		target, err := bbolt.Open(draft.Name(), 0o600, nil)
		if err != nil {
			return err
		}
		err = callBbolt(path, func() error { return bbolt.Compact(target, source, 64<<20) })
		sizeErr := inspect(target, func(t *txn) error {
			after = t.tx.Size()
			return nil
		})
		if err := errors.Join(err, sizeErr, target.Close()); err != nil {
			return err
		}
		return draft.Truncate(after)
	})
	return old.Size(), after, err
}

// WriteBackup writes to w a backup that holds the exported items. It builds it in dir.
func WriteBackup(dir string, export backend.Exporter, w io.Writer) error {
	spool, err := os.CreateTemp(dir, "backup-")
	if err != nil {
		return err
	}
	defer spool.Close()
	file, err := bbolt.Open(spool.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	// Without a name, the copy and its secrets end with the process.
	if err := errors.Join(err, os.Remove(spool.Name())); err != nil {
		return err
	}
	defer file.Close()
	if err := transact(file, createBuckets); err != nil {
		return err
	}
	err = backend.InGroups(export, func(items []backend.Item) error {
		err := transact(file, func(t *txn) error {
			for _, item := range items {
				if err := t.putItem(item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("cannot copy the database, which needs its size in free space in %s: %w", dir, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return inspect(file, func(t *txn) error {
		_, err := io.CopyN(w, spool, t.tx.Size())
		return err
	})
}

// ReadBackup calls use with the items of a backup of any format, as [Restore]
// would leave them. It works on a copy in dir.
func ReadBackup(dir, backup string, use func(backend.Exporter) error) error {
	scratch, err := os.MkdirTemp(dir, "restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if _, err := Restore(scratch, backup); err != nil {
		return err
	}
	db, err := Open(Options{Dir: scratch})
	if err != nil {
		return err
	}
	defer db.Close()
	// The file is open, and needs no name that a kill would leave behind.
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	return use(db.Export)
}
