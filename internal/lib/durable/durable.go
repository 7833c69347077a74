// Package durable replaces a file so that a crash cannot leave part of one.
package durable

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Rename gives f the name path, in the same directory. After a crash, path is
// the old file or the whole of f; after a nil error, it is f.
func Rename(f *os.File, path string) error {
	if err := f.Sync(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// CreateTemp makes a private file in dir, whose name starts with prefix. The
// caller renames or removes it before closing it. If its process is killed first,
// the next call with the same dir and prefix removes it.
//
// The file holds a shared lock while it is open, which tells it from an abandoned one.
func CreateTemp(dir, prefix string) (*os.File, error) {
	pattern := prefix + "*.partial"
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		removeIfAbandoned(filepath.Join(dir, name))
	}
	f, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, err
	}
	// Where locks do not work, removeIfAbandoned cannot take one either.
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return f, nil
}

func removeIfAbandoned(path string) {
	info, err := os.Lstat(path)
	// An empty file may be one that is about to be locked, and gives nothing away.
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return
	}
	f, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer f.Close()
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}
