package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

var (
	binary string // the path of the feedlatch under test

	// These leave the compiler's flags alone, so that the packages which go test has built are reused.
	buildFlags = []string{"-buildvcs=false", "-ldflags=-s -w"}
)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "feedlatch-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "feedlatch")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, buildFlags, []string{".."})...)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building feedlatch: %w\n%s", err, output)
	}
	defer pgtest.Stop()
	m.Run()
	return nil
}

// watchSources lists the module's directories. The go command caches a result
// by what the tests themselves read, and cannot see the build in TestMain.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})
