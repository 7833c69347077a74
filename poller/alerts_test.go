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

// listOf returns a feed with an entry for each word. "a@-2h" is dated two hours
// before start, and "a#2" is a under another guid.
func listOf(words string, start time.Time) string {
	var items strings.Builder
	for word := range strings.FieldsSeq(words) {
		guid, offset, dated := strings.Cut(word, "@")
		title, _, _ := strings.Cut(guid, "#")
		fmt.Fprintf(&items, "<item><title>%[1]s</title><guid>id-%[2]s</guid><link>https://example.org/%[1]s</link>", title, guid)
		if after, _ := time.ParseDuration(offset); dated {
			fmt.Fprintf(&items, "<pubDate>%s</pubDate>", start.Add(after).UTC().Format(http.TimeFormat))
		}
		items.WriteString("</item>")
	}
	return channel(items.String())
}

func TestWhatIsAGap(t *testing.T) {
	t.Parallel()
	type polls = []string
	for name, c := range map[string]struct {
		polls  polls // an hour apart
		want   string
		byGUID bool
	}{
		"all are pushed out":           {polls: polls{"b a", "e d"}, want: "- alert"},
		"by later ones":                {polls: polls{"b@-1h a@-2h", "e@50m d@40m"}, want: "- alert"},
		"which a cache had kept back":  {polls: polls{"b@-3h a@-4h", "e@-1h d@-2h"}, want: "- alert"},
		"a young feed fills up":        {polls: polls{"a", "f e d"}, want: "- alert"},
		"below a pinned post":          {polls: polls{"p b a", "p e d"}, want: "- alert"},
		"a feed of the last minutes":   {polls: polls{"d@-1m c@-2m b@-3m a@-4m", "y@59m x@58m"}, want: "- alert"},
		"one stays":                    {polls: polls{"c b a", "e d c"}, want: "- -"},
		"one stays, oldest first":      {polls: polls{"a b c", "c d e"}, want: "- -"},
		"the end of a list changes":    {polls: polls{"a b c d e", "a b c x y"}, want: "- -"},
		"one entry at a time":          {polls: polls{"a", "b", "c"}, want: "- - -"},
		"it was empty":                 {polls: polls{"", "b a", "", "d c"}, want: "- - - -"},
		"it was cleared":               {polls: polls{"d c b a", "f e"}, want: "- -"},
		"all guids change":             {polls: polls{"b a", "c#2 b#2 a#2"}, want: "- -"},
		"and the feed goes by them":    {polls: polls{"b a", "b#2 a#2", "e d"}, want: "- - alert", byGUID: true},
		"it reaches back far enough":   {polls: polls{"b@-1h a@-2h", "y@30m x@-90m"}, want: "- -"},
		"a stale copy came in between": {polls: polls{"b a", "c b", "d c", "b a", "e d"}, want: "- - - - -"},
		"a spell, and another":         {polls: polls{"b a", "e d", "h g", "h g", "k j", "l k", "o n"}, want: "- alert gap - gap - alert"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, start := newStage(t, ""), time.Now()
				s.edit(s.id, func(f *model.Feed) { f.ByGUID = c.byGUID })
				var got []string
				for _, words := range c.polls {
					s.body = listOf(words, start)
					gap := s.pollOne(s.id).Gap
					equal(t, "noted", s.info(s.id).Status.GapAt.Equal(time.Now()), gap)
					equal(t, "logged", strings.Contains(s.logs.take(), "may have been missed"), gap)
					switch {
					case slices.Contains(s.announced(), string(model.FeedGap)):
						got = append(got, "alert")
					case gap:
						got = append(got, "gap")
					default:
						got = append(got, "-")
					}
					time.Sleep(time.Hour)
					s.restart()
				}
				equal(t, "polls", strings.Join(got, " "), c.want)
			})
		})
	}
}

func TestAGapIsCountedFromTheLastGoodPoll(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("b", "a"))
		s.expect(s.id, Changed)
		for day := range 2 { // A quiet day ends the first spell.
			time.Sleep(24 * time.Hour)
			s.expect(s.id, Unchanged)
			worked := time.Now()
			time.Sleep(time.Minute)
			s.body = "broken"
			s.expect(s.id, Failed)
			s.body = rssOf(fmt.Sprint("y", day), fmt.Sprint("x", day))
			s.expect(s.id, Changed)
			events := s.events()
			equal(t, "events", len(events), 3)
			equal(t, "alert", events[2].Alert, model.Alert{Reason: unreadGapReason, Since: worked})
		}
	})
}

func TestFirstPollOfANewURL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"another feed":            {"b@-1h a@-2h", "z@1h y@-1m x@-3h", []string{"z"}},
		"the only entry":          {"a@-1h", "b@1h", []string{"b"}},
		"it was empty":            {"", "b@1h a@-1h", []string{"b"}},
		"all are later":           {"b@-1h a@-2h", "e@2h d@1h", []string{"d", "e", "feed.gap"}},
		"a fuller feed":           {"b@-1h", "c@1h b@-1h a@-2h", []string{"c"}},
		"no dates":                {"b a", "z y", []string{"feed.gap"}},
		"dates in the future":     {"b a", "z@900h y@800h", []string{"feed.gap"}},
		"dated when it's fetched": {"b a", "z@48h y@48h x@48h", []string{"feed.gap"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				s := newStage(t, listOf(c.before, start))
				s.expect(s.id, Changed)
				time.Sleep(48 * time.Hour)
				s.body = "broken"
				s.expect(s.id, Failed)
				s.edit(s.id, func(f *model.Feed) { f.URL = "https://example.org/other.xml" })
				s.body = listOf(c.after, start)
				equal(t, "gap", s.expect(s.id, Changed).Gap, slices.Contains(c.want, "feed.gap"))
				equal(t, "events", s.announced(), c.want)
			})
		})
	}
}

func TestABaselineLeavesOutWhatWasPostedMeanwhile(t *testing.T) {
	t.Parallel()
	for name, trouble := range map[string]func(*testing.T, *stage){
		"the first polls fail": func(_ *testing.T, s *stage) {
			s.body = "broken"
			s.expect(s.id, Failed)
		},
		"the memory is damaged": func(t *testing.T, s *stage) {
			s.expect(s.id, Changed)
			check(t, s.store.RecordPoll(model.Poll{FeedID: s.id, FromRevision: s.info(s.id).Status.Revision, Status: s.info(s.id).Status, Entries: []byte{1}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				s := newStage(t, listOf("b@-1h a@-2h", start))
				trouble(t, s)
				time.Sleep(2 * time.Hour)
				s.body = listOf("c@1h b@-1h a@-2h", start)
				s.expect(s.id, Changed)
				equal(t, "events", s.announced(), []string{"c"})
			})
		})
	}
}

func TestSilenceIsReportedOnceForEachSpell(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		s := newStage(t, rssOf("a"))
		expect := func(every time.Duration) { s.edit(s.id, func(f *model.Feed) { f.ExpectEvery = every }) }
		after := func(wait time.Duration, want ...string) {
			t.Helper()
			time.Sleep(wait)
			s.restart()
			before := s.commits.Load()
			outcome := s.pollOne(s.id).Outcome
			if outcome == Unchanged && want == nil {
				equal(t, "commits", s.commits.Load(), before)
			}
			equal(t, "events", s.announced(), want)
		}
		expect(7 * day)
		after(0)
		after(7*day - time.Second)
		after(time.Second, "feed.silent")
		after(30 * day)
		s.body = rssOf("b", "a")
		after(day, "b", "feed.recovered")
		after(6 * day)
		after(day, "feed.silent")
		expect(0)
		after(0, "feed.recovered")
		after(30 * day)
	})
}

func TestFailingAfterReplacesTheHour(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.edit(s.id, func(f *model.Feed) { f.FailingAfter, f.ExpectEvery = 10*time.Minute, time.Minute })
		s.expect(s.id, Changed)
		worked := time.Now()
		s.status = 502
		for i, want := range [][]string{nil, nil, nil, {"feed.failing"}, nil} { // and it is not silent, but failing
			time.Sleep(4 * time.Minute)
			s.expect(s.id, Failed)
			equal(t, fmt.Sprint("poll ", i), s.announced(), want)
		}
		equal(t, "last success", s.info(s.id).Status.WorkedAt.Equal(worked), true)
	})
}
