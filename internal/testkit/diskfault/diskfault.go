// Package diskfault makes the writes to one open file fail, as those to a broken
// disk do, while reads go on. Tests use it, so the code that writes needs no
// hook for them. It affects only the calling process, and imports nothing of feedlatch.
package diskfault

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// FailWrites makes this process's descriptors of the file read-only. Those that
// it opens later are not affected. It is an error if the file is not open.
func FailWrites(path string) error { return reopen(path, unix.O_RDONLY) }

// AllowWrites undoes [FailWrites].
func AllowWrites(path string) error { return reopen(path, unix.O_RDWR) }

// reopen puts a new descriptor in the place of each that the file has. The file
// must not be closed meanwhile.
func reopen(path string, mode int) error {
	descriptors, err := descriptorsOf(path)
	if err != nil {
		return err
	}
	if len(descriptors) == 0 {
		return fmt.Errorf("%s is not open", path)
	}
	replacement, err := unix.Open(path, mode|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(replacement)
	for _, fd := range descriptors {
		if err := unix.Dup2(replacement, fd); err != nil {
			return err
		}
		unix.CloseOnExec(fd)
	}
	return nil
}

func descriptorsOf(path string) (found []int, err error) {
	var file unix.Stat_t
	if err := unix.Stat(path, &file); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir("/dev/fd")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil {
			return nil, err
		}
		var other unix.Stat_t
		if unix.Fstat(fd, &other) == nil && other.Dev == file.Dev && other.Ino == file.Ino {
			found = append(found, fd)
		}
	}
	return found, nil
}
