package poller

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// hold has a.test ask the owner of a feed for a pause, in its answer to a preview.
func (r *rig) hold(id int64, d time.Duration) {
	r.t.Helper()
	url := fmt.Sprintf("https://a.test/429/%.0f", d.Seconds())
	_, err := r.Preview(r.t.Context(), model.Feed{UserID: r.info(id).UserID, URL: url})
	contains(r.t, err, "429")
}

func (r *rig) outcomes(ids ...int64) []Outcome {
	byID := map[int64]Outcome{}
	check(r.t, r.Poll(r.t.Context(), Request{FeedIDs: ids}, func(result Result) { byID[result.FeedID] = result.Outcome }))
	var all []Outcome
	for _, id := range ids {
		all = append(all, byID[id])
	}
	return all
}

func TestAHoldStopsOnlyItsUser(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"https://a.test/", "https://b.test/?to=https://a.test/"} {
		synctest.Test(t, func(t *testing.T) {
			r, requests := newThrottler(t, Options{Schedule: "10m"})
			ann, bob := r.follow(model.Feed{URL: url}), r.follow(model.Feed{URL: url})
			r.hold(ann, 6*time.Hour)
			equal(t, "outcomes", r.outcomes(ann, bob), []Outcome{Held, Changed})
			r.restart()
			r.run()
			pass(5 * time.Hour)
			equal(t, "ann's feed is unread", r.info(ann).Status.LastPollAt, time.Time{})
			equal(t, "bob's is up to date", time.Since(r.info(bob).Status.LastPollAt) <= 10*time.Minute, true)
			equal(t, "bob's hold", r.HeldUntil(r.info(bob)), time.Time{})
			equal(t, "requests are only for bob's turns", int(requests.Load()) <= 1+31*strings.Count(url, "https"), true)
			pass(time.Hour)
			equal(t, "ann's is read when the hold ends", r.info(ann).Status.BaselineAt, time.Now())
		})
	}
}

func TestASharedRequestHoldsEachOfItsUsers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, requests := newThrottler(t, Options{})
		var shared, others []int64
		for range 3 {
			id := r.follow(model.Feed{URL: "https://a.test/429/3600"})
			shared = append(shared, id)
			others = append(others, r.add(model.Feed{UserID: r.info(id).UserID, URL: "https://a.test/other"}))
		}
		equal(t, "outcomes", r.outcomes(shared[:2]...), []Outcome{Failed, Failed})
		equal(t, "requests", requests.Load(), 1)
		r.restart()
		equal(t, "their other feeds", r.outcomes(others...), []Outcome{Held, Held, Changed})
	})
}

func TestAPreviewsHoldIsSavedOnlyDuringRun(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, _ := newThrottler(t, Options{Schedule: "TZ=UTC @daily"})
		id := r.add(model.Feed{URL: "https://a.test/"})
		r.hold(id, time.Hour)
		r.restart()
		r.expect(id, Changed)

		stop := r.run()
		synctest.Wait()
		r.hold(id, time.Hour)
		stop()
		r.restart()
		_, err := r.Preview(t.Context(), r.info(id).Feed)
		contains(t, err, "a.test asked for a pause")
		r.restart()
		r.expect(id, Held)
	})
}

func TestAHoldCountsTowardsFailingAfter(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		feed   model.Feed
		itself bool // it gets the 429
	}{
		"another request met it": {feed: model.Feed{URL: "https://a.test/"}},
		"its own did":            {model.Feed{URL: "https://a.test/"}, true},
		"after a redirect":       {model.Feed{URL: "https://b.test/"}, true},
		"with credentials":       {model.Feed{URL: "https://a.test/", Password: "p"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				refusing, requests := false, 0
				r := newRig(t, Options{Schedule: "TZ=UTC @daily"}, func(w http.ResponseWriter, req *http.Request) {
					requests++
					switch {
					case req.URL.Host == "b.test":
						http.Redirect(w, req, "https://a.test/", http.StatusFound)
					case refusing:
						w.Header().Set("Retry-After", "21600")
						w.WriteHeader(http.StatusTooManyRequests)
					default:
						fmt.Fprint(w, rssOf("a"))
					}
				})
				c.feed.FailingAfter = 2 * time.Hour
				id := r.add(c.feed)
				r.expect(id, Changed)
				refusing = true
				if !c.itself {
					r.hold(id, 6*time.Hour)
				}
				equal(t, "overdue", r.pollOne(id).Overdue, false)
				since := time.Now()
				refusing, requests = false, 0
				r.restart()
				r.run()

				pass(2*time.Hour - time.Second)
				equal(t, "too early", r.announced(), nil)
				pass(time.Second)
				events := r.events()
				equal(t, "alerts", len(events), 1)
				equal(t, "alert", events[0].Type, model.FeedFailing)
				equal(t, "since", events[0].Alert.Since, since)
				contains(t, events[0].Alert.Reason, map[bool]string{true: "429", false: "asked for a pause"}[c.itself])
				pass(4*time.Hour - time.Second)
				equal(t, "requests while held", requests, 0)
				equal(t, "overdue", r.expect(id, Held).Overdue, true)
				pass(time.Second)
				equal(t, "afterwards", r.announced(), []string{"feed.recovered"})
			})
		})
	}
}

func TestHoldsThatEndInTimeRaiseNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, _ := newThrottler(t, Options{Schedule: "10m"})
		id := r.add(model.Feed{URL: "https://a.test/"})
		r.run()
		for range 3 {
			pass(time.Minute)
			r.hold(id, time.Hour)
			pass(time.Hour)
			equal(t, "failing since", r.info(id).Status.FailingSince, time.Time{})
		}
		equal(t, "events", r.announced(), nil)
	})
}

func TestAnArticlesHold(t *testing.T) {
	t.Parallel()
	for _, password := range []string{"", "p"} {
		synctest.Test(t, func(t *testing.T) {
			titles, pages := []string{"a"}, 0
			r := newRig(t, Options{}, func(w http.ResponseWriter, req *http.Request) {
				if req.URL.Path == "/feed" {
					fmt.Fprint(w, rssOf(titles...))
					return
				}
				pages++
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusTooManyRequests)
			})
			f := model.Feed{URL: "https://example.org/feed", FullText: true, Password: password}
			ann, bob, cat := r.follow(f), r.follow(f), r.follow(model.Feed{URL: f.URL})
			r.outcomes(ann, bob, cat)
			titles = []string{"c", "b", "a"}
			r.expect(ann, Changed)
			equal(t, "announced", r.announced(), []string{"b", "c"})
			equal(t, "pages", pages, 1)
			r.restart()
			equal(t, "outcomes", r.outcomes(ann, bob), []Outcome{Held, Changed})
			equal(t, "pages, with bob's", pages, 2)
			r.expect(cat, Changed)
		})
	}
}

func TestANewURLEndsTheBackoff(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, requests := newThrottler(t, Options{Schedule: "10m"})
		id := r.add(model.Feed{URL: "https://a.test/500/"})
		r.run()
		pass(48 * time.Hour)
		requests.Store(0)
		r.edit(id, func(f *model.Feed) { f.URL = "https://a.test/502/" })
		pass(25 * time.Minute)
		equal(t, "requests", requests.Load(), 2)
		equal(t, "alerts", r.announced(), []string{"feed.failing"})
	})
}

func TestANodeFollowsTheHoldsThatOthersSave(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, _ := newThrottler(t, Options{})
		sibling := r.info(r.add(model.Feed{URL: "https://a.test/"}))
		other, err := New(r.store, r.options)
		check(t, err)
		go other.followHolds(t.Context())
		r.expect(r.add(model.Feed{URL: "https://a.test/429/3600"}), Failed)
		pass(10 * time.Second)
		equal(t, "held", time.Until(other.HeldUntil(sibling)), time.Hour-10*time.Second)
	})
}

func TestAHubsHold(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.atHub.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		})))
		r.start()
		contains(t, r.Push(r.info(r.id)).Error, "429")
		r.atHub.Store(nil)
		pass(59 * time.Minute)
		equal(t, "requests while held", r.hub.TakeRequests(), nil)
		r.follow(model.Feed{URL: blogURL})
		synctest.Wait()
		equal(t, "another user's", r.hub.TakeRequests(), []string{"subscribe"})
		pass(10 * time.Minute)
		equal(t, "subscribed afterwards", r.Push(r.info(r.id)).Active, true)
	})
}
