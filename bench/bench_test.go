package main

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/pgserver"
)

func TestMain(m *testing.M) {
	serveAsFloor()
	m.Run()
}

func TestTinyRunMakesEveryRow(t *testing.T) { tinyRun(t, nil) }

func TestTinyRunOnPostgres(t *testing.T) {
	if _, err := pgserver.Find(""); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	var want []string
	for _, step := range []string{"alone", "together", "beside two"} {
		want = append(want, step+": start", step+": CPU", step+": peak memory", step+": memory after")
	}
	want = append(want, "nodes: polls", "lag", "nodes' CPU", "PostgreSQL's CPU", "farm's CPU", "peak memory", "disk", "posts")
	want = append(want, "1 of 3 writers", "3 of 3 writers", "1 of 3 writers", "3 of 3 writers")
	tinyRun(t, want, "-postgres", "-turn", "3", "-loads", together) // Each load alone would need a server.
}

// tinyRun judges no speed. The run itself fails if a post is lost, repeated or not owed.
func tinyRun(t *testing.T, furtherRows []string, flags ...string) {
	t.Parallel()
	// Not t.TempDir, whose name can be too long for a socket.
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil { // Under root, PostgreSQL runs as another user.
		t.Fatal(err)
	}
	b, err := parseFlags(append(flags, "-dir", dir, "-scale", "0.0004", "-rounds", "1", "-window", "3s"), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := b.run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the run left %s behind", left[0].Name())
	}

	want := []string{
		"HTTP: 304", "HTTP: new post", "HTTP: unchanged body", "resumed: 304", "resumed: new post", "HTTPS: 304", "HTTPS: new post",
		"1 at a time", "8 at a time", "From a feed's reply", "4 feeds: peak memory",
		"40 feeds: start", "40 feeds: scheduled poll", "40 feeds: mean lag", "40 feeds: peak", "40 feeds: disk",
		"4 feeds in YAML", "Disk for each", "first poll, peak", "new post, peak", "new post, CPU",
		"4 entries: first page", "4 entries: another user", "4 entries: search and plan",
		"400 entries: first page", "400 entries: another user", "400 entries: search and plan",
		"alone", "beside a plan", "Search for a word", "Plan with filters", "dedupe, entries", "dedupe, peak",
	}
	want = slices.Concat(want, rowsOfUsers(b.loads), []string{
		"of webhooks", "of feeds", "of deliveries", "of items", "of users", "Status", "overview", "Console's webhooks",
	}, furtherRows)
	_, body, _ := strings.Cut(out.String(), "---|\n")
	rows := slices.Collect(strings.Lines(body))
	if len(rows) != len(want) {
		t.Errorf("got %d rows, want %d", len(rows), len(want))
	}
	for i, row := range rows[:min(len(rows), len(want))] {
		aboveZero := regexp.MustCompile(`^\| [^|]*` + regexp.QuoteMeta(want[i]) + `[^|]*\| [\d.,]*[1-9]`)
		if !aboveZero.MatchString(row) {
			t.Fatalf("want a figure above zero for %q, and got %s", want[i], row)
		}
	}
}

// rowsOfUsers takes loads of which the last is all together.
func rowsOfUsers(chosen []load) (want []string) {
	for _, l := range chosen[:len(chosen)-1] {
		want = append(want, "alone", "beside it", l.name+": requests", l.name+": work done", l.name+": peak memory")
	}
	for _, p := range []*probe{plainPost, largeFeedPost, articlePosts, firstPollOfSite} {
		want = append(want, p.name+", alone", p.name+", beside it")
	}
	for _, l := range loads[:len(loads)-1] {
		want = append(want, l.name+": requests", l.name+": work done")
	}
	return append(want, "all: peak memory")
}

func TestPeakMemoryNeedsNoWaitForASample(t *testing.T) {
	cmd := exec.Command("cat")
	in, inErr := cmd.StdinPipe()
	p, err := start(cmd, filepath.Join(t.TempDir(), "log"))
	if err := cmp.Or(inErr, err); err != nil {
		t.Fatal(err)
	}
	defer p.kill()
	defer in.Close()
	p.forgetPeak()
	if got := p.peakMemory(); got == 0 {
		t.Errorf("a running process has a peak of %s", got)
	}
}

func TestLoadThatDoesNothingFailsTheRun(t *testing.T) {
	nothing := load{name: "idle", done: answered("lists read")}
	s := scene{loads: []load{nothing}, tenants: []*tenant{{}}}
	if _, err := s.describe(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "idle did not happen") {
		t.Errorf("got %v", err)
	}
}

func TestRepliesAreCountedByStatus(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	}))
	defer server.Close()
	user := &tenant{api: api{client: server.Client(), origin: server.URL}, refused: map[int][]seconds{}}
	for path, n := range map[string]int{"/200": 1, "/429": 3, "/413": 2} {
		if err := user.burst(t.Context(), n, http.MethodGet, path, ""); err != nil {
			t.Fatal(err)
		}
	}
	if got := user.replies(); !regexp.MustCompile(`^6 sent, 1 answered .*, 3 got 429 .*, 2 got 413 [^,]*,[^,]*$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
	if err := user.request(t.Context(), http.MethodGet, "/500", ""); statusOf(err) != http.StatusInternalServerError {
		t.Errorf("a 500 gave %v", err)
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
		r := newReceiver()
		r.expect(post{3, 21})
		r.expect(post{3, 22})
		for _, body := range c.bodies {
			r.receive(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		}
		if err := r.check(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestDocumentNamesOnlyItsOrigin(t *testing.T) {
	const origin = "http://127.1.0.2:40000"
	document := string(news(nil, origin, post{5000, listed}))
	if size := len(document); size < 21_000 || size > 23_000 || strings.Count(document, "<item>") != listed {
		t.Errorf("%d bytes and %d entries, want about 22 KB and %d", size, strings.Count(document, "<item>"), listed)
	}
	if strings.Count(document, "//")-strings.Count(document, " xmlns:") != strings.Count(document, origin+"/") {
		t.Errorf("a URL leads elsewhere in\n%s", document)
	}
}

func TestTableHasMediansWithoutTheFirstRound(t *testing.T) {
	samples := func(all ...seconds) func() (seconds, error) {
		return func() (next seconds, _ error) {
			next, all = all[0], all[1:]
			return next, nil
		}
	}
	compared, err := compare("a", 2, samples(9, 0.0002, 0.0004), samples(9, 0.0001, 0.0001))
	if err != nil {
		t.Fatal(err)
	}
	got := table("On bbolt", []row{compared, newRow("b", perSecond(12345)), newRow("c", megabytes(0.00213))})
	const want = `| On bbolt | feedlatch | Floor | Ratio |
|---|---|---|---|
| a | 0.3 ms | 0.1 ms | 3.00 |
| b | 12,300/s |  |  |
| c | 2.13 KB |  |  |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBadFlagsSayWhatToDo(t *testing.T) {
	for args, want := range map[string]string{
		"-rows polls,speed": "choose among polls,",
		"-loads opml,big":   "choose among opml,",
		"-turn 4":           "-turn must be from 1 to 3",
		"-scale 0":          "-scale must be above 0",
		"-rounds 0":         "-rounds must be at least 1",
		"polls":             "choose rows with -rows",
	} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
