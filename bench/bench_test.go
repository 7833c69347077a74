package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(floorVariable) != "" {
		os.Exit(floorMain())
	}
	if os.Getenv(isolatedVariable) != "" {
		os.Exit(isolatedMain())
	}
	m.Run()
}

// tinyRun runs the group postgres, or all others. The run itself fails if a post
// is lost, repeated or not owed. Speeds are not judged.
func tinyRun(t *testing.T, onPostgres bool) ([]row, *strings.Builder) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("measuring needs Linux")
	}
	// Not t.TempDir, whose name can be too long for a socket.
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil { // Under root, PostgreSQL runs as another user.
		t.Fatal(err)
	}
	b, err := parseFlags([]string{"-dir", dir, "-scale", "0.0004", "-rounds", "1", "-every", "3s", "-window", "2s", "-timeout", "8m"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	b.scenarios = slices.DeleteFunc(append(b.scenarios, onRequest...), func(s scenario) bool { return (s.name == "postgres") != onPostgres })
	out := new(strings.Builder)
	rows, err := b.run(t.Context(), out)
	if err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the run left %s behind", left[0].Name())
	}
	return rows, out
}

func TestTinyRunOnPostgres(t *testing.T) {
	if _, err := findPostgres(""); pgtest.MaySkip(err) {
		t.Skip(err)
	}
	rows, out := tinyRun(t, true)
	want := []string{
		"new entry", "40 feeds: new entry", "40 feeds: page", "40 feeds: scheduled poll", "statements for 1,000",
		"8,000 pending: delivery", "8,000 pending: page", "8,000 pending: peak",
		"3 nodes: polls of the busiest", "3 nodes: polls of the idlest",
		"3 nodes: deliveries of the busiest", "3 nodes: deliveries of the idlest", "tables", "posts still kept",
	}
	for i := range want {
		want[i] = "PostgreSQL, " + want[i]
	}
	checkRows(t, rows, out, want)
}

func TestTinyRunMakesEveryRow(t *testing.T) {
	rows, out := tinyRun(t, false)
	want := []string{
		"Poll answered 304", "Poll of an unchanged body", "Commits for 4 unchanged bodies", "New entry",
		"Backlog to one webhook, 1 at", "Backlog to one webhook, 8 at", "From a feed's reply", "Commits on that way",
		"4 feeds idle: anonymous", "4 feeds idle: resident",
		"One post to 4 webhooks: whole", "One post to 4 webhooks: growth", "YAML file of 40 feeds",
		"4 followers: requests", "4 followers: from the reply", "4 followers: CPU",
		"Disk for each",
		"8,000 pending: delivery", "8,000 pending: page", "8,000 pending: peak",
		"40 feeds: poll answered 304", "40 feeds: new entry", "40 feeds: page", "40 feeds: ready",
		"40 feeds: latest", "40 feeds: CPU", "40 feeds: peak", "40 feeds: on disk",
	}
	for _, name := range []string{"ready", "not polled", "polls answered 304", "CPU", "latest", "peak", "on disk"} {
		want = append(want, "400 feeds: "+name)
	}
	want = append(want, "Podcast of [^:]*: new episode", "Podcast of [^:]*: first poll")
	if strings.Contains(out.String(), "skipped: no private namespaces") {
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.name == "HTTPS" })
	} else {
		want = append(want, "HTTPS: 304 from a server that resumes", "HTTPS: 304 from a server that does not", "HTTPS: new entry", "HTTPS: handshakes")
		if !regexp.MustCompile(`servers would *\| 80%`).MatchString(out.String()) {
			t.Errorf("not every session was resumed that could be:\n%s", out)
		}
	}
	checkRows(t, rows, out, want)
}

func checkRows(t *testing.T, rows []row, out *strings.Builder, want []string) {
	t.Helper()
	if len(rows) != len(want) {
		t.Errorf("%d rows, want %d", len(rows), len(want))
	}
	for _, name := range want {
		if !regexp.MustCompile(`(?m)^\| ` + name + `[^|]*\| -?\d`).MatchString(out.String()) {
			t.Errorf("no figure for %q in\n%s", name, out)
		}
	}
}

func TestReceiverWantsEachPostOnce(t *testing.T) {
	const first, second = `{"title":"Post 3.21: a"}`, `{"title":"Post 3.22: b"}`
	for name, c := range map[string]struct {
		bodies []string
		want   string
	}{
		"all":      {[]string{second, first}, ""},
		"lost":     {[]string{first}, "1 posts have not arrived"},
		"repeated": {[]string{first, second, first}, "post 21 of feed 3 twice"},
		"old":      {[]string{first, second, `{"title":"Post 3.20: c"}`}, "post 20 of feed 3"},
		"garbled":  {[]string{first, second, `{}`}, "not owed"},
	} {
		r := newReceiver("")
		r.expect(7, []post{{3, 21}, {3, 22}})
		for _, body := range c.bodies {
			r.receive(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, r.hookURL(7), strings.NewReader(body)))
		}
		if err := r.check(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestDocumentNamesOnlyItsOrigin(t *testing.T) {
	const origin = "http://127.1.0.2:40000"
	document := string(appendDocument(nil, origin, post{5000, listed}, ""))
	if size := len(document); size < 21_000 || size > 23_000 || strings.Count(document, "<item>") != listed {
		t.Errorf("%d bytes and %d entries, want about 22 KB and %d", size, strings.Count(document, "<item>"), listed)
	}
	if strings.Count(document, "//") != strings.Count(document, origin+"/") {
		t.Errorf("a URL leads elsewhere in\n%s", document)
	}
}

func TestRowsAreJudgedByTheirTargets(t *testing.T) {
	got := table([]row{
		compare("a", seconds(0.0003), seconds(0.0001), "floor").atMost(2),
		compare("b", perSecond(12345), perSecond(40000), "floor").atLeast(0.25),
		compare("c", seconds(0.001), seconds(0.04), "other").atMost(1.0 / 20),
		atMost("d", megabytes(301), 300),
		plain("e", median([]count{4, 1, 2, 9})),
	})
	const want = `| Measure | feedlatch | Compared with  | Ratio | Target   | Holds |
| ---     | ---       | ---            | ---   | ---      | ---   |
| a       | 0.3 ms    | 0.1 ms floor   | 3.00  | ≤ 2.00   | NO    |
| b       | 12,300/s  | 40,000/s floor | 0.31  | ≥ 0.25   | yes   |
| c       | 1 ms      | 40 ms other    | 1/40  | ≤ 1/20   | yes   |
| d       | 301 MB    |                |       | ≤ 300 MB | NO    |
| e       | 3         |                |       |          |       |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBadFlagsSayWhatToDo(t *testing.T) {
	for args, want := range map[string]string{
		"-rows polls,speed": "choose among polls,",
		"-scale 0":          "-scale must be above 0",
		"-rounds 0":         "-rounds must be at least 1",
		"polls":             "choose rows with -rows",
	} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
