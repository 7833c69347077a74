package sites

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitingTasksHaveNoGoroutineAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(1, 100)
		slot, _ := l.Acquire(t.Context(), 1, "a.test")
		before := runtime.NumGoroutine()
		var order []int
		for i := range 1000 {
			l.Go(t.Context(), 1, "a.test", i >= 998, func(context.Context) { order = append(order, i) })
		}
		if more := runtime.NumGoroutine() - before; more > 10 {
			t.Errorf("%d more goroutines", more)
		}
		slot.Release()
		slot.Release()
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
			slot, _ := l.Acquire(t.Context(), 1, c.site)
			if _, held := l.HoldOn(c.user, c.site); held != c.held {
				t.Errorf("%+v: got %v", c, held)
			}
			slot.Release()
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
				user, stepsAside := random.Int64N(3), random.IntN(4) == 0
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
						slot, err := l.Acquire(ctx, user, host)
						if err != nil {
							return
						}
						if stepsAside && slot.Aside(ctx, func() error { time.Sleep(takes); return nil }) != nil {
							slot.Release()
							return
						}
						count(host, 1, perSite)
						time.Sleep(takes)
						count(host, -1, perSite)
						slot.Release()
					}
				}
				if random.IntN(10) == 0 {
					go run(ctx)
					continue
				}
				l.Go(ctx, user, site(), random.IntN(5) == 0, func(ctx context.Context) {
					count("tasks", 1, maxTasks+1)
					defer count("tasks", -1, maxTasks+1)
					run(ctx)
				})
			}
			patient.Wait()
			time.Sleep(time.Minute)
			l.mu.Lock()
			defer l.mu.Unlock()
			if left := len(l.sites) + len(l.queues) + len(l.aside); left != 0 {
				t.Errorf("seed %d: %d records are left", seed, left)
			}
		})
	}
}

// request makes one that takes so long, and says when it began.
func request(ctx context.Context, l *Limiter, user int64, host string, takes time.Duration) time.Time {
	slot, err := l.Acquire(ctx, user, host)
	if err != nil {
		return time.Time{}
	}
	defer slot.Release()
	began := time.Now()
	time.Sleep(takes)
	return began
}

// waitOf returns how long a task of user 2 waits for its request to shared.test.
func waitOf(t *testing.T, l *Limiter) time.Duration {
	asked, began := time.Now(), make(chan time.Time)
	l.Go(t.Context(), 2, "shared.test", false, func(ctx context.Context) { began <- request(ctx, l, 2, "shared.test", 0) })
	return (<-began).Sub(asked)
}

func TestOneUsersTasksDelayAnotherByOneReplyAtMost(t *testing.T) {
	const reply = 400 * time.Millisecond
	for name, c := range map[string]struct {
		sites int
		want  time.Duration
	}{"at the same site": {0, reply}, "at many sites too": {5000, 2 * reply}} {
		synctest.Test(t, func(t *testing.T) {
			l := New(2, 10_000)
			queue := func(host string, urgent bool) {
				l.Go(t.Context(), 1, host, urgent, func(ctx context.Context) { request(ctx, l, 1, host, reply) })
			}
			for i := range 160 {
				queue("shared.test", c.sites == 0 && i%2 == 0)
			}
			for i := range c.sites {
				queue(fmt.Sprint(i, ".test"), false)
			}
			for range 20 {
				time.Sleep(time.Second)
				if waited := waitOf(t, l); waited > c.want {
					t.Fatalf("%s: waited %v", name, waited)
				}
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestARequestThatStepsAsideLetsOnlyOtherUsersIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, resume := New(1, 100), make(chan struct{})
		var started atomic.Int64
		for range 3 {
			l.Go(t.Context(), 1, "shared.test", false, func(ctx context.Context) {
				started.Add(1)
				slot, _ := l.Acquire(ctx, 1, "shared.test")
				defer slot.Release()
				_ = slot.Aside(ctx, func() error { <-resume; return nil })
			})
		}
		synctest.Wait()
		if waited := waitOf(t, l); waited != 0 || started.Load() != 1 {
			t.Errorf("the other user waited %v, and %d tasks have started", waited, started.Load())
		}
		close(resume)
		synctest.Wait()
		if started.Load() != 3 {
			t.Errorf("only %d tasks started in the end", started.Load())
		}
	})
}
