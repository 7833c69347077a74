package bolt

import (
	"fmt"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/store/internal/storetest"
	"github.com/feedlatch/feedlatch/store/model"
)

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
	ok(s.Events(u.ID, 0, 5))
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
