// Package turns shares out whatever is scarce, such as memory, processors or the
// requests that a site allows. Users who wait take turns, so the length of one
// user's queue never delays another.
//
// Work makes a [Claim] on a [Pool] before it uses anything, and releases it
// afterwards. To rule out deadlock, all work takes its pools in one order.
package turns

import (
	"container/list"
	"math"
	"sync"
)

// A Pool is an amount that users share. It is safe for concurrent use, and takes
// memory only for the users who hold or want some.
type Pool struct {
	keepsRoom bool

	mu       sync.Mutex
	size     int64
	taken    int64
	smallest int64 // that a claim has waited for; where it does not fit, none does
	extra    *Claim
	accounts map[int64]*account
	line     list.List // of the accounts with claims that wait; the one served last is at the back
}

// An account is what one user holds and waits for.
type account struct {
	user          int64
	held          int64
	stuck         int64         // of held, by claims that wait to grow
	urgent, other list.List     // of claims, oldest first
	place         *list.Element // in the pool's line, or nil
}

// New returns a pool that keeps room for whoever comes next, since work that has
// begun cannot be made to give way. A user holds at most half of what the others
// leave, and one step takes at most half of what is left of that.
//
// Besides, the pool has an extra place for one claim of any size. So what is too
// large gets its turn too, and claims that grow cannot block each other for good.
// It is kept for those: a small step that only waits for its user's other work does not get it.
func New(size int64) *Pool {
	p := NewSlots(size)
	p.keepsRoom = true
	return p
}

// NewSlots returns a pool that one user may fill, and that is never exceeded.
func NewSlots(size int64) *Pool {
	return &Pool{size: size, smallest: math.MaxInt64, accounts: map[int64]*account{}}
}

// Resize changes the pool's size. What is held stays held.
func (p *Pool) Resize(size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
	p.serve()
}

// Waiting returns how many of a user's claims wait.
func (p *Pool) Waiting(user int64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a := p.accounts[user]; a != nil {
		return a.waiting()
	}
	return 0
}

func (a *account) waiting() int { return a.urgent.Len() + a.other.Len() }

// passOver notes that c takes a step which is smaller than that of a claim at the front.
func (a *account) passOver(c *Claim, step int64) {
	for _, first := range a.firsts() {
		first.passed = first.passed || first != c && first.wanted-first.amount > step
	}
}

// firsts returns the first claim of each queue.
func (a *account) firsts() (claims []*Claim) {
	for _, queue := range []*list.List{&a.urgent, &a.other} {
		if first := queue.Front(); first != nil {
			claims = append(claims, first.Value.(*Claim))
		}
	}
	return claims
}

// The methods below need mu.

// room returns the most that a user who holds so much may add in one step.
func (p *Pool) room(held int64) int64 {
	free := p.size - p.taken
	if !p.keepsRoom {
		return free
	}
	return (free - held + 3) / 4 // rounded up, so that the last unit can be had
}

func (p *Pool) hasExtra() bool { return p.keepsRoom && p.extra == nil }

// allows reports whether c may hold amount now.
func (p *Pool) allows(c *Claim, amount int64) bool {
	return c == p.extra || p.fits(c, amount) || p.hasExtra() && p.needsExtra(c, amount)
}

// needsExtra reports whether a claim that does not fit might never, if it only waited.
func (p *Pool) needsExtra(c *Claim, amount int64) bool {
	return p.isAlone(c) || c.passed || amount-c.amount > p.size/8
}

// isAlone reports whether no other claim of c's user is at work, and so will give anything back unaided.
func (p *Pool) isAlone(c *Claim) bool {
	var atWork int64
	if a := p.accounts[c.user]; a != nil {
		atWork = a.held - a.stuck
	}
	if c.place == nil {
		atWork -= c.amount
	}
	return atWork == 0 && (p.extra == nil || p.extra.user != c.user)
}

func (p *Pool) fits(c *Claim, amount int64) bool {
	var held int64
	if a := p.accounts[c.user]; a != nil {
		held = a.held
	}
	// Claims that block each other need not wait for another user to leave the extra place.
	if c.amount > 0 && p.extra != nil && p.isAlone(c) {
		held /= 3
	}
	return amount <= c.amount || amount-c.amount <= p.room(held)
}

// set makes c hold an amount that is allowed, and ends its wait.
func (p *Pool) set(c *Claim, amount int64) {
	a := p.account(c.user)
	if amount > c.amount {
		a.passOver(c, amount-c.amount)
	}
	p.stopWaiting(a, c)
	switch {
	case c == p.extra && amount <= max(p.room(a.held), 0):
		p.count(a, amount)
		p.extra = nil
	case c == p.extra:
	case p.fits(c, amount):
		p.count(a, amount-c.amount)
	default:
		p.count(a, -c.amount)
		p.extra = c
	}
	c.amount = amount
	if a.held == 0 && a.waiting() == 0 {
		delete(p.accounts, a.user)
	}
}

func (p *Pool) count(a *account, change int64) {
	a.held += change
	p.taken += change
}

func (p *Pool) account(user int64) *account {
	a := p.accounts[user]
	if a == nil {
		a = &account{user: user}
		p.accounts[user] = a
	}
	return a
}

// startWaiting puts c in its user's queue. A claim that grows is urgent, since it keeps what it has meanwhile.
func (p *Pool) startWaiting(c *Claim, amount int64, granted func()) {
	a := p.account(c.user)
	c.queue = &a.other
	if c.urgent || c.amount > 0 {
		c.queue = &a.urgent
	}
	c.place = c.queue.PushBack(c)
	c.wanted, c.granted = amount, granted
	a.stuck += c.amount
	p.smallest = min(p.smallest, amount-c.amount)
	if a.place == nil {
		a.place = p.line.PushBack(a)
	}
}

func (p *Pool) stopWaiting(a *account, c *Claim) {
	if c.place == nil {
		return
	}
	c.queue.Remove(c.place)
	c.queue, c.place, c.granted, c.passed = nil, nil, nil, false
	a.stuck -= c.amount
	if a.waiting() == 0 {
		p.line.Remove(a.place)
		a.place = nil
	}
}

// serve must follow whatever makes room. It grants claims until none that waits is allowed.
func (p *Pool) serve() {
	for a, c := p.next(); c != nil; a, c = p.next() {
		p.line.MoveToBack(a.place)
		granted := c.granted
		p.set(c, c.wanted)
		go granted()
	}
}

// next returns the claim whose turn it is, or nil. Where not even the smallest step fits, it reads no queue.
func (p *Pool) next() (*account, *Claim) {
	for e := p.line.Front(); e != nil && (p.hasExtra() || p.room(0) >= p.smallest); e = e.Next() {
		a := e.Value.(*account)
		for _, c := range a.firsts() {
			if p.allows(c, c.wanted) {
				return a, c
			}
		}
		if p.room(a.held) < p.smallest {
			continue
		}
		for _, queue := range []*list.List{&a.urgent, &a.other} {
			for waiter := queue.Front(); waiter != nil; waiter = waiter.Next() {
				if c := waiter.Value.(*Claim); p.fits(c, c.wanted) {
					return a, c
				}
			}
		}
	}
	return nil, nil
}
