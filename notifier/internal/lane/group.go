package lane

import (
	"context"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
)

// A Signal is a set of reasons to wake a lane.
type Signal uint8

// The reasons to wake a lane.
const (
	Queued   Signal = 1 << iota // something may be due
	Edited                      // the webhook has changed, or is gone
	Answered                    // a test succeeded
)

// A Group runs the lanes of the webhooks that it is told of, until its context
// ends. A lane has a goroutine only while it has something under way.
type Group struct {
	env     *Env
	ctx     context.Context
	running sync.WaitGroup

	mu      sync.Mutex
	members map[int64]*member
	closed  bool
}

// A member is a lane, with the state that its group's mutex guards.
type member struct {
	lane      *lane
	signals   Signal
	isRunning bool
	timer     *time.Timer
}

func (m *member) stopTimer() {
	if m.timer != nil {
		m.timer.Stop()
	}
}

// NewGroup returns a group without lanes. It must be closed.
func NewGroup(ctx context.Context, env *Env) *Group {
	return &Group{env: env, ctx: ctx, members: map[int64]*member{}}
}

// Close ignores further signals, and waits for those that are running. Once the
// context has ended, they finish their requests and save the results.
func (g *Group) Close() {
	g.mu.Lock()
	g.closed = true
	for _, m := range g.members {
		m.stopTimer()
	}
	g.mu.Unlock()
	g.running.Wait()
}

// Wake passes a signal to a webhook's lane, which it starts if need be.
func (g *Group) Wake(webhookID int64, why Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	m := g.members[webhookID]
	if m == nil && why == Edited {
		return // It has nothing pending, and reads the webhook when it has.
	}
	if m == nil {
		m = &member{lane: newLane(g.env, webhookID)}
		m.lane.results.epoch = lease.From(g.ctx).Epoch()
		g.members[webhookID] = m
	}
	m.signals |= why
	if m.isRunning {
		m.lane.interrupt()
		return
	}
	m.isRunning = true
	m.stopTimer()
	g.running.Go(func() { g.run(m) })
}

func (g *Group) run(m *member) {
	l := m.lane
	for {
		signals := g.takeSignals(m)
		if signals&Edited != 0 {
			l.stale = true
		}
		if signals&Answered != 0 {
			l.receiver = Up(l.receiver)
			l.gathering.needsReview = true // Entries may be waiting for the outage to end.
		}
		next := l.step(g.ctx, nil)
		if l.idle() {
			l.log.countUnlogged()
			if g.park(m, next.Duration) {
				return
			}
			continue
		}
		if v := l.await(g.ctx, next.Duration); v != nil {
			l.log.report(v, v.repeatsTrouble())
		}
	}
}

func (g *Group) takeSignals(m *member) Signal {
	g.mu.Lock()
	defer g.mu.Unlock()
	signals := m.signals
	m.signals = 0
	return signals
}

// park lets a lane's goroutine end, unless a signal has come meanwhile. A
// timer wakes the lane after wait, if that is not zero.
func (g *Group) park(m *member, wait time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.signals != 0 {
		return false
	}
	m.isRunning = false
	id := m.lane.id
	switch {
	case m.lane.state == stopped:
		delete(g.members, id)
	case wait > 0 && !g.closed:
		m.timer = time.AfterFunc(min(wait, LongestSleep), func() { g.Wake(id, Queued) })
	}
	return true
}
