package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile("../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAlertRulesAndManualNameOnlyExportedMetrics(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	publisher := httptest.NewServer(http.NotFoundHandler())
	defer publisher.Close()
	h.write("config.yaml", "listen: 127.0.0.1:0\nmetrics: {per_feed: true}\nfeeds: [{url: '"+publisher.URL+"', allow_private: true}]")
	url := h.daemon().await(`listen=(http://\S+)`)[1]
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(h.run("keys", "create")))
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	scraped, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}

	// Prometheus adds the job label itself, and a digit starts a package's file name.
	metric := regexp.MustCompile(`\b((?:feedlatch|process|go)_[a-z][a-z_]+)(?:\{job="\w+"\}|(\{\w+="\w+"\}))?`)
	_, manual, _ := strings.Cut(projectFile(t, "docs/reference/operations.md"), "## Monitor")
	for name, text := range map[string]string{"the rules": projectFile(t, "contrib/prometheus/alerts.yml"), "the manual": manual} {
		named := metric.FindAllStringSubmatch(text, -1)
		if len(named) == 0 {
			t.Errorf("found no metric in %s", name)
		}
		for _, m := range named {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + regexp.QuoteMeta(m[1]+m[2]) + `[ {]`).Match(scraped) {
				t.Errorf("%s is in %s, but is not exported", m[0], name)
			}
		}
	}
	for _, m := range regexp.MustCompile(`# TYPE (feedlatch_\w+)`).FindAllStringSubmatch(string(scraped), -1) {
		if !strings.Contains(manual, "`"+m[1]+"`") {
			t.Errorf("the manual lacks %s", m[1])
		}
	}
}

// Go's own status after a crash is 2, which the unit does not restart.
func TestTheUnitRestartsAfterTheWatchdogButNotAfterAWrongFile(t *testing.T) {
	t.Parallel()
	unit := projectFile(t, "contrib/systemd/feedlatch.service")
	if !strings.Contains(unit, "\nRestartPreventExitStatus=2\n") {
		t.Fatal("the unit would restart for ever on a wrong file")
	}
	h := newHome(t, t.TempDir())
	for _, m := range regexp.MustCompile(`(?m)^Environment=(.+)`).FindAllStringSubmatch(unit, -1) {
		h.env = append(h.env, m[1])
	}
	cmd := h.command("run")
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "ulimit -c 0; exec feedlatch run"}
	daemon := start(t, cmd)
	daemon.await(`\bstarted\b`)

	h.write("config.yaml", "shedule: 5m")
	for _, command := range []string{"reload", "run"} {
		if status := exitStatus(h.command(command).Run()); status != 2 {
			t.Errorf("%s exited with %d on a wrong file", command, status)
		}
	}
	daemon.signal(syscall.SIGABRT)
	if status := daemon.wait(); status != -1 {
		t.Errorf("the daemon exited with %d, and did not die by the watchdog's signal", status)
	}
}
