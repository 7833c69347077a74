package store

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// workAt returns how many records each operation passes, in a store with n
// feeds, n deliveries that have ended and n that are pending.
func workAt(t *testing.T, n int) map[string]int {
	s := open(t)
	var file []string
	for i := range n {
		file = append(file, fmt.Sprintf("f%04d=%[1]d", i))
	}
	ok(s.ApplyFile(listed(file...), nil))
	feed, w := idOf(s, "f0000"), addWebhook(s, "ci")
	publish(s, feed, posts(n), w)
	ok(s.CancelPending(w, 0))
	pending := publish(s, feed, posts(n), w)
	refuse(s, DeliveryID{w, pending[0]}, time.Hour)

	visited, work := 0, map[string]int{}
	defer func(old func()) { onVisit = old }(onVisit)
	onVisit = func() { visited++ }
	measure := func(name string, operation func()) {
		visited = 0
		operation()
		work[name] = visited
	}
	measure("a poll and its fan-out", func() { ok(s.Memory(feed)); publish(s, feed, posts(2), w) })
	measure("Claim", func() { claim(s, w, time.Now()) })
	measure("ClaimProbe", func() { ok(s.ClaimProbe(w, nil)) })
	measure("Finish", func() { succeed(s, DeliveryID{w, pending[1]}) })
	measure("Release", func() { must(s.Release(t.Context(), w)) })
	measure("Webhooks", func() { ok(s.Webhooks(0)) })
	measure("Events", func() { ok(s.Events(AdminID, pending[0], 5)) })
	measure("Feeds", func() {
		_, _, err := s.Feeds(FeedQuery{UserID: AdminID, Limit: 5})
		must(err)
	})
	for name, q := range map[string]DeliveryQuery{"all": {}, "a feed": {FeedID: feed}, "a status": {WebhookID: w, Status: Failed}} {
		measure("Deliveries of "+name, func() {
			q.Limit = 5
			_, _, err := s.Deliveries(q)
			must(err)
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
	feed, w := addFeed(s, "news"), addWebhook(s, "ci")
	before := commits(s)
	publish(s, feed, posts(3), w)
	equal(t, "commits", commits(s)-before, 2)
}

func TestWebhookOfTheFileStartsAtItsCreation(t *testing.T) {
	s, file := open(t), []Webhook{webhookNamed("ci")}
	feed := addFeed(s, "news")
	last := publish(s, feed, posts(1))[0]
	ok(s.ApplyFile(nil, file))
	equal(t, "After", ok(s.Webhook(1)).After, last)

	must(s.RecordPoll(Poll{FeedID: feed, Events: posts(1)}))
	ok(s.ApplyFile(nil, file))
	equal(t, "After, following a reload", ok(s.Webhook(1)).After, last)
}

// bbolt itself notices a cut only if that takes the list of free pages.
func TestFileThatLacksItsLastPageIsRefused(t *testing.T) {
	s := open(t)
	feed := addFeed(s, "news")
	publish(s, feed, posts(500))
	for i := range 4 {
		addFeed(s, fmt.Sprint("later", i))
	}
	used := ok(view(s, func(t *txn) (int64, error) { return t.tx.Size(), nil }))
	dir, cut := t.TempDir(), ok(os.ReadFile(Path(s.dir)))[:used-int64(os.Getpagesize())]
	must(os.WriteFile(Path(dir), cut, 0o600))
	if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("Open: %v, want an error that the file is cut short", err)
	}
}
