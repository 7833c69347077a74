package lane

import (
	"maps"
	"slices"
	"sync"
)

// underWay tells other goroutines what the lanes have in flight or unsaved.
type underWay struct {
	mu     sync.Mutex
	events map[int64]map[int64]bool // by webhook
}

// UnderWay returns the first events of a webhook's deliveries that are being sent, or whose results are unsaved.
func (e *Env) UnderWay(webhookID int64) []int64 {
	u := &e.underWay
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.events[webhookID]))
}

// markBusy and markDone are all that changes l.busy, so the lane itself reads it without the lock.
func (l *lane) markBusy(event int64) {
	u := &l.env.underWay
	u.mu.Lock()
	defer u.mu.Unlock()
	l.busy[event] = true
	u.events[l.id] = l.busy
}

func (l *lane) markDone(events ...int64) {
	u := &l.env.underWay
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, event := range events {
		delete(l.busy, event)
	}
	if len(l.busy) == 0 {
		delete(u.events, l.id)
	}
}
