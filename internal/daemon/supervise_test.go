package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestWatchdogIsFedOnlyWhileThereIsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			mu               sync.Mutex
			poller, notifier bool
			writer           model.Condition
			told, logged     []string
		)
		locked := func(f func()) { mu.Lock(); defer mu.Unlock(); f() }
		stall := func() (err error) {
			locked(func() { err = stallOf(poller, notifier, writer, time.Now()) })
			return err
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go supervisor{
			watchdog: 30 * time.Second, stall: stall, status: func() string { return "" },
			health: func() (err error) {
				locked(func() { err = writer.Err })
				return errors.Join(stall(), err)
			},
			tell:    func(state string) { locked(func() { told = append(told, state) }) },
			changed: func(problem error) { locked(func() { logged = append(logged, fmt.Sprint(problem)) }) },
		}.run(ctx)

		for _, step := range []struct {
			name   string
			change func()
			fed    bool
		}{
			{"all well", func() {}, true},
			{"poller stalled", func() { poller = true }, false},
			{"notifier stalled", func() { poller, notifier = false, true }, false},
			{"commit under way", func() { notifier, writer.BusySince = false, time.Now() }, true},
			{"commit stuck", func() { writer.BusySince = time.Now().Add(-longestCommit) }, false},
			{"disk full", func() { writer = model.Condition{Err: errors.New("full")} }, true},
			{"room again", func() { writer.Err = nil }, true},
		} {
			locked(func() { told = nil; step.change() })
			time.Sleep(15 * time.Second)
			synctest.Wait()
			locked(func() {
				if fed := slices.Contains(told, "WATCHDOG=1"); fed != step.fed {
					t.Errorf("%s: fed = %v", step.name, fed)
				}
			})
		}
		want := []string{"the poller has stalled", "<nil>", "a commit has taken more than a minute; check the disk", "<nil>"}
		if !slices.Equal(logged, want) {
			t.Errorf("logged %q", logged)
		}
	})
}
