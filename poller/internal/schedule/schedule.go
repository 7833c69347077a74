// Package schedule says when each feed is due: by its interval or cron
// expression, after failures, and after a turn that was missed. It reads no
// clock.
package schedule

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
)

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

// after returns the first time after t at which the phase falls in an interval.
func (p Phase) after(interval time.Duration, t time.Time) time.Time {
	shift := p.offset(interval)
	return t.Add(-shift).Truncate(interval).Add(interval + shift)
}

// Turns are the times at which a schedule has one feed polled. They depend only on
// the clock, so no restart can move them.
type Turns struct {
	*timespec.Schedule
	Phase Phase

	least time.Duration // from one poll to the next; see AtLeast
}

// AtLeast returns turns that keep polls at least gap apart. A shorter interval
// becomes gap, and a cron expression skips the turns that come too soon.
func (s Turns) AtLeast(gap time.Duration) Turns {
	if s.IsInterval() && s.Shortest() < gap {
		s.Schedule = timespec.Every(gap)
	}
	s.least = gap
	return s
}

// Earliest returns when a poll may follow the last if they must be gap apart. It
// allows for that poll having ended a little after it began.
func Earliest(last time.Time, gap time.Duration, now time.Time) time.Time {
	return earlier(last, now).Add(gap - slackOf(gap))
}

// after returns the first turn after t.
func (s Turns) after(t time.Time) time.Time {
	if s.IsInterval() {
		return s.Phase.after(s.Shortest(), t)
	}
	return s.Next(t)
}

// Due returns when a feed is to be polled, given its last poll and how many in a
// row have failed. That is in the past if a turn was missed.
func (s Turns) Due(last time.Time, failures int, now time.Time) time.Time {
	if last.After(now) { // the clock went back
		last = now
	}
	margin := time.Duration(0)
	if s.IsInterval() {
		margin = s.slack() // a poll just before a turn counts as that turn's
	}
	turn := s.after(last.Add(margin))
	if s.Shortest() < s.least { // cron, whose turns are on the minute
		turn = s.after(last.Truncate(time.Minute).Add(s.least - 1))
	}
	if turn.Before(Earliest(last, s.least, now)) {
		turn = last.Add(s.least)
	}
	if failures < failuresToBackOff || s.Shortest() >= maxBackoff {
		return turn
	}
	wait := min(s.Shortest()<<min(failures-failuresToBackOff+1, 15), maxBackoff)
	return Later(turn, earlier(s.after(last.Add(wait-s.Shortest()/2)), last.Add(maxBackoff)))
}

// AfterDelay returns the first turn that is at least wait after the last poll. It
// allows for that poll having ended a little after its own turn.
func (s Turns) AfterDelay(last time.Time, wait time.Duration, now time.Time) time.Time {
	return s.after(earlier(last, now).Add(wait - s.slack()))
}

// slack is how far from a turn a poll can be, and still count as that turn's.
func (s Turns) slack() time.Duration { return slackOf(s.Shortest()) }

func slackOf(interval time.Duration) time.Duration { return min(interval/10, time.Minute) }

// CatchUp returns when a feed that missed its turn makes up for it, so that
// many feeds do not all start at once.
func (s Turns) CatchUp(feeds int, from time.Time) time.Time {
	window := min(time.Duration(feeds)*100*time.Millisecond, 15*time.Minute)
	if s.IsInterval() && window >= s.Shortest() {
		return s.after(from) // the turns are spread as widely already
	}
	return earlier(from.Add(s.Phase.offset(window).Truncate(tick)), s.after(from))
}

// DayPassed reports whether the feed's own time of day falls between its last
// poll and now. It spreads what is done once a day.
func DayPassed(phase Phase, last, now time.Time) bool {
	return !phase.after(24*time.Hour, last).Equal(phase.after(24*time.Hour, now))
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
