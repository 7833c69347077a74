package lease

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestConsecutiveKeysAreSpreadEvenly(t *testing.T) {
	counts := make([]int, 256)
	for key := range uint64(100 * 256) {
		counts[SlotOf(key, 256)]++
	}
	if slices.Min(counts) < 97 || slices.Max(counts) > 103 {
		t.Errorf("slots have from %d to %d keys, want about 100", slices.Min(counts), slices.Max(counts))
	}
	// Two releases that disagreed would run one lane twice during an upgrade.
	if got := []int{SlotOf(1, 256), SlotOf(2, 256), SlotOf(2, 1)}; !slices.Equal(got, []int{158, 60, 0}) {
		t.Errorf("slots have moved: %v", got)
	}
}

func TestAnyDivisionEvensOutInTwoRounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	for range 500 {
		slots, members := []int{1, 256}[random.IntN(2)], 1+random.IntN(300)
		has := make([][]int, members+1) // the last are free
		for slot := range slots {
			owner := random.IntN(1 + random.IntN(members+1))
			has[owner] = append(has[owner], slot)
		}
		free := &has[members]
		for _, place := range slices.Concat(random.Perm(members), random.Perm(members)) {
			take, surplus := balance(slots, Census{members, place, len(*free)}, has[place])
			has[place] = slices.DeleteFunc(has[place], func(slot int) bool { return slices.Contains(surplus, slot) })
			has[place] = append(has[place], (*free)[:take]...)
			*free = append((*free)[take:], surplus...)
		}
		if len(*free) > 0 || len(has[0])-len(has[members-1]) > 1 || len(has[0]) == 0 {
			t.Fatalf("%d slots among %d members: %v", slots, members, has)
		}
	}
}

// A loneTable gives its one slot to whoever asks, except during an outage.
type loneTable struct {
	Table
	downFrom, downUntil time.Time
	epoch               int64
	isTaken             bool
}

func (l *loneTable) fault() error {
	if now := time.Now(); now.After(l.downFrom) && now.Before(l.downUntil) {
		return errors.New("unreachable")
	}
	return nil
}

func (l *loneTable) Census(context.Context, Kind) (Census, error) {
	if l.isTaken {
		return Census{Members: 1}, l.fault()
	}
	return Census{Members: 1, Free: 1}, l.fault()
}

func (l *loneTable) Renew(_ context.Context, _ Kind, r Request) (Holding, error) {
	if err := l.fault(); err != nil {
		return Holding{}, err
	}
	l.isTaken = l.isTaken && r.GiveBack[0] != l.epoch
	if r.Take > 0 && !l.isTaken {
		l.isTaken = true
		l.epoch++
	}
	h := Holding{Term: 30 * time.Second}
	if l.isTaken {
		h.Epochs = map[int]int64{0: l.epoch}
	}
	return h, nil
}

// keepDuring runs test beside a keeper whose table fails for a while after its first renewal.
func keepDuring(t *testing.T, outage time.Duration, test func(t *testing.T, leases <-chan *Lease)) {
	synctest.Test(t, func(t *testing.T) {
		table := &loneTable{downFrom: time.Now(), downUntil: time.Now().Add(outage)}
		leases, ended := make(chan *Lease, 9), make(chan struct{})
		go func() {
			defer close(ended)
			KeepOne(t.Context(), table, FanOut, slog.New(slog.DiscardHandler), func(ctx context.Context) { leases <- From(ctx) })
		}()
		t.Cleanup(func() {
			<-ended
			if table.isTaken {
				t.Error("the slot was not given back")
			}
		})
		test(t, leases)
	})
}

func TestARequestMayLastLongerThanATerm(t *testing.T) {
	keepDuring(t, 0, func(t *testing.T, leases <-chan *Lease) {
		request := ForRequests(<-leases)
		time.Sleep(time.Hour)
		if request.Err() != nil {
			t.Error("it was cut off although the lease was renewed")
		}
	})
}

func TestNoRequestBeginsWhileARenewalIsOverdue(t *testing.T) {
	keepDuring(t, 20*time.Second, func(t *testing.T, leases <-chan *Lease) {
		l, began := <-leases, time.Now()
		time.Sleep(16 * time.Second)
		err := l.Await()
		if waited := time.Since(began); err != nil || waited.Truncate(checkEvery) != 20*time.Second || l.Err() != nil {
			t.Errorf("it went on after %v with %v; want the same lease, when the outage ends", waited, err)
		}
	})
}

func TestRequestsEndBeforeAnotherNodeCanBegin(t *testing.T) {
	keepDuring(t, time.Minute, func(t *testing.T, leases <-chan *Lease) {
		l, began := <-leases, time.Now()
		<-ForRequests(l).Done()
		if lasted := time.Since(began); lasted != 29*time.Second || l.Err() == nil || l.Await() == nil {
			t.Errorf("the request was cut off after %v, and the lease says %v", lasted, l.Err())
		}
		if next := <-leases; next.Epoch() == l.Epoch() || next.Await() != nil || !l.Expired() {
			t.Error("want the work to go on under a new lease only")
		}
	})
}
