package schedule

import (
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	failuresToBackOff = 3
	maxBackoff        = 6 * time.Hour

	// tick is the grain of offsets, so that one wake-up starts several polls.
	tick = 250 * time.Millisecond
)

// A Place fixes a feed's turns on the clock. Feeds with one URL have one place,
// so their turns coincide, also where one interval is a multiple of the other.
type Place uint64

// PlaceOf returns the place of the feeds that have this URL.
func PlaceOf(url string) Place { return Place(xxhash.Sum64String(url)) }

// offset returns where the place lies within a period.
func (p Place) offset(period time.Duration) time.Duration {
	const ticks = 1 << 32 // far more than the longest interval has
	if period <= 0 {
		return 0
	}
	return time.Duration(p%ticks) * tick % period
}

// after returns the feed's first turn after t. Turns are fixed on the clock,
// so no restart can move them.
func (s *Schedule) after(place Place, t time.Time) time.Time {
	if s.cron != nil {
		return s.cron.Next(t)
	}
	shift := place.offset(s.shortest)
	return t.Add(-shift).Truncate(s.shortest).Add(s.shortest + shift)
}

// Due returns when a feed is to be polled, given its last poll and how many in a
// row have failed. That is in the past if a turn was missed.
func (s *Schedule) Due(place Place, last time.Time, failures int, now time.Time) time.Time {
	if last.After(now) { // the clock went back
		last = now
	}
	rest := time.Duration(0)
	if s.cron == nil {
		rest = s.slack() // a poll out of turn stands for a turn just after it
	}
	turn := s.after(place, last.Add(rest))
	if failures < failuresToBackOff || s.shortest >= maxBackoff {
		return turn
	}
	wait := min(s.shortest<<min(failures-failuresToBackOff+1, 15), maxBackoff)
	return Later(turn, earlier(s.after(place, last.Add(wait-s.shortest/2)), last.Add(maxBackoff)))
}

// Rested returns the first turn that leaves the publisher alone for so long after
// the last poll. That poll ended a little after its own turn, which must not cost
// a further one.
func (s *Schedule) Rested(place Place, last time.Time, wait time.Duration, now time.Time) time.Time {
	return s.after(place, earlier(last, now).Add(wait-s.slack()))
}

// slack is how far from a turn a poll can be, and still count as that turn's.
func (s *Schedule) slack() time.Duration { return min(s.shortest/10, time.Minute) }

// CatchUp returns when a feed that missed its turn makes up for it, so that
// many feeds do not all start at once.
func (s *Schedule) CatchUp(place Place, feeds int, from time.Time) time.Time {
	window := min(time.Duration(feeds)*100*time.Millisecond, 15*time.Minute)
	if s.cron == nil && window >= s.shortest {
		return s.after(place, from) // the turns are spread as widely already
	}
	return earlier(from.Add(place.offset(window).Truncate(tick)), s.after(place, from))
}

// DayPassed reports whether the feed's own time of day falls between its last
// poll and now. It spreads what is done once a day.
func DayPassed(place Place, last, now time.Time) bool {
	daily := Schedule{shortest: 24 * time.Hour}
	return !daily.after(place, last).Equal(daily.after(place, now))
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
