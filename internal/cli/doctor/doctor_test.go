package doctor

import (
	"io/fs"
	"strings"
	"testing"
)

// The ids of users that no machine is likely to have, so that they print as numbers.
const service, stranger = "61001", "61002"

func TestModes(t *testing.T) {
	for name, c := range map[string]struct {
		dirOwner, fileOwner string
		dirMode, fileMode   fs.FileMode
		level               Level
		remedy              string
	}{
		"private":            {service, service, 0o700, 0o600, OK, ""},
		"lent by root":       {root, service, 0o700, 0o600, OK, ""},
		"open directory":     {service, service, 0o755, 0o600, Warning, "chmod 700 '/my data'"},
		"closed directory":   {service, service, 0o500, 0o600, Fault, "chmod 700 '/my data'"},
		"copied in by root":  {service, root, 0o700, 0o600, Fault, "sudo chown 61001:61001 '/my data/feedlatch.db'"},
		"readable by others": {service, service, 0o700, 0o644, Fault, "chmod 600 '/my data/feedlatch.db'"},
		"read-only":          {service, service, 0o700, 0o400, Fault, "chmod 600 '/my data/feedlatch.db'"},
	} {
		dir := file{path: "/my data", mode: c.dirMode, uid: c.dirOwner, gid: c.dirOwner}
		got := judgeModes(dir, []file{{path: "/my data/feedlatch.db", mode: c.fileMode, uid: c.fileOwner, size: 1}})
		if len(got) != 1 || got[0].Level != c.level || string(got[0].Remedy) != c.remedy {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestReadableBy(t *testing.T) {
	for _, c := range []struct {
		f    file
		want bool
	}{
		{file{mode: 0o640, uid: root, gid: service}, true},
		{file{mode: 0o640, uid: root, gid: root}, false},
		{file{mode: 0o600, uid: root, gid: service}, false},
		{file{mode: 0o644, uid: stranger, gid: stranger}, true},
		{file{mode: 0o600, uid: service, gid: root}, true},
	} {
		if got := c.f.readableBy(service, []string{service}); got != c.want || !c.f.readableBy(root, nil) {
			t.Errorf("%+v: got %v", c.f, got)
		}
	}
}

func TestSpace(t *testing.T) {
	const mb = 1_000_000
	for _, c := range []struct {
		free, database uint64
		want           Level
	}{{0, mb, Fault}, {15 * mb, mb, Fault}, {50 * mb, mb, Warning}, {900 * mb, 1000 * mb, Warning}, {900 * mb, 100 * mb, OK}} {
		if got := judgeSpace(c.free, c.database, 0); got.Level != c.want || (got.Remedy == "") != (c.want == OK) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	if got := judgeSpace(0, mb, 3*mb); !strings.Contains(got.Message, "copies of it 3.0 MB") || !strings.Contains(string(got.Remedy), "Delete") {
		t.Errorf("got %+v", got)
	}
}
