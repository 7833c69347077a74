package poller

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// cards returns an element of a class for each title. "title@date" gives it a date.
func cards(class string, titles ...string) (page string) {
	for _, title := range titles {
		title, date, _ := strings.Cut(title, "@")
		page += fmt.Sprintf(`<div class=%q><h2><a href="/%s">%[2]s</a></h2><time>%s</time><p>In a %[1]s.</p></div>`, class, title, date)
	}
	return page
}

// followDocument follows whatever body holds, and takes its baseline.
func followDocument(t testing.TB, body *string) (r *rig, id int64) {
	r = newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, *body) })
	id = r.add(model.Feed{URL: "https://example.org/list"})
	r.expect(id, Changed)
	return r, id
}

// followPage follows the "post"s of a page that has an ETag, and takes its baseline.
func followPage(t *testing.T, page *string) (r *rig, id int64) {
	r = newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, *page))
		http.ServeContent(w, req, "news.html", time.Time{}, strings.NewReader(*page))
	})
	id = r.add(model.Feed{URL: "https://example.org/news", Select: model.Selectors{Item: ".post"}})
	r.expect(id, Changed)
	return r, id
}

func TestMendingASelectorAnnouncesOnlyWhatWasMissed(t *testing.T) {
	t.Parallel()
	for name, dates := range map[string][4]string{"undated": {}, "dated": {"@1999-12-28", "@1999-12-30", "@1999-12-31", "@2000-01-02"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				older, a, b, missed := "older"+dates[0], "a"+dates[1], "b"+dates[2], "missed"+dates[3]
				page := cards("post", a)
				r, id := followPage(t, &page)
				page = cards("post", b, a)
				r.expect(id, Changed)
				equal(t, "announced", r.announced(), []string{"b"})

				page = cards("tile", b, a, older)
				contains(t, r.expect(id, Failed).Err, "select.item matches nothing")
				time.Sleep(5 * 24 * time.Hour)
				page = cards("tile", missed, b, a, older)
				r.edit(id, func(f *model.Feed) { f.Select.Item = ".tile" })
				equal(t, "verdicts", r.expect(id, Changed).Verdicts, map[model.VerdictKind]int{"new": 1, "unchanged": 2, "baseline": 1})
				equal(t, "announced", r.announced(), []string{"missed"})
			})
		})
	}
}

func TestMendingAnUndatedListLosesNoPostBelowTheTop(t *testing.T) {
	t.Parallel()
	list := func(name string, titles ...string) string { return fmt.Sprintf(`{%q:%s}`, name, jsonItems(titles)) }
	sitemap := func(names ...string) string {
		return strings.ReplaceAll(sitemapOf(names...), "<loc>", "<loc>https://example.org/")
	}
	for name, c := range map[string]struct {
		before, after string
		old, mended   model.Selectors
		newURL        string
	}{
		"a page in the order of names": {
			before: cards("post", "Ant", "Bee", "Elk"), old: model.Selectors{Item: ".post"},
			after: cards("tile", "Ant", "Bee", "Cod run", "Dab run", "Elk"), mended: model.Selectors{Item: ".tile"},
		},
		"JSON with its newest last": {
			before: list("items", "Ant", "Bee"), old: model.Selectors{Item: "$.items[*]"},
			after: list("data", "Ant", "Bee", "Cod run", "Dab run"), mended: model.Selectors{Item: "$.data[*]"},
		},
		"a sitemap that has moved": {before: sitemap("ant", "bee"), after: sitemap("ant", "bee", "cod-run", "dab-run"), newURL: "/posts.xml"},
	} {
		t.Run(name, func(t *testing.T) {
			body := c.before
			r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
			id := r.add(model.Feed{URL: "https://example.org/list", Select: c.old})
			r.expect(id, Changed)
			body = "Moved"
			r.expect(id, Failed)
			body = c.after
			r.edit(id, func(f *model.Feed) { f.Select, f.URL = c.mended, f.URL+c.newURL })
			r.expect(id, Changed)
			equal(t, "announced", slices.Sorted(slices.Values(r.announced())), []string{"Cod run", "Dab run"})
		})
	}
}

func TestAMendThatCannotTellWhatIsNewReportsAGap(t *testing.T) {
	t.Parallel()
	reselect := func(f *model.Feed) { f.Select.Item = ".tile" }
	move := func(f *model.Feed) { f.URL += "/all" }
	for name, c := range map[string]struct {
		meanwhile, after string
		mend             func(*model.Feed)
		gap              bool
	}{
		"new selectors":        {"Moved", cards("tile", "d", "c"), reselect, true},
		"a new URL":            {"Moved", cards("post", "d", "c"), move, true},
		"a known post is left": {"Moved", cards("tile", "c", "b"), reselect, false},
		"dates":                {"Moved", cards("tile", "d@1999-12-30", "c@1999-12-20"), reselect, false},
		"no poll has failed":   {cards("post", "b", "a"), cards("tile", "d", "c"), reselect, false},
	} {
		t.Run(name, func(t *testing.T) {
			page := cards("post", "b", "a")
			r, id := followPage(t, &page)
			page = c.meanwhile
			r.pollOne(id)
			page = c.after
			r.edit(id, c.mend)
			equal(t, "gap", r.expect(id, Changed).Gap, c.gap)
			equal(t, "alert", slices.ContainsFunc(r.events(), func(e model.Event) bool { return e.Alert.Reason == baselineGapReason }), c.gap)
		})
	}
}

func TestAMendsGapHasItsOwnAlertAfterAnotherGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, listOf("b a", time.Time{}))
		for _, body := range []string{s.body, listOf("e d", time.Time{}), "Moved"} {
			s.body = body
			s.pollOne(s.id)
			time.Sleep(time.Hour)
		}
		equal(t, "first alert", slices.Contains(s.announced(), string(model.FeedGap)), true)
		s.body = listOf("y x", time.Time{})
		s.edit(s.id, func(f *model.Feed) { f.URL += "/all" })
		equal(t, "gap", s.pollOne(s.id).Gap, true)
		equal(t, "second alert", slices.Contains(s.announced(), string(model.FeedGap)), true)
	})
}

func TestAListThatHasShownWhereItGrows(t *testing.T) {
	t.Parallel()
	many := numbered(8, "job-%d")
	for name, c := range map[string]struct{ grown, added, want []string }{
		"at its end": {[]string{"a", "b", "c"}, many, many},
		"at its top": {[]string{"c", "a", "b"}, many[:2], nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				page := cards("post", "a", "b")
				r, id := followPage(t, &page)
				time.Sleep(time.Hour)
				page = cards("post", c.grown...)
				r.expect(id, Changed)
				equal(t, "announced", r.announced(), []string{"c"})

				page = cards("tile", slices.Concat(c.grown, c.added)...)
				r.expect(id, Failed)
				r.edit(id, func(f *model.Feed) { f.Select.Item = ".tile" })
				r.expect(id, Changed)
				equal(t, "announced after the mend", r.announced(), c.want)
			})
		})
	}
}

func TestAWiderUndatedListAnnouncesNoArchive(t *testing.T) {
	t.Parallel()
	all := numbered(50, "post-%d")
	category := []string{all[30], all[35], all[40], all[45]}
	for name, c := range map[string]struct {
		write  func(titles ...string) string
		item   string
		change func(f *model.Feed)
	}{
		"a new URL":      {rssOf, "", func(f *model.Feed) { f.URL += "/all" }},
		"a new selector": {func(titles ...string) string { return cards("post", titles...) }, ".post", func(f *model.Feed) { f.Select.Item = "div" }},
	} {
		t.Run(name, func(t *testing.T) {
			body := c.write(category...)
			r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
			id := r.add(model.Feed{URL: "https://example.org/list", Select: model.Selectors{Item: c.item}})
			r.expect(id, Changed)
			body = c.write(all...)
			r.edit(id, c.change)
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), nil)
		})
	}
}

func TestASelectedIDTellsEqualEntriesApart(t *testing.T) {
	t.Parallel()
	body := `[{"id":2,"title":"Nurse"},{"id":1,"title":"Cook"}]`
	r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	id := r.add(model.Feed{URL: "https://example.org/jobs", Select: model.Selectors{Item: "$[*]"}})
	r.expect(id, Changed)
	body = `[{"id":3,"title":"Nurse"},` + body[1:]
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"Nurse"})
	body = `[{"id":4,"title":"Mate"},` + body[1:]
	r.expect(id, Changed)
	equal(t, "announced afterwards", r.announced(), []string{"Mate"})
}

func TestANewPathForTheTitleLosesNoWaitingPost(t *testing.T) {
	t.Parallel()
	body := jsonItems([]string{"a", "b"})
	r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	id := r.add(model.Feed{URL: "https://example.org/list", Select: model.Selectors{Item: "$[*]", ID: "$.id", Title: "$.title"}})
	r.expect(id, Changed)
	body = jsonItems([]string{"a", "b", "c"})
	r.edit(id, func(f *model.Feed) { f.Select.Title = "Job {$.title}" })
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"Job c"})
}

func TestMendingASelectorThatMatchedTheWrongThingsLosesNothing(t *testing.T) {
	t.Parallel()
	for name, dates := range map[string][4]string{"undated": {}, "dated": {"@1999-12-28", "@1999-12-31", "@2000-01-02", "@2000-01-05"}} {
		for tries, selectors := range map[string][]string{"at once": {".post"}, "after one that fails": {".none", ".post"}} {
			t.Run(name+", "+tries, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					older, a, missed, job := "older"+dates[0], "a"+dates[1], "missed"+dates[2], "cook"+dates[3]
					page := cards("job", "mate") + cards("post", a)
					r, id := followPage(t, &page)
					r.edit(id, func(f *model.Feed) { f.Select.Item = ".job" })
					r.expect(id, Changed)

					time.Sleep(5 * 24 * time.Hour)
					page = cards("job", job, "mate") + cards("post", missed, a, older)
					r.expect(id, Changed)
					equal(t, "announced by the wrong selector", r.announced(), []string{"cook"})

					for _, item := range selectors {
						r.edit(id, func(f *model.Feed) { f.Select.Item = item })
						check(t, r.Poll(t.Context(), Request{FeedIDs: []int64{id}}, nil))
					}
					equal(t, "announced", r.announced(), []string{"missed"})
				})
			})
		}
	}
}

func TestAWiderSelectorAppliesToTheSameBytesInSilence(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		page := cards("job", "cook", "mate@1999-12-31") + cards("post", "b@1999-12-20", "a@1999-12-10")
		r, id := followPage(t, &page)
		r.expect(id, Unchanged)
		r.edit(id, func(f *model.Feed) { f.Select = model.Selectors{Item: ".post, .job", Text: "time"} })
		equal(t, "verdicts", r.expect(id, Changed).Verdicts, map[model.VerdictKind]int{"unchanged": 2, "baseline": 2})

		page = cards("job", "pilot") + page
		r.expect(id, Changed)
		equal(t, "announced", r.announced(), []string{"pilot"})
	})
}

func TestFeedsWithOtherSelectorsShareNoParse(t *testing.T) {
	page := cards("job", "cook") + cards("post", "b", "a")
	r, posts := followPage(t, &page)
	ann, err := r.store.AddUser("ann")
	check(t, err)
	jobs := r.add(model.Feed{UserID: ann.ID, URL: "https://example.org/news", Select: model.Selectors{Item: ".job"}})
	page += " "
	check(t, r.Poll(t.Context(), Request{FeedIDs: []int64{posts, jobs}}, nil))
	equal(t, "entries", []int{r.info(posts).Status.Entries, r.info(jobs).Status.Entries}, []int{2, 1})
}

func TestPartsOfAPageAreKnownByTheirWords(t *testing.T) {
	// Each is given a part's place, its title and the number of the poll.
	for name, part := range map[string]string{
		"anchors that number the places": `<div class=post id=item-%[1]d><h2>%[2]s</h2></div>`,
		"such anchors, and no headings":  `<div class=post id=item-%[1]d>%[2]s</div>`,
		"text that ages":                 `<div class=post><h2>%[2]s</h2>%[3]d hours ago</div>`,
		"both":                           `<div class=post><h2><a href="#%[1]d">%[2]s</a></h2>%[3]d hours ago</div>`,
	} {
		t.Run(name, func(t *testing.T) {
			titles := []string{"f", "e", "d", "c", "b", "a"}
			pageAt := func(poll int) (page string) {
				for place, title := range titles[3-poll:][:3] {
					page += fmt.Sprintf(part, place, title, poll)
				}
				return page
			}
			page := pageAt(0)
			r, id := followPage(t, &page)
			for poll := 1; poll <= 3; poll++ {
				page = pageAt(poll)
				r.expect(id, Changed)
				equal(t, "announced", r.announced(), []string{titles[3-poll]})
			}
		})
	}
}

func TestAPartCanRepeatAHeading(t *testing.T) {
	notice := func(title, text string) string { return "<div class=post><h2>" + title + "</h2>" + text + "</div>" }
	for name, between := range map[string]string{"alone": "", "in a list": notice("Fares", "Up") + notice("Locks", "Open")} {
		t.Run(name, func(t *testing.T) {
			page := between + notice("Closed", "On Monday")
			r, id := followPage(t, &page)
			page = notice("Closed", "On Friday") + between
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), []string{"Closed"})
		})
	}
}

func TestARedesignThatKeepsOnlyTheTitlesLosesNothing(t *testing.T) {
	page := cards("post", "b", "a")
	r, id := followPage(t, &page)
	page = strings.ReplaceAll(cards("tile", "missed", "b", "a", "older"), `href="`, `href="/blog`)
	r.expect(id, Failed)
	r.edit(id, func(f *model.Feed) { f.Select.Item = ".tile" })
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"missed"})
}

func TestMovingFromAPageToItsFeedAnnouncesNothingOld(t *testing.T) {
	page := cards("post", "b")
	r, id := followPage(t, &page)
	page = `<rss version="2.0"><channel>`
	for age, title := range []string{"new", "b", "older"} {
		date := time.Now().Add(-time.Duration(age) * time.Hour).Format(time.RFC1123Z)
		page += fmt.Sprintf(`<item><title>%s</title><link>/%[1]s</link><pubDate>%s</pubDate></item>`, title, date)
	}
	page += `</channel></rss>`
	r.edit(id, func(f *model.Feed) { f.URL, f.Select = "https://example.org/feed", model.Selectors{} })
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"new"})
}

func TestAFreshTokenInAPagesURLLosesNothing(t *testing.T) {
	page := cards("post", "b", "a")
	r, id := followPage(t, &page)
	page = cards("post", "c", "b", "a")
	r.edit(id, func(f *model.Feed) { f.URL += "?token=fresh" })
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"c"})
}

// linkList is a source that is recognised from the reply: one address on each line.
type linkList struct{}

func (linkList) Matches(r source.Reply) bool     { return bytes.HasPrefix(r.Body, []byte("https://")) }
func (linkList) CheckSelector(_, _ string) error { return nil }
func (linkList) Memory([]byte) int64             { return 0 }
func (linkList) Slow() bool                      { return false }

func (linkList) Outline(r source.Reply) (*source.Outline, error) {
	o, links := &source.Outline{Format: "links"}, bytes.Fields(r.Body)
	for _, link := range links {
		o.Raws = append(o.Raws, packed.HashOf(string(link)))
	}
	o.Read = func(item int) *source.Post {
		link := string(links[item])
		return &source.Post{Link: link, Title: path.Base(link)}
	}
	return o, nil
}

func TestASourceNeedsOnlyItsRow(t *testing.T) {
	builtIn := sources
	sources = append([]source.Source{linkList{}}, builtIn...)
	t.Cleanup(func() { sources = builtIn })

	s := newStage(t, "https://example.org/a")
	s.expect(s.id, Changed)
	s.body = "https://example.org/b\nhttps://example.org/a"
	s.expect(s.id, Changed)
	equal(t, "announced", s.announced(), []string{"b"})

	doc, err := s.Preview(t.Context(), s.info(s.id).Feed)
	check(t, err)
	equal(t, "format", doc.Format, "links")
}

func TestAListThatMayBeEmptyAnnouncesItsFirstEntries(t *testing.T) {
	t.Parallel()
	for item, pages := range map[string][2]string{
		".post":     {"<p>No openings.</p>", cards("post", "b", "a")},
		"$.jobs[*]": {`{"jobs":[]}`, `{"jobs":` + jsonItems([]string{"b", "a"}) + "}"},
	} {
		body := pages[0]
		r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		id := r.add(model.Feed{URL: "https://example.org/jobs", Select: model.Selectors{Item: item, MayBeEmpty: true}})
		for _, body = range []string{pages[0], pages[1], pages[0], pages[1]} {
			r.expect(id, Changed)
		}
		equal(t, "announced for "+item, r.announced(), []string{"a", "b"})
	}
}

func TestANewReaderOfPagesAnnouncesNoUpdates(t *testing.T) {
	page := cards("post", "c", "b", "a")
	r, id := followPage(t, &page)
	f := r.info(id)
	earlier := unpackNote(f.Status.Fetch)
	earlier.reader = source.Version - 1
	f.Status.Fetch = earlier.pack()
	check(t, r.store.RecordPoll(model.Poll{FeedID: id, FromRevision: f.Status.Revision, Status: f.Status}))
	r.restart()

	page = strings.ReplaceAll(cards("post", "d", "c", "b", "a"), "In a post.", "As it is now read.")
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"d"})
}
