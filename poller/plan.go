package poller

import (
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/poller/internal/websub"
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
	now := wallClock()
	earliest := schedule.Later(now, p.HeldUntil(f))
	s, dueNow := stateOf(&f)
	if dueNow {
		return earliest
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.feeds[f.ID]; known != nil && known.entry.Listed() {
		if planned := known.info.expand(); planned.URL == f.URL && planned.Schedule == f.Schedule {
			return schedule.Later(earliest, known.entry.Due())
		}
	}
	return schedule.Later(earliest, p.nextTurn(&f.Feed, &s, now))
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
	if dueNow || !f.Active() {
		return Delay{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	hints := s.note.hints
	until := p.nextTurn(&f.Feed, &s, now)
	s.note.hints.maxAge, s.note.hints.ttl = 0, 0
	scheduled := p.nextTurn(&f.Feed, &s, now)
	switch {
	case !until.After(now), until.Equal(scheduled):
		return Delay{}
	case hints.ttl > hints.maxAge:
		return Delay{Until: until, Wait: hints.ttl, Source: "<ttl>"}
	}
	return Delay{Until: until, Wait: hints.maxAge, Source: "Cache-Control: max-age"}
}

// The methods below need mu.

func (p *Poller) planAll() {
	now := wallClock() // one time for all, so that followers stay together
	for _, f := range p.feeds {
		p.plan(f, f.info.expand(), now)
	}
}

// plan puts f on the agenda for its next poll, or takes it off. It alone decides
// which feeds Run polls, and so which are subscribed to their hubs. info is f's, expanded.
func (p *Poller) plan(f *trackedFeed, info *model.FeedInfo, now time.Time) {
	if p.runnerOf(f) == nil || p.feeds[info.ID] != f || !info.Active() {
		p.agenda.Remove(&f.entry)
		f.queued = nil
		p.subscriber.Follow(info.ID, websub.Target{})
		return
	}
	if f.polling || f.queued != nil {
		return
	}

	s, dueNow := stateOf(info)
	p.subscriber.Follow(info.ID, p.targetOf(&info.Feed, &s))
	var due time.Time
	switch {
	case f.retries > 0:
		due = now.Add(min(time.Second<<min(f.retries, 10), maxRetryWait))
	case dueNow:
		due = now
	default:
		due = p.nextTurn(&info.Feed, &s, now)
		if due.Before(now) {
			due = p.scheduleOf(&info.Feed).CatchUp(schedule.PhaseOf(info.URL), len(p.feeds), now)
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

	p.agenda.Set(&f.entry, due, s.waitingSince())
	if p.agenda.First() == &f.entry {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// nextTurn returns the feed's next turn, which is in the past if it was missed.
// The publisher's delay counts unless the feed has a schedule of its own.
func (p *Poller) nextTurn(f *model.Feed, s *state, now time.Time) time.Time {
	turns, phase := p.scheduleOf(f), schedule.PhaseOf(f.URL)
	due := turns.Due(phase, s.status.LastPollAt, s.status.Failures, now)
	if delay := s.note.hints.delay(); delay > 0 && f.Schedule == "" && s.status.Failures == 0 {
		return schedule.Later(due, turns.AfterDelay(phase, s.status.LastPollAt, delay, now))
	}
	return due
}

func (p *Poller) scheduleOf(f *model.Feed) *schedule.Schedule {
	if f.Schedule == "" {
		return p.settings.Load().schedule
	}
	s, parsed := p.schedules[f.Schedule]
	if !parsed {
		var err error
		s, err = schedule.Parse(f.Schedule)
		if err != nil {
			p.log().Warn("using the default schedule in place of the feed's own", "feed", f.Name, "error", err)
		}
		if len(p.schedules) > len(p.feeds)+64 { // some are no longer used
			clear(p.schedules)
		}
		p.schedules[strings.Clone(f.Schedule)] = s
	}
	if s == nil {
		return p.settings.Load().schedule
	}
	return s
}
