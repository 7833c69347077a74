package notifier

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/store/model"
)

// backlogs runs a [fanOut] for each user who has a backlog, and whose slot this node has.
type backlogs struct {
	*Notifier
	tookSlots chan struct{}
	lookedAt  atomic.Pointer[time.Time] // when it last asked the store who has a backlog

	mu    sync.Mutex
	slots []*backlogSlot // nil where another node has it
}

// A backlogSlot is the fan-outs under one lease. The mutex of its [backlogs] guards the maps.
type backlogSlot struct {
	lease   *lease.Lease
	running sync.WaitGroup
	fanOuts map[int64]*fanOut // by user
	woken   map[int64]bool    // the users whose backlog may have grown since their fan-out read it
}

// keepFanningOut follows the events of this node's share of the users until ctx ends.
func (n *Notifier) keepFanningOut(ctx context.Context) {
	b := &backlogs{Notifier: n, tookSlots: make(chan struct{}, 1), slots: make([]*backlogSlot, lease.FanOut.SlotsIn(n.leases))}
	b.lookedAt.Store(new(time.Now()))
	n.backlogs.Store(b)
	defer n.backlogs.Store(nil)
	events, users := n.store.Watch(model.TopicEvents), n.store.Watch(model.TopicUsers)
	defer events.Close()
	defer users.Close()

	var keeping sync.WaitGroup
	defer keeping.Wait()
	keeping.Go(func() { lease.Keep(ctx, n.leases, lease.FanOut, n.log(), b.take) })

	look := time.NewTimer(lane.LongestSleep)
	defer look.Stop()
	var pause time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case <-events.C:
			b.wake(events.Take())
			continue
		case <-users.C: // One may have been enabled again.
			b.wake(users.Take())
			continue
		case <-b.tookSlots:
		case <-look.C:
		}
		pause = n.pauseAfter(pause, b.wakeAll())
		look.Reset(cmp.Or(pause, lane.LongestSleep))
	}
}

// pauseAfter returns how long to wait after a try at fanning out, given the wait before it, or zero
// if it worked. It logs when trouble begins and ends. A failure leaves the events where they were.
func (n *Notifier) pauseAfter(before time.Duration, err error, about ...any) time.Duration {
	switch {
	case err == nil && before != 0:
		n.log().Info("events are being queued again", about...)
	case err != nil && before == 0:
		n.log().Error("new events are kept, and will be queued later", append(about, "error", err)...)
	}
	if err == nil {
		return 0
	}
	return lane.BackOff(before)
}

// take starts on newly taken slots. Each is given back only when its fan-outs have ended.
func (b *backlogs) take(taken []*lease.Lease) {
	for _, l := range taken {
		slot := &backlogSlot{lease: l, fanOuts: map[int64]*fanOut{}, woken: map[int64]bool{}}
		b.setSlot(l.Slot, slot)
		l.ReleaseAfter(func() {
			b.setSlot(l.Slot, nil)
			slot.running.Wait()
		})
	}
	select {
	case b.tookSlots <- struct{}{}:
	default:
	}
}

func (b *backlogs) setSlot(i int, slot *backlogSlot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.slots[i] = slot
}

func (b *backlogs) wakeAll() error {
	users, err := b.store.BacklogUsers()
	b.lookedAt.Store(new(time.Now()))
	b.wake(users)
	return err
}

// wake has the backlogs fanned out of those users whose slots this node has.
func (b *backlogs) wake(users []int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, userID := range users {
		slot := b.slots[lease.SlotOf(uint64(userID), len(b.slots))]
		if slot == nil {
			continue
		}
		slot.woken[userID] = true
		if slot.fanOuts[userID] == nil {
			f := b.newFanOut(userID, patience{})
			slot.fanOuts[userID] = f
			f.start(&slot.running, func() { b.run(slot, f) })
		}
	}
}

// start calls run on a goroutine, once f has the memory to begin.
func (f *fanOut) start(running *sync.WaitGroup, run func()) {
	running.Add(1)
	granted := func() {
		defer running.Done()
		defer f.memory.Release()
		run()
	}
	if f.memory.Ask(leastBytes, granted) {
		go granted()
	}
}

func (b *backlogs) run(slot *backlogSlot, f *fanOut) {
	var pause time.Duration
	for b.goesOn(slot, f.user, pause != 0) {
		err := f.catchUp(slot.lease)
		if slot.lease.Err() != nil {
			return
		}
		if pause = b.pauseAfter(pause, err, "user_id", f.user); pause == 0 {
			continue
		}
		select {
		case <-slot.lease.Done():
		case <-time.After(pause):
		}
	}
}

// goesOn reports whether a user's fan-out has more to do, and otherwise forgets it.
func (b *backlogs) goesOn(slot *backlogSlot, userID int64, hasFailed bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slot.woken[userID] && !hasFailed {
		delete(slot.fanOuts, userID)
		return false
	}
	delete(slot.woken, userID)
	return true
}

// waitingSince returns when the longest wait for the store began.
func (b *backlogs) waitingSince() time.Time {
	since := *b.lookedAt.Load()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, slot := range b.slots {
		if slot == nil {
			continue
		}
		for _, f := range slot.fanOuts {
			if saving := f.savingSince.Load(); saving != nil && saving.Before(since) {
				since = *saving
			}
		}
	}
	return since
}

// fanOutOnce fans out the backlogs of the slots that no other node has. It
// reports whether it has left any because the patience was over.
func (n *Notifier) fanOutOnce(ctx context.Context, p patience) (leftSome bool, _ error) {
	users, err := n.store.BacklogUsers()
	if err != nil {
		return false, fmt.Errorf("fanning out: %w", err)
	}
	if len(users) == 0 {
		return false, nil
	}
	leases, giveBack, err := lease.Borrow(ctx, n.leases, lease.FanOut, n.log())
	if err != nil {
		return false, err
	}
	defer giveBack()

	var running sync.WaitGroup
	var left atomic.Bool
	errs := make([]error, len(users))
	for i, userID := range users {
		held := leases[lease.SlotOf(uint64(userID), len(leases))]
		if held == nil {
			continue
		}
		f := n.newFanOut(userID, p)
		f.start(&running, func() {
			errs[i] = f.catchUp(held)
			if f.isOutOfTime() {
				left.Store(true)
			}
		})
	}
	running.Wait()
	return left.Load(), cmp.Or(errs...)
}
