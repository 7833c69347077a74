package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

var seeds = flag.Int("seeds", 1, "how many random histories to compare the backends on")

// Under synctest both stores see one clock, so even their event numbers agree.
func TestBothBackendsGiveTheSameResults(t *testing.T) {
	onlyOnPostgres(t)
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				file, server := openAt(t, Options{Dir: t.TempDir()}).Store, open(t).Store
				g := &generator{Rand: rand.New(rand.NewPCG(seed, 19)), t: t, reference: file}
				for step := range 700 {
					name, apply := g.next()
					want, got := apply(file), apply(server)
					if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
						t.Fatalf("step %d, %s (-bbolt +PostgreSQL):\n%s", step, name, diff)
					}
					time.Sleep(pick(g, 0, 0, time.Millisecond, time.Second, time.Minute, 2*time.Hour))
				}
				time.Sleep(2 * time.Minute) // A backup has only the unchanged polls that are saved.
				if diff := cmp.Diff(items(file), items(server)); diff != "" {
					t.Errorf("the contents (-bbolt +PostgreSQL):\n%s", diff)
				}
				if diff := cmp.Diff(movedItems(t, file, false), movedItems(t, server, false)); diff != "" {
					t.Errorf("their backups (-bbolt +PostgreSQL):\n%s", diff)
				}
				if diff := cmp.Diff(movedItems(t, file, false), movedItems(t, file, true)); diff != "" {
					t.Errorf("a backup, restored (-bbolt +PostgreSQL):\n%s", diff)
				}
			})
		})
	}
}

// items returns all that a store holds.
func items(s *Store) (all []string) {
	must(s.steps.Export(func(item backend.Item) error {
		all = append(all, fmt.Sprintf("%T %+v", item, item))
		return nil
	}))
	slices.Sort(all)
	return all
}

// movedItems returns what a new store holds once a backup of s is restored into it.
func movedItems(t *testing.T, s *Store, toPostgres bool) []string {
	target := Options{Dir: t.TempDir()}
	if toPostgres {
		target = newOptions(t)
	}
	ok(Restore(target, backUp(t, s)))
	return items(openAt(t, target).Store)
}

// A generator makes operations that mostly name things which exist in the reference store.
type generator struct {
	*rand.Rand
	t         *testing.T
	reference *Store
}

// An operation returns its results, with any error as text.
type operation func(*Store) []any

func results(values ...any) []any {
	for i, v := range values {
		if err, isError := v.(error); isError {
			values[i] = err.Error()
		}
	}
	return values
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// word returns text that databases are apt to refuse, escape or sort in their own way.
func (g *generator) word() string {
	return pick(g, "a", "A", "a b", "a-b", "ab", "B", "é", "Z", "_z", `\x41`, "100%", "nul\x00in", "日本", "'")
}

func (g *generator) url() string { return fmt.Sprint("https://example.org/", g.IntN(12)) }

func (g *generator) chance() bool { return g.IntN(2) == 0 }

func (g *generator) past() time.Time {
	return pick(g, time.Time{}, time.Time{}, time.Now(), time.Now().Add(-time.Hour), time.Now().Add(-9*time.Hour))
}

func (g *generator) user() int64 {
	ids := []int64{model.AdminID, model.AdminID, model.AdminID, model.AdminID, 99}
	for _, u := range ok(g.reference.UsersByName("", 0)) {
		ids = append(ids, u.ID)
	}
	return pick(g, ids...)
}

func (g *generator) feed() int64 {
	ids := []int64{99}
	must(g.reference.EachFeed(func(f model.FeedInfo) { ids = append(ids, f.ID) }))
	return pick(g, ids...)
}

func (g *generator) webhook() int64 {
	ids := []int64{99}
	for _, w := range ok(g.reference.Webhooks(0)) {
		ids = append(ids, w.ID)
	}
	return pick(g, ids...)
}

func (g *generator) delivery() model.DeliveryID {
	page, _, err := g.reference.Deliveries(model.DeliveryQuery{Status: pick(g, "", model.Pending, model.Pending, model.Failed), Limit: 30})
	must(err)
	if len(page) == 0 {
		return model.DeliveryID{Webhook: 1, Event: 1}
	}
	return pick(g, page...).ID
}

func (g *generator) newWebhook() model.Webhook {
	return model.Webhook{UserID: g.user(), Name: g.word(), URL: g.url(), Secret: g.word(),
		Dedupe: pick(g, 0, 5*time.Hour), Events: pick(g, nil, []model.EventType{model.ItemCreated, model.ItemUpdated})}
}

func (g *generator) next() (name string, _ operation) {
	kinds := []func() (string, operation){g.editCatalog, g.readCatalog, g.poll, g.poll, g.route, g.send, g.send, g.replay, g.readLog, g.readLog}
	return pick(g, kinds...)()
}

func (g *generator) editCatalog() (string, operation) {
	user, feed, webhook, word, url, flag := g.user(), g.feed(), g.webhook(), g.word(), g.url(), g.chance()
	quota := pick(g, 0, 0, 3)
	switch g.IntN(20) {
	case 0:
		return "AddUser", func(s *Store) []any { return results(s.AddUser(word)) }
	case 1:
		return "SetUserDisabled", func(s *Store) []any { return results(s.SetUserDisabled(user, flag)) }
	case 2:
		return "RemoveUser", func(s *Store) []any { return results(s.RemoveUser(user)) }
	case 3:
		return "AddKey", func(s *Store) []any { return results(s.AddKey(model.Key{UserID: user, Hash: []byte(word)})) }
	case 4:
		return "RemoveKey, UpdateQuota", func(s *Store) []any {
			return results(s.RemoveKey(feed), s.UpdateQuota(user, func(q *model.Quota) { q.MaxFeeds = quota }))
		}
	case 5:
		return "RemoveFeed", func(s *Store) []any { return results(s.RemoveFeed(feed, nil)) }
	case 6:
		return "RemoveWebhook", func(s *Store) []any { return results(s.RemoveWebhook(webhook, nil)) }
	case 7, 8:
		return "UpdateFeed", func(s *Store) []any {
			return results(s.UpdateFeed(feed, func(f *model.Feed) error { f.Name, f.Paused = word, flag; return nil }))
		}
	case 9, 10:
		return "UpdateWebhook", func(s *Store) []any {
			return results(s.UpdateWebhook(webhook, func(w *model.Webhook) error { w.URL, w.Paused = url, flag; return nil }))
		}
	case 11:
		feeds, webhooks := []model.Feed{{ID: 7, Name: word, URL: url}}, []model.Webhook{g.newWebhook()}
		return "ApplyFile", func(s *Store) []any { return results(s.ApplyFile(feeds, webhooks)) }
	case 12, 13, 14, 15:
		w := g.newWebhook()
		return "AddWebhook", func(s *Store) []any { return results(s.AddWebhook(w, quota)) }
	}
	f := model.Feed{UserID: user, Name: word, URL: url, Tags: []string{g.word()}}
	return "AddFeed", func(s *Store) []any { return results(s.AddFeed(f, quota)) }
}

func (g *generator) readCatalog() (string, operation) {
	user, feed, webhook, word := g.user(), g.feed(), g.webhook(), g.word()
	query := model.FeedQuery{UserID: user, Search: pick(g, "", "", word), Tag: pick(g, "", "", word), Failing: g.IntN(5) == 0, Limit: 2}
	mark := pick(g, model.MarkAll, model.MarkQueued, model.MarkFailing, model.MarkHeld)
	return "reading the catalog", func(s *Store) (all []any) {
		for q := query; ; {
			page, next, err := s.Feeds(q)
			all = append(all, results(page, next, err))
			q.After = next
			if next == "" {
				break
			}
		}
		must(s.EachFeed(func(f model.FeedInfo) { all = append(all, f) }))
		stats := ok(s.Stats())
		stats.Size = 0
		return append(all, stats, results(s.User(user)), results(s.UsersByName(word, 2)), results(s.UsersByName("", 0)),
			results(s.CountWebhooks(user)), results(s.CountWebhooks(0)), results(s.TagMarks(user)), results(s.WebhooksByID([]int64{webhook})),
			results(s.WebhooksByName(model.WebhookQuery{UserID: user, Mark: mark, From: word, Limit: 3})),
			results(s.WebhooksByName(model.WebhookQuery{UserID: user, Name: word})),
			results(s.Keys(user)), results(s.Keys(0)), results(s.KeyByHash([]byte(word))),
			results(s.Feed(feed)), results(s.FeedByName(user, word)), results(s.CountFeeds(user)), results(s.CountFeeds(0)),
			results(s.Memory(feed)), results(s.Verdicts(feed)), results(s.Record(word)),
			results(s.Webhook(webhook)), results(s.Webhooks(user)), results(s.Webhooks(0)))
	}
}

func (g *generator) poll() (string, operation) {
	feed, now := g.feed(), time.Now().UTC()
	if g.IntN(5) == 0 {
		note := pick(g, nil, []byte(g.word()))
		return "NoteUnchanged", func(s *Store) []any {
			s.NoteUnchanged(feed, now, note)
			return results(s.Feed(feed))
		}
	}
	memory, _ := g.reference.Memory(feed)
	p := model.Poll{
		FeedID: feed, Version: pick(g, 0, memory.Version, memory.Version, memory.Version, 5), Entries: pick(g, nil, []byte(g.word())),
		Status: model.FeedStatus{Title: g.word(), LastPollAt: now, Error: pick(g, "", "", g.word())}, Disable: pick(g, "", "", "", "", "gone"),
	}
	for range g.IntN(4) {
		entry := model.Entry{Title: g.word(), Summary: g.word(), LinkKey: pick[uint64](g, 0, 1, 2, 1<<63)}
		e := model.Event{Type: pick(g, model.ItemCreated, model.ItemCreated, model.ItemUpdated, model.ItemUpdated, model.FeedFailing), Entry: entry}
		e.EntryID, e.Unlisted = pick[uint64](g, 0, 1, 2, 3), e.Type == model.ItemUpdated && g.chance()
		p.Events = append(p.Events, e)
	}
	for range pick(g, 0, 2, 90) {
		p.Verdicts = append(p.Verdicts, model.Verdict{At: now, Title: g.word(), Event: g.Int64N(int64(len(p.Events)) + 1)})
	}
	return "RecordPoll", func(s *Store) []any { return results(s.RecordPoll(p)) }
}

func (g *generator) route() (string, operation) {
	user, limit := pick(g, append(ok(g.reference.BacklogUsers()), g.user())...), 1+g.IntN(12)
	backlog := ok(g.reference.Backlog(user, limit))
	events := backlog.Events
	var routed []*model.Event
	r := model.Routing{Reason: g.word(), Amendments: map[int64]model.Amendment{}, PassesOver: g.IntN(10) == 0}
	for i, e := range events {
		isItem := e.Type == model.ItemCreated || e.Type == model.ItemUpdated
		if !e.Test {
			routed = append(routed, &events[i])
			if isItem && g.IntN(4) == 0 {
				r.Amendments[e.Number] = model.Amendment{First: 3, HadBy: []int64{g.webhook()}}
			}
			if i > 0 && e.Unlisted && events[i-1].Unlisted {
				r.Amendments[e.Number] = model.Amendment{Drops: events[i-1].Number, Previous: 7}
			}
		}
	}
	owned := []int64{99}
	for _, w := range ok(g.reference.Webhooks(user)) {
		owned = append(owned, w.ID)
	}
	for _, webhook := range slices.Compact(slices.Sorted(slices.Values([]int64{pick(g, owned...), pick(g, owned...), pick(g, owned...)}))) {
		for batch := range slices.Chunk(routed, 1+g.IntN(3)) {
			if len(batch) == 1 && g.IntN(8) == 0 {
				r.Undecided = append(r.Undecided, model.Route{Webhook: webhook, Events: batch})
			} else {
				r.Routes = append(r.Routes, model.Route{Webhook: webhook, Events: batch, FirstMatches: []int64{pick(g, batch...).Number}})
			}
		}
	}
	return "SaveRouting", func(s *Store) []any {
		return []any{
			results(s.Backlog(user, limit)), results(s.BacklogSince(user)), results(s.SaveRouting(user, backlog.Through, r)),
			results(s.BacklogUsers()), results(s.WaitingWebhooks()), results(s.Storage(user)),
		}
	}
}

func (g *generator) send() (string, operation) {
	id, now, busyBit := g.delivery(), time.Now().UTC(), g.Int64N(3)
	busy := func(event int64) bool { return event%2 == busyBit }
	r := model.Result{
		ID: id, Status: pick(g, model.Pending, model.Pending, model.Success, model.Success, model.Failed), Spent: g.chance(),
		NextAttemptAt: pick(g, time.Time{}, now.Add(time.Minute), now.Add(5*time.Hour)),
		Attempt:       model.Attempt{At: pick(g, now, now, now.Add(time.Hour)), Code: g.IntN(600), Reply: g.word(), Error: g.word()},
		Lane:          pick(g, nil, &model.Lane{Holds: 1}), Alert: pick(g, "", "", "down"), Disable: pick(g, "", "", "", "", "", "gone"),
	}
	url, isTest := pick(g, "", g.url()), g.IntN(10) == 0
	return "NextDue, SaveResult", func(s *Store) []any {
		all := []any{results(s.NextDue(id.Webhook, now, busy)), results(s.NextProbe(id.Webhook, busy))}
		r := r
		if isTest {
			job, err := s.RecordTest(id.Webhook, model.Event{Type: model.Ping})
			all = append(all, results(job, err))
			r.ID.Event = job.ID.Event
		}
		return append(all, results(<-s.SaveResult(url, r)))
	}
}

func (g *generator) replay() (string, operation) {
	id, feed, since, word := g.delivery(), pick(g, 0, g.feed()), g.past(), g.word()
	switch g.IntN(13) {
	case 11, 12:
		user := g.user()
		limit := ok(g.reference.Storage(user)).Bytes * g.Int64N(5) / 4
		return "MakeRoom", func(s *Store) []any { return append(results(s.MakeRoom(g.t.Context(), user, limit)), items(s)) }
	case 0:
		return "Retry", func(s *Store) []any { return results(s.Retry(id)) }
	case 1:
		return "Cancel", func(s *Store) []any { return results(s.Cancel(id)) }
	case 2:
		return "Unbatch", func(s *Store) []any { return results(s.Unbatch(id)) }
	case 3:
		return "Release", func(s *Store) []any { return results(s.Release(g.t.Context(), id.Webhook)) }
	case 4:
		e := model.UndeliveredEdit{WebhookID: id.Webhook, Since: since}
		return "EditUndelivered of the failed", func(s *Store) []any { return results(s.EditUndelivered(e)) }
	case 5:
		return "CancelPending", func(s *Store) []any { return results(s.CancelPending(id.Webhook, feed)) }
	case 6, 7:
		e := model.UndeliveredEdit{WebhookID: id.Webhook, Event: pick(g, 0, id.Event), Since: since, Dismiss: g.chance()}
		return "EditUndelivered", func(s *Store) []any { return results(s.EditUndelivered(e)) }
	case 8:
		record := model.Record{Value: pick(g, nil, []byte(word), []byte(word)), ExpiresAt: time.Now().UTC().Add(30 * time.Hour)}
		return "UpdateRecord", func(s *Store) []any {
			return results(s.UpdateRecord(word, func(r *model.Record) error { *r = record; return nil }))
		}
	}
	retention := pick(g, 3*time.Hour, 24*time.Hour)
	return "Prune", func(s *Store) []any { return append(results(s.Prune(g.t.Context(), retention)), items(s)) }
}

func (g *generator) readLog() (string, operation) {
	id, user, webhook := g.delivery(), g.user(), g.webhook()
	q := model.DeliveryQuery{
		UserID: pick(g, 0, user), WebhookID: pick(g, 0, 0, id.Webhook), FeedID: pick(g, 0, 0, g.feed()), Status: pick(g, "", "", model.Pending, model.Success, model.Failed),
		Undismissed: g.chance(), Since: g.past(), Until: pick(g, time.Time{}, g.past()), Before: pick(g, model.DeliveryID{}, id), Limit: 1 + g.IntN(8),
	}
	return fmt.Sprintf("reading the log with %+v", q), func(s *Store) []any {
		e, err := s.Event(id.Event + 1)
		return []any{results(e, err), results(s.Fate(webhook, e)), results(s.Fate(id.Webhook, e)), results(s.Delivery(id)), results(s.Deliveries(q)),
			results(s.LastEvents(e.FeedID, []uint64{1, 3, 4})), results(s.Versions([]int64{id.Event, id.Event + 1})),
			results(s.Events(user, id.Event-5, 4)), results(s.Activity(user, time.Now()))}
	}
}
