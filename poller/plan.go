package poller

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxRetryWait bounds the wait before a poll that could not be made or saved is repeated.
const maxRetryWait = 5 * time.Minute

// NextPoll returns when f is to be polled, which is now if it is overdue, or the
// zero time if it is not active. It works without [Poller.Run].
func (p *Poller) NextPoll(f model.FeedInfo) time.Time {
	if !f.Active() {
		return time.Time{}
	}
	least := p.lookUpQuota(f.UserID).MinSchedule
	now := wallClock()
	earliest := schedule.Later(now, p.HeldUntil(f))
	s, dueNow := stateOf(&f)
	if dueNow {
		return schedule.Later(earliest, s.dueWhenMissed(least, now))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.feeds[f.ID]; known != nil && known.due != 0 {
		if planned := known.info.expand(); planned.URL == f.URL && planned.Schedule == f.Schedule {
			return schedule.Later(earliest, known.dueAt())
		}
	}
	return schedule.Later(earliest, p.nextTurn(&f.Feed, &s, least, now))
}

// dueWhenMissed returns when a feed is polled that stateOf finds due now. New settings
// are tried at once, since the edit is charged to its owner as a request.
func (s *state) dueWhenMissed(least time.Duration, now time.Time) time.Time {
	if !s.note.postponed {
		return now
	}
	return schedule.Later(now, schedule.Earliest(s.status.LastPollAt, least, now))
}

// A Delay is a publisher's request to wait longer between polls than the schedule would.
type Delay struct {
	Until  time.Time     // the turn that the feed is put off to
	Wait   time.Duration // that was asked for, from the last poll on
	Source string        // "Cache-Control: max-age" or "<ttl>"
}

// Delay returns the publisher's request if it makes f skip a turn, or else the zero one.
func (p *Poller) Delay(f model.FeedInfo) Delay {
	now := wallClock()
	s, dueNow := stateOf(&f)
	if dueNow || !f.Active() || s.note.hints.delay() == 0 {
		return Delay{}
	}
	least := p.lookUpQuota(f.UserID).MinSchedule
	p.mu.Lock()
	defer p.mu.Unlock()
	hints := s.note.hints
	until := p.nextTurn(&f.Feed, &s, least, now)
	s.note.hints.maxAge, s.note.hints.ttl = 0, 0
	scheduled := p.nextTurn(&f.Feed, &s, least, now)
	switch {
	case !until.After(now), until.Equal(scheduled):
		return Delay{}
	case hints.ttl > hints.maxAge:
		return Delay{Until: until, Wait: hints.ttl, Source: "<ttl>"}
	}
	return Delay{Until: until, Wait: hints.maxAge, Source: "Cache-Control: max-age"}
}

func (f *trackedFeed) dueAt() time.Time { return time.Unix(0, f.due) }

// waitsSince returns [state.waitingSince] in Unix microseconds.
func (f *trackedFeed) waitsSince() int64 {
	if f.due != 0 {
		return f.waitingSince
	}
	s, _ := stateOf(f.info.expand())
	return s.waitingSince().UnixMicro()
}

func newAgenda() *btree.BTreeG[*trackedFeed] {
	return btree.NewBTreeGOptions(dueBefore, btree.Options{NoLocks: true})
}

// dueBefore is the order of the agenda.
func dueBefore(a, b *trackedFeed) bool {
	if a.due != b.due {
		return a.due < b.due
	}
	return cmp.Or(cmp.Compare(a.waitingSince, b.waitingSince), cmp.Compare(a.id, b.id)) < 0
}

// The methods below need mu.

// list puts f on the agenda, or moves it there.
func (p *Poller) list(f *trackedFeed, due, waitingSince time.Time) {
	p.unlist(f)
	f.due, f.waitingSince = due.UnixNano(), waitingSince.UnixMicro()
	p.agenda.Set(f)
}

func (p *Poller) unlist(f *trackedFeed) {
	if f.due != 0 {
		p.agenda.Delete(f)
	}
	f.due = 0
}

func (p *Poller) planAll() {
	now := wallClock() // one time for all, so that followers stay together
	for _, f := range p.feeds {
		p.plan(f, f.info.expand(), now)
	}
}

// planAgain plans some feeds as if none were queued yet, for when their turns may have become later.
func (p *Poller) planAgain(chosen func(*trackedFeed) bool) {
	now := wallClock()
	for _, f := range p.feeds {
		if chosen(f) {
			f.queued = nil
			p.plan(f, f.info.expand(), now)
		}
	}
}

// plan puts f on the agenda for its next poll, takes it off, or forgets it. It alone decides
// which feeds Run polls, and so which are subscribed to their hubs. info is f's, expanded.
func (p *Poller) plan(f *trackedFeed, info *model.FeedInfo, now time.Time) {
	switch {
	case p.feeds[f.id] != f: // It is forgotten.
		return
	case !p.isNeeded(f):
		p.forget(f)
		return
	case p.owned[f.slot] == nil || !info.Active():
		p.unschedule(f)
		return
	case f.polling || f.queued != nil:
		return
	}

	s, dueNow := stateOf(info)
	p.subscriber.Follow(info.ID, p.targetOf(&info.Feed, &s))
	least := p.quotaOf(f.user).MinSchedule
	var due time.Time
	switch {
	case f.retries > 0:
		due = now.Add(max(min(time.Second<<min(f.retries, 10), maxRetryWait), least))
	case dueNow:
		due = s.dueWhenMissed(least, now)
	case f.pushed:
		due = schedule.Later(now, schedule.Earliest(s.status.LastPollAt, least, now))
	default:
		due = p.nextTurn(&info.Feed, &s, least, now)
		if due.Before(now) {
			due = p.turnsOf(&info.Feed).AtLeast(least).CatchUp(len(p.feeds), now)
		}
	}
	// A held feed is polled once, which sends no request but sets FailingSince. After
	// that it waits for the end of the hold, or for the time to raise the alert.
	if h := s.note.hold; h.Covers(now) && !s.status.FailingSince.IsZero() && f.retries == 0 {
		due = schedule.Later(due, h.Until)
		if alertAt := s.status.FailingSince.Add(failingAfter(&info.Feed)); !s.note.alerted && alertAt.Before(h.Until) {
			due = alertAt
		}
	}

	p.list(f, due, s.waitingSince())
	if first, _ := p.agenda.Min(); first == f {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// nextTurn returns the feed's next turn, which is in the past if it was missed.
// The publisher's delay counts unless the feed has a schedule of its own. least is
// its owner's MinSchedule.
func (p *Poller) nextTurn(f *model.Feed, s *state, least time.Duration, now time.Time) time.Time {
	turns := p.turnsOf(f).AtLeast(least)
	due := turns.Due(s.status.LastPollAt, s.status.Failures, now)
	if delay := s.note.hints.delay(); delay > 0 && f.Schedule == "" && s.status.Failures == 0 {
		return schedule.Later(due, turns.AfterDelay(s.status.LastPollAt, delay, now))
	}
	return due
}

func (p *Poller) turnsOf(f *model.Feed) schedule.Turns {
	own, parsed := p.schedules[f.Schedule]
	if !parsed && f.Schedule != "" {
		var err error
		own, err = timespec.ParseSchedule(f.Schedule)
		if err != nil {
			p.log().Warn("using the default schedule in place of the feed's own", "feed", f.Name, "error", err)
		}
		if len(p.schedules) > len(p.feeds)+64 { // some are no longer used
			clear(p.schedules)
		}
		p.schedules[strings.Clone(f.Schedule)] = own
	}
	return schedule.Turns{Schedule: cmp.Or(own, p.settings.Load().schedule), Phase: schedule.PhaseOf(f.URL)}
}
