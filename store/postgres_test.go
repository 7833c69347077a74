package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// What only a database that is shared, and reached over a network, has to get right.

// openSeveral opens one new database from n stores at once, as processes would.
func openSeveral(t *testing.T, n int) []*testStore {
	onlyOnPostgres(t)
	o := Options{URL: pgtest.URL(t)}
	t.Cleanup(func() { check(t, o) })
	stores := make([]*testStore, n)
	var opening sync.WaitGroup
	for i := range stores {
		opening.Go(func() { stores[i] = openAt(t, o) })
	}
	opening.Wait()
	return stores
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn := ok(pgx.Connect(t.Context(), url))
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func queryNumber(conn *pgx.Conn, sql string) (n int64) {
	must(conn.QueryRow(context.Background(), sql).Scan(&n))
	return n
}

func TestOfSeveralStoresOnlyOneWins(t *testing.T) {
	stores := openSeveral(t, 4)
	equal(t, "users", len(ok(stores[0].UsersByName("", 0))), 1)
	winners := func(try func(i int, s *testStore) error) (n int64) {
		var all sync.WaitGroup
		for i, s := range stores {
			all.Go(func() {
				if try(i, s) == nil {
					atomic.AddInt64(&n, 1)
				}
			})
		}
		all.Wait()
		return n
	}
	equal(t, "feeds of one name", winners(func(_ int, s *testStore) error {
		_, err := s.AddFeed(storetest.FeedNamed("blog"), 0)
		return err
	}), 1)
	equal(t, "webhooks within a quota", winners(func(i int, s *testStore) error {
		_, err := s.AddWebhook(storetest.WebhookNamed(fmt.Sprint(i)), 2)
		return err
	}), 2)
	equal(t, "takers of a record", winners(func(_ int, s *testStore) error {
		return s.UpdateRecord("key", func(r *model.Record) error {
			if r.Value != nil {
				return model.ErrLocked
			}
			*r = model.Record{Value: []byte("mine"), ExpiresAt: time.Now().Add(time.Hour)}
			return nil
		})
	}), 1)
	feed := storetest.IDOf(stores[0], "blog")
	for round := range 10 {
		version := ok(stores[0].Memory(feed)).Version
		equal(t, "polls of one memory", winners(func(i int, s *testStore) error {
			return s.RecordPoll(model.Poll{FeedID: feed, Version: version, Entries: fmt.Append(nil, round, i), Events: storetest.Posts(1)})
		}), 1)
	}
}

// Every store polls, fans out, sends and prunes at once, with nothing to divide the work.
func TestAReaderOfEventsMissesNoneWhileSeveralStoresWork(t *testing.T) {
	const pollsEach = 60
	stores := openSeveral(t, 3)
	webhooks := []int64{storetest.AddWebhook(stores[0], "a"), storetest.AddWebhook(stores[0], "b")}
	var polling, working sync.WaitGroup
	var polled atomic.Bool
	for i, s := range stores {
		feed := storetest.AddFeed(s, fmt.Sprint("feed ", i))
		polling.Go(func() {
			for range pollsEach {
				must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(2)}))
			}
		})
		working.Go(func() {
			for last := false; !last; {
				last = polled.Load()
				fanOutAndSend(s, webhooks)
				ok(s.Prune(t.Context(), time.Hour))
			}
		})
	}
	working.Go(func() {
		polling.Wait()
		polled.Store(true)
	})
	var read, after int64
	for last := false; !last; {
		last = polled.Load()
		for _, e := range ok(stores[0].Events(model.AdminID, after, 1000)) {
			read++
			after = e.Number
		}
	}
	working.Wait()
	want := int64(len(stores) * pollsEach * 2)
	equal(t, "events read", read, want)
	for _, id := range webhooks {
		h := ok(stores[1].Webhook(id)).Health
		equal(t, "succeeded and pending", [2]int64{h.Succeeded, h.Pending}, [2]int64{want, 0})
	}
}

func fanOutAndSend(s *testStore, webhooks []int64) {
	events := ok(s.Backlog(model.AdminID, 1<<20)).Events
	var routes []model.Route
	var through int64
	for i, e := range events {
		through = e.Number
		for _, id := range webhooks {
			routes = append(routes, model.Route{Webhook: id, Events: []*model.Event{&events[i]}})
		}
	}
	must(s.SaveRouting(model.AdminID, through, model.Routing{Routes: routes}))
	for _, id := range webhooks {
		var saving []<-chan error
		busy := map[int64]bool{}
		for {
			job, _, err := s.NextDue(id, time.Now(), func(event int64) bool { return busy[event] })
			must(err)
			if len(job.Events) == 0 {
				break
			}
			busy[job.ID.Event] = true
			saving = append(saving, s.SaveResult("", model.Result{ID: job.ID, Status: model.Success, Attempt: model.Attempt{At: time.Now(), Code: 200}}))
		}
		for _, saved := range saving {
			must(<-saved)
		}
	}
}

func TestWatchersHearOfAnotherStoresChanges(t *testing.T) {
	stores := openSeveral(t, 2)
	watching, other := stores[0], stores[1]
	feeds, webhooks := watching.Watch(model.TopicFeeds), watching.Watch(model.TopicWebhooks)
	events, queues := watching.Watch(model.TopicEvents), watching.Watch(model.TopicQueues)
	hears := func(w *Watcher, want ...int64) {
		t.Helper()
		select {
		case <-w.C:
		case <-time.After(time.Minute):
		}
		if got := w.Take(); !slices.Equal(got, want) {
			t.Fatalf("heard of %v, want %v", got, want)
		}
	}
	feed, webhook := storetest.AddFeed(other, "blog"), storetest.AddWebhook(other, "ci")
	hears(feeds, feed)
	hears(webhooks, webhook)
	storetest.Publish(other, feed, storetest.Posts(1), webhook)
	hears(queues, webhook)
	equal(t, "signals of events", len(events.C), 1)

	// This change is made while nobody listens, so its notification is lost.
	const endSessions = `SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`
	queryNumber(connect(t, other.options.URL), endSessions)
	must(other.RemoveFeed(feed, nil))
	hears(feeds, feed)
}

// A relay passes connections on to the server, and can end one at a message.
type relay struct {
	url   string
	fault atomic.Pointer[fault]
	sent  atomic.Int64 // bytes, to the server
}

type fault struct {
	text   string // in the message
	late   bool   // the message still arrives, after the client has given up
	server bool   // the server sends it
}

func newRelay(t *testing.T) *relay {
	onlyOnPostgres(t)
	database := ok(url.Parse(pgtest.URL(t)))
	listener := ok(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	serverAddress := database.Host
	database.Host = listener.Addr().String()
	r := &relay{url: database.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server := ok(net.Dial("tcp", serverAddress))
			go r.pass(client, server, false)
			go r.pass(server, client, true)
		}
	}()
	return r
}

func (r *relay) pass(from, to net.Conn, fromServer bool) {
	defer to.Close()
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !fromServer {
			r.sent.Add(int64(n))
		}
		f := r.fault.Load()
		if f != nil && f.server == fromServer && bytes.Contains(buffer[:n], []byte(f.text)) && r.fault.CompareAndSwap(f, nil) {
			from.Close()
			if !f.late {
				return
			}
			time.Sleep(300 * time.Millisecond) // Any delay must give the same result.
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func TestAWriteHappensOnceWhateverBecomesOfItsCommit(t *testing.T) {
	for name, f := range map[string]fault{
		"the reply is lost":   {text: "COMMIT\x00", server: true},
		"the request is lost": {text: "post 0"},
		"the request is late": {text: "post 0", late: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelay(t)
			s := openAt(t, Options{URL: r.url})
			feed := storetest.AddFeed(s, "blog")
			before := s.commits.Load()
			r.fault.Store(&f)
			// Without a version, nothing but the store keeps this poll from being saved twice.
			must(s.RecordPoll(model.Poll{FeedID: feed, Events: storetest.Posts(1)}))
			equal(t, "the fault is still to come", r.fault.Load(), nil)
			equal(t, "events", len(ok(s.Backlog(model.AdminID, 10)).Events), 1)
			equal(t, "commits reported", s.commits.Load()-before, 1)
			equal(t, "health", s.Health().Err, nil)
		})
	}
}

func TestAnUnchangedPollMakesNoQuery(t *testing.T) {
	r := newRelay(t)
	s := openAt(t, Options{URL: r.url})
	feed, at := storetest.AddFeed(s, "blog"), time.Now().Truncate(time.Second)
	before := r.sent.Load()
	for range 1000 {
		s.NoteUnchanged(feed, at, []byte("etag"))
	}
	// The pool may be opening a connection, but that takes less than a byte for each.
	if sent := r.sent.Load() - before; sent >= 1000 {
		t.Errorf("%d bytes were sent", sent)
	}
	status := ok(reopen(t, s).Feed(feed)).Status
	equal(t, "saved at Close", status.LastPollAt.Equal(at) && string(status.Fetch) == "etag", true)
}

func TestAnUnchangedPollNeverHidesAnotherStoresLaterOne(t *testing.T) {
	stores := openSeveral(t, 2)
	feed, at := storetest.AddFeed(stores[0], "blog"), time.Now()
	stores[0].NoteUnchanged(feed, at, []byte("old"))
	must(stores[1].RecordPoll(model.Poll{FeedID: feed, Status: model.FeedStatus{LastPollAt: at.Add(time.Second), Fetch: []byte("new")}}))
	equal(t, "while it waits", string(ok(stores[0].Feed(feed)).Status.Fetch), "new")
	must(stores[0].Close())
	equal(t, "once it is saved", string(ok(stores[1].Feed(feed)).Status.Fetch), "new")
}

func TestRestoreRefusesADatabaseInUse(t *testing.T) {
	s := openSeveral(t, 1)[0]
	backup := backUp(t, s.Store)
	storetest.AddFeed(s, "blog")
	if _, err := Restore(s.options, backup); !errors.Is(err, model.ErrLocked) {
		t.Errorf("restoring: %v", err)
	}
	equal(t, "feeds", storedFeeds(s), 1)
	must(s.Close())
	kept := ok(Restore(s.options, backup))
	equal(t, "feeds that are kept", queryNumber(connect(t, s.options.URL), `SELECT count(*) FROM `+kept+`.feeds`), 1)
	equal(t, "feeds after the restore", storedFeeds(openAt(t, s.options)), 0)
}

func TestTablesStopGrowingUnderSteadyLoad(t *testing.T) {
	onlyOnPostgres(t)
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		conn := connect(t, s.options.URL)
		feed, w := storetest.AddFeed(s, "blog"), storetest.WebhookNamed("ci")
		w.Dedupe = 24 * time.Hour
		webhooks := []int64{ok(s.AddWebhook(w, 0)).ID}
		var link uint64
		days := func(n int) (rows map[string]int, size int64) {
			for range n {
				p := model.Poll{FeedID: feed, Events: storetest.Posts(50)}
				for i := range p.Events {
					link++
					p.Events[i].Entry.LinkKey = link
					p.Events[i].Entry.ContentHTML = strings.Repeat("x", 800)
					p.Verdicts = append(p.Verdicts, model.Verdict{Event: int64(i + 1)})
				}
				must(s.RecordPoll(p))
				fanOutAndSend(s, webhooks)
				time.Sleep(24 * time.Hour)
				ok(s.Prune(t.Context(), 50*time.Hour))
				ok(conn.Exec(t.Context(), `VACUUM `+strings.Join(tableNames(conn), ", "))) // as autovacuum would
			}
			return rowCounts(s.options.URL), ok(s.Stats()).Size
		}
		rows, size := days(12)
		laterRows, laterSize := days(12)
		equal(t, "rows", fmt.Sprint(laterRows), fmt.Sprint(rows))
		// Twelve days that were kept would add over 600 kB.
		if laterSize > size+200_000 {
			t.Errorf("the tables grew from %d to %d bytes", size, laterSize)
		}
	})
}

func tableNames(conn *pgx.Conn) []string {
	const sql = `SELECT 'feedlatch.' || tablename FROM pg_tables WHERE schemaname = 'feedlatch'`
	return ok(pgx.CollectRows(ok(conn.Query(context.Background(), sql)), pgx.RowTo[string]))
}

func TestAWriteThatIsRefusedFailsAlone(t *testing.T) {
	s := openSeveral(t, 1)[0]
	var name strings.Builder
	for range 400 {
		name.WriteString(rand.Text())
	}
	_, err := s.AddFeed(storetest.FeedNamed(name.String()), 0)
	equal(t, "a name too long for an index is refused", err != nil, true)
	equal(t, "health", s.Health().Err, nil)
}
