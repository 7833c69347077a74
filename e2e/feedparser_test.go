package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// A reading is what testdata/read_feed.py prints.
type reading struct {
	Status               int
	ETag, Fault, Version string
	Entries              []readEntry
}

type readEntry struct {
	ID, Author     string
	Title, Summary readText
	Content        []readText
	Links          []readLink
	HasDate        bool
}

type (
	readText struct{ Type, Value string }
	readLink struct{ Rel, Href, Type, Length string }
)

// feedparser returns a function that reads a feed with Python's feedparser. It skips
// the test on a machine without that, except in CI.
func feedparser(t *testing.T) func(args ...string) reading {
	// The system's packages are not seen by a Python that was installed beside it.
	pythons := []string{"python3", "/usr/bin/python3"}
	found := slices.IndexFunc(pythons, func(python string) bool { return exec.Command(python, "-c", "import feedparser").Run() == nil })
	if found < 0 && os.Getenv("CI") == "true" {
		t.Fatal("CI must install python3-feedparser")
	} else if found < 0 {
		t.Skip("install python3-feedparser to run this test")
	}
	return func(args ...string) reading {
		t.Helper()
		p := start(t, exec.Command(pythons[found], append([]string{"testdata/read_feed.py"}, args...)...))
		if p.wait() != 0 {
			t.Fatal(p.output())
		}
		return decode[reading](t, p.output())
	}
}

func (r reading) entry(t *testing.T, title string) readEntry {
	t.Helper()
	i := slices.IndexFunc(r.Entries, func(e readEntry) bool { return e.Title.Value == title })
	if i < 0 {
		t.Fatalf("no entry has the title %q: %+v", title, r)
	}
	return r.Entries[i]
}

func TestFeedparserReadsAFeedOut(t *testing.T) {
	long.Only(t)
	t.Parallel()
	read := feedparser(t)
	m := newMerger(t)
	withPassword := func(password string) string {
		return strings.Replace(m.url, "://", "://reader:"+password+"@", 1) + "/v1/items.atom"
	}
	address := withPassword(m.key)
	if got := read(withPassword("wrong")); got.Status != http.StatusUnauthorized {
		t.Errorf("with a wrong key: %+v", got)
	}
	if got := read(address); got.Fault != "" || got.Version != "atom10" || len(got.Entries) != 0 {
		t.Errorf("while it is empty: %+v", got)
	}

	m.publish("one", awkwardArticles()...)
	first := read(address)
	if first.Fault != "" || len(first.Entries) != len(awkwardArticles()) {
		t.Fatalf("got %+v", first)
	}
	for i, stored := range m.stored() {
		got, want := first.Entries[i], stored.Data.Item
		if got.Title != (readText{"text/plain", want.Title}) {
			t.Errorf("the title %q is read as %q", want.Title, got.Title)
		}
		if want.Summary != "" && got.Summary != (readText{"text/plain", want.Summary}) {
			t.Errorf("the summary %q is read as %q", want.Summary, got.Summary)
		}
		if want.URL != "" && got.Links[0].Href != want.URL {
			t.Errorf("the link %q is read as %q", want.URL, got.Links)
		}
		if got.Author != "The <i>one</i> & co" || !got.HasDate {
			t.Errorf("wrong author or no date: %+v", got)
		}
		for _, content := range got.Content {
			isMarkup := content.Type != "text/plain"
			if isMarkup && (strings.Contains(content.Value, "<script") || strings.Contains(content.Value, "onclick")) {
				t.Errorf("a script is in %q", content)
			}
		}
	}
	mentions(t, first.entry(t, "<script>alert(1)</script> in a title").Content[0].Value, "&lt;script&gt;alert(1)")
	mentions(t, first.entry(t, "Real markup").Content[0].Value, "<b>Bold</b> &lt;script&gt;]]&gt;")
	enclosure := readLink{"enclosure", "https://example.org/e.mp3?a=1&b=2", "audio/mpeg", "1024"}
	if links := first.entry(t, "An episode").Links; !slices.Contains(links, enclosure) {
		t.Errorf("the enclosure is not among %q", links)
	}

	m.write("out.xml", m.run("items", "list", "--format", "atom"))
	if diff := cmp.Diff(first.Entries, read(m.path("out.xml")).Entries); diff != "" {
		t.Errorf("the file differs from the route:\n%s", diff)
	}
	if got := read(address, first.ETag); got.Status != http.StatusNotModified {
		t.Errorf("with no change, the status is %d", got.Status)
	}

	m.retitle("one", "episode", "A corrected episode")
	edited := read(address, first.ETag)
	if len(edited.Entries) != len(first.Entries) || edited.entry(t, "A corrected episode").ID != first.entry(t, "An episode").ID {
		t.Errorf("the edit is another post: %+v", edited)
	}
}
