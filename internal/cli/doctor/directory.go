package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/feedlatch/feedlatch/store"
)

const (
	// With less than this free, the next large commit may fail.
	leastFree = 16_000_000
	// With less than this beyond room for a copy, it is time to act.
	spareFree = 100_000_000

	readWriteSearch = 0o7 // for access(2)
)

// Directory examines the owners and modes in a data directory, and its free space.
func Directory(o store.Options) []Finding {
	path := o.Dir
	dir, err := stat(path)
	// The first run makes what is missing, if the nearest parent lets it.
	for parent := path; errors.Is(err, fs.ErrNotExist); {
		parent = filepath.Dir(parent)
		dir, err = stat(parent)
	}
	if err == nil && !dir.mode.IsDir() {
		err = syscall.ENOTDIR
	}
	if err == nil {
		err = syscall.Access(dir.path, readWriteSearch)
	}
	if err != nil {
		return []Finding{Permissions.Fail(fmt.Sprintf("%s cannot be used as the data directory: %v", path, err), accessRemedy(err))}
	}
	if dir.path != path {
		return []Finding{Permissions.Pass(path + " does not exist yet, and can be made"), space(dir, nil, o)}
	}
	files := filesIn(path)
	return append(judgeModes(dir, files), space(dir, files, o))
}

func accessRemedy(err error) string {
	if errors.Is(err, fs.ErrPermission) {
		return "Run this with sudo or as the directory's owner, who needs mode 700."
	}
	return "Point data_dir or --data-dir at a directory on a writable file system."
}

// filesIn returns feedlatch's own files, as a data directory may hold others too.
func filesIn(dir string) (files []file) {
	entries, _ := os.ReadDir(dir) // access was checked
	database := filepath.Base(store.Path(dir))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, database) || name == "feedlatch.lock" {
			if f, err := stat(filepath.Join(dir, name)); err == nil && f.mode.IsRegular() {
				files = append(files, f)
			}
		}
	}
	return files
}

func judgeModes(dir file, files []file) (findings []Finding) {
	owner := userName(dir.uid)
	if dir.mode&0o700 != 0o700 {
		findings = append(findings, Permissions.Fail(
			fmt.Sprintf("%s has mode %03o, which shuts out its owner", dir.path, dir.mode.Perm()), "chmod 700 "+dir.quoted()))
	} else if dir.mode&0o077 != 0 {
		findings = append(findings, Permissions.Warn(
			fmt.Sprintf("%s has mode %03o, which lets other users in", dir.path, dir.mode.Perm()), "chmod 700 "+dir.quoted()))
	}
	for _, f := range files {
		// A directory of root's, such as a container's volume, may hold any user's files.
		if f.uid != dir.uid && dir.uid != root {
			findings = append(findings, Permissions.Fail(
				fmt.Sprintf("%s belongs to %s, so %s, who owns the directory, cannot open it", f.path, userName(f.uid), owner),
				fmt.Sprintf("sudo chown %s:%s %s", owner, groupName(dir.gid), f.quoted())))
		}
		if f.mode&0o600 != 0o600 || f.mode&0o077 != 0 && f.size > 0 {
			findings = append(findings, Permissions.Fail(
				fmt.Sprintf("%s has mode %03o; its owner must be able to read and write it, and nobody else", f.path, f.mode.Perm()),
				"chmod 600 "+f.quoted()))
		}
	}
	if findings == nil {
		return []Finding{Permissions.Pass(dir.path + " is private to " + owner)}
	}
	return findings
}

func space(dir file, files []file, o store.Options) Finding {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir.path, &disk); err != nil {
		return Space.Warn("cannot tell: "+err.Error(), "df -h "+dir.quoted())
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if o.URL != "" {
		return judgeSpaceBesideServer(free)
	}
	var used, copies uint64
	for _, f := range files {
		if f.path == store.Path(o.Dir) {
			used = f.size
		} else {
			copies += f.size
		}
	}
	return judgeSpace(free, used, copies)
}

// judgeSpaceBesideServer is for a data directory that holds no database.
// A file that is left from before the move to PostgreSQL is ignored.
func judgeSpaceBesideServer(free uint64) Finding {
	message := humanize.Bytes(free) + " is free here; the database is on PostgreSQL's disk"
	if free < spareFree {
		return Space.Warn(message+". A backup needs room for a copy", "Make room on the data directory's disk.")
	}
	return Space.Pass(message)
}

// judgeSpace is given the free bytes, the database's, and those of its old copies.
func judgeSpace(free, database, copies uint64) Finding {
	message := fmt.Sprintf("%s is free; the database takes %s", humanize.Bytes(free), humanize.Bytes(database))
	remedy := "Make room on that disk, or shorten delivery.retention."
	if copies > 0 {
		message += ", and old copies of it " + humanize.Bytes(copies)
		remedy += " Delete the copies (feedlatch.db.*) that you no longer need."
	}
	switch {
	case free < leastFree:
		return Space.Fail(message+". On a full disk nothing is announced", remedy)
	case free < database+spareFree:
		return Space.Warn(message+". A backup, a compaction and an upgrade each need room for a copy", remedy)
	}
	return Space.Pass(message)
}
