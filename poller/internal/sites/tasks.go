package sites

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
)

// A few tasks keep the processors and the disk busy, and more would only fill
// memory. But a task that a slow server keeps waiting uses neither, so it is
// stalled and weighs less. One user gets half of each limit at most.
const (
	MaxActive = 256                    // tasks that run and have not stalled
	MaxTasks  = 2048                   // with the stalled ones
	SlowAfter = 500 * time.Millisecond // from a task's start until it can count as stalled

	allWeight    = 4096
	activeWeight = allWeight / MaxActive

	rememberSlow = 24 * time.Hour
)

// A task is one call of [Limiter.Go].
type task struct {
	ctx context.Context
	run func(context.Context)

	site     string
	started  time.Time
	turn     *turns.Claim // on Limiter.tasks
	reserved *Slot        // that it was started with, until Acquire hands it out
}

type taskKey struct{}

// A queue is the tasks of one user at one site that have not started.
type queue struct {
	queueKey
	tasks   []*task
	waiting bool // for a turn or a slot, on behalf of its first task
}

type queueKey struct {
	userSite
	urgent bool
}

// Go calls run on a new goroutine once the site has a free slot, unless ctx has
// ended by then. The slot is kept for run's first call of [Limiter.Acquire] with
// the context that it is given.
//
// Users take turns, and so do the sites of each. A user's tasks at one site start
// in order, the urgent ones first. The user must not be negative.
func (l *Limiter) Go(ctx context.Context, user int64, site string, urgent bool, run func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := queueKey{userSite{user, site}, urgent}
	q := l.queues[key]
	if q == nil {
		q = &queue{queueKey: key}
		l.queues[key] = q
	}
	q.tasks = append(q.tasks, &task{ctx: ctx, run: run, site: site})
	l.advance(q)
}

// growStack makes the stack as large as a request needs. Growing it later, twice and
// with many frames to move, takes a tenth of the time of a poll that gets a 304.
//
//go:noinline
func growStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}

func (l *Limiter) runTask(t *task) {
	growStack()
	t.run(context.WithValue(t.ctx, taskKey{}, t))

	l.mu.Lock()
	defer l.mu.Unlock()
	if t.reserved != nil {
		l.free(t.reserved)
	}
	t.turn.Release()
}

// The methods below need mu.

// advance starts the tasks of a queue until one has to wait, and forgets the queue once it is empty.
func (l *Limiter) advance(q *queue) {
	for !q.waiting && l.mayStart(q) {
		turn := l.newTurn(q, q.urgent)
		l.await(q, turn, l.weight(), func() { l.findSlot(q, turn) })
	}
	if !q.waiting && len(q.tasks) == 0 {
		delete(l.queues, q.queueKey)
	}
}

// mayStart drops the first tasks that are no longer wanted, and reports whether the next may start.
func (l *Limiter) mayStart(q *queue) bool {
	for len(q.tasks) > 0 && q.tasks[0].ctx.Err() != nil {
		q.pop()
	}
	return len(q.tasks) > 0 && l.aside[q.userSite] == 0
}

func (q *queue) pop() *task {
	first := q.tasks[0]
	q.tasks[0] = nil // so that it can be collected
	q.tasks = q.tasks[1:]
	return first
}

// newTurn counts a user's slow sites as a user of their own, so that they leave room for the others.
func (l *Limiter) newTurn(q *queue, urgent bool) *turns.Claim {
	if _, slow := l.slowAt[q.site]; slow {
		return claimOn(l.tasks, -q.user-1, urgent)
	}
	return claimOn(l.tasks, q.user, urgent)
}

func (l *Limiter) weight() int64 { return max(activeWeight, l.stalledWeight) }

// await calls then, with mu, now or as soon as the claim holds amount.
func (l *Limiter) await(q *queue, claim *turns.Claim, amount int64, then func()) {
	q.waiting = !claim.Ask(amount, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		q.waiting = false
		then()
		l.advance(q)
	})
	if !q.waiting {
		then()
	}
}

// findSlot goes on with a queue whose turn has come. If its site is busy, it gives the
// turn back for that long, or a few busy sites would take all turns.
func (l *Limiter) findSlot(q *queue, turn *turns.Claim) {
	slot := l.newSlot(q.userSite, q.urgent)
	if slot.claim.Try(1) {
		l.start(q, turn, slot)
		return
	}
	turn.Release()
	l.await(q, slot.claim, 1, func() { l.findTurn(q, slot) })
}

// findTurn goes on with a queue that has waited for its slot. It goes first among its
// user's, since other users may be waiting for that slot.
func (l *Limiter) findTurn(q *queue, slot *Slot) {
	s, turn := l.sites[q.site], l.newTurn(q, true)
	s.idle = append(s.idle, slot)
	l.await(q, turn, l.weight(), func() {
		if slot.released {
			l.findSlot(q, turn)
			return
		}
		s.idle = slices.DeleteFunc(s.idle, func(other *Slot) bool { return other == slot })
		l.start(q, turn, slot)
	})
	l.freeIdle(s)
}

func (l *Limiter) start(q *queue, turn *turns.Claim, slot *Slot) {
	if !l.mayStart(q) {
		l.free(slot)
		turn.Release()
		return
	}
	t := q.pop()
	t.started, t.turn, t.reserved = time.Now(), turn, slot
	go l.runTask(t)
}

// watch counts t as stalled if its request is still going on after [SlowAfter].
// That makes the task's site slow, until it answers in time again. stop needs mu too.
func (l *Limiter) watch(t *task) (stop func()) {
	var stalled, stopped bool
	timer := time.AfterFunc(SlowAfter-time.Since(t.started), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !stopped {
			stalled = true
			l.slowAt[t.site] = time.Now()
			t.turn.Try(l.stalledWeight)
		}
	})
	return func() {
		stopped = true
		timer.Stop()
		if !stalled {
			delete(l.slowAt, t.site)
		}
	}
}
