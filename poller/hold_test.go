package poller

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store/model"
)

// newThrottler answers /STATUS/SECONDS with that status and Retry-After, ?to=URL
// with a redirect, and anything else with a feed.
func newThrottler(t *testing.T, o Options) (*rig, *atomic.Int32) {
	requests := new(atomic.Int32)
	return newRig(t, o, func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		code, seconds, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
		status, err := strconv.Atoi(code)
		switch {
		case req.URL.Query().Has("to"):
			http.Redirect(w, req, req.URL.Query().Get("to"), http.StatusFound)
		case err == nil:
			w.Header().Set("Retry-After", seconds)
			w.WriteHeader(status)
		default:
			fmt.Fprint(w, rssOf("a"))
		}
	}), requests
}

func TestWhatAnAnswerHolds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		feed         model.Feed
		itself, a, b time.Duration // the hold on the feed, and on others of a.test and b.test
	}{
		"429":              {model.Feed{URL: "https://a.test/429/90"}, 90 * time.Second, 90 * time.Second, 0},
		"503":              {model.Feed{URL: "https://a.test/503/90"}, 90 * time.Second, 90 * time.Second, 0},
		"429 and zero":     {model.Feed{URL: "https://a.test/429/0"}, time.Minute, time.Minute, 0},
		"503 and no time":  {model.Feed{URL: "https://a.test/503/"}, 0, 0, 0},
		"another status":   {model.Feed{URL: "https://a.test/404/90"}, 0, 0, 0},
		"after a redirect": {model.Feed{URL: "https://a.test/?to=https://b.test/503/3600"}, time.Hour, 0, time.Hour},
		"a password":       {model.Feed{URL: "https://a.test/429/3600", Password: "p"}, time.Hour, 0, 0},
		"one in the URL":   {model.Feed{URL: "https://ann:p@a.test/429/3600"}, time.Hour, 0, 0},
		"a header":         {model.Feed{URL: "https://a.test/429/3600", Headers: map[string]string{"X-Key": "k"}}, time.Hour, 0, 0},
		"a password that was not sent": {
			model.Feed{URL: "https://a.test/?to=https://b.test/429/3600", Password: "p"}, time.Hour, 0, time.Hour,
		},
	} {
		for _, preview := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", preview ", preview), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r, _ := newThrottler(t, Options{})
					expectHold := func(id int64, want time.Duration, otherwise Outcome) {
						t.Helper()
						equal(t, "hold", max(time.Until(r.HeldUntil(r.info(id))), 0), want)
						if want > 0 {
							otherwise = Held
						}
						r.expect(id, otherwise)
					}
					a, b := r.add(model.Feed{URL: "https://www.a.test/"}), r.add(model.Feed{URL: "https://www.b.test/"})
					if preview {
						_, err := r.Preview(t.Context(), c.feed)
						contains(t, err, "the server answered")
						equal(t, "logged", strings.Contains(r.logs.take(), "asked for a pause"), c.a+c.b > 0)
					} else {
						id := r.add(c.feed)
						r.expect(id, Failed)
						equal(t, "logged", strings.Contains(r.logs.take(), "asked for a pause"), c.itself > 0)
						if c.itself > time.Minute {
							r.restart()
							check(t, r.Poll(t.Context(), Request{}, nil))
						}
						expectHold(id, c.itself, Failed)
					}
					expectHold(a, c.a, Changed)
					expectHold(b, c.b, Changed)
				})
			})
		}
	}
}

func TestAPreviewTellsOfThePauseThatItMet(t *testing.T) {
	r, _ := newThrottler(t, Options{})
	_, err := r.Preview(t.Context(), model.Feed{URL: "https://a.test/503/3600"})
	contains(t, err, "503 Service Unavailable, and asked for a pause")
}

func TestRetryAfterZeroStopsTheSitesOtherFeeds(t *testing.T) {
	r, requests := newThrottler(t, Options{PerHost: 1})
	ids := r.addMany(40, "https://%d.a.test/429/0", "")
	check(t, r.Poll(t.Context(), Request{FeedIDs: ids}, nil))
	equal(t, "requests", requests.Load(), 1)
	r.restart()
	r.expect(ids[1], Failed)
}

func TestHoldIsStoredWithEachFeedThatItStops(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, requests := newThrottler(t, Options{Schedule: "TZ=UTC @daily"})
		_, err := r.Preview(t.Context(), model.Feed{URL: "https://a.test/503/3600"})
		contains(t, err, "503")
		id := r.add(model.Feed{URL: "https://a.test/"})
		stop := r.run()
		synctest.Wait()
		stop()

		r.restart()
		equal(t, "held, by the store alone", time.Until(r.HeldUntil(r.info(id))), time.Hour)
		equal(t, "failures", r.info(id).Status.Failures, 0)
		r.run()
		time.Sleep(time.Hour - time.Second)
		equal(t, "requests while held", requests.Load(), 1)
		time.Sleep(2 * time.Second)
		equal(t, "requests afterwards", requests.Load(), 2)
		equal(t, "held", r.HeldUntil(r.info(id)), time.Time{})
	})
}

func TestARequestedPollOfAFailingFeedIsMadeUpAfterAHold(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, requests := newThrottler(t, Options{Schedule: "TZ=UTC @daily"})
		id := r.add(model.Feed{URL: "https://a.test/500/"})
		r.expect(id, Failed)
		r.run()
		_, err := r.Preview(t.Context(), model.Feed{URL: "https://a.test/503/3600"})
		contains(t, err, "503")
		r.expect(id, Held)

		time.Sleep(time.Hour - time.Second)
		equal(t, "requests while held", requests.Load(), 2)
		time.Sleep(time.Hour)
		equal(t, "requests afterwards", requests.Load(), 3)
	})
}

func TestHoldOfTheFirstReleaseIsKept(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, _ := newThrottler(t, Options{})
		id, sibling := r.add(model.Feed{URL: "https://a.test/x"}), r.add(model.Feed{URL: "https://a.test/y"})
		old := note{access: accessHash(new(r.info(id).Feed)), oldHold: time.Hour}
		check(t, r.store.RecordPoll(model.Poll{FeedID: id, Status: model.FeedStatus{LastPollAt: time.Now(), Fetch: old.pack()}}))
		equal(t, "outcomes", r.outcomes(sibling, id), []Outcome{Held, Held})
		r.restart()
		r.run()
		synctest.Wait()
		r.expect(r.add(model.Feed{URL: "https://a.test/z"}), Held)
		time.Sleep(time.Hour + time.Minute)
		equal(t, "entries", r.info(sibling).Status.Entries, 1)
	})
}

// newRationer allows five requests between two calls of refill. Its first broken
// feeds always answer 500.
func newRationer(t *testing.T, refusal, broken int) (r *rig, ids []int64, refill func()) {
	var requests atomic.Int32
	r = newRig(t, Options{PerHost: 1, Schedule: "1m"}, func(w http.ResponseWriter, req *http.Request) {
		time.Sleep(time.Millisecond)
		n, _ := strconv.Atoi(req.URL.Path[1:])
		switch {
		case requests.Add(1) > 5:
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(refusal)
		case n < broken:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			fmt.Fprint(w, rssOf("a"))
		}
	})
	return r, r.addMany(12, "https://a.test/%d", ""), func() { requests.Store(0) }
}

func TestRationedSiteGetsRoundToEveryFeed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ refusal, broken, runs int }{{429, 0, 3}, {403, 0, 3}, {403, 5, 12}} {
		synctest.Test(t, func(t *testing.T) {
			r, ids, refill := newRationer(t, c.refusal, c.broken)
			for round := range long.Or(1, 3) {
				read := map[int64]bool{}
				for range c.runs {
					check(t, r.Poll(t.Context(), Request{FeedIDs: ids}, func(result Result) {
						if result.Err == nil {
							read[result.FeedID] = true
						}
					}))
					time.Sleep(time.Hour)
					r.restart()
					refill()
				}
				equal(t, fmt.Sprint("feeds read in round ", round, " of ", c), len(read), len(ids)-c.broken)
			}
		})
	}
}

func TestAfterAHoldTheLongestWaitingGoFirst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, ids, refill := newRationer(t, http.StatusTooManyRequests, 0)
		r.run()
		for range 3 {
			time.Sleep(9 * time.Minute)
			refill()
			time.Sleep(time.Minute)
		}
		for _, id := range ids {
			equal(t, fmt.Sprint("feed ", id, " was never read"), r.info(id).Status.BaselineAt.IsZero(), false)
		}
	})
}
