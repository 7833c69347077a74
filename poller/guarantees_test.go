package poller

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestChangedPollIsOneCommit(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.expect(s.id, Changed)
	before := s.commits.Load()
	s.body = rssOf("b", "a")
	s.header.Set("ETag", "2")
	s.expect(s.id, Changed)
	equal(t, "commits", s.commits.Load()-before, 1)
}

func TestPollThatIsReadButNotSavedIsForgotten(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.expect(s.id, Changed)

		// A store that is closing behind a slow write still reads, but takes no more writes.
		proceed := make(chan struct{})
		go s.edit(s.id, func(*model.Feed) { <-proceed })
		synctest.Wait()
		go s.store.Close()
		synctest.Wait()
		s.body = rssOf("b", "a")
		s.header.Set("ETag", "2")
		result := s.pollOne(s.id)
		close(proceed)
		synctest.Wait()
		contains(t, result.Err, "could not be saved")

		var err error
		s.store, err = store.Open(store.Options{Dir: s.dir})
		check(t, err)
		s.expect(s.id, Changed)
		equal(t, "announced", s.announced(), []string{"b"})
	})
}

func TestUnchangedPollCostsTheSameAtAnySize(t *testing.T) {
	allocations := func(entries, otherFeeds int) float64 {
		var titles []string
		for i := range entries {
			titles = append(titles, fmt.Sprint(i))
		}
		s := newStage(t, rssOf(titles...))
		s.addMany(otherFeeds, "https://other.test/%d", "")
		s.expect(s.id, Changed)
		return testing.AllocsPerRun(10, func() { s.expect(s.id, Unchanged) })
	}
	if small, large := allocations(1, 0), allocations(500, 500); large > small+100 {
		t.Errorf("%v allocations with 500 entries among 500 feeds, and %v with one", large, small)
	}
}

func TestRunPlansOnlyTheFeedsThatWereDue(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, rssOf("a")) })
		busy := r.add(model.Feed{URL: "https://busy.test/", Schedule: "10s"})
		idle := r.add(model.Feed{URL: "https://idle.test/", Schedule: "0 0 1 7 *"})
		r.expect(idle, Changed)
		r.run()
		synctest.Wait()

		// Planning the idle feed would undo this.
		mark := time.Now().Add(time.Hour)
		r.mu.Lock()
		r.list(r.feeds[idle], mark, time.Time{})
		r.mu.Unlock()
		pass(time.Minute)
		equal(t, "the busy feed was polled", time.Since(r.info(busy).Status.LastPollAt) <= 10*time.Second, true)
		equal(t, "the idle feed's turn", r.NextPoll(r.info(idle)), mark)
	})
}
