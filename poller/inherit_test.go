package poller

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A movingFile is a configuration file whose feeds get new names and URLs.
type movingFile struct {
	*rig
	bodies map[string]string // by host; any other answers 404
	since  model.Moment      // every feed's announce_since
}

func newMovingFile(t *testing.T) *movingFile {
	m := &movingFile{bodies: map[string]string{}}
	m.rig = newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if m.bodies[r.URL.Host] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, m.bodies[r.URL.Host])
	})
	return m
}

// list applies the file twice with a feed for each host, polls them, and returns what they announce.
func (m *movingFile) list(hosts ...string) []string {
	var feeds []model.Feed
	for i, host := range hosts {
		feeds = append(feeds, model.Feed{ID: int64(i + 1), Name: host, URL: "https://" + host + "/", Backfill: 1, AnnounceSince: m.since})
	}
	_, err := m.store.ApplyFile(feeds, nil)
	check(m.t, err)
	changes, err := m.store.ApplyFile(feeds, nil)
	check(m.t, err)
	equal(m.t, "the changes of the same file", changes, nil)
	for _, host := range hosts {
		f, err := m.store.FeedByName(model.AdminID, host)
		check(m.t, err)
		m.pollOne(f.ID)
	}
	return m.announced()
}

// askForUpdates adds a webhook, without which no edit is kept.
func (m *movingFile) askForUpdates() {
	updates := model.Webhook{UserID: model.AdminID, Name: "updates", URL: "https://hook.test/", AllFeeds: true, Events: []model.EventType{model.ItemUpdated}}
	_, err := m.store.AddWebhook(updates, 0)
	check(m.t, err)
}

func titled(title, feed string) string { return strings.Replace(feed, "Harbour", title, 1) }

func TestAFeedWithANewNameAndURLGoesOnFromItsLastPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMovingFile(t)
		m.bodies["a.test"], m.bodies["x.test"] = titled("A", rssOf("b", "a")), titled("X", rssOf("y", "x"))
		equal(t, "at first", m.list("a.test", "x.test"), []string{"b", "y"})

		time.Sleep(time.Hour)
		m.bodies["a2.test"], m.bodies["x2.test"] = titled("A2", rssOf("d", "c", "b")), titled("X2", rssOf("y", "x"))
		m.bodies["other.test"] = titled("Other", rssOf("q", "p"))
		equal(t, "two moves and a stranger", m.list("x2.test", "a2.test", "other.test"), []string{"c", "d", "q"})

		time.Sleep(time.Hour)
		m.bodies["a3.test"] = titled("A3", rssOf("f", "e", "d"))
		equal(t, "at a mistyped URL", m.list("typo.test"), nil)
		equal(t, "once that is mended", m.list("a3.test"), []string{"e", "f"})
	})
}

func TestAFeedThatMovesAfterFailingKeepsItsMemoryOnTheNextPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMovingFile(t)
		m.bodies["a.test"] = rssOf("pinned", "b", "a")
		m.list("a.test")
		m.bodies["a.test"] = ""
		m.list("a.test")

		time.Sleep(time.Hour)
		next := `<channel><atom:link xmlns:atom="http://www.w3.org/2005/Atom" rel="next" href="https://older.test/"/>`
		m.bodies["a2.test"] = strings.Replace(rssOf("pinned", "e", "d"), "<channel>", next, 1)
		m.bodies["older.test"] = rssOf("c", "b", "a")
		equal(t, "announced", m.list("a2.test"), []string{"c", "d", "e"})
	})
}

func TestAFeedThatListsOnlyNewEntriesAfterItsMoveIsKnownByItsTitle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		item := func(title string, age time.Duration) string {
			return agedItem("https://example.org/"+title, title, age)
		}
		m := newMovingFile(t)
		m.bodies["a.test"] = channel(item("a", time.Hour))
		m.list("a.test")
		time.Sleep(3 * time.Hour)
		m.bodies["b.test"] = channel(item("c", time.Hour) + item("b", 2*time.Hour) + item("archived", 100*time.Hour))
		equal(t, "announced", m.list("b.test"), []string{"b", "c"})
	})
}

func agedItem(link, title string, age time.Duration) string {
	return fmt.Sprintf("<item><guid>%s</guid><title>%s</title><pubDate>%s</pubDate></item>", link, title, time.Now().Add(-age).Format(time.RFC1123Z))
}

func TestAStrangerWithTheSameTitleGetsItsFirstPoll(t *testing.T) {
	for name, c := range map[string]struct {
		titles string // of the feed before
		since  time.Duration
		want   []string
	}{
		"backfill":              {"x y z", 0, []string{"v3"}},
		"announce_since":        {"x y z", 60 * time.Hour, []string{"v2", "v3"}},
		"an entry titled alike": {"x y v1", 60 * time.Hour, []string{"v2", "v3"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMovingFile(t)
				publish := func(host, titles string) {
					var items strings.Builder
					for i, title := range strings.Fields(titles) {
						items.WriteString(agedItem(fmt.Sprintf("https://%s/%[1]s-%d", host, i), title, time.Duration(i+1)*25*time.Hour))
					}
					m.bodies[host] = titled("Releases", channel(items.String()))
				}
				publish("a.test", c.titles)
				m.list("a.test")
				time.Sleep(time.Hour)
				publish("b.test", "v3 v2 v1")
				m.since.Before = c.since
				equal(t, "announced", m.list("b.test"), c.want)
			})
		})
	}
}

func TestAnEditFollowsWhatWasInheritedAndNotWhatAReturnedFeedHasReadSince(t *testing.T) {
	for name, heirs := range map[string][]string{"its heir": {"b.test"}, "its heir's heir": {"b.test", "c.test"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMovingFile(t)
				m.askForUpdates()
				publish := func(text string, hosts ...string) {
					time.Sleep(time.Hour)
					for _, host := range hosts {
						m.bodies[host] = channel("<item><guid>tides</guid><title>Tides</title><description>" + text + "</description></item>")
					}
				}
				publish("At four.", "a.test")
				m.list("a.test")
				for _, heir := range heirs {
					publish("At four.", heir)
					m.list(heir)
				}
				heir := heirs[len(heirs)-1]
				publish("At four. Bring boots.", "a.test")
				equal(t, "the returned feed's edit", m.list("a.test", heir), []string{"item.updated"})

				publish("At four. Bring boots. Mind the mud.", "a.test", heir)
				for _, c := range []struct{ host, changed string }{{"a.test", "Mind the mud."}, {heir, "Bring boots. Mind the mud."}} {
					f, err := m.store.FeedByName(model.AdminID, c.host)
					check(t, err)
					m.expect(f.ID, Changed)
					edit := m.events()[0]
					equal(t, "the change in "+c.host, edit.ChangedText, c.changed)
					equal(t, "it follows a version", edit.Previous != 0, true)
				}
			})
		})
	}
}

func TestAFeedInheritsNoVersionFromOneThatReturnedBeforeItsFirstPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMovingFile(t)
		m.askForUpdates()
		tides := func(text string) string {
			const backfilled = "<item><guid>ferries</guid><title>Ferries</title></item>"
			return channel(backfilled + "<item><guid>tides</guid><title>Tides</title><description>" + text + "</description></item>")
		}
		m.bodies["a.test"], m.bodies["b.test"] = rssOf("old"), "not yet a feed"
		m.list("a.test")
		m.list("b.test")

		time.Sleep(time.Hour)
		m.bodies["a.test"], m.bodies["b.test"] = tides("At four."), tides("At four.")
		m.list("a.test", "b.test")

		time.Sleep(time.Hour)
		m.bodies["b.test"] = tides("At four. Bring boots.")
		b, err := m.store.FeedByName(model.AdminID, "b.test")
		check(t, err)
		m.expect(b.ID, Changed)
		equal(t, "edits that follow a version", slices.ContainsFunc(m.events(), func(e model.Event) bool { return e.Previous != 0 }), false)
	})
}

func TestARestoredFeedAnnouncesOnlyWhatNoneInItsPlaceHas(t *testing.T) {
	// A step lists the feeds of some hosts. Each has the given posts, the newest first.
	type step struct{ hosts, posts, want string }
	for name, steps := range map[string][]step{
		"a revert":               {{"b", "3 2 1", "3"}, {"a", "4 3 2 1", "4"}},
		"to and fro":             {{"b", "3 2", "3"}, {"a", "4 3", "4"}, {"b", "5 4 3", "5"}, {"a", "6 5 4 3", "6"}},
		"several replacements":   {{"b", "3 2", "3"}, {"c", "4 3", "4"}, {"a", "5 4 3", "5"}},
		"past a mistyped URL":    {{"b", "3 2", "3"}, {"c", "", ""}, {"a", "4 3 2", "4"}},
		"past a stranger":        {{"b", "3 2", "3"}, {"c", "y x", "y"}, {"a", "4 3 2", "4"}},
		"in two reloads":         {{"b", "3 2", "3"}, {"c", "4 3", "4"}, {"", "", ""}, {"a", "5 4 3", "5"}},
		"its URL lags behind":    {{"b", "3 2 1", "3"}, {"a", "2 1", ""}, {"a", "4 3 2 1", "4"}},
		"it fails at first":      {{"b", "3 2", "3"}, {"a", "", ""}, {"a", "4 3 2", "4"}},
		"it fails and moves on":  {{"b", "3 2", "3"}, {"a", "", ""}, {"c", "4 3 2", "4"}},
		"it keeps its own":       {{"b", "y x", "y"}, {"a", "3 2 1", "3"}},
		"the other's baseline":   {{"b", "5 4 3", "5"}, {"a", "6 5 4 3 2", "3 4 6"}},
		"later beside it":        {{"b", "3 2", "3"}, {"a", "3 2", ""}, {"a b", "3 2", ""}, {"b", "4 3", "4"}, {"a b", "4 3", "4"}},
		"beside its replacement": {{"b", "3 2", "3"}, {"c", "4 3", "4"}, {"a c", "4 3 2", "3 4"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMovingFile(t)
				for i, s := range append([]step{{"a", "2 1", "2"}}, steps...) {
					time.Sleep(time.Hour)
					clear(m.bodies)
					var hosts []string
					for host := range strings.FieldsSeq(s.hosts) {
						hosts = append(hosts, host+".test")
						if s.posts != "" {
							m.bodies[host+".test"] = titled(host, rssOf(strings.Fields(s.posts)...))
						}
					}
					equal(t, fmt.Sprint("step ", i), strings.Join(m.list(hosts...), " "), s.want)
				}
			})
		})
	}
}

func TestARestoredFeedLooksForWhatCameBeforeItsReplacementsFirstPoll(t *testing.T) {
	for older, want := range map[string][]string{"3 2": {"3"}, "": {"feed.gap"}} {
		synctest.Test(t, func(t *testing.T) {
			m := newMovingFile(t)
			m.bodies["a.test"] = rssOf("2", "1")
			m.list("a.test")
			time.Sleep(time.Hour)
			m.bodies["b.test"] = rssOf("4")
			m.list("b.test")
			m.bodies["b.test"] = rssOf("6", "5", "4")
			m.list("b.test")

			time.Sleep(time.Hour)
			m.bodies["a.test"] = rssOf("6", "5")
			if older != "" {
				next := `<channel><atom:link xmlns:atom="http://www.w3.org/2005/Atom" rel="next" href="https://older.test/"/>`
				m.bodies["a.test"] = strings.Replace(m.bodies["a.test"], "<channel>", next, 1)
				m.bodies["older.test"] = rssOf(strings.Fields("4 " + older)...)
			}
			equal(t, "announced", m.list("a.test"), want)
		})
	}
}

func TestARestoredFeedTellsItsReplacementFromAStranger(t *testing.T) {
	for name, c := range map[string]struct {
		titles string // of the other feed, whose links are its own
		want   []string
	}{
		"its replacement": {"v3 v2 v1", nil},
		"a stranger":      {"v3 y x", []string{"v3"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMovingFile(t)
				list := func(host, titles string) []string {
					time.Sleep(time.Hour)
					var items strings.Builder
					for title := range strings.FieldsSeq(titles) {
						fmt.Fprintf(&items, "<item><link>https://%s/%s</link><title>%[2]s</title></item>", host, title)
					}
					m.bodies[host] = channel(items.String())
					return m.list(host)
				}
				list("a.test", "v2 v1")
				equal(t, "the other feed", list("b.test", c.titles), []string{"v3"})
				equal(t, "the restored feed", list("a.test", "v3 v2 v1"), c.want)
			})
		})
	}
}

func TestARestoredFeedGoesOnFromTheEditsThatWereAnnouncedInItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMovingFile(t)
		m.askForUpdates()
		publish := func(host, text string) {
			time.Sleep(time.Hour)
			m.bodies[host] = channel("<item><guid>tides</guid><title>Tides</title><description>" + text + "</description></item>")
		}
		publish("a.test", "At four.")
		m.list("a.test")
		publish("b.test", "At four. Bring boots.")
		equal(t, "the replacement", m.list("b.test"), []string{"item.updated"})
		publish("a.test", "At four. Bring boots.")
		equal(t, "the restored feed", m.list("a.test"), nil)

		publish("a.test", "At four. Bring boots. Mind the mud.")
		f, err := m.store.FeedByName(model.AdminID, "a.test")
		check(t, err)
		m.expect(f.ID, Changed)
		equal(t, "the next change", m.events()[0].ChangedText, "Mind the mud.")
	})
}
