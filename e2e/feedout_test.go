package e2e

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// A shelf serves documents on loopback. It sends no validators, so a change within one second is seen.
type shelf struct {
	*httptest.Server
	documents sync.Map // by path
}

func newShelf(t *testing.T) *shelf {
	s := &shelf{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		document, found := s.documents.Load(r.URL.Path)
		if !found {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, document)
	}))
	t.Cleanup(s.Close)
	return s
}

// putFeed serves the articles as a JSON Feed at /NAME.
func (s *shelf) putFeed(t *testing.T, name string, articles []article) {
	document, err := json.Marshal(map[string]any{
		"version": "https://jsonfeed.org/version/1.1", "title": "The <i>" + name + "</i> & co", "items": articles,
	})
	if err != nil {
		t.Fatal(err)
	}
	s.documents.Store("/"+name, string(document))
}

// An article is an item of a JSON Feed, whose title is plain text beyond doubt.
type article struct {
	ID          string       `json:"id"`
	URL         string       `json:"url,omitempty"`
	Title       string       `json:"title,omitempty"`
	Text        string       `json:"content_text,omitempty"`
	HTML        string       `json:"content_html,omitempty"`
	Date        time.Time    `json:"date_published,omitzero"`
	Tags        []string     `json:"tags,omitempty"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type attachment struct {
	URL  string `json:"url"`
	Type string `json:"mime_type"`
	Size int    `json:"size_in_bytes"`
}

func newArticle(id, title string, age time.Duration) article {
	return article{ID: id, URL: "https://example.org/" + id, Title: title, Date: time.Now().Add(-age)}
}

// awkwardArticles have text that a careless writer or reader takes for markup, or lack a part.
func awkwardArticles() []article {
	var articles []article
	for i, title := range []string{
		"The <b> element, and </b>",
		"<script>alert(1)</script> in a title",
		"Write &amp; for & and &lt; for <",
		"The end of CDATA is ]]> here",
		"Control \x00\x08\x1b[31m\x7f\ufffe characters",
		"שלום עולם and مرحبا \u202egnp.exe",
		`"Quotes", 'apostrophes' and 🎉`,
	} {
		a := newArticle(fmt.Sprint("awkward-", i), title, time.Duration(i)*time.Minute)
		a.Text = "About " + title
		a.Tags = []string{title}
		articles = append(articles, a)
	}
	return append(articles,
		article{ID: "no-title", URL: "https://example.org/no-title", Text: "Only <i>words</i> here", Date: time.Now()},
		article{ID: "no-link", Title: "No link & <u>no</u> text", Date: time.Now()},
		article{ID: "no-date", URL: "https://example.org/no-date?a=1&b=2", Title: "No date"},
		article{ID: "only-link", URL: "https://example.org/only-link"},
		article{
			ID: "markup", URL: "https://example.org/markup", Title: "Real markup",
			HTML: `<p onclick="alert(1)"><b>Bold</b> ` + html.EscapeString("<script>]]>") + `</p><script>alert(2)</script>`,
		},
		article{
			ID: "episode", URL: "https://example.org/episode", Title: "An episode",
			Attachments: []attachment{{"https://example.org/e.mp3?a=1&b=2", "audio/mpeg", 1024}},
		},
	)
}

// A merger is a daemon that follows the feeds "one" and "two", and serves its feed out.
type merger struct {
	*home
	t        *testing.T
	shelf    *shelf
	articles map[string][]article // by feed, newest first
	url, key string
}

func newMerger(t *testing.T) *merger {
	m := &merger{home: newHome(t, t.TempDir()), t: t, shelf: newShelf(t), articles: map[string][]article{}}
	// Edits are stored only while a webhook could get them. By guid, no post is too old.
	m.write("config.yaml", fmt.Sprintf(`
listen: 127.0.0.1:0
allow_networks: [127.0.0.1]
feeds:
  - {name: one, url: "%[1]s/one", identity: guid}
  - {name: two, url: "%[1]s/two", identity: guid}
webhooks:
  - {name: edits, url: "%[2]s/edits", events: [item.updated]}
`, m.shelf.URL, newReceiver(t).URL))
	m.shelf.putFeed(t, "one", nil)
	m.shelf.putFeed(t, "two", nil)
	m.run("once")
	m.key = strings.TrimSpace(m.run("keys", "create", "--scope", "items"))
	m.url = m.daemon().await(`listen=(\S+)`)[1]
	return m
}

// publish adds articles, given newest first, and has them stored.
func (m *merger) publish(feed string, articles ...article) {
	m.articles[feed] = slices.Concat(articles, m.articles[feed])
	m.shelf.putFeed(m.t, feed, m.articles[feed])
	m.run("feeds", "poll", feed)
}

func (m *merger) retitle(feed, id, title string) {
	i := slices.IndexFunc(m.articles[feed], func(a article) bool { return a.ID == id })
	m.articles[feed][i].Title = title
	m.publish(feed)
}

// A storedItem is what the tests compare of an item payload.
type storedItem struct {
	Type string
	Data struct {
		Item struct{ Title, URL, Summary string }
	}
}

func decode[T any](t *testing.T, document string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	return value
}

// stored returns the events, newest first.
func (m *merger) stored() []storedItem {
	return decode[struct{ Data []storedItem }](m.t, m.run("items", "list", "--limit", "0", "--json")).Data
}

// A follower is a second feedlatch, with a feed and a webhook for each way to a merger's feed out.
type follower struct {
	*home
	merger   *merger
	receiver *receiver
	heard    map[string]int // how many requests of each way have been looked at
}

var waysOut = []string{"atom", "json", "atom-file", "json-file"}

func newFollower(m *merger) *follower {
	f := &follower{home: newHome(m.t, m.t.TempDir()), merger: m, receiver: newReceiver(m.t), heard: map[string]int{}}
	config := fmt.Sprintf(`
allow_networks: [127.0.0.1]
feeds:
  - {name: atom, url: "%[1]s/v1/items.atom", username: reader, password: "%[2]s"}
  - {name: json, url: "%[1]s/v1/items.json?key=%[2]s"}
  - {name: atom-file, url: "%[3]s/atom"}
  - {name: json-file, url: "%[3]s/jsonfeed"}
webhooks:
`, m.url, m.key, m.shelf.URL)
	for _, way := range waysOut {
		config += fmt.Sprintf("  - {name: %s, url: '%s/%[1]s', feeds: [%[1]s], events: [item.created, item.updated, feed.gap]}\n", way, f.receiver.URL)
	}
	f.write("config.yaml", config)
	f.expect("the first poll")
	return f
}

// expect polls once, and compares what each way then announces: a title, or else a type and a title.
func (f *follower) expect(when string, want ...string) {
	t := f.merger.t
	t.Helper()
	for _, format := range []string{"atom", "jsonfeed"} {
		f.merger.shelf.documents.Store("/"+format, f.merger.run("items", "list", "--format", format, "--limit", "1000"))
	}
	f.run("once")
	slices.Sort(want)
	for _, way := range waysOut {
		requests := f.receiver.await(way, func([]request) bool { return true })
		var got []string
		for _, r := range requests[f.heard[way]:] {
			item := decode[storedItem](t, string(r.body))
			got = append(got, strings.TrimPrefix(item.Type+" "+item.Data.Item.Title, "item.created "))
		}
		f.heard[way] = len(requests)
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s, by %s (-want +got):\n%s", when, way, diff)
		}
	}
}

// burst returns more articles than two pages of a feed out hold, and their titles.
func burst(name string) (articles []article, titles []string) {
	for i := range 230 {
		a := newArticle(fmt.Sprint(name, "-", i), fmt.Sprint("Number ", i, " of the ", name), time.Duration(i)*time.Second)
		articles = append(articles, a)
		titles = append(titles, a.Title)
	}
	return articles, titles
}

func TestFeedlatchFollowsAFeedOut(t *testing.T) {
	long.Only(t)
	t.Parallel()
	const day = 24 * time.Hour
	begin := func(t *testing.T) (*merger, *follower) {
		t.Parallel()
		m := newMerger(t)
		return m, newFollower(m)
	}
	t.Run("awkward text", func(t *testing.T) {
		m, f := begin(t)
		m.publish("one", awkwardArticles()...)
		var titles []string
		for _, item := range m.stored() {
			titles = append(titles, item.Data.Item.Title)
		}
		if len(titles) != len(awkwardArticles()) {
			t.Fatalf("stored only %q", titles)
		}
		f.expect("after an empty feed", titles...)
		f.expect("with no change")
	})
	t.Run("dates and edits", func(t *testing.T) {
		m, f := begin(t)
		m.publish("one", newArticle("tides", "Tide tables", time.Minute))
		m.publish("two", newArticle("ferry", "The ferry is late", 3*day))
		f.expect("out of date order", "Tide tables", "The ferry is late")

		m.publish("two", newArticle("dredging", "Dredging begins", 45*day), newArticle("lights", "New lights", 200*day))
		m.publish("two", article{ID: "fog", Title: "Fog warning"}, article{ID: "ice", URL: "https://example.org/ice", Title: "Ice"})
		m.publish("one", article{ID: "crane", Title: "Crane broken", Date: time.Now()})
		f.expect("backdated and undated", "Dredging begins", "New lights", "Fog warning", "Ice", "Crane broken")

		// A feed's dates are in seconds, and an edit must have a later one than its post.
		for second := time.Now().Unix(); time.Now().Unix() == second; {
			f.expect("with no change")
		}
		m.retitle("one", "tides", "Corrected times of high water")
		m.retitle("two", "fog", "All clear")
		m.retitle("two", "ice", "Thaw")
		m.retitle("one", "crane", "Lifting again")
		f.expect("edited", "item.updated Corrected times of high water", "item.updated All clear", "item.updated Thaw", "item.updated Lifting again")

		m.publish("one", newArticle("quay", "Quay closed", 0))
		m.retitle("one", "quay", "Quay open")
		f.expect("edited between polls", "Quay open")

		m.publish("two", newArticle("history", "The old harbour", 800*day))
		m.publish("one", newArticle("regatta", "Regatta", 0))
		f.expect("backdated by years", "The old harbour", "Regatta")
		f.expect("with no change")
	})
	t.Run("a burst", func(t *testing.T) {
		m, f := begin(t)
		m.publish("one", newArticle("tides", "Tide tables", time.Hour))
		f.expect("one post", "Tide tables")

		articles, titles := burst("first")
		m.publish("two", articles...)
		f.expect("a burst", titles...)

		// Its first version is two pages after the edit.
		articles, titles = burst("second")
		m.publish("one", articles...)
		titles[200] = "Edited before it was followed"
		m.retitle("one", articles[200].ID, titles[200])
		f.expect("a burst with an edit", titles...)
		f.expect("with no change")
	})
	t.Run("a burst after an empty feed", func(t *testing.T) {
		m, f := begin(t)
		articles, titles := burst("first")
		m.publish("one", articles...)
		f.expect("a burst", titles...)
	})
	t.Run("a burst and an edit of a known post", func(t *testing.T) {
		m, f := begin(t)
		m.publish("one", newArticle("tides", "Tide tables", time.Hour))
		f.expect("one post", "Tide tables")

		articles, titles := burst("first")
		m.publish("two", articles...)
		m.retitle("one", "tides", "Corrected tide tables")
		f.expect("a burst and an edit", append(titles, "item.updated Corrected tide tables")...)
	})
}
