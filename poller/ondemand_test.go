package poller

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/feedlatch/feedlatch/store/model"
)

// Poll does not read the feeds that Run has, so it must not be quicker than the news of an edit.
func TestPollHasEveryEditWhileRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<rss><channel/></rss>") })
		id := r.add(model.Feed{URL: "https://a.test/"})
		defer r.run()()
		synctest.Wait()
		for i := range 100 {
			name := fmt.Sprint("name", i)
			r.edit(id, func(f *model.Feed) { f.Name = name })
			equal(t, "name", r.pollOne(id).Name, name)
		}
	})
}

func TestActiveOnlyLeavesOutADisabledFeed(t *testing.T) {
	var requests atomic.Int64
	r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusGone)
	})
	id := r.add(model.Feed{URL: "https://a.test/"})
	r.expect(id, Failed)
	check(t, r.Poll(t.Context(), Request{FeedIDs: []int64{id}, ActiveOnly: true}, func(result Result) {
		equal(t, "not found", errors.Is(result.Err, model.ErrNotFound), true)
	}))
	equal(t, "requests", requests.Load(), 1)
}
