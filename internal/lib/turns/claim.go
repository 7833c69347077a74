package turns

import (
	"container/list"
	"context"
)

// A Claim is what one piece of work holds of a pool. Its methods take the amount
// that it is to hold in all, so they also make it grow or shrink. Each ends any
// earlier wait. Holding less never waits.
type Claim struct {
	pool   *Pool
	user   int64
	urgent bool

	// The rest is guarded by the pool's mu.
	amount  int64
	wanted  int64
	passed  bool // a smaller step of its user's went first
	granted func()
	queue   *list.List
	place   *list.Element // in queue; nil unless it waits
}

// For returns a user's claim, which holds nothing yet.
func (p *Pool) For(user int64) *Claim { return &Claim{pool: p, user: user} }

// Urgently returns a claim that goes before its user's others, but before nobody else's.
func (p *Pool) Urgently(user int64) *Claim { return &Claim{pool: p, user: user, urgent: true} }

// Try makes c hold amount if that needs no wait, and reports whether it did.
func (c *Claim) Try(amount int64) bool { return c.Ask(amount, nil) }

// Ask is [Claim.Try], but after false c waits for its turn, with no goroutine.
// Then granted is called on a new one.
func (c *Claim) Ask(amount int64, granted func()) bool {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if amount == c.amount && c.place == nil {
		return true
	}
	if p.allows(c, amount) {
		p.set(c, amount)
		p.serve()
		return true
	}
	p.set(c, c.amount)
	if granted != nil {
		p.startWaiting(c, amount, granted)
	}
	return false
}

// Wait returns when c holds amount. If ctx ends first it returns the cause, and c
// must still be released.
func (c *Claim) Wait(ctx context.Context, amount int64) error {
	if c.Try(amount) {
		return nil
	}
	granted := make(chan struct{})
	if c.Ask(amount, func() { close(granted) }) {
		return nil
	}
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		c.Try(c.Held())
		return context.Cause(ctx)
	}
}

// Held returns what c holds.
func (c *Claim) Held() int64 {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	return c.amount
}

// Release gives everything back. It may be called again, and c may be used again.
func (c *Claim) Release() { c.Try(0) }
