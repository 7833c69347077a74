// Package durable replaces a file so that a crash cannot leave part of one.
package durable

import (
	"os"
	"path/filepath"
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
