package sites

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestNames(t *testing.T) {
	for host, want := range map[string]string{
		"News.Example.co.uk.:8443": "example.co.uk", "ann.github.io": "ann.github.io", "www.Bücher.test": "xn--bcher-kva.test",
		"127.1.0.1:81": "127.1.0.1", "[::1]": "::1", "intranet": "intranet",
	} {
		if got := Name(&url.URL{Host: host}); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}

func TestWaitingTasksHaveNoGoroutineAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(1, 100)
		release, _ := l.Acquire(t.Context(), &url.URL{Host: "a.test"})
		before := runtime.NumGoroutine()
		var order []int
		for i := range 1000 {
			l.Go(t.Context(), "a.test", i >= 998, func(context.Context) { order = append(order, i) })
		}
		if more := runtime.NumGoroutine() - before; more > 10 {
			t.Errorf("%d more goroutines", more)
		}
		release()
		release()
		synctest.Wait()
		if len(order) != 1000 || order[0] != 998 || order[1] != 999 || !slices.IsSorted(order[2:]) {
			t.Errorf("got %v", order)
		}
	})
}

func TestHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, now := New(1, 100), time.Now()
		l.Hold(1, Hold{Site: "a.test", From: now, Until: now.Add(time.Hour)})
		l.Hold(1, Hold{Site: "a.test", From: now, Until: now.Add(time.Second)})
		l.Hold(1, Hold{Site: "b.test", From: now.Add(time.Hour), Until: now.Add(2 * time.Hour)}) // the clock was set back
		for _, c := range []struct {
			wait time.Duration
			user int64
			site string
			held bool
		}{{0, 1, "b.test", false}, {time.Minute, 1, "a.test", true}, {0, 2, "a.test", false}, {time.Hour, 1, "a.test", false}} {
			time.Sleep(c.wait)
			release, _ := l.Acquire(t.Context(), &url.URL{Host: c.site})
			if _, held := l.HoldOn(c.user, c.site); held != c.held {
				t.Errorf("%+v: got %v", c, held)
			}
			release()
		}
		if len(l.holds)+len(l.sites) > 0 {
			t.Errorf("%d holds and %d sites are kept", len(l.holds), len(l.sites))
		}
	})
}

// Tasks and plain callers make chains of requests among a few sites, and some give up.
func TestLimitsHoldAndNothingIsLeft(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			const perSite, maxTasks = 2, 6
			l, random := New(perSite, maxTasks), rand.New(rand.NewPCG(seed, 0))
			var mu sync.Mutex
			inFlight := map[string]int{}
			count := func(key string, delta, limit int) {
				mu.Lock()
				defer mu.Unlock()
				inFlight[key] += delta
				if inFlight[key] > limit {
					t.Errorf("seed %d: %d at once for %s", seed, inFlight[key], key)
				}
			}
			site := func() string { return fmt.Sprint(random.IntN(5), ".test") }

			var patient sync.WaitGroup
			for range 200 {
				chain := []string{site(), site(), site()}[:random.IntN(4)]
				takes := time.Duration(random.IntN(900)) * time.Millisecond
				ctx, done := t.Context(), patient.Done
				if random.IntN(4) == 0 {
					ctx, done = context.WithTimeout(ctx, time.Duration(random.IntN(20))*time.Second)
				} else {
					patient.Add(1)
				}
				run := func(ctx context.Context) {
					defer done()
					for _, host := range chain {
						release, err := l.Acquire(ctx, &url.URL{Host: host})
						if err != nil {
							return
						}
						count(host, 1, perSite)
						time.Sleep(takes)
						count(host, -1, perSite)
						release()
					}
				}
				if random.IntN(10) == 0 {
					go run(ctx)
					continue
				}
				l.Go(ctx, site(), random.IntN(5) == 0, func(ctx context.Context) {
					count("tasks", 1, maxTasks)
					defer count("tasks", -1, maxTasks)
					run(ctx)
				})
			}
			patient.Wait()
			time.Sleep(time.Minute)
			l.mu.Lock()
			defer l.mu.Unlock()
			if left := len(l.sites) + l.running + l.stalled + l.fastLine.Len() + l.slowLine.Len(); left != 0 {
				t.Errorf("seed %d: %d records are left", seed, left)
			}
		})
	}
}
