package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

// A file is what the checks need to know of a file or a directory.
type file struct {
	path     string
	mode     fs.FileMode
	uid, gid string
	size     uint64
}

func stat(path string) (file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return file{}, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return file{path, info.Mode(), fmt.Sprint(owner.Uid), fmt.Sprint(owner.Gid), uint64(info.Size())}, nil
}

const root = "0"

// readableBy goes by the mode alone, and knows nothing of access control lists.
func (f file) readableBy(uid string, groups []string) bool {
	switch {
	case uid == root:
		return true
	case uid == f.uid:
		return f.mode&0o400 != 0
	case slices.Contains(groups, f.gid):
		return f.mode&0o040 != 0
	}
	return f.mode&0o004 != 0
}

// quoted returns the path as a word of a shell command.
func (f file) quoted() string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}
	if !strings.ContainsFunc(f.path, special) {
		return f.path
	}
	return "'" + strings.ReplaceAll(f.path, "'", `'\''`) + "'"
}

// groupsOf returns the groups of a file's owner.
func groupsOf(f file) []string {
	if u, err := user.LookupId(f.uid); err == nil {
		if groups, err := u.GroupIds(); err == nil {
			return groups
		}
	}
	return []string{f.gid}
}

func userName(uid string) string {
	if u, err := user.LookupId(uid); err == nil {
		return u.Username
	}
	return uid
}

func groupName(gid string) string {
	if g, err := user.LookupGroupId(gid); err == nil {
		return g.Name
	}
	return gid
}
