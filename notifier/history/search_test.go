package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestSearchSelects(t *testing.T) {
	r := newRig(t)
	r.post("a", "1", "tide tables")
	second := r.clock
	r.post("b", "2", "tide gauge")
	r.post("c", "3", "tide pool")
	r.post("a", "1", "timetables")
	must(r.UpdateFeed(r.feeds["b"].ID, func(f *model.Feed) error {
		f.Tags = []string{"Blue"}
		return nil
	}))
	for name, c := range map[string]struct {
		query history.Query
		want  string
	}{
		"all":                   {history.Query{}, "tide tables, tide gauge, tide pool, update: timetables"},
		"a rule":                {history.Query{Rule: &model.Rule{Match: "tables"}}, "tide tables"},
		"a rule for one feed":   {history.Query{Rule: &model.Rule{Match: "tide", FeedID: r.feeds["c"].ID}}, "tide pool"},
		"a rule for a tag":      {history.Query{Rule: &model.Rule{Match: "tide", Tag: "blue"}}, "tide gauge"},
		"a feed":                {history.Query{FeedID: r.feeds["a"].ID}, "tide tables, update: timetables"},
		"a tag that is new":     {history.Query{Tag: "blue"}, "tide gauge"},
		"a tag that was given":  {history.Query{Tag: "red"}, "tide tables, update: timetables"},
		"a period":              {history.Query{Since: second, Until: second.Add(2 * time.Hour)}, "tide gauge, tide pool"},
		"a period in future":    {history.Query{Since: time.Now().Add(time.Hour)}, ""},
		"a period before all":   {history.Query{Until: longAgo}, ""},
		"another user's feed":   {history.Query{UserID: 99, FeedID: r.feeds["a"].ID, FeedIsGone: true}, ""},
		"the same, by mistake ": {history.Query{UserID: 99, FeedID: r.feeds["a"].ID}, ""},
	} {
		for _, c.query.Newest = range []bool{false, true} {
			r.equal(name, strings.Join(r.search(c.query), ", "), c.want)
		}
	}
	r.equal("each entry once", r.search(history.Query{Newest: true, Entries: true, Limit: 10}), []string{"tide tables", "tide gauge", "tide pool"})
	r.post("a", "1", "bus")
	r.post("a", "1", "timetables again")
	r.equal("an entry that an edit selects", r.search(history.Query{Rule: &model.Rule{Match: "timetables"}, Entries: true}), []string{"update: timetables"})
}

// A countingStore counts the events that are read of it.
type countingStore struct {
	history.Store
	read int
}

func (s *countingStore) History(q model.HistoryQuery) ([]model.Event, error) {
	page, err := s.Store.History(q)
	s.read += len(page)
	return page, err
}

func (r *rig) postMany(count int, entry func(int) model.Entry) {
	const perPoll = 1000
	for from := 0; from < count; from += perPoll {
		var events []model.Event
		for i := from; i < min(from+perPoll, count); i++ {
			events = append(events, model.Event{Type: model.ItemCreated, Entry: entry(i)})
		}
		check(r.RecordPoll(model.Poll{FeedID: r.feeds["a"].ID, Events: events}))
	}
}

func TestSearchReadsNoMoreThanItsPageNeeds(t *testing.T) {
	r := newRig(t)
	r.postMany(2000, func(i int) model.Entry { return model.Entry{Title: fmt.Sprint(i)} })
	st := &countingStore{Store: r}
	page := must(history.Search(t.Context(), st, history.Query{UserID: model.AdminID, Newest: true, Limit: 10}))
	r.equal("the newest", page.Events[0].Entry.Title, "1999")
	r.equal("events read", st.read, 16)
}

func TestSearchEndsAPageOfLargeEntriesEarly(t *testing.T) {
	r := newRig(t)
	r.postMany(20, func(int) model.Entry { return model.Entry{ContentHTML: strings.Repeat("x", 1<<20)} })
	page := must(history.Search(t.Context(), r, history.Query{UserID: model.AdminID, Limit: 100}))
	r.equal("found, and at the end", []any{len(page.Events), page.AtEnd}, []any{8, false})
	r.equal("on all pages", len(r.search(history.Query{Limit: 100})), 20)
}

func BenchmarkHistory(b *testing.B) {
	const entries = 20_000
	r, posts := newRig(b), texttest.Languages[0].Posts()
	r.postMany(entries, func(i int) model.Entry {
		p := posts[i%len(posts)]
		return model.Entry{URL: p.URL, Title: p.Title, Author: p.Author, Categories: p.Categories, Summary: p.Summary, ContentHTML: p.HTML}
	})
	before := r.add("w", model.Webhook{})
	after := before
	after.Exclude, after.Digest = words("kubernetes"), "@daily"
	run := func(name string, read func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
			b.ReportMetric(float64(b.N*entries)/b.Elapsed().Seconds(), "entries/s")
		})
	}
	run("search for a word", func() { r.search(history.Query{Rule: &model.Rule{Match: "kubernetes"}}) })
	run("search for an expression", func() { r.search(history.Query{Rule: &model.Rule{Match: "/kubernetes|k8s/"}}) })
	run("plan", func() { r.compare(longAgo, []model.Webhook{before}, []model.Webhook{after}) })
}
