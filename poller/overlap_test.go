package poller

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// overtakeAt has another poller, as on another node, poll a feed while the next
// request for path waits for its reply. That reply is the one from before meanwhile.
func (r *rig) overtakeAt(path string, id int64, meanwhile func()) {
	other, err := New(r.store, r.options)
	check(r.t, err)
	other.settings.Load().client.Network = unguarded{r}
	site := r.handler
	var overtaken atomic.Bool
	r.handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		reply := httptest.NewRecorder()
		site.ServeHTTP(reply, req)
		if req.URL.Path == path && !overtaken.Swap(true) {
			meanwhile()
			check(r.t, other.Poll(r.t.Context(), Request{FeedIDs: []int64{id}}, nil))
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

func TestOvertakenPollLeavesTheOthersStatus(t *testing.T) {
	for _, lateStatus := range []int{http.StatusOK, http.StatusInternalServerError, http.StatusGone} {
		s := newStage(t, rssOf("a"))
		s.expect(s.id, Changed)
		s.status, s.body = lateStatus, rssOf("b", "a")
		s.overtakeAt("/feed", s.id, func() { s.status, s.body = http.StatusOK, rssOf("c", "b", "a") })

		s.expect(s.id, Unchanged)
		info := s.info(s.id)
		equal(t, "error and reason for disabling", info.Status.Error+info.Disabled, "")
		equal(t, "entries", info.Status.Entries, 3)
		equal(t, "has had a new entry", info.Status.LastNewAt.IsZero(), false)
		equal(t, "announced", s.announced(), []string{"b", "c"})
	}
}

func TestOverlappingPollsAlertOnce(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.edit(s.id, func(f *model.Feed) { f.FailingAfter = time.Nanosecond })
	s.status = http.StatusInternalServerError
	for range failuresToAlert - 1 {
		s.expect(s.id, Failed)
	}
	s.overtakeAt("/feed", s.id, func() {})
	s.expect(s.id, Failed)

	s.status = http.StatusOK
	s.overtakeAt("/feed", s.id, func() {})
	s.expect(s.id, Unchanged)
	equal(t, "alerts", s.announced(), []string{string(model.FeedFailing), string(model.FeedRecovered)})
}

func TestPollThatIsOvertakenAtAnArticleSucceeds(t *testing.T) {
	r, site, id := followTeasers(t, model.Feed{})
	site.list(rssOf("new", "old"))
	r.overtakeAt("/new", id, func() {})
	r.expect(id, Unchanged)
	equal(t, "announced", r.told(), []string{"new+"})
}

func TestOvertakenScheduledPollDoesNotWaitForItsNextTurn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, rssOf("a"))
		s.edit(s.id, func(f *model.Feed) { f.Schedule = "24h" })
		s.expect(s.id, Changed)
		var requests int
		s.before = func(*http.Request) {
			s.body = rssOf("c", "b", "a")
			requests++
			if requests == 2 { // The other poller gets an older document.
				s.body = rssOf("b", "a")
			}
		}
		s.overtakeAt("/feed", s.id, func() {})
		due := s.NextPoll(s.info(s.id))
		s.run()
		time.Sleep(time.Until(due) + 5*time.Second)
		equal(t, "announced", s.announced(), []string{"b", "c"})
	})
}

func TestPollThatIsAskedForFollowsEditsOnlySoOften(t *testing.T) {
	for edits, want := range map[int]Outcome{maxRepeats: Changed, maxRepeats + 1: Failed} {
		s := newStage(t, rssOf("a"))
		var requests int
		s.before = func(*http.Request) {
			requests++
			if requests <= edits {
				s.edit(s.id, func(f *model.Feed) { f.URL += "x" })
			}
		}
		s.expect(s.id, want)
		equal(t, "requests", requests, maxRepeats+1)
	}
}
