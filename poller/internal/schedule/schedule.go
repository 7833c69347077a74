// Package schedule says when each feed is due: by its interval or cron
// expression, after failures, and after a turn that was missed. It reads no
// clock, and imports only internal/lib.
package schedule

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
)

// A Schedule is an interval or a cron expression. It is never changed, so feeds share it.
type Schedule struct {
	cron     *timespec.Schedule // nil for an interval
	shortest time.Duration      // between two polls
}

// Shortest returns the least time between two turns.
func (s *Schedule) Shortest() time.Duration { return s.shortest }

// Parse reads what [timespec.ParseSchedule] does.
func Parse(spec string) (*Schedule, error) {
	parsed, err := timespec.ParseSchedule(spec)
	if err != nil {
		return nil, err
	}
	s := &Schedule{shortest: parsed.Shortest()}
	if !parsed.IsInterval() {
		s.cron = parsed
	}
	return s, nil
}

const (
	failuresToBackOff = 3
	maxBackoff        = 6 * time.Hour

	// tick is the unit of offsets, so that one wake-up starts several polls.
	tick = 250 * time.Millisecond
)

// A Phase says where within its interval a feed is polled. Feeds with one URL have one phase,
// so their turns coincide, also where one interval is a multiple of the other.
type Phase uint64

// PhaseOf returns the phase of the feeds that have this URL.
func PhaseOf(url string) Phase { return Phase(xxhash.Sum64String(url)) }

// offset returns where the phase lies within a period.
func (p Phase) offset(period time.Duration) time.Duration {
	const ticks = 1 << 32 // far more than the longest interval has
	if period <= 0 {
		return 0
	}
	return time.Duration(p%ticks) * tick % period
}

// after returns the feed's first turn after t. A turn is a time at which the schedule
// has it polled. Turns depend only on the clock, so no restart can move them.
func (s *Schedule) after(phase Phase, t time.Time) time.Time {
	if s.cron != nil {
		return s.cron.Next(t)
	}
	shift := phase.offset(s.shortest)
	return t.Add(-shift).Truncate(s.shortest).Add(s.shortest + shift)
}

// Due returns when a feed is to be polled, given its last poll and how many in a
// row have failed. That is in the past if a turn was missed.
func (s *Schedule) Due(phase Phase, last time.Time, failures int, now time.Time) time.Time {
	if last.After(now) { // the clock went back
		last = now
	}
	margin := time.Duration(0)
	if s.cron == nil {
		margin = s.slack() // a poll just before a turn counts as that turn's
	}
	turn := s.after(phase, last.Add(margin))
	if failures < failuresToBackOff || s.shortest >= maxBackoff {
		return turn
	}
	wait := min(s.shortest<<min(failures-failuresToBackOff+1, 15), maxBackoff)
	return Later(turn, earlier(s.after(phase, last.Add(wait-s.shortest/2)), last.Add(maxBackoff)))
}

// AfterDelay returns the first turn that is at least wait after the last poll. It
// allows for that poll having ended a little after its own turn.
func (s *Schedule) AfterDelay(phase Phase, last time.Time, wait time.Duration, now time.Time) time.Time {
	return s.after(phase, earlier(last, now).Add(wait-s.slack()))
}

// slack is how far from a turn a poll can be, and still count as that turn's.
func (s *Schedule) slack() time.Duration { return min(s.shortest/10, time.Minute) }

// CatchUp returns when a feed that missed its turn makes up for it, so that
// many feeds do not all start at once.
func (s *Schedule) CatchUp(phase Phase, feeds int, from time.Time) time.Time {
	window := min(time.Duration(feeds)*100*time.Millisecond, 15*time.Minute)
	if s.cron == nil && window >= s.shortest {
		return s.after(phase, from) // the turns are spread as widely already
	}
	return earlier(from.Add(phase.offset(window).Truncate(tick)), s.after(phase, from))
}

// DayPassed reports whether the feed's own time of day falls between its last
// poll and now. It spreads what is done once a day.
func DayPassed(phase Phase, last, now time.Time) bool {
	daily := Schedule{shortest: 24 * time.Hour}
	return !daily.after(phase, last).Equal(daily.after(phase, now))
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
