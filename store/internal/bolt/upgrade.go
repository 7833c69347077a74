package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	"go.etcd.io/bbolt"
)

// upgrade replaces a file of an older format, which it keeps under another
// name. It never writes to the old file, and one rename puts the new one in
// place. So after a kill at any point, the name has the old file or the whole new one.
func upgrade(old *bbolt.DB, version int64) error {
	path := old.Path()
	needed, err := roomToUpgrade(old)
	if err != nil {
		return err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(path), &disk); err != nil {
		return err
	}
	err = checkRoom(needed, disk.Bavail*uint64(disk.Bsize))
	if err == nil {
		err = install(path, func(draft *os.File) error {
			if err := convertFormat1(old, draft); err != nil {
				return err
			}
			return keep(old, fmt.Sprintf("%s.format-%d", path, version))
		})
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("it needs up to %s free in %s; make room there, and start again: %w", humanize.Bytes(needed), filepath.Dir(path), err)
	}
	return err
}

// roomToUpgrade is the size of the pages in use, a fifth more for checksums, and
// the pages that the copy's transactions free. It is the worst case: posts and their log shrink.
func roomToUpgrade(old *bbolt.DB) (uint64, error) {
	var used int64
	err := inspect(old, func(t *txn) error {
		return t.tx.ForEach(func(_ []byte, b *bbolt.Bucket) error {
			stats := b.Stats()
			used += int64(stats.BranchAlloc + stats.LeafAlloc)
			return nil
		})
	})
	return uint64(used+used/5) + 4*copyBytes, err
}

// checkRoom refuses an upgrade before it can fill the disk.
func checkRoom(needed, free uint64) error {
	if free < needed {
		return fmt.Errorf("%w (%s is free)", syscall.ENOSPC, humanize.Bytes(free))
	}
	return nil
}

// keep gives the old file a second name, which takes no room.
func keep(old *bbolt.DB, name string) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if os.Link(old.Path(), name) == nil {
		return nil
	}
	// Some network file systems have no hard links.
	return install(name, func(draft *os.File) error { return snapshot(old, draft) })
}
