package cli

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func newRoot() *cobra.Command {
	a := &app{stdin: strings.NewReader(""), stdout: &printer{w: io.Discard}, stderr: &printer{w: io.Discard}, link: new(link)}
	return a.rootCommand()
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)(?:^\s*|[(&] ?|=\S+ |sudo |exec feedlatch )feedlatch ((?:'[^']*'|[^'|>)&;#\n])*)`)
	shellWord   = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// checkExamples fails unless text has command lines, and all of them parse.
func checkExamples(t *testing.T, where, text string) {
	t.Helper()
	lines := commandLine.FindAllStringSubmatch(text, -1)
	if len(lines) == 0 {
		t.Errorf("%s has no example", where)
	}
	for _, line := range lines {
		if err := parseLine(line[1], true); err != nil {
			t.Errorf("%s: feedlatch %s: %v", where, line[1], err)
		}
	}
}

// parseLine parses what follows "feedlatch". Unless it is whole, it may be only
// a mention, which lacks the command's arguments.
func parseLine(line string, whole bool) error {
	args := each(shellWord.FindAllString(line, -1), func(word string) string { return strings.Trim(word, `'"`) })
	cmd, rest, err := newRoot().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || !whole && cmd.Flags().NArg() == 0 {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups())
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	eachCommand(newRoot(), func(cmd *cobra.Command) {
		if !cmd.Hidden {
			checkExamples(t, cmd.CommandPath(), cmd.Example)
		}
	})
}

// sent returns the JSON that a command line sends to a server.
func sent(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	t.Setenv("FEEDLATCH_API_KEY", "flk_test")
	var stderr strings.Builder
	a := &app{stdin: strings.NewReader(stdin), stdout: &printer{w: io.Discard}, stderr: &printer{w: &stderr}}
	if status := a.execute(t.Context(), append(args, "--server", server.URL)); status != exitOK {
		t.Fatalf("exit status %d: %s", status, &stderr)
	}
	return string(<-bodies)
}

func TestUpdateSendsOnlyWhatIsGiven(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--tag", "a, b", "--tag", "c"}, `{"tags":["a","b","c"]}`},
		{[]string{"--tag", "", "--header", "", "--label", ""}, `{"label":"","headers":{},"tags":[]}`},
		{[]string{"--include", "a, b"}, `{"include":[{"match":"a, b"}]}`},
		{[]string{"--header", "X-When: 12:30", "--option", "a=b=c"}, `{"options":{"a":"b=c"},"headers":{"X-When":"12:30"}}`},
		{[]string{"--retries", "15s, 2d"}, `{"retries":["15s","2d"]}`},
		{[]string{"--retries", "none"}, `{"retries":[]}`},
		{[]string{"--retries", "default"}, `{"retries":null}`},
		{[]string{"--dedupe", "off", "--allow-private=false"}, `{"dedupe":"0s","allowPrivate":false}`},
	} {
		if got := sent(t, "", append([]string{"webhooks", "update", "w"}, c.args...)...); got != c.want {
			t.Errorf("%q sends %s, want %s", c.args, got, c.want)
		}
	}
}

func TestTextFilesAreReadAsEditorsSaveThem(t *testing.T) {
	for _, file := range []string{"a\nb", "a\nb\n", "\ufeffa\r\nb\r\n", "\xff\xfea\x00\r\x00\n\x00b\x00"} {
		if got := sent(t, file, "webhooks", "update", "w", "--template-file", "-"); got != `{"template":"a\nb"}` {
			t.Errorf("%q sends %s", file, got)
		}
	}
}

func TestAPasswordFileHoldsOneLine(t *testing.T) {
	for _, file := range []string{"a b", "a b\r", "a b\n\n\n", "\ufeffa b\r\n  \r\n"} {
		if got := sent(t, file, "feeds", "update", "f", "--password-file", "-"); got != `{"password":"a b"}` {
			t.Errorf("%q sends %s", file, got)
		}
	}
	a := &app{stdin: strings.NewReader("s3cret\nuser: me\n")}
	if _, err := a.readPassword("-"); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("two lines give the error %v", err)
	}
}

func TestRules(t *testing.T) {
	for written, want := range map[string]wire.Rule{
		"machine learning":                  {Match: "machine learning"},
		"ad: buy":                           {Match: "ad: buy"},
		"/title:x/":                         {Match: "/title:x/"},
		"Title: release":                    {Match: "release", Field: "title"},
		"title:text: a memoir":              {Match: "text: a memoir", Field: "title"},
		"url:https://example.org":           {Match: "https://example.org", Field: "url"},
		`tag=my news:feed=go:title:/\d/`:    {Match: `/\d/`, Field: "title", Feed: "go", Tag: "my news"},
		`{"match": "author: unknown"}`:      {Match: "author: unknown"},
		"version:minor":                     {Match: "version:minor"},
		`{"version": "minor", "tag": "go"}`: {Version: "minor", Tag: "go"},
		`{"all": ["a", "title:b"]}`:         {All: []wire.Rule{{Match: "a"}, {Match: "b", Field: "title"}}},
		`{"match": "x", "tag": "a:b"}`:      {Match: "x", Tag: "a:b"},
	} {
		got, err := parseRule(written)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", written, err, diff)
		}
		if again, err := parseRule(want.Spelling()); err != nil || !reflect.DeepEqual(again, want) {
			t.Errorf("%s is shown as %s, which reads as %+v, %v", written, want.Spelling(), again, err)
		}
	}
	for _, written := range []string{"feed=:x", `{"mtach": "x"}`, `{"match": `} {
		if _, err := parseRule(written); err == nil {
			t.Errorf("%s is accepted", written)
		}
	}
}

func TestListenStaysOnLoopback(t *testing.T) {
	for arg, want := range map[string]string{
		"9000": "127.0.0.1:9000", ":9000": "127.0.0.1:9000", "[::1]:0": "[::1]:0", "0.0.0.0:80": "0.0.0.0:80", "70000": "", "localhost": "",
	} {
		if got, _ := listenAddress(arg); got != want {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
}

func TestWrongUsageSaysWhatToType(t *testing.T) {
	for args, want := range map[string]string{
		"run --feed u":                        "--feed and --webhook go together",
		"deliveries list --follow --until 1d": "give --follow or --until, not both",
		"webhooks add u --events e":           "did you mean --event?",
		"feeds add u --allow_private":         "did you mean --allow-private?",
		"feeds add u --elsewhere":             "unknown flag: --elsewhere\n",
		"webhooks delete w":                   `did you mean "remove"?`,
	} {
		var stderr strings.Builder
		a := &app{stdout: &printer{w: io.Discard}, stderr: &printer{w: &stderr}}
		if status := a.execute(t.Context(), strings.Fields(args)); status != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit status %d, with %q; want %q", args, status, &stderr, want)
		}
	}
}

func TestVersionFlag(t *testing.T) {
	var stdout strings.Builder
	a := &app{stdout: &printer{w: &stdout}, stderr: &printer{w: io.Discard}}
	if status := a.execute(t.Context(), []string{"--version"}); status != exitOK || stdout.String() != "feedlatch "+version.Version()+"\n" {
		t.Errorf("exit status %d, with %q", status, &stdout)
	}
}

func TestImportPrintsARepeatedProblemOnlyAFewTimes(t *testing.T) {
	problems := append(slices.Repeat([]wire.ImportProblem{{Message: "common"}}, 200), wire.ImportProblem{Message: "rare"})
	var stderr strings.Builder
	a := &app{stderr: &printer{w: &stderr}}
	a.printImport(&printer{w: io.Discard}, "f.opml", wire.ImportResult{Problems: problems})
	if got := stderr.String(); strings.Count(got, "common") != 10 || !strings.Contains(got, "190 more") || !strings.Contains(got, "rare") {
		t.Error(got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatIsLostFails(t *testing.T) {
	var stderr strings.Builder
	a := &app{stdout: &printer{w: fullDisk{}}, stderr: &printer{w: &stderr}}
	if status := a.execute(t.Context(), []string{"help"}); status != exitFailed || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("exit status %d, with %q", status, &stderr)
	}
}

func TestRetryingAllSaysWhatItLeavesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"count": 0, "deliveries": {"failed": 2, "dismissed": 2}}`)
	}))
	defer server.Close()
	t.Setenv("FEEDLATCH_API_KEY", "flk_test")
	for flag, want := range map[string]bool{"--dismissed=false": true, "--dismissed": false} {
		var stderr strings.Builder
		a := &app{stdout: &printer{w: io.Discard}, stderr: &printer{w: &stderr}}
		status := a.execute(t.Context(), []string{"deliveries", "retry", "--webhook", "ci", "--failed", flag, "--server", server.URL})
		if status != exitOK || strings.Contains(stderr.String(), "leaves out 2 cancelled, dismissed") != want {
			t.Errorf("with %s: exit status %d: %s", flag, status, &stderr)
		}
	}
}
