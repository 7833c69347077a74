package durable

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCreateTempRemovesOnlyAbandonedFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "backups [old]") // which is no pattern
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	create := func(prefix string) *os.File {
		f, err := CreateTemp(dir, prefix)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		if _, err := f.WriteString("secret"); err != nil {
			t.Fatal(err)
		}
		return f
	}
	inUse, abandoned, ofAnotherKind, finished := create("copy-"), create("copy-"), create("other-"), create("copy-")
	saved := filepath.Join(dir, "copy-2026")
	if err := Rename(finished, saved); err != nil {
		t.Fatal(err)
	}
	for _, f := range []*os.File{abandoned, ofAnotherKind, finished} {
		f.Close() // as the end of its process would
	}

	create("copy-")
	for path, stays := range map[string]bool{inUse.Name(): true, abandoned.Name(): false, ofAnotherKind.Name(): true, saved: true} {
		_, err := os.Stat(path)
		if (err == nil) != stays {
			t.Errorf("%s: stays %v, got %v", path, stays, err)
		}
	}
}
