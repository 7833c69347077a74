package sites

import (
	"context"
	"time"
)

// A few tasks keep the processors and the disk busy, and more would only fill
// memory. But a task that a slow server keeps waiting uses neither, so it is
// stalled and lets another start.
const (
	MaxActive = 128                    // tasks that run and are not stalled
	MaxTasks  = 2048                   // with the stalled ones; slow sites start none past half of it
	SlowAfter = 500 * time.Millisecond // from a task's start until it can count as stalled

	rememberSlow = 24 * time.Hour
)

// A task is one call of [Limiter.Go].
type task struct {
	ctx context.Context
	run func(context.Context)

	site     string
	started  time.Time
	reserved *slot // the slot that it was started with, until Acquire hands it out
}

type taskKey struct{}

// Go calls run on a new goroutine once the site has a free slot, unless ctx has
// ended by then. The slot is kept for run's first call of [Limiter.Acquire] with
// the context that it is given.
//
// Sites take turns. The tasks of one start in order, the urgent ones first.
func (l *Limiter) Go(ctx context.Context, site string, urgent bool, run func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.site(site)
	t := &task{ctx: ctx, run: run, site: site}
	if urgent {
		s.urgent = append(s.urgent, t)
	} else {
		s.other = append(s.other, t)
	}
	l.update(s)
	if urgent && s.line != nil {
		s.line.MoveToFront(s.place)
	}
	l.dispatch()
}

func (l *Limiter) runTask(t *task) {
	t.run(context.WithValue(t.ctx, taskKey{}, t))

	l.mu.Lock()
	defer l.mu.Unlock()
	if t.reserved != nil {
		l.free(t.reserved)
	}
	l.running--
	l.dispatch()
}

// The methods below need mu.

// dispatch starts as many tasks as the limits allow.
func (l *Limiter) dispatch() {
	for s := l.nextSite(); s != nil; s = l.nextSite() {
		queue := &s.urgent
		if len(s.urgent) == 0 {
			queue = &s.other
		}
		if t := popFront(queue); t.ctx.Err() == nil {
			t.started, t.reserved = time.Now(), l.newSlot(s)
			l.running++
			go l.runTask(t)
		}
		s.leaveLine()
		l.update(s)
	}
}

// nextSite returns the site whose turn it is to start a task, or nil.
func (l *Limiter) nextSite() *site {
	if l.running >= l.maxTasks || l.running-l.stalled >= MaxActive {
		return nil
	}
	slowMayStart := l.slowLine.Len() > 0 && l.running < l.maxTasks/2
	switch {
	case slowMayStart && (l.slowLineNext || l.fastLine.Len() == 0):
		l.slowLineNext = false
		return l.slowLine.Front().Value.(*site)
	case l.fastLine.Len() > 0:
		l.slowLineNext = true
		return l.fastLine.Front().Value.(*site)
	}
	return nil
}

func (l *Limiter) joinLine(s *site) {
	s.line = &l.fastLine
	if _, slow := l.slowAt[s.name]; slow {
		s.line = &l.slowLine
	}
	s.place = s.line.PushBack(s)
}

func (s *site) leaveLine() {
	if s.line != nil {
		s.line.Remove(s.place)
		s.line, s.place = nil, nil
	}
}

// watch counts t as stalled if its request is still going on after [SlowAfter].
// That makes the task's site slow, until it answers in time again. t may be nil.
// stop needs mu too.
func (l *Limiter) watch(t *task) (stop func()) {
	if t == nil {
		return func() {}
	}
	var stalled, stopped bool
	timer := time.AfterFunc(SlowAfter-time.Since(t.started), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !stopped {
			stalled = true
			l.stalled++
			l.slowAt[t.site] = time.Now()
			l.dispatch()
		}
	})
	return func() {
		stopped = true
		timer.Stop()
		if stalled {
			l.stalled--
		} else {
			delete(l.slowAt, t.site)
		}
	}
}
