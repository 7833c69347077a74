package poller

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestMain(m *testing.M) {
	status := m.Run()
	pgtest.Stop()
	os.Exit(status)
}

// A cluster is pollers on one PostgreSQL database. Every site has the same feed, but for the path /limited.
type cluster struct {
	t   *testing.T
	url string

	mu       sync.Mutex
	requests map[string]int // by URL
}

func newCluster(t *testing.T) *cluster {
	url := pgtest.URL(t)
	t.Parallel()
	return &cluster{t: t, url: url, requests: map[string]int{}}
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests[req.URL.String()]++
	if req.URL.Path == "/limited" {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	fmt.Fprint(w, rssOf("a"))
}

func (c *cluster) requestsFor(url string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests[url]
}

// node returns a poller with a store of its own, which does not run yet.
func (c *cluster) node() *rig {
	st, err := store.Open(store.Options{URL: c.url})
	check(c.t, err)
	c.t.Cleanup(func() { st.Close() })
	r := &rig{t: c.t, handler: c}
	r.Poller, err = New(st, Options{Schedule: "365d", Logger: slog.New(slog.NewTextHandler(&r.logs, nil))})
	check(c.t, err)
	r.settings.Load().client.Network = unguarded{r}
	return r
}

func (c *cluster) execute(sql string) {
	c.t.Helper()
	conn, err := pgx.Connect(c.t.Context(), c.url)
	check(c.t, err)
	defer conn.Close(c.t.Context())
	_, err = conn.Exec(c.t.Context(), "SET search_path = feedlatch; "+sql)
	check(c.t, err)
}

func (c *cluster) await(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("never came true: " + what)
		}
	}
}

// awaitShares waits until the nodes have read even shares, and each feed is tracked by one of them.
func (c *cluster) awaitShares(feeds int, nodes ...*rig) {
	c.t.Helper()
	c.await("even shares", func() bool {
		var slots, copies int
		distinct := map[int64]bool{}
		for _, n := range nodes {
			n.mu.Lock()
			copies += len(n.feeds)
			for id := range n.feeds {
				distinct[id] = true
			}
			n.mu.Unlock()
			_, _, own := n.sortOut(nil)
			if len(own) < len(n.owned)/len(nodes) {
				return false
			}
			slots += len(own)
		}
		return slots == len(nodes[0].owned) && copies == feeds && len(distinct) == feeds
	})
}

func (c *cluster) awaitPolls(feeds, each int) {
	c.t.Helper()
	for i := range feeds {
		url := fmt.Sprintf(manySites, i)
		c.await("a poll of "+url, func() bool { return c.requestsFor(url) >= each })
	}
}

func (r *rig) tracks(id int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.feeds[id] != nil
}

func (r *rig) trackedAmong(ids []int64) (tracked []int64) {
	for _, id := range ids {
		if r.tracks(id) {
			tracked = append(tracked, id)
		}
	}
	return tracked
}

const manySites = "https://site%d.test/"

func TestANodeHoldsOnlyItsShare(t *testing.T) {
	const feeds = 300
	c := newCluster(t)
	a, b, third := c.node(), c.node(), c.node()
	ids := a.addMany(feeds, manySites, "")
	check(t, a.Poll(t.Context(), Request{FeedIDs: ids}, nil))
	equal(t, "feeds kept without Run", a.trackedAmong(ids), nil)
	a.run()
	c.awaitShares(feeds, a)

	check(t, a.Poll(t.Context(), Request{FeedIDs: ids}, nil)) // These find nothing, so they are not saved yet.
	b.run()
	stop := third.run()
	c.awaitShares(feeds, a, b, third)
	for _, n := range []*rig{a, b, third} {
		own := n.trackedAmong(ids)
		if len(own) > feeds/2 {
			t.Errorf("a node has %d of %d feeds", len(own), feeds)
		}
		equal(t, "the last poll, as the next node sees it", n.info(own[0]).Status.LastPollAt.UnixMicro(), a.info(own[0]).Status.LastPollAt.UnixMicro())
	}

	others := b.trackedAmong(ids)[0]
	a.expect(others, Unchanged)
	equal(t, "keeps another node's feed after polling it", a.tracks(others), false)

	stop()
	equal(t, "feeds kept after Run", third.trackedAmong(ids), nil)
	c.awaitShares(feeds, a, b)
}

func TestAnEditMovesAFeedToAnotherNode(t *testing.T) {
	const feeds = 40
	c := newCluster(t)
	a, b := c.node(), c.node()
	a.run()
	b.run()
	c.awaitShares(0, a, b)
	ids := a.addMany(feeds, manySites, "")
	c.awaitPolls(feeds, 1)
	c.awaitShares(feeds, a, b)

	moved, url := a.trackedAmong(ids)[0], b.info(b.trackedAmong(ids)[0]).URL+"moved"
	c.await("its first poll, which the edit would make stale", func() bool { return a.info(moved).Status.Revision == 1 })
	a.edit(moved, func(f *model.Feed) { f.URL = url })
	c.await("the move", func() bool { return b.tracks(moved) && !a.tracks(moved) && b.info(moved).Status.Revision == 2 })
	equal(t, "requests", c.requestsFor(url), 1)

	check(t, a.store.RemoveFeed(moved, nil))
	c.awaitShares(feeds-1, a, b)
}

// A release with another public suffix list leaves feeds so.
func TestFeedsInTheWrongSlotsAreMovedAndPolled(t *testing.T) {
	const feeds = 60
	c := newCluster(t)
	c.node().addMany(feeds, manySites, "")
	c.execute(`CREATE TABLE right_slots AS SELECT id, slot FROM feeds; UPDATE feeds SET slot = (slot + 100) % 256`)
	a, b := c.node(), c.node()
	a.run()
	b.run()
	c.awaitPolls(feeds, 1)
	c.awaitShares(feeds, a, b)
	c.execute(`DO $$ BEGIN ASSERT NOT EXISTS (SELECT id, slot FROM feeds EXCEPT TABLE right_slots); END $$`)
}

func TestAHoldBindsNodesThatHaveNotReadItsFeed(t *testing.T) {
	c := newCluster(t)
	a := c.node()
	sibling := a.add(model.Feed{URL: "https://www.a.test/"})
	a.expect(a.add(model.Feed{URL: "https://a.test/limited"}), Failed)
	later := a.addMany(maxSavedHolds, manySites+"limited", "")
	check(t, a.Poll(t.Context(), Request{FeedIDs: later}, nil))

	c.node().expect(sibling, Held)
	_, err := c.node().Preview(t.Context(), model.Feed{URL: "https://www.a.test/"})
	contains(t, err, "asked for a pause")
	equal(t, "requests", c.requestsFor("https://www.a.test/"), 0)
}

func TestANodeFollowsAQuotaThatAnotherChanges(t *testing.T) {
	c := newCluster(t)
	a, b := c.node(), c.node()
	id := a.follow(model.Feed{URL: "https://a.test/", Schedule: "1s"})
	a.run()
	c.await("polls", func() bool { return c.requestsFor("https://a.test/") > 1 })
	b.setMinSchedule(id, time.Hour)
	c.await("a later turn", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return time.Until(a.feeds[id].dueAt()) > 50*time.Minute
	})
	equal(t, "the other node shows it", time.Until(b.NextPoll(b.info(id))) > 50*time.Minute, true)
}

func TestAFeedThatCannotBeReadIsReportedAndReadLater(t *testing.T) {
	c := newCluster(t)
	a, b := c.node(), c.node()
	damaged := a.add(model.Feed{URL: "https://a.test/damaged"})
	a.add(model.Feed{URL: "https://a.test/sound"})
	damage := fmt.Sprintf(`CREATE TABLE sound AS SELECT status FROM feeds WHERE id = %d; UPDATE feeds SET status = 'x' WHERE id = %[1]d;`, damaged)
	mend := fmt.Sprintf(`UPDATE feeds SET status = (TABLE sound) WHERE id = %d; DROP TABLE sound`, damaged)

	c.execute(damage)
	a.run()
	c.await("a fault, and a poll of the other feed", func() bool { return a.Fault() != nil && c.requestsFor("https://a.test/sound") == 1 })
	contains(t, a.Fault(), "damaged record")
	c.execute(mend)
	c.await("its poll", func() bool { return a.Fault() == nil && a.info(damaged).Status.Revision == 1 })
	contains(t, a.logs.take(), "some feeds may not be polled")

	a.syncing.Lock() // so that the edit is read only when it is damaged
	b.edit(damaged, func(f *model.Feed) { f.URL = "https://a.test/edited" })
	c.execute(damage)
	a.syncing.Unlock()
	c.await("a fault", func() bool { return a.Fault() != nil })
	c.execute(mend)
	c.await("a poll of the new URL", func() bool { return a.Fault() == nil && c.requestsFor("https://a.test/edited") == 1 })
}

func TestANodeThatLacksAVariableSaysSo(t *testing.T) {
	c := &cluster{t: t, url: pgtest.URL(t), requests: map[string]int{}}
	t.Setenv("FEED_HOST", "private.a.test")
	feed := model.Feed{Name: "private", URL: "https://private.a.test/", Listing: model.Listing{Listed: true, Variables: []string{"FEED_HOST"}}}
	a := c.node()
	_, err := a.store.ApplyFile([]model.Feed{feed}, nil)
	check(t, err)
	stop := a.run()
	c.await("its poll", func() bool { return c.requestsFor(feed.URL) == 1 })
	stop()

	t.Setenv("FEED_HOST", "")
	b := c.node()
	b.run()
	c.await("an error", func() bool { return strings.Contains(b.logs.take(), "variable=FEED_HOST") })
}
