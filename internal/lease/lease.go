package lease

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrExpired means that a lease could not be renewed in time.
var ErrExpired = errors.New("this node's lease was not renewed in time, so the work is left to its next owner")

// A Lease is the right to do one slot's work. As a context it ends when the work
// is to wind down: the node stops, the slot is to be handed over, or the lease
// has expired. It is renewed until it is released, so no other node begins
// before that, unless it expires.
//
// [Lease.Epoch], [Lease.Expired] and [Lease.Await] take a nil lease for one that never expires.
type Lease struct {
	context.Context
	Slot int

	epoch    int64
	tenure   *tenure // nil without a table
	windDown context.CancelFunc
	release  func()
}

type contextKey struct{}

// From returns the lease that ctx descends from, or nil.
func From(ctx context.Context) *Lease {
	l, _ := ctx.Value(contextKey{}).(*Lease)
	return l
}

// Value implements [context.Context].
func (l *Lease) Value(key any) any {
	if key == (contextKey{}) {
		return l
	}
	return l.Context.Value(key)
}

// Err implements [context.Context]. It reads the clock, since a process that was
// frozen can get here before its timers have fired.
func (l *Lease) Err() error {
	if l.Expired() {
		l.windDown()
	}
	return l.Context.Err()
}

// Epoch tells this lease from every other of its slot. It is zero without a table.
func (l *Lease) Epoch() int64 {
	if l == nil {
		return 0
	}
	return l.epoch
}

// Expired reports whether another node may have the slot by now. That is final.
func (l *Lease) Expired() bool {
	if l == nil || l.tenure == nil {
		return false
	}
	left, _, _ := l.tenure.state()
	return left <= 0
}

// Await comes before each request. It waits while a renewal is overdue, so a
// request begins with at least half a term ahead of it, or not at all.
func (l *Lease) Await() error {
	if l == nil || l.tenure == nil {
		return nil
	}
	for {
		left, term, renewed := l.tenure.state()
		if left > term/2 {
			return nil
		}
		select {
		case <-renewed:
		case <-l.Done():
			return ErrExpired
		}
	}
}

// ForRequests returns a context with ctx's values that ends only if ctx's lease
// expires. A request under it may take any time while renewals go on.
func ForRequests(ctx context.Context) context.Context {
	if l := From(ctx); l != nil && l.tenure != nil {
		return l.tenure.ctx
	}
	return context.WithoutCancel(ctx)
}

// ReleaseAfter calls finish once the lease's context has ended, and then gives
// the slot back. Call it once for each lease.
func (l *Lease) ReleaseAfter(finish func()) {
	context.AfterFunc(l.Context, func() {
		finish()
		l.release()
	})
}

// A tenure is a run of renewals that each came in time. All of a keeper's leases expire with it.
type tenure struct {
	ctx    context.Context
	expire context.CancelFunc

	mu      sync.Mutex
	timer   *time.Timer
	until   time.Time
	term    time.Duration
	renewed chan struct{} // closed by the next renewal
}

// endOf returns until when a renewal can be relied on. The database counted from
// after it was asked, and a thirtieth is left for clocks that run at other speeds.
func endOf(asked time.Time, term time.Duration) time.Time { return asked.Add(term - term/30) }

func newTenure(ctx context.Context, asked time.Time, term time.Duration) *tenure {
	t := &tenure{until: endOf(asked, term), term: term, renewed: make(chan struct{})}
	t.ctx, t.expire = context.WithCancel(context.WithoutCancel(ctx))
	t.timer = time.AfterFunc(time.Until(t.until), t.expire)
	return t
}

// extend reports false if the tenure had expired.
func (t *tenure) extend(asked time.Time, term time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left() <= 0 {
		return false
	}
	t.until, t.term = endOf(asked, term), term
	t.timer.Reset(time.Until(t.until))
	close(t.renewed)
	t.renewed = make(chan struct{})
	return true
}

func (t *tenure) state() (left, term time.Duration, renewed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.left(), t.term, t.renewed
}

// left needs mu. It goes by the time of day too, since the monotonic clock
// stands still while a machine is suspended.
func (t *tenure) left() time.Duration {
	now := time.Now()
	left := min(t.until.Sub(now), t.until.Round(0).Sub(now))
	if left <= 0 || t.ctx.Err() != nil {
		t.expire()
		return 0
	}
	return left
}
