// Package lease divides work among the nodes that share a PostgreSQL database.
//
// Each [Kind] of work has a fixed number of slots, and a node does a slot's work
// only while it has the slot's [Lease]. The leases are rows of a [Table], which
// package store provides, and expire after a term unless they are renewed. The
// poller and the notifier call [Keep], which takes this node's share of the slots,
// renews it, and gives slots back when another node joins. A command that runs
// once calls [Borrow].
//
// A lease only avoids double work. A node may be frozen at any point, so what is
// stored is protected by the store, which refuses a write that carries an older
// [Lease.Epoch].
//
// With a nil Table there is one node, whose one lease covers everything and never expires.
//
// slots.go has the pure decisions, lease.go what the work sees, and keeper.go the
// loop that takes, renews and gives back.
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
// is to stop: the node shuts down, the slot is to be handed over, or the lease
// has expired. It is renewed until it is released, so no other node begins
// before that, unless it expires.
//
// [Lease.Epoch], [Lease.Expired] and [Lease.Await] take a nil lease for one that never expires.
type Lease struct {
	context.Context
	Slot int

	epoch   int64
	session *session // nil without a table
	stop    context.CancelFunc
	release func()
}

type contextKey struct{}

func newLease(ctx context.Context) *Lease {
	l := new(Lease)
	l.Context, l.stop = context.WithCancel(context.WithValue(ctx, contextKey{}, l))
	return l
}

// From returns the lease that ctx descends from, or nil.
func From(ctx context.Context) *Lease {
	l, _ := ctx.Value(contextKey{}).(*Lease)
	return l
}

// Err implements [context.Context]. It reads the clock, since a process that was
// frozen can get here before its timers have fired.
func (l *Lease) Err() error {
	if l.Expired() {
		l.stop()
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
	if l == nil || l.session == nil {
		return false
	}
	left, _, _ := l.session.state()
	return left <= 0
}

// Await is to be called before each request. It waits while a renewal is overdue, so
// that a request begins only with at least half a term left. It returns [ErrExpired]
// if the lease ends meanwhile.
func (l *Lease) Await() error {
	if l == nil || l.session == nil {
		return nil
	}
	for {
		left, term, renewed := l.session.state()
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
	if l := From(ctx); l != nil && l.session != nil {
		return l.session.ctx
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

// A session lasts for as long as each of a keeper's renewals comes in time. All the
// leases that were taken during it expire with it.
type session struct {
	ctx    context.Context
	expire context.CancelFunc

	mu      sync.Mutex
	timer   *time.Timer
	until   time.Time
	term    time.Duration
	renewed chan struct{} // closed by the next renewal
}

// expiryOf returns until when a renewal can be relied on. The database began the term
// no earlier than it was asked, and a thirtieth allows for clocks that run at other speeds.
func expiryOf(asked time.Time, term time.Duration) time.Time { return asked.Add(term - term/30) }

func newSession(ctx context.Context, asked time.Time, term time.Duration) *session {
	s := &session{until: expiryOf(asked, term), term: term, renewed: make(chan struct{})}
	s.ctx, s.expire = context.WithCancel(context.WithoutCancel(ctx))
	s.timer = time.AfterFunc(time.Until(s.until), s.expire)
	return s
}

// extend reports false if the session had expired.
func (s *session) extend(asked time.Time, term time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.left() <= 0 {
		return false
	}
	s.until, s.term = expiryOf(asked, term), term
	s.timer.Reset(time.Until(s.until))
	close(s.renewed)
	s.renewed = make(chan struct{})
	return true
}

func (s *session) state() (left, term time.Duration, renewed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.left(), s.term, s.renewed
}

// left returns the time until the session expires. The caller holds mu. It goes by the
// wall clock too, since the monotonic clock stands still while a machine is suspended.
func (s *session) left() time.Duration {
	now := time.Now()
	left := min(s.until.Sub(now), s.until.Round(0).Sub(now))
	if left <= 0 || s.ctx.Err() != nil {
		s.expire()
		return 0
	}
	return left
}
