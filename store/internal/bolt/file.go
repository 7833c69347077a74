package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/feedlatch/feedlatch/internal/lib/durable"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	fileName    = "feedlatch.db"
	lockName    = "feedlatch.lock"
	draftSuffix = ".draft"

	// mapSize reserves address space, not memory. bbolt waits for every reader
	// before it enlarges its map, so a small one lets a backup stall the writer.
	mapSize = 256 << 20 << (6 * (bits.UintSize / 64))

	growthStep = 2 << 20
)

// Path returns the path of a data directory's database.
func Path(dir string) string { return filepath.Join(dir, fileName) }

// LockDir makes this process the only user of dir. bbolt's own lock is not
// enough, since creating, restoring and compacting replace its file.
func LockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	// A directory that holds other things, such as ".", keeps its mode. One that
	// is not ours to change still gets private files.
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		_ = os.Chmod(dir, 0o700)
	}
	lock, err := openPrivate(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory: %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = model.ErrLocked
		}
		return nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	removeDrafts(dir)
	return lock, nil
}

// removeDrafts deletes the partial copies, secrets and all, of a process that
// was killed in install. The caller has locked dir, so nobody is writing one.
func removeDrafts(dir string) {
	drafts, _ := fs.Glob(os.DirFS(dir), fileName+"*"+draftSuffix)
	for _, name := range drafts {
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// openPrivate opens a file with mode 0600. Root hands it to the directory's
// owner, so that a command run with sudo never locks the service out.
func openPrivate(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW, 0o600)
	if err != nil || os.Geteuid() != 0 {
		return f, err
	}
	dir, err := os.Stat(filepath.Dir(path))
	if err == nil {
		owner := dir.Sys().(*syscall.Stat_t)
		if owner.Uid != 0 {
			err = f.Chown(int(owner.Uid), int(owner.Gid))
		}
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// install has fill write a file beside path, and then renames it to path.
// After a crash, path is the old file or the whole new one.
func install(path string, fill func(draft *os.File) error) error {
	draft, err := openPrivate(path+draftSuffix, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft); err != nil {
		return err
	}
	return durable.Rename(draft, path)
}

func openOrCreate(path string) (*bbolt.DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := install(path, func(draft *os.File) error { return edit(draft.Name(), initialise) }); err != nil {
			return nil, fmt.Errorf("cannot create %s: %w", path, err)
		}
	}
	db, version, err := openChecked(path, false)
	if err != nil || version == latestFormat {
		return db, err
	}
	err = errors.Join(upgrade(db, version), db.Close())
	if err != nil {
		return nil, fmt.Errorf("cannot upgrade %s, which is unchanged: %w", path, err)
	}
	db, _, err = openChecked(path, false)
	return db, err
}

// edit runs one transaction on a file that is not in use.
func edit(path string, write func(*txn) error) error {
	db, err := bbolt.Open(path, 0o600, nil)
	if err != nil {
		return err
	}
	return errors.Join(transact(db, write), db.Close())
}

// openChecked opens an existing database of any known format, and writes nothing.
func openChecked(path string, readOnly bool) (db *bbolt.DB, version int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	// bbolt would take an empty file for a new database.
	if info.Size() == 0 {
		return nil, 0, damaged(path, errors.New("the file is empty"))
	}
	db, err = openBolt(path, readOnly)
	if err != nil {
		return nil, 0, err
	}
	err = inspect(db, func(t *txn) (err error) {
		version, err = t.checkLayout(info.Size())
		return err
	})
	if err != nil {
		db.Close()
		return nil, 0, err
	}
	db.NoFreelistSync = false
	db.AllocSize = growthStep
	return db, version, nil
}

// checkLayout returns the format of a file that is whole and has that format's buckets.
func (t *txn) checkLayout(fileSize int64) (version int64, err error) {
	if t.tx.Size() > fileSize {
		return 0, t.damagedf("the file is cut short")
	}
	if !t.hasBucket(meta) {
		return 0, fmt.Errorf("%s is not a feedlatch database; move it away or choose another data directory", t.path)
	}
	version, err = t.format()
	if err != nil {
		return 0, err
	}
	if version > latestFormat {
		return 0, fmt.Errorf("%s has format %d, and this feedlatch reads up to format %d; "+
			"install a newer release, or restore a backup made before the upgrade", t.path, version, latestFormat)
	}
	for b := range bucketCount {
		if !t.hasBucket(b) && addedIn[b] <= version {
			return 0, t.damagedf("no bucket %s", bucketNames[b])
		}
	}
	return version, nil
}

func openBolt(path string, readOnly bool) (db *bbolt.DB, err error) {
	var file *os.File
	options := &bbolt.Options{
		ReadOnly:        readOnly,
		PreLoadFreelist: true,
		Timeout:         time.Millisecond,
		InitialMmapSize: mapSize,
		// It takes the lowest free pages. The other type takes any, which breaks up
		// the runs that large memories need, so that the file keeps growing.
		FreelistType:   bbolt.FreelistArrayType,
		NoFreelistSync: true, // Otherwise opening could write before the file is checked.
		NoStatistics:   true,
		OpenFile: func(name string, flag int, mode os.FileMode) (f *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		},
	}
	err = callBbolt(path, func() (err error) {
		db, err = bbolt.Open(path, 0o600, options)
		return err
	})
	_, isSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return db, nil
	case isDamage(err):
		// bbolt panicked with the file locked and mapped. The map would keep the lock after Close.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		file.Close()
		return nil, err
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s: %w", path, model.ErrLocked)
	case errors.Is(err, syscall.ENOMEM):
		return nil, fmt.Errorf("cannot reserve %d GB of address space for the database (%w); lift ulimit -v or LimitAS", mapSize>>30, err)
	case isSystem:
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return nil, damaged(path, err)
}
