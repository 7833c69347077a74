package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// A move is a walk through docs/guides/moving.md. It has the feeds "blog" and "notes",
// of which the second has no dates, and a stand-in for the old tool.
type move struct {
	*home
	t        *testing.T
	guide    string
	shelf    *shelf
	articles map[string][]article // by feed, newest first
	byOld    []string             // the titles that the old tool has seen
}

// block returns the guide's first block of code that has the text.
func (m *move) block(text string) string {
	m.t.Helper()
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(m.guide, -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	m.t.Fatalf("the guide has no block with %q", text)
	return ""
}

// follow runs that block, and returns its output.
func (m *move) follow(text string) string {
	m.t.Helper()
	cmd := exec.Command("sh", "-ec", m.block(text))
	cmd.Dir, cmd.Env = m.dir, m.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", m.block(text), err, output)
	}
	return string(output)
}

func (m *move) publish(feed, title string, age time.Duration) {
	a := newArticle(strings.ReplaceAll(title, " ", "-"), title, age)
	if feed == "notes" {
		a.Date = time.Time{}
	}
	m.articles[feed] = slices.Insert(m.articles[feed], 0, a)
	m.shelf.putFeed(m.t, feed, m.articles[feed])
}

func (m *move) oldToolPolls(feed string) {
	for _, a := range m.articles[feed] {
		if !slices.Contains(m.byOld, a.Title) {
			m.byOld = append(m.byOld, a.Title)
		}
	}
}

// namesOld reports whether a line names a post that came from the old tool.
func (m *move) namesOld(line string) bool {
	return slices.ContainsFunc(m.byOld, func(title string) bool { return strings.Contains(line, title) })
}

// awaitQueued waits until a post has a delivery, which comes just after its poll.
func (m *move) awaitQueued(title string) {
	for deadline := time.Now().Add(waitLimit); !strings.Contains(m.run("items", "list", "--search", title), "team (pending)"); {
		if time.Now().After(deadline) {
			m.t.Fatalf("%q was never queued", title)
		}
	}
}

// titlesIn returns the posts that the requests name, once for each request.
func (m *move) titlesIn(requests []request) (titles []string) {
	for _, r := range requests {
		for _, a := range slices.Concat(m.articles["blog"], m.articles["notes"]) {
			if strings.Contains(string(r.body), a.Title) {
				titles = append(titles, a.Title)
			}
		}
	}
	slices.Sort(titles)
	return titles
}

func TestMovingGuide(t *testing.T) {
	long.Only(t)
	t.Parallel()
	t.Run("from Slack", func(t *testing.T) {
		// Only at Slack's own host is the format known without being named.
		m, receiver := beginMove(t, "SLACK_URL", "    format: slack\n")
		m.write("slack.txt", fmt.Sprintf("ID: 11 - Title: Blog\nURL: %s/blog?a=1&b=2\nID: 12 - Title: Notes\nURL: <%[1]s/notes>\n", m.shelf.URL))
		m.follow("slack.txt")
		m.finish(receiver)
	})
	t.Run("from Miniflux", func(t *testing.T) {
		m, receiver := beginMove(t, "MINIFLUX_WEBHOOK_SECRET", "")
		m.write("feeds.opml", fmt.Sprintf(`<opml version="2.0" xmlns:miniflux="https://miniflux.app/opml"><body><outline text="All">
			<outline text="Blog" xmlUrl="%s/blog" type="rss" miniflux:blockFilterEntryRules="EntryTitle=Sponsored"/>
			<outline text="Notes" xmlUrl="%[1]s/notes" type="rss"/>
		</outline></body></opml>`, m.shelf.URL))
		m.finish(receiver)
	})
}

// beginMove starts a daemon with the guide's webhook that uses the variable, and pauses that.
func beginMove(t *testing.T, variable, moreSettings string) (*move, *receiver) {
	t.Parallel()
	m := &move{
		home: newHome(t, t.TempDir()), t: t, guide: projectFile(t, "docs/guides/moving.md"),
		shelf: newShelf(t), articles: map[string][]article{},
	}
	receiver := newReceiver(t)
	m.env = append(m.env, "SLACK_URL="+receiver.URL+"/team", "RECEIVER_URL="+receiver.URL+"/team", "MINIFLUX_WEBHOOK_SECRET=the-secret-of-the-receiver")
	m.write("config.yaml", "allow_networks: [127.0.0.1]\n"+m.block(variable)+moreSettings)
	m.daemon()
	m.follow("webhooks pause")
	return m, receiver
}

// finish goes on from the import, with a post in each stretch of time between two steps.
func (m *move) finish(receiver *receiver) {
	m.publish("blog", "Archived essay", time.Hour)
	m.publish("notes", "Archived note", 0)
	m.oldToolPolls("blog")
	m.oldToolPolls("notes")
	m.publish("blog", "Just before the import", time.Minute)
	m.follow("feeds import")

	m.publish("notes", "Side by side", 0)
	m.oldToolPolls("notes")
	m.publish("blog", "Found first by feedlatch", 0)
	m.run("feeds", "poll", "--all")
	m.awaitQueued("Side by side")
	m.awaitQueued("Found first by feedlatch")
	mentions(m.t, m.follow("items list"), "Side by side", "Found first by feedlatch")

	m.follow("deliveries cancel")
	m.publish("blog", "In time for the last poll", 0)
	m.oldToolPolls("blog")
	m.run("feeds", "poll", "--all") // as its schedule would, so that the post has a delivery of its own
	m.publish("blog", "Late and backdated", 48*time.Hour)
	m.publish("blog", "Late while the old tool runs", 0)
	m.oldToolPolls("notes")
	m.publish("notes", "Late and undated", 0)

	m.follow("deliveries list")
	m.awaitQueued("Late while the old tool runs")
	m.awaitQueued("Late and undated")
	for line := range strings.Lines(m.follow("deliveries list")) {
		if m.namesOld(line) {
			m.run("deliveries", "cancel", strings.Fields(line)[0])
		}
	}
	m.follow("webhooks resume")
	m.publish("blog", "Next after the switch", 0)
	m.run("feeds", "poll", "--all")

	// Deliveries keep their order, so nothing comes after the last post.
	got := m.titlesIn(receiver.await("team", func(r []request) bool { return slices.Contains(m.titlesIn(r), "Next after the switch") }))
	want := []string{"Late and backdated", "Late and undated", "Late while the old tool runs", "Next after the switch"}
	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Errorf("what feedlatch announced (-want +got):\n%s", diff)
	}
	for line := range strings.Lines(m.follow("--since 2d")) {
		if strings.Contains(line, "team (cancelled)") != m.namesOld(line) {
			m.t.Errorf("the check of the boundary shows %q", line)
		}
	}
}
