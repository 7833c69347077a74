package bolt

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

// workAt returns how many records each operation passes, in a store with n
// feeds, n deliveries that have ended and n that are pending.
func workAt(t *testing.T, n int) map[string]int {
	s := open(t)
	var file []string
	for i := range n {
		file = append(file, fmt.Sprintf("f%04d=%[1]d", i))
	}
	ok(s.ApplyFile(storetest.Listed(file...), nil))
	feed, w := storetest.IDOf(s, "f0000"), storetest.AddWebhook(s, "ci")
	storetest.Publish(s, feed, storetest.Posts(n), w)
	ok(s.CancelPending(w, 0))
	pending := storetest.Publish(s, feed, storetest.Posts(n), w)
	storetest.Refuse(s, model.DeliveryID{Webhook: w, Event: pending[0]}, time.Hour)

	visited, work := 0, map[string]int{}
	defer func(old func()) { onVisit = old }(onVisit)
	onVisit = func() { visited++ }
	measure := func(name string, operation func()) {
		visited = 0
		operation()
		work[name] = visited
	}
	measure("a poll and its fan-out", func() { ok(s.Memory(feed)); storetest.Publish(s, feed, storetest.Posts(2), w) })
	measure("NextDue", func() { storetest.NextDue(s, w, time.Now()) })
	measure("NextProbe", func() { ok(s.NextProbe(w, nil)) })
	measure("Finish", func() { storetest.Succeed(s, model.DeliveryID{Webhook: w, Event: pending[1]}) })
	measure("Release", func() { storetest.Must(s.Release(t.Context(), w)) })
	measure("Webhooks", func() { ok(s.Webhooks(0)) })
	measure("History", func() {
		ok(s.History(model.HistoryQuery{UserID: model.AdminID, After: pending[0], Before: math.MaxInt64, Limit: 5}))
	})
	measure("Feeds", func() {
		_, _, err := s.Feeds(model.FeedQuery{UserID: model.AdminID, Limit: 5})
		storetest.Must(err)
	})
	for name, q := range map[string]model.DeliveryQuery{"all": {}, "a feed": {FeedID: feed}, "a status": {WebhookID: w, Status: model.Failed}} {
		measure("Deliveries of "+name, func() {
			q.Limit = 5
			_, _, err := s.Deliveries(q)
			storetest.Must(err)
		})
	}
	return work
}

func TestWorkDoesNotGrowWithWhatIsStored(t *testing.T) {
	small, large := workAt(t, 20), workAt(t, 400)
	if small["Feeds"] == 0 {
		t.Fatal("visits are not counted")
	}
	for name := range small {
		equal(t, "records passed by "+name, large[name], small[name])
	}
}

func TestPollAndFanOutAreOneCommitEach(t *testing.T) {
	s := open(t)
	feed, w := storetest.AddFeed(s, "news"), storetest.AddWebhook(s, "ci")
	before := commits(s)
	storetest.Publish(s, feed, storetest.Posts(3), w)
	equal(t, "commits", commits(s)-before, 2)
}

// bbolt itself notices a cut only if that takes the list of free pages.
func TestFileThatLacksItsLastPageIsRefused(t *testing.T) {
	s := open(t)
	feed := storetest.AddFeed(s, "news")
	storetest.Publish(s, feed, storetest.Posts(500))
	for i := range 4 {
		storetest.AddFeed(s, fmt.Sprint("later", i))
	}
	used := ok(view(s.DB, func(t *txn) (int64, error) { return t.tx.Size(), nil }))
	dir, cut := t.TempDir(), ok(os.ReadFile(Path(s.dir)))[:used-int64(os.Getpagesize())]
	storetest.Must(os.WriteFile(Path(dir), cut, 0o600))
	if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("Open: %v, want an error that the file is cut short", err)
	}
}

func addUserWithAll(s testDB, name string) (model.User, model.Key) {
	u := ok(s.AddUser(name))
	ok(s.AddFeed(model.Feed{UserID: u.ID, Name: "news", URL: "https://example.org/"}, 1))
	ok(s.AddWebhook(model.Webhook{UserID: u.ID, Name: "ci", URL: "https://example.org/"}, 1))
	return u, ok(s.AddKey(model.Key{UserID: u.ID, Hash: []byte(name)}))
}

// workAmong returns how many records the operations on one user pass, among n others.
func workAmong(t *testing.T, n int) int {
	s := open(t)
	var others sync.WaitGroup
	for i := range n {
		others.Go(func() { addUserWithAll(s, fmt.Sprint("user", i)) })
	}
	others.Wait()

	visited := 0
	defer func(old func()) { onVisit = old }(onVisit)
	onVisit = func() { visited++ }
	u, k := addUserWithAll(s, "Ann")
	equal(t, "user", ok(s.UsersByName("ANN", 5))[0], u)
	equal(t, "keys", ok(s.Keys(u.ID))[0].ID, k.ID)
	stats := ok(s.Stats())
	equal(t, "totals", [2]int{stats.Users, stats.Feeds}, [2]int{n + 2, n + 1})
	ok(s.CountFeeds(u.ID))
	ok(s.Webhooks(u.ID))
	ok(s.History(model.HistoryQuery{UserID: u.ID, Before: math.MaxInt64, Limit: 5}))
	_, _, err := s.Deliveries(model.DeliveryQuery{UserID: u.ID})
	storetest.Must(err)
	storetest.Must(s.RemoveKey(k.ID))
	storetest.Must(s.RemoveUser(u.ID))
	return visited
}

func TestWorkDoesNotGrowWithTheNumberOfUsers(t *testing.T) {
	equal(t, "records passed", workAmong(t, 200), workAmong(t, 10))
}

func TestFormat1GetsItsListsAndTotals(t *testing.T) {
	dir := t.TempDir()
	storetest.Must(gunzip("../../../e2e/testdata/upgrade/format-1.db.gz", Path(dir)))
	s := ok(Open(Options{Dir: dir}))
	stats := ok(s.Stats())
	if len(ok(s.UsersByName("", 0))) < 2 || len(ok(s.Keys(0))) == 0 || stats.Feeds == 0 || stats.Pending == 0 {
		t.Errorf("something of the old file is missing: %+v", stats)
	}
	storetest.Must(s.Close())
	storetest.Must(Check(Path(dir)))
}
