package backend

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeWritesTakeTurnsAndSmallOnesDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Writer[string]
		var commits [][]string
		w.Start(Work[string]{SaveUnchanged: func() {}, Commit: func(group []Write[string]) {
			time.Sleep(time.Second)
			var ops []string
			for _, write := range group {
				ops = append(ops, write.Op)
				write.Result <- nil
			}
			commits = append(commits, ops)
		}})
		submit := func(op string, userID, weight int64) {
			go w.SubmitInTurn(weight, func() (int64, error) { return userID, nil }, op) //nolint:errcheck // Every commit succeeds.
			synctest.Wait()
		}
		for range 10 {
			submit("ann's", 1, groupWeight)
		}
		submit("bob's large", 2, groupWeight)
		submit("bob's small", 2, lightWeight)
		time.Sleep(time.Minute)
		w.Stop()

		for op, latest := range map[string]int{"bob's small": 1, "bob's large": 3} {
			if i := slices.IndexFunc(commits, func(ops []string) bool { return slices.Contains(ops, op) }); i < 0 || i > latest {
				t.Errorf("%s is in commit %d of %q", op, i, commits)
			}
		}
		if len(commits) < 11 {
			t.Errorf("large writes share a commit: %q", commits)
		}
	})
}
