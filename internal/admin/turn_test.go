package admin

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A flood is requests of one user that arrive together, and each need so much for a second.
type flood struct {
	done sync.WaitGroup

	mu                    sync.Mutex
	served, atWork, most  int
	refused               int
	slowestRefusal, waits time.Duration
}

func (f *flood) send(t *testing.T, a *Admin, user int64, requests, bytes int) {
	began := time.Now()
	for range requests {
		f.done.Go(func() {
			c, done, err := a.TakeTurn(t.Context(), Caller{UserID: user})
			defer done()
			if err == nil {
				err = c.Need(bytes)
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.CodeRateLimited && refusal.RetryAfter > 0 {
				f.refused++
				f.slowestRefusal = time.Since(began)
				return
			}
			f.waits += time.Since(began)
			f.atWork++
			f.most = max(f.most, f.atWork)
			f.mu.Unlock()
			time.Sleep(time.Second)
			f.mu.Lock()
			f.atWork--
			f.served++
		})
	}
}

func TestAFloodOfRequestsIsRefusedQuicklyAndDelaysNobodyElse(t *testing.T) {
	for _, bytes := range []int{0, historyMemory, 100 << 20} {
		synctest.Test(t, func(t *testing.T) {
			a := &Admin{requests: turns.New(requestMemory)}
			var ann, bob flood
			ann.send(t, a, 2, 100, bytes)
			synctest.Wait()
			bob.send(t, a, 3, 1, historyMemory)
			ann.done.Wait()
			bob.done.Wait()
			if bob.served != 1 || bob.waits != 0 {
				t.Errorf("%d bytes: the other user's request waited %v, and was served %d times", bytes, bob.waits, bob.served)
			}
			if ann.refused == 0 || ann.slowestRefusal > time.Second || ann.served < 2 || (ann.most-1)*(bytes+workMemory) > requestMemory/2 {
				t.Errorf("%d bytes: %d served, %d at once; %d refused, the last after %v", bytes, ann.served, ann.most, ann.refused, ann.slowestRefusal)
			}
		})
	}
}

func TestAdminsRequestsWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f flood
		f.send(t, &Admin{requests: turns.New(requestMemory)}, model.AdminID, 100, 100<<20)
		f.done.Wait()
		if f.served != 100 || f.most != 1 {
			t.Errorf("%d served, %d at once", f.served, f.most)
		}
	})
}
