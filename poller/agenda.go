package poller

import (
	"container/heap"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// An agenda is a heap of the feeds that wait for their turn.
type agenda []*feed

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due.Before(a[j].due) }

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	f := x.(*feed)
	f.index = len(*a)
	*a = append(*a, f)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	f := (*a)[last]
	(*a)[last], f.index = nil, -1
	*a = (*a)[:last]
	return f
}

// The methods below need mu.

func (p *Poller) planAll() {
	for _, f := range p.feeds {
		p.plan(f)
	}
}

// plan gives f its place in the agenda, or takes it out.
func (p *Poller) plan(f *feed) {
	if f.index >= 0 {
		heap.Remove(&p.agenda, f.index)
	}
	if p.runner == nil || f.removed || !f.info.Active() {
		f.turn = nil
		return
	}
	if f.polling || f.turn != nil {
		return
	}
	now, id, sched := p.now(), f.info.ID, p.scheduleOf(&f.info.Feed)
	if f.unsaved > 0 {
		f.due = now.Add(min(time.Second<<min(f.unsaved, 10), maxUnsavedWait))
	} else if _, fresh := stateOf(&f.info); fresh {
		f.due = now
	} else if f.due = sched.due(id, &f.info.Status, now); f.due.Before(now) {
		f.due = sched.catchUp(id, len(p.feeds), now)
	}
	if pause := f.site.hold; pause.covers(now) && f.due.Before(pause.until) {
		f.due = sched.catchUp(id, f.site.members, pause.until)
	}
	if heap.Push(&p.agenda, f); f.index == 0 {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Poller) scheduleOf(f *store.Feed) *schedule {
	if f.Schedule != "" {
		s, parsed := p.schedules[f.Schedule]
		if !parsed {
			var err error
			if s, err = parseSchedule(f.Schedule); err != nil {
				p.settings.Load().Logger.Warn("using the default schedule in place of the feed's own", "feed", f.Name, "error", err)
			}
			if len(p.schedules) > len(p.feeds)+64 { // some are no longer used
				clear(p.schedules)
			}
			p.schedules[f.Schedule] = s
		}
		if s != nil {
			return s
		}
	}
	return p.settings.Load().schedule
}
