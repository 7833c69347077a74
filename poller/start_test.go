package poller

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestTheFirstPollAnnouncesWhatIsDatedSince(t *testing.T) {
	t.Parallel()
	week := model.Moment{Before: 7 * 24 * time.Hour}
	for name, c := range map[string]struct {
		since  model.Moment
		listed string // two hours after the feed was added
		want   []string
	}{
		"it was added":                   {listed: "c@1h b@0s a@-1h", want: []string{"c"}},
		"a week before":                  {since: week, listed: "c@1h b@-100h a@-200h", want: []string{"b", "c"}},
		"more than 90 days before":       {since: model.Moment{At: time.Unix(0, 0)}, listed: "b@-100h a@-9000h", want: []string{"a", "b"}},
		"not the future":                 {since: week, listed: "c@3h b@-1h a@-200h", want: []string{"b"}},
		"not a build's time":             {since: week, listed: "c@90m1s b@90m a@90m"},
		"a few of one time":              {since: week, listed: "c@-3h b@-3h a@-3h", want: []string{"a", "b", "c"}},
		"but not many":                   {since: week, listed: "f@-3h e@-3h d@-3h c@-3h b@-3h a@-3h"},
		"a burst":                        {listed: "c@1h4s b@1h2s a@1h", want: []string{"a", "b", "c"}},
		"not the fetch's":                {since: week, listed: "b@2h a@2h"},
		"nor where only some have it":    {since: week, listed: "d@2h c@2h b@2h a@-1h", want: []string{"a"}},
		"but a post of this very moment": {listed: "b@2h a@-1h", want: []string{"b"}},
		"and a batch":                    {since: week, listed: "d@1h c@1h b@1h a@-200h", want: []string{"b", "c", "d"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Minute) // or the dates would be midnights
				s := newStage(t, listOf(c.listed, time.Now()))
				s.edit(s.id, func(f *model.Feed) { f.AnnounceSince = c.since })
				time.Sleep(2 * time.Hour)
				s.expect(s.id, Changed)
				equal(t, "announced", s.announced(), c.want)
			})
		})
	}
}

func TestAMendedAddressAnnouncesAllThatWasMissed(t *testing.T) {
	t.Parallel()
	for name, failedFor := range map[string]time.Duration{"two days": 48 * time.Hour, "a moment, after it had stood still": time.Second} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				mended := time.Now().Add(failedFor)
				s := newStage(t, listOf("b@-60h a@-70h", mended))
				s.expect(s.id, Changed)
				s.body = "broken"
				s.expect(s.id, Failed)
				time.Sleep(failedFor)
				s.edit(s.id, func(f *model.Feed) { f.URL = "https://example.org/other.xml" })
				s.body = listOf("e@-2h d@-30h c@-47h b@-60h x@-65h a@-70h y@-99h", mended)
				s.expect(s.id, Changed)
				equal(t, "announced", s.announced(), []string{"c", "d", "e"})
			})
		})
	}
}

func TestAPageThatHadNoEntriesAnnouncesItsFirst(t *testing.T) {
	many := []string{"e", "d", "c", "b", "a"}
	for name, c := range map[string]struct {
		blank, selector string
		jobs            []string
		want            int
	}{
		"one":                                  {"<title>No jobs</title>", ".job", []string{"cook"}, 1},
		"many":                                 {"<title>Jobs</title>", ".job", many, 5},
		"but not many after a notice":          {"<title>Back soon</title>", ".job", many, 0},
		"nor after a selector has been mended": {"<title>Jobs</title>", ".typo", []string{"cook"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, c.blank)
			s.edit(s.id, func(f *model.Feed) { f.Select.Item = c.selector })
			s.expect(s.id, Failed)
			s.restart()
			s.edit(s.id, func(f *model.Feed) { f.Select.Item = ".job" })
			s.body = "<title>Jobs</title>" + cards("job", c.jobs...)
			s.expect(s.id, Changed)
			equal(t, "announced", len(s.announced()), c.want)
		})
	}
}

func TestAVacancyThatReturnsUnderANewLinkIsNew(t *testing.T) {
	page := cards("post", "cook")
	r, id := followPage(t, &page)
	page = "None"
	r.expect(id, Failed)
	page = strings.Replace(cards("post", "cook"), "/cook", "/77", 1)
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"cook"})
}

func TestOtherSelectorsAnnounceWhatTheOldOnesWouldHave(t *testing.T) {
	for name, selectors := range map[string]model.Selectors{
		"another text": {Item: ".post", Text: "p"},
		"another item": {Item: "div.post"},
		"a wider one":  {Item: ".post, .job"},
	} {
		for _, date := range []string{"", "@" + time.Now().UTC().Format(time.DateOnly)} {
			t.Run(name+date, func(t *testing.T) {
				page := cards("job", "cook") + cards("post", "b", "a")
				r, id := followPage(t, &page)
				page = cards("job", "cook") + cards("post", "d"+date, "c"+date, "b", "a")
				r.edit(id, func(f *model.Feed) { f.Select = selectors })
				r.expect(id, Changed)
				equal(t, "announced", r.announced(), []string{"c", "d"})
			})
		}
	}
}

func TestOtherSelectorsOfTheTextLoseNothingWhenAllIsNew(t *testing.T) {
	page := cards("post", "a")
	r, id := followPage(t, &page)
	page = cards("post", "b")
	r.edit(id, func(f *model.Feed) { f.Select.Text = "p" })
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"b"})
}

func TestAPageShowsOneStoryInSeveralPlaces(t *testing.T) {
	lead := func(link, title string) string {
		return fmt.Sprintf(`<div class=post><h1><a href="/%s">%s</a></h1><p>All about it.</p></div>`, link, title)
	}
	page := cards("post", "c", "b", "a")
	r, id := followPage(t, &page)
	for _, step := range []struct {
		page string
		want []string
	}{
		{lead("d", "d") + cards("post", "d", "c", "b"), []string{"d"}},
		{lead("e", "Other words") + cards("post", "e", "d", "c"), []string{"Other words"}},
		{cards("post", "e", "d", "c") + lead("a", "a") + lead("c", "Most read: c"), nil},
		{cards("post", "f", "e", "d") + lead("b", "b"), []string{"f"}},
		{`<div class=post><a href="/g"><img src=g.png></a></div>` + cards("post", "g", "f", "e"), []string{"g"}},
		{lead("7?ref=top", "Low tide tonight") + lead("7", "Low tide tonight") + cards("post", "g", "f"), []string{"Low tide tonight"}},
		{cards("post", "g", "f", "e"), nil},
		{cards("post", "g", "f", "e") + lead("7?ref=read", "1. Low tide tonight"), nil},
	} {
		page = step.page
		verdicts := r.expect(id, Changed).Verdicts
		equal(t, "announced", r.announced(), step.want)
		equal(t, "updates", verdicts[model.VerdictUpdated], 0)
	}
}

func TestPartsOfAPageMayShareALink(t *testing.T) {
	for name, part := range map[string]string{
		"all have it in their title": `<div class=post><h2><a href="/how-to-apply">%s</a></h2></div>`,
		"it is an author's":          `<div class=post><h2>%s</h2><a href="/ann-lee">Ann</a></div>`,
		"two have it in their title": `<div class=post><h2><a href="/apply">%s</a></h2>Ann needs one.</div>`,
	} {
		t.Run(name, func(t *testing.T) {
			page := fmt.Sprintf(part, "cook")
			if strings.Contains(part, "Ann") {
				page += cards("post", "b", "a")
			}
			r, id := followPage(t, &page)
			page = fmt.Sprintf(part, "mate") + page
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), []string{"mate"})
		})
	}
}

func TestAdvisoriesThatShareALinkStayApart(t *testing.T) {
	advisory := func(name, text string) string {
		return `<div class=post><h2><a href="/advisories">Security update for ` + name + "</a></h2>" + text + "</div>"
	}
	page := advisory("curl", "Cookies leak.") + cards("post", "b", "a")
	r, id := followPage(t, &page)
	page = advisory("OpenSSL", "A buffer overflows.") + page
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"Security update for OpenSSL"})
}

func TestANewTitleIsAnUpdateUnderOtherSelectorsOfTheText(t *testing.T) {
	page := cards("post", "b", "a")
	r, id := followPage(t, &page)
	page = strings.Replace(page, ">b<", ">Resolved: b<", 1)
	r.edit(id, func(f *model.Feed) { f.Select.Text = "p" })
	equal(t, "verdicts", r.expect(id, Changed).Verdicts, map[model.VerdictKind]int{"updated": 1, "unchanged": 1})
}

func TestChangesByOneAuthorStayApart(t *testing.T) {
	change := func(what, who string) string {
		return fmt.Sprintf(`<p class=post>%s by <a href="/%s">%[2]s</a></p>`, what, who)
	}
	page := change("Tides", "ann") + change("Locks", "bob")
	r, id := followPage(t, &page)
	page = change("Winds", "ann") + page
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), []string{"ann"})
}

func TestAWatchedPartAnnouncesEachChange(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		stock := func(state string) string { return "<p class=post id=stock>" + state + "</p>" }
		page := stock("Out")
		r, id := followPage(t, &page)
		_, err := r.store.AddWebhook(model.Webhook{Name: "w", URL: "https://example.org/hook", Secret: "s", Events: []model.EventType{model.ItemUpdated}}, 0)
		check(t, err)
		updates := func(state string, after time.Duration) int {
			time.Sleep(after)
			page = stock(state)
			r.pollOne(id)
			return len(r.events())
		}
		for _, state := range []string{"In", "Out", "In", "Out"} {
			equal(t, state, updates(state, time.Minute), 1)
		}
		equal(t, "once it flaps", updates("In", time.Minute), 0)
		equal(t, "before it has lasted", updates("In", time.Minute), 0)
		equal(t, "once it has, in the same bytes", updates("In", time.Hour), 1)
		equal(t, "afterwards", r.pollOne(id).Outcome, Unchanged)
	})
}

func TestAStaleCacheRepeatsNoUpdate(t *testing.T) {
	date := func(n int) string { return time.Unix(int64(1e9+n), 0).UTC().Format(http.TimeFormat) }
	const entry = "<id>1</id><guid>1</guid><link>https://example.org/1</link><title>Take %d</title>"
	for name, serve := range map[string]func(s *stage, n int){
		"Last-Modified": func(s *stage, n int) {
			s.body = channel("<item>" + fmt.Sprintf(entry, n) + "</item>")
			s.header.Set("Last-Modified", date(n))
		},
		"lastBuildDate": func(s *stage, n int) {
			s.body = channel("<lastBuildDate>" + date(n) + "</lastBuildDate><item>" + fmt.Sprintf(entry, n) + "</item>")
		},
		"a feed's updated": func(s *stage, n int) {
			s.body = "<feed><updated>" + date(n) + "</updated><entry>" + fmt.Sprintf(entry, n) + "</entry></feed>"
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, updates := newStage(t, ""), 0
			for poll := range 8 {
				serve(s, poll%2)
				updates += s.pollOne(s.id).Verdicts[model.VerdictUpdated]
			}
			equal(t, "updates", updates, 1)
		})
	}
}
