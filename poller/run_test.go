package poller

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

// A farm is a rig that notes each request. Hosts named "hang" never answer, and
// those named "busy" take 100 ms.
type farm struct {
	*rig
	mu       sync.Mutex
	requests []time.Time
	inFlight map[string]int // by site, by URL, and under "" in all
	most     map[string]int
}

func newFarm(t *testing.T, o Options) *farm {
	f := &farm{inFlight: map[string]int{}, most: map[string]int{}}
	count := func(req *http.Request, delta int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, key := range []string{"", weburl.Site(req.URL), req.URL.String()} {
			f.inFlight[key] += delta
			f.most[key] = max(f.most[key], f.inFlight[key])
		}
		if delta > 0 && !strings.HasPrefix(req.URL.Host, "hang") {
			f.requests = append(f.requests, time.Now())
		}
	}
	f.rig = newRig(t, o, func(w http.ResponseWriter, req *http.Request) {
		count(req, 1)
		defer count(req, -1)
		switch {
		case strings.HasPrefix(req.URL.Host, "hang"):
			<-req.Context().Done()
		case strings.HasPrefix(req.URL.Host, "busy"):
			time.Sleep(100 * time.Millisecond)
		case req.URL.Query().Has("to"):
			http.Redirect(w, req, req.URL.Query().Get("to"), http.StatusFound)
		case req.URL.Path == "/limited":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		case req.URL.Path == "/gone":
			w.WriteHeader(http.StatusGone)
		}
		fmt.Fprint(w, rssOf("a"))
	})
	return f
}

// during lets time pass, and returns when requests came since the last call,
// counted from this one.
func (f *farm) during(d time.Duration) (at []time.Duration) {
	start := time.Now()
	time.Sleep(d)
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.requests {
		at = append(at, t.Sub(start))
	}
	f.requests = nil
	return at
}

// peak returns the most requests in flight at once since the last call.
func (f *farm) peak(key string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer delete(f.most, key)
	return f.most[key]
}

func TestRunFollowsTheStore(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "TZ=UTC */20 * * * *"})
		f.run()
		f.during(time.Minute)
		id := f.add(model.Feed{URL: "https://a.test/"})
		equal(t, "a new feed", f.during(44*time.Minute), []time.Duration{0, 19 * time.Minute, 39 * time.Minute})
		equal(t, "next poll", time.Until(f.NextPoll(f.info(id))), 15*time.Minute)

		f.edit(id, func(f *model.Feed) { f.Schedule = "CRON_TZ=Asia/Kolkata 20 * * * *" })
		equal(t, "its own schedule", f.during(time.Hour), []time.Duration{5 * time.Minute})
		f.edit(id, func(f *model.Feed) { f.Paused = true })
		equal(t, "paused", f.during(3*time.Hour), nil)
		f.edit(id, func(f *model.Feed) { f.Paused = false })
		equal(t, "resumed", f.during(time.Minute), []time.Duration{0})
		f.edit(id, func(f *model.Feed) { f.Password = "right" })
		equal(t, "new credentials", f.during(time.Minute), []time.Duration{0})
		f.edit(id, func(f *model.Feed) { f.URL = "https://b.test/gone" })
		equal(t, "gone", f.during(3*time.Hour), []time.Duration{0})
		check(t, f.store.RemoveFeed(id, nil))
		f.during(time.Second)
		f.Poller.mu.Lock()
		defer f.Poller.mu.Unlock()
		equal(t, "feeds kept", len(f.feeds), 0)
	})
}

func TestAgendaOrder(t *testing.T) {
	r := newRig(t, Options{}, nil)
	at := func(seconds int64) time.Time { return time.Unix(1_800_000_000+seconds, 0) }
	feeds := map[string]*trackedFeed{}
	names := []string{"moved", "late", "removed", "recent", "starved"}
	for i, name := range names {
		feeds[name] = &trackedFeed{id: int64(i)}
		r.list(feeds[name], at(2), at(0))
	}
	r.list(feeds["moved"], at(1), at(0))
	r.list(feeds["late"], at(3), at(0))
	r.list(feeds["starved"], at(2), at(-100))
	r.unlist(feeds["removed"])
	r.unlist(feeds["removed"])
	var order []string
	for _, f := range r.agenda.Items() {
		r.unlist(f)
		_, listed := r.agenda.Get(f)
		equal(t, "listed after its removal", listed || f.due != 0, false)
		order = append(order, names[f.id])
	}
	equal(t, "order", strings.Join(order, " "), "moved starved recent late")
}

func TestConfigureWhileRunning(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "TZ=UTC @daily"})
		id := f.add(model.Feed{URL: "https://a.test/"})
		stop := f.run()
		f.during(time.Second)
		check(t, f.Configure(Options{Schedule: "TZ=UTC @hourly", Logger: f.options.Logger}))
		equal(t, "next poll", time.Until(f.NextPoll(f.info(id))), time.Hour-time.Second)
		contains(t, f.Run(t.Context()), "running already")
		stop()
	})
}

func TestRestart(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const feeds = 50
		f := newFarm(t, Options{})
		check(t, f.Poll(t.Context(), Request{FeedIDs: f.addMany(feeds, "https://%d.test/", "10m")}, nil))
		stop := f.run()
		f.during(11 * time.Minute)

		polls := 0
		for range 10 {
			stop()
			f.restart()
			stop = f.run()
			polls += len(f.during(time.Minute))
		}
		equal(t, "polls in one interval with ten restarts", polls, feeds)

		stop()
		time.Sleep(5 * time.Hour)
		f.restart()
		f.run()
		expectSpread(t, f.during(5*time.Second), feeds)
	})
}

// expectSpread checks that each of n feeds made up for lost time once, and few at a time.
func expectSpread(t *testing.T, at []time.Duration, n int) {
	t.Helper()
	equal(t, "polls", len(at), n)
	if distinct := len(slices.Compact(at)); distinct < n/4 {
		t.Fatalf("%d polls at only %d moments", n, distinct)
	}
}

func TestClockJumps(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const feeds = 50
		f := newFarm(t, Options{})
		f.addMany(feeds, "https://%d.test/", "TZ=UTC @hourly")
		f.run()
		f.during(10 * time.Minute)

		f.jumpClock(1000 * time.Hour) // as after sleep, no timer has noticed
		expectSpread(t, f.during(time.Minute), feeds)
		equal(t, "polls in the hour after", len(f.during(time.Hour)), feeds)

		f.jumpClock(-5000 * time.Hour)
		equal(t, "polls just after going back", f.during(time.Minute), nil)
		equal(t, "polls in the two hours after", len(f.during(2*time.Hour)), 2*feeds)
		equal(t, "events", f.announced(), nil)
		equal(t, "stalled", f.Stalled(), false)
	})
}

func TestScheduledPollsWaitOutAHold(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "1m"})
		f.addMany(5, "https://%d.a.test/", "")
		f.run()
		f.during(time.Second)
		limited := f.add(model.Feed{URL: "https://a.test/limited"})
		f.during(0)
		f.edit(limited, func(f *model.Feed) { f.Paused = true })
		equal(t, "polls while held", f.during(time.Hour-time.Millisecond), nil)
		if polls := len(f.during(time.Second)); polls != 5 {
			t.Errorf("%d polls after the hold", polls)
		}
	})
}

func TestLimitsForASiteAndAFeed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{PerHost: 3})
		ids := f.addMany(20, "https://busy%d.example.co.uk/", "")
		f.run()
		results := 0
		check(t, f.Poll(t.Context(), Request{FeedIDs: slices.Concat(ids[:1], ids[:1], ids)}, func(Result) { results++ }))
		equal(t, "results", results, 22)
		equal(t, "at once to the site", f.peak("example.co.uk"), 3)
		equal(t, "at once for a feed", f.peak(f.info(ids[0]).URL), 1)
	})
}

func TestRedirectsKeepToTheLimitsOfTheirTarget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Timeout: 200 * time.Millisecond}) // shorter than the wait for a turn
		check(t, f.Poll(t.Context(), Request{FeedIDs: f.addMany(20, "https://%d.test/?to=https://busy.test/", "")}, func(r Result) { check(t, r.Err) }))
		equal(t, "at once", f.peak("busy.test"), 2)

		f.expect(f.add(model.Feed{URL: "https://a.test/?to=https://host.test/limited"}), Failed)
		contains(t, f.expect(f.add(model.Feed{URL: "https://b.test/?to=https://host.test/"}), Held).Err, "host.test asked")

		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		contains(t, f.Poll(ctx, Request{FeedIDs: f.addMany(5, "https://%d.test/?to=https://hang.test/", "")}, nil), "deadline")
	})
}

func TestOnPollHearsOfLag(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		results := make(chan Result, 2)
		f := newFarm(t, Options{PerHost: 1, OnPoll: func(r Result) { results <- r }})
		f.addMany(2, "https://busy.test/%d", "")
		f.run()
		equal(t, "lags", []time.Duration{(<-results).Lag, (<-results).Lag}, []time.Duration{0, 100 * time.Millisecond})
	})
}

func TestFirstPollsArePaced(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{})
		f.addMany(2*sites.MaxActive, "https://busy%d.test/", "")
		f.run()
		equal(t, "polls", len(f.during(time.Second)), 2*sites.MaxActive)
		equal(t, "at once", f.peak(""), sites.MaxActive/2-1)
	})
}

func TestSlowSitesStarveNobody(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "30s"})
		f.addMany(sites.MaxTasks+100, "https://hang%d.test/", "")
		stop := f.run()
		f.during(70 * time.Second) // each has shown itself slow
		if peak := f.peak(""); peak < sites.MaxTasks/2-20 {
			t.Errorf("only %d first requests were made at once", peak)
		}
		for i := range 10 {
			f.add(model.Feed{URL: fmt.Sprintf("https://quick%d.test/", i)})
			if at := f.during(time.Second); len(at) == 0 || at[0] > sites.SlowAfter {
				t.Fatalf("a quick site was polled after %v", at)
			}
		}
		if peak := f.peak(""); peak > sites.MaxTasks*2/3 {
			t.Errorf("%d requests at once leave too little room", peak)
		}
		start := time.Now()
		stop()
		equal(t, "time to stop", time.Since(start), 0)
	})
}

// A stuckLog blocks each write until it is closed.
type stuckLog chan struct{}

func (l stuckLog) Write(p []byte) (int, error) {
	<-l
	return len(p), nil
}

func TestStalled(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f, stuck := newFarm(t, Options{}), make(stuckLog)
		id := f.add(model.Feed{URL: "https://a.test/", Schedule: "7d"})
		f.expect(id, Changed)
		f.settings.Load().Logger = slog.New(slog.NewTextHandler(stuck, nil))
		stop := f.run()
		f.during(time.Hour)
		equal(t, "idle", f.Stalled(), false)

		// Run logs that this schedule is wrong.
		f.edit(id, func(f *model.Feed) { f.Schedule = "often" })
		f.during(stallAfter + time.Second)
		equal(t, "stuck", f.Stalled(), true)
		close(stuck)
		stop()
		f.during(time.Hour)
		equal(t, "stopped", f.Stalled(), false)
	})
}
