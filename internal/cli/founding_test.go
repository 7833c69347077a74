package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoDatabaseIsMadeInSilence(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"FEEDLATCH_CONFIG", "FEEDLATCH_DATABASE", "STATE_DIRECTORY"} {
		t.Setenv(name, "")
	}
	usual := filepath.Join(home, "feedlatch")
	if source := new(app).source(); !source.IsDefault() {
		t.Skip("this machine has a configuration file of feedlatch")
	} else if dir, _ := source.Dir(); dir != usual {
		t.Skip("this machine has a data directory of feedlatch")
	}
	expect := func(line string, want int, said string) (stdout, stderr string) {
		t.Helper()
		var out, problems strings.Builder
		a := &app{stdin: strings.NewReader(""), stdout: &printer{w: &out}, stderr: &printer{w: &problems}}
		if status := a.execute(t.Context(), strings.Fields(line)); status != want || !strings.Contains(problems.String(), said) {
			t.Errorf("%s: status %d, and %s", line, status, problems.String())
		}
		return out.String(), problems.String()
	}

	for _, line := range []string{"keys create", "keys link", "keys create --user ann", "feeds pause news", "webhooks remove chat"} {
		if stdout, _ := expect(line, exitFailed, "there is no database in "+usual); stdout != "" {
			t.Errorf("%s printed %s", line, stdout)
		}
	}
	if _, err := os.Stat(usual); err == nil {
		t.Error("a refused command made the data directory")
	}

	named := filepath.Join(home, "named")
	expect("keys create --data-dir "+named, exitOK, "a new database was made in "+named)
	expect("webhooks add http://127.0.0.1:1/ --allow-private", exitOK, "a new database was made in "+usual)
	if _, stderr := expect("keys create", exitOK, "If yours runs with --config"); strings.Contains(stderr, "new database") {
		t.Errorf("with a database: %s", stderr)
	}
}
