package history_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// The tests run on bbolt, and with `-tags long` again on PostgreSQL.
var onPostgres bool

func TestMain(m *testing.M) { os.Exit(pgtest.RunTwice(m, &onPostgres)) }

// A rig is a real store with the feeds a, b and c, and the real fan-out. Nothing is sent.
type rig struct {
	t testing.TB
	*store.Store
	notifier *notifier.Notifier
	feeds    map[string]model.Feed
	clock    time.Time // when the next event is created
	last     map[string]model.Event
	isLate   bool // fan-out does not follow a poll
}

var (
	longAgo     = time.Now().Add(-100 * 24 * time.Hour)
	withUpdates = []model.EventType{model.ItemCreated, model.ItemUpdated}
)

func newRig(t testing.TB) *rig {
	o := store.Options{Dir: t.TempDir()}
	if onPostgres {
		o.URL = pgtest.URL(t)
	}
	r := &rig{t: t, Store: must(store.Open(o)), feeds: map[string]model.Feed{}, last: map[string]model.Event{}}
	r.clock = time.Now().Add(-20 * 24 * time.Hour).Truncate(time.Hour)
	r.notifier = must(notifier.New(r.Store, notifier.Options{}))
	t.Cleanup(func() {
		check(r.Close())
		if !onPostgres {
			check(store.Check(store.Path(o.Dir)))
		}
	})
	for name, tags := range map[string][]string{"a": {"red"}, "b": {"red"}, "c": nil} {
		r.feeds[name] = must(r.AddFeed(model.Feed{Name: name, URL: "https://example.org/" + name, Tags: tags}, 0))
	}
	return r
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func words(matches ...string) (rules []model.Rule) {
	for _, match := range matches {
		rules = append(rules, model.Rule{Match: match})
	}
	return rules
}

func (r *rig) add(name string, w model.Webhook) model.Webhook {
	w.Name, w.URL, w.AllFeeds = name, "https://example.org/hooks/"+name, w.Tags == nil
	return must(r.AddWebhook(w, 0))
}

func (r *rig) include(w model.Webhook, matches ...string) model.Webhook {
	return must(r.UpdateWebhook(w.ID, func(w *model.Webhook) error {
		w.Include = words(matches...)
		return nil
	}))
}

// post publishes a title under a link of a feed, an hour after the last. It is an edit if the feed has had the link.
func (r *rig) post(feed, link, title string) {
	f, key := r.feeds[feed], feed+link
	e := model.Event{
		Type: model.ItemCreated, CreatedAt: r.clock, EntryID: xxhash.Sum64String(key), Feed: model.Source{Name: feed, Tags: f.Tags},
		Entry: model.Entry{GUID: key, Title: title, URL: "https://example.org/" + link, LinkKey: xxhash.Sum64String(link)},
	}
	if before, isEdit := r.last[key]; isEdit {
		e.Type, e.Previous, e.First = model.ItemUpdated, before.Number, history.EntryOf(&before)
	}
	r.clock = r.clock.Add(time.Hour)
	check(r.RecordPoll(model.Poll{FeedID: f.ID, Events: []model.Event{e}}))
	e.Number = must(r.Span(f.UserID, time.Time{}, time.Time{})).Last
	r.last[key] = e
	if !r.isLate {
		check(r.notifier.FanOut(r.t.Context()))
	}
}

func describe(kind model.EventType, title string) string {
	if kind == model.ItemUpdated {
		return "update: " + title
	}
	return title
}

// queued returns all that a webhook is owed, oldest first.
func (r *rig) queued(w model.Webhook) (all []string) {
	for from, more := int64(0), true; more; {
		page, hasMore, err := r.Pending(w.ID, from)
		check(err)
		for _, job := range page {
			for _, e := range job.Events {
				all = append(all, describe(e.Type, e.Entry.Title))
			}
			from = job.ID.Event + 1
		}
		more = hasMore
	}
	return all
}

func (r *rig) choose(w model.Webhook) *history.Replay {
	return must(history.ChooseReplay(r.t.Context(), r, w, longAgo))
}

func (r *rig) queue(replay *history.Replay) int {
	r.t.Helper()
	queued, done, err := replay.Queue(r.t.Context())
	check(err)
	r.equal("done", done, true)
	return queued
}

// replay also checks that a dry run has the same count.
func (r *rig) replay(w model.Webhook) int {
	r.t.Helper()
	replay := r.choose(w)
	count := replay.Count()
	r.equal("entries queued for "+w.Name, r.queue(replay), count)
	return count
}

// search follows the pages to their end, and returns the titles oldest first.
func (r *rig) search(q history.Query) (all []string) {
	q.UserID, q.Limit = max(q.UserID, model.AdminID), max(q.Limit, 3)
	for {
		page := must(history.Search(r.t.Context(), r, q))
		for _, e := range page.Events {
			all = append(all, describe(e.Type, e.Entry.Title))
		}
		if q.Cursor = page.Cursor; page.AtEnd {
			break
		}
	}
	if q.Newest {
		slices.Reverse(all)
	}
	return all
}

func (r *rig) compare(since time.Time, before, after []model.Webhook) history.Comparison {
	return must(history.Compare(r.t.Context(), r, model.AdminID, since, history.Settings{Webhooks: before}, history.Settings{Webhooks: after}, 1000))
}

func titlesOf(s history.Sample) (all []string) {
	for _, m := range s.Newest() {
		all = append(all, describe(m.Type, m.Title))
	}
	return all
}
