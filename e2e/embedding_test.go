package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	inspector "github.com/feedlatch/feedlatch/internal/cli/receiver"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// These tests hold the promise to programs that embed feedlatch. In testdata/embedding,
// format-2.go.txt is the program of that release's guide, and format-1.go.txt the
// example that the first release's manual pointed to. Neither may ever change.

const (
	guideFeed   = "https://go.dev/blog/feed.atom"
	guideHook   = "https://example.com/hook"
	guideSecret = "whsec_dGhlIHNlY3JldCBvZiB0aGUgZ3VpZGUncyBwcm9ncmFt"
)

func embeddingFile(t *testing.T, name string) string {
	return projectFile(t, "e2e/testdata/embedding/"+name)
}

// guideBlocks returns the present guide's program, and its loop over events.
func guideBlocks(t *testing.T) (program, loop string) {
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(projectFile(t, "docs/guides/embedding.md"), -1)
	if len(blocks) != 2 {
		t.Fatalf("the guide has %d blocks of Go, and these tests know two", len(blocks))
	}
	return blocks[0][1], blocks[1][1]
}

func forEachGuide(t *testing.T, test func(t *testing.T, source string)) {
	t.Parallel()
	released := embeddingFile(t, "format-2.go.txt")
	t.Run("released", func(t *testing.T) { test(t, released) })
	if present, _ := guideBlocks(t); present != released {
		t.Run("present", func(t *testing.T) { test(t, present) })
	}
}

// newModule returns a directory with a module that requires this checkout. It has the
// checkout's own requirements and sums too, so that nothing needs to be downloaded.
func newModule(t *testing.T, files map[string]string) *home {
	const path = "github.com/feedlatch/feedlatch"
	h := newHome(t, t.TempDir())
	h.write("go.sum", projectFile(t, "go.sum"))
	h.write("go.mod", projectFile(t, "go.mod"))
	h.goTool("mod", "edit", "-module=example.org/program", "-require="+path+"@v0.0.0", "-replace="+path+"="+orFail(t, filepath.Abs)(".."))
	for name, source := range files {
		h.write(name, source)
	}
	return h
}

func (h *home) goTool(args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = h.dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

// buildProgram builds source as a module of its own, beside a file that makes every lookup of a name fail.
func buildProgram(t *testing.T, source string) *home {
	h := newModule(t, map[string]string{"main.go": source, "offline.go": embeddingFile(t, "offline.go")})
	h.goTool(slices.Concat([]string{"build", "-o", "program"}, buildFlags)...)
	return h
}

func (h *home) startProgram(env ...string) *process {
	cmd := exec.Command(h.path("program"))
	cmd.Dir, cmd.Env = h.dir, slices.Concat(h.env, env, []string{"SECRET=" + guideSecret})
	return start(h.t, cmd)
}

func replaceOnce(t *testing.T, source, old, with string) string {
	t.Helper()
	if strings.Count(source, old) != 1 {
		t.Fatalf("%s is not once in:\n%s", old, source)
	}
	return strings.Replace(source, old, with, 1)
}

func TestTheGuidesProgramRunsUnchanged(t *testing.T) {
	forEachGuide(t, func(t *testing.T, source string) {
		h := buildProgram(t, source)
		program := h.startProgram()
		program.await(`poll failed.*feed=blog`)
		program.stopWith(os.Interrupt)

		st := orFail(t, store.Open)(store.Options{Dir: h.path("state")})
		defer st.Close()
		var feeds []model.FeedInfo
		succeed(t, st.EachFeed(func(f model.FeedInfo) { feeds = append(feeds, f) }))
		if len(feeds) != 1 || feeds[0].Name != "blog" || feeds[0].URL != guideFeed || feeds[0].Status.Failures == 0 {
			t.Errorf("the stored feeds are %+v", feeds)
		}
		hooks := orFail(t, st.Webhooks)(0)
		if len(hooks) != 1 || hooks[0].Name != "ci" || hooks[0].URL != guideHook || !hooks[0].AllFeeds {
			t.Errorf("the stored webhooks are %+v", hooks)
		}
	})
}

func TestTheGuidesProgramDeliversANewPost(t *testing.T) {
	long.Only(t)
	forEachGuide(t, func(t *testing.T, source string) {
		blog, hook := newPublisher(t, t.TempDir()), newReceiver(t)
		source = replaceOnce(t, source, `"`+guideFeed+`"`, `os.Getenv("FEED"), AllowPrivate: true`)
		source = replaceOnce(t, source, `"`+guideHook+`"`, `"`+hook.URL+`/ci", AllowPrivate: true`)
		h := buildProgram(t, source)
		blog.publish("blog", "Old")
		program := h.startProgram("FEED=" + blog.URL + "/blog")
		program.await(`baseline`)
		program.stopWith(os.Interrupt)

		// The next turn may be five minutes away, but a feed whose URL has changed is polled at once.
		blog.publish("blog", "New")
		program = h.startProgram("FEED=" + blog.URL + "/blog?again")
		hook.await("ci", func(r []request) bool { return len(r) > 0 })
		program.stopWith(os.Interrupt)
		sent := hook.await("ci", func([]request) bool { return true })
		got := inspector.Read(guideSecret, sent[0].header, sent[0].body, time.Now())
		if len(sent) != 1 || got.Signature != inspector.Verified || got.Type != "item.created" || !slices.Equal(got.Titles, []string{"New"}) {
			t.Errorf("%d requests arrived, the first with %+v", len(sent), got)
		}
	})
}

func TestTheGuidesLoopReadsEvents(t *testing.T) {
	long.Only(t)
	t.Parallel()
	_, loop := guideBlocks(t)
	h := buildProgram(t, replaceOnce(t, embeddingFile(t, "events.go"), "// The guide's second block goes here.", loop))
	blog := newPublisher(t, h.dir)
	blog.publish("blog", "Tide tables")
	program := h.startProgram("FEED=" + blog.URL + "/blog")
	program.await(`:\d\d Tide tables$`)
	program.stopWith(os.Interrupt)
}

func TestTheFirstReleasesExampleRunsUnchanged(t *testing.T) {
	long.Only(t)
	t.Parallel()
	h := newModule(t, map[string]string{"example_test.go": embeddingFile(t, "format-1.go.txt")})
	mentions(t, h.goTool("test", "-v", "-count=1", "-timeout="+waitLimit.String()), "--- PASS: Example")
}
