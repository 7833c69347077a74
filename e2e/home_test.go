package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A tester is a [testing.T] or a script.
type tester interface {
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A home is a directory in which feedlatch runs cut off from the machine's own
// configuration and data. It reads config.yaml there, and keeps its data in data/.
type home struct {
	t   tester
	dir string
	env []string // the whole environment; append to it
}

func newHome(t tester, dir string) *home {
	h := &home{t: t, dir: dir}
	h.env = []string{
		"HOME=" + dir,
		"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TZ=UTC",
		// Without these two, /etc/feedlatch and /var/lib/feedlatch would be found.
		"FEEDLATCH_CONFIG=" + h.path("config.yaml"),
		"STATE_DIRECTORY=" + h.path("data"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	if err := watchSources(); err != nil {
		t.Fatalf("%v", err)
	}
	if _, err := os.Stat(h.path("config.yaml")); err != nil {
		h.write("config.yaml", "")
	}
	return h
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) write(name, content string) {
	if err := os.WriteFile(h.path(name), []byte(content), 0o600); err != nil {
		h.t.Fatalf("%v", err)
	}
}

// command returns feedlatch with args, not yet started.
func (h *home) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

// run runs feedlatch, and returns its standard output if it exits with 0.
func (h *home) run(args ...string) string {
	var stderr bytes.Buffer
	cmd := h.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("feedlatch %s: %v\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// daemon starts feedlatch run, and waits until it answers.
func (h *home) daemon(args ...string) *process {
	p := start(h.t, h.command(append([]string{"run"}, args...)...))
	p.await(`\bstarted\b`)
	return p
}

// exitStatus returns the status behind the error of a command: -1 if a signal
// killed it, or it did not start.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// fails runs feedlatch, which must exit with the status, and returns all that it wrote.
func (h *home) fails(status int, args ...string) string {
	output, err := h.command(args...).CombinedOutput()
	if exitStatus(err) != status {
		h.t.Fatalf("feedlatch %s: %v, want status %d\n%s", strings.Join(args, " "), err, status, output)
	}
	return string(output)
}

func mentions(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("%q is not in:\n%s", want, output)
		}
	}
}
