package lane

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Limits on the entries' text in the requests in flight, in bytes. Rendering
// and sending take a few times as much memory.
const (
	smallRequest = 32 << 10 // one up to this size is not counted: its connection takes as much
	userBytes    = 16 << 20
	totalBytes   = 48 << 20
)

// A budget bounds the bytes in flight. A user with no large request in flight
// may always start one, so a receiver that hangs delays only its owner's.
type budget struct {
	mu      sync.Mutex
	total   int
	byUser  map[int64]int
	waiting []*reservation // oldest first
}

// A reservation is a request's share of the budget. A nil one stands for a
// request that is too small to count.
type reservation struct {
	budget    *budget
	user      int64
	size      int
	isGranted atomic.Bool
	notify    func() // must not block
}

// reserve returns a reservation, which must be released. notify is called when
// it is granted, which for each user happens in order.
func (b *budget) reserve(user int64, size int, notify func()) *reservation {
	if size <= smallRequest {
		return nil
	}
	r := &reservation{budget: b, user: user, size: size, notify: notify}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byUser == nil {
		b.byUser = map[int64]int{}
	}
	b.waiting = append(b.waiting, r)
	b.grant()
	return r
}

func (b *budget) grant() {
	blocked := map[int64]bool{}
	b.waiting = slices.DeleteFunc(b.waiting, func(r *reservation) bool {
		used := b.byUser[r.user]
		fits := used == 0 || used+r.size <= userBytes && b.total+r.size <= totalBytes
		if blocked[r.user] || !fits {
			blocked[r.user] = true
			return false
		}
		b.byUser[r.user] += r.size
		b.total += r.size
		r.isGranted.Store(true)
		r.notify()
		return true
	})
}

func (r *reservation) granted() bool { return r == nil || r.isGranted.Load() }

func (r *reservation) covers(size int) bool { return r != nil && size <= r.size }

// release gives back what was granted, or ends the wait for it. Call it once.
func (r *reservation) release() {
	if r == nil {
		return
	}
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.isGranted.Load() {
		b.byUser[r.user] -= r.size
		b.total -= r.size
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(other *reservation) bool { return other == r })
	b.grant()
}
