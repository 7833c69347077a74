package cli

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
)

// readers are the command lines that only read. $SITE serves feeds, and $OUT is a directory.
var readers = []string{
	"check", "status", "doctor", "backup $OUT/backup.db", "version", "completion bash", "man $OUT", "help",
	"feeds list", "feeds show live", "feeds preview $SITE/live --allow-private", "feeds preview $SITE/live --user ann", "feeds export",
	"webhooks list", "webhooks show team", "webhooks test team --dry-run", "webhooks test team --feed draft --dry-run",
	"deliveries list", "deliveries show evt_1_1", "explain live", "explain --all-feeds post",
	"plan", "plan --no-secrets", "items list --search post", "items list --format atom", "webhooks replay team --since 7d --dry-run",
	"users list", "users show ann", "keys list",
	"reload", // which is refused without a daemon
	"__complete feeds show l", "__complete webhooks show t",
}

var otherCommands = []string{
	"demo", "run", "once", "listen", "restore", "compact",
	"feeds add", "feeds poll", "feeds pause", "feeds resume", "feeds update", "feeds remove", "feeds import",
	"webhooks add", "webhooks pause", "webhooks resume", "webhooks update", "webhooks rotate-secret", "webhooks remove",
	"deliveries retry", "deliveries cancel", "deliveries dismiss", "feeds dismiss",
	"users add", "users update", "users disable", "users enable", "users remove", "keys create", "keys revoke", "keys link",
}

func TestEveryCommandSaysWhetherItOnlyReads(t *testing.T) {
	eachCommand(newRoot(), func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "feedlatch ")
		reads := slices.ContainsFunc(readers, func(line string) bool { return strings.HasPrefix(line+" ", name+" ") })
		if !cmd.HasSubCommands() && !reads && !slices.Contains(otherCommands, name) {
			t.Errorf("list %q in readers or in otherCommands", name)
		}
	})
}

// An installation has two files, live.yaml and draft.yaml, that share only a webhook's name and URL.
type installation struct {
	t              *testing.T
	dir, site, url string
}

const (
	liveFile = `feeds: [{name: live, url: $SITE/live, allow_private: true, backfill: 1}]
webhooks: [{name: team, url: $SITE/team, allow_private: true}, {name: other, url: $SITE/other, allow_private: true}]`
	draftFile = `feeds: [{name: draft, url: "$SITE/draft", allow_private: true}]
webhooks: [{name: team, url: $SITE/team, allow_private: true, exclude: [post]}]
users: {allow_networks: [127.0.0.0/8]}`
)

func install(t *testing.T, database string) installation {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss version="2.0"><channel><title>News</title><item><guid>1</guid><title>A post</title></item></channel></rss>`)
	}))
	t.Cleanup(site.Close)
	t.Setenv("FEEDLATCH_DATABASE", database)
	in := installation{t, t.TempDir(), site.URL, database}
	in.write("live.yaml", liveFile)
	in.write("draft.yaml", draftFile)
	return in
}

func (in installation) check(err error) {
	in.t.Helper()
	if err != nil {
		in.t.Fatal(err)
	}
}

func (in installation) expand(s string) string {
	return strings.NewReplacer("$SITE", in.site, "$OUT", in.dir).Replace(s)
}

func (in installation) write(file, content string) {
	in.check(os.WriteFile(filepath.Join(in.dir, file), []byte(in.expand(content)), 0o600))
}

func (in installation) dataDir() string { return filepath.Join(in.dir, "data") }

func (in installation) arguments(file, line string) []string {
	command := strings.Fields(in.expand(line))
	return slices.Concat(command[:1], []string{"--config", filepath.Join(in.dir, file), "--data-dir", in.dataDir()}, command[1:])
}

func (in installation) run(file, line string) (status int, stdout, stderr string) {
	var out, problems strings.Builder
	a := &app{stdin: strings.NewReader(""), stdout: &printer{w: &out}, stderr: &printer{w: &problems}}
	status = a.execute(in.t.Context(), in.arguments(file, line))
	return status, out.String(), problems.String()
}

// expect runs a command that must succeed. An empty wantStderr stands for no warning.
func (in installation) expect(file, line, wantStdout, wantStderr string) {
	in.t.Helper()
	status, stdout, stderr := in.run(file, line)
	if status != exitOK || !strings.Contains(stdout, wantStdout) || !strings.Contains(stderr, wantStderr) || wantStderr == "" && strings.Contains(stderr, "warning") {
		in.t.Errorf("%s with %s: status %d; want %q and %q in:\n%s%s", line, file, status, wantStdout, wantStderr, stdout, stderr)
	}
}

// files returns a hash of everything in the data directory.
func (in installation) files() map[string]string {
	entries, err := os.ReadDir(in.dataDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	hashes := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(in.dataDir(), entry.Name()))
		in.check(err)
		hashes[entry.Name()] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return hashes
}

func (in installation) readEverything() {
	in.t.Helper()
	before := in.files()
	for _, line := range readers {
		if status, _, stderr := in.run("draft.yaml", line); status == exitUsage || strings.Contains(stderr, "read-only") || strings.Contains(stderr, "only for reading") {
			in.t.Errorf("%s: status %d: %s", line, status, stderr)
		}
		if diff := cmp.Diff(before, in.files()); diff != "" {
			in.t.Fatalf("%s changed the data directory:\n%s", line, diff)
		}
	}
}

func onBothDatabases(t *testing.T, test func(*testing.T, installation)) {
	t.Run("file", func(t *testing.T) { test(t, install(t, "")) })
	t.Run("PostgreSQL", func(t *testing.T) {
		long.Only(t)
		test(t, install(t, pgtest.URL(t)))
	})
}

func TestMain(m *testing.M) {
	m.Run()
	pgtest.Stop()
}

func TestReadingCreatesNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, in installation) {
		in.readEverything()
		in.expect("live.yaml", "feeds list", "live", "has not been applied")
		in.expect("draft.yaml", "webhooks test team --feed draft --dry-run", "0 of 1", "has not been applied")
		if _, err := store.Open(store.Options{Dir: in.dataDir(), URL: in.url, ReadOnly: true}); !errors.Is(err, store.ErrNoDatabase) {
			t.Errorf("a database was made: %v", err)
		}
	})
}

func TestReadingAppliesNothing(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, in installation) {
		in.expect("live.yaml", "users add ann", "", when(in.url == "", "a new database was made"))
		in.expect("live.yaml", "feeds poll live", "", "")
		in.readEverything()
		in.expect("live.yaml", "deliveries list", "pending", "") // with no warning, so live.yaml is in force
		in.expect("draft.yaml", "feeds show live", "Health", "differs in 2 feeds and 2 webhooks")
		in.expect("draft.yaml", "webhooks test team --feed draft --dry-run", "0 of 1", "has not been applied")
	})
}

func TestReadingConvertsNoFile(t *testing.T) {
	in := install(t, "")
	packed, err := os.ReadFile("../../e2e/testdata/upgrade/format-1.db.gz")
	in.check(err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	in.check(err)
	old, err := io.ReadAll(r)
	in.check(errors.Join(err, os.Mkdir(in.dataDir(), 0o700), os.WriteFile(store.Path(in.dataDir()), old, 0o600)))
	in.readEverything()
	in.expect("draft.yaml", "users list", "alice", "differs")
	in.check(store.Check(filepath.Join(in.dir, "backup.db")))
}

func TestOnlyTheUsualFileChangesWhatIsStored(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, in installation) {
		in.run("live.yaml", "once")
		in.expect("draft.yaml", "keys create", "flk_", "is left aside")
		in.expect("live.yaml", "feeds list", "live", "")

		in.write("draft.yaml", strings.Replace(liveFile, "feeds: [", `feeds: [{name: more, url: "$SITE/more", allow_private: true}, `, 1))
		in.expect("draft.yaml", "keys create", "flk_", "differs in 1 feed from what is in force, and is left aside")
		in.write("draft.yaml", strings.Replace(liveFile, "name: team,", "name: team, exclude: [post],", 1))
		in.expect("draft.yaml", "webhooks test team", "accepted", "is left aside")
		stop := in.start(in.arguments("live.yaml", "run")...)
		in.expect("live.yaml", "webhooks test team --feed live --dry-run", "1 of 1", "")
		in.expect("draft.yaml", "reload", "nothing has changed", "differs from the daemon's")
		stop()

		in.write("live.yaml", draftFile)
		in.expect("live.yaml", "feeds poll draft", "", "")

		in.write("live.yaml", liveFile)
		in.check(os.Symlink("live.yaml", filepath.Join(in.dir, "link.yaml")))
		in.expect("link.yaml", "feeds poll live", "", "")
	})
}
