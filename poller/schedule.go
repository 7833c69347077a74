package poller

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/feedlatch/feedlatch/store"
)

// DefaultSchedule is the schedule of feeds that have none, unless [Options] gives another.
const DefaultSchedule = "@every 15m"

const (
	minInterval = time.Second
	maxInterval = 366 * 24 * time.Hour
	maxBackoff  = 6 * time.Hour

	// tick is the grain of offsets, so that one wake-up starts several polls.
	tick = 250 * time.Millisecond

	scheduleExamples = `write an interval such as "15m" or "@every 2h", or five cron fields such as "*/10 * * * *"`
)

// A schedule is an interval or a cron expression. It is never changed, so feeds share it.
type schedule struct {
	cron     *cron.SpecSchedule // nil for an interval
	shortest time.Duration      // between two polls
}

// CheckSchedule returns the shortest time between two polls on a schedule: a
// cron expression of five fields or a word such as @hourly, either with an
// optional CRON_TZ=, or an interval of at least a second, such as "@every 90s"
// or "10m". The error says what to write instead.
func CheckSchedule(spec string) (shortest time.Duration, err error) {
	s, err := parseSchedule(spec)
	if err != nil {
		return 0, err
	}
	return s.shortest, nil
}

func parseSchedule(spec string) (*schedule, error) {
	fields := strings.Fields(spec)
	zone := time.Local
	if len(fields) > 0 {
		key, name, _ := strings.Cut(fields[0], "=")
		if key = strings.ToUpper(key); key == "TZ" || key == "CRON_TZ" {
			var err error
			if zone, err = time.LoadLocation(name); err != nil || name == "" {
				return nil, fmt.Errorf("unknown time zone %q; write one like CRON_TZ=Europe/Oslo", clip(name, 60))
			}
			fields = fields[1:]
		}
	}
	spec = strings.ToLower(strings.Join(fields, " "))
	switch interval, every := strings.CutPrefix(spec, "@every"); {
	case spec == "":
		return nil, errors.New("the schedule does not say when to poll; " + scheduleExamples)
	case every, len(fields) == 1 && spec[0] != '@':
		return parseInterval(strings.ReplaceAll(interval, " ", ""))
	case spec[0] != '@' && len(fields) != 5:
		return nil, fmt.Errorf("%q has %d fields; %s", clip(spec, 60), len(fields), scheduleExamples)
	}
	return parseCron(spec, zone)
}

func parseInterval(s string) (*schedule, error) {
	d, err := time.ParseDuration(s)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * 24 * time.Hour
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not an interval; %s", clip(s, 60), scheduleExamples)
	case d < minInterval:
		return nil, fmt.Errorf("the interval %s is too short; write at least 1s", d)
	case d > maxInterval:
		return nil, errors.New("the interval is too long; write at most 366d")
	}
	return &schedule{shortest: d}, nil
}

func parseCron(spec string, zone *time.Location) (*schedule, error) {
	if strings.Contains(spec, "=") { // the library panics on a zone that stands alone
		return nil, errors.New("give one time zone, before the five cron fields")
	}
	fields := strings.Fields(spec)
	// The library takes a step past a field's range, and then fires once in that range.
	for i, f := range []struct {
		size int
		unit string
	}{{60, "m"}, {24, "h"}, {31, "d"}}[:min(len(fields), 3)] {
		_, step, _ := strings.Cut(fields[i], "/")
		if n, _ := strconv.Atoi(step); n > f.size {
			return nil, fmt.Errorf(`cron cannot step by more than %d in %q; write "@every %d%s"`, f.size, clip(fields[i], 60), n, f.unit)
		}
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil && len(fields) == 5 && strings.Contains(fields[4], "7") {
		return nil, errors.New("weekdays run from 0 to 6; write 0 for Sunday")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule (%s); %s", clip(spec, 60), clip(err.Error(), 120), scheduleExamples)
	}

	s := &schedule{cron: parsed.(*cron.SpecSchedule), shortest: maxInterval}
	s.cron.Location = time.UTC // summer time would shorten one gap a year
	at := s.cron.Next(time.Date(2023, 12, 31, 23, 59, 59, 0, time.UTC))
	if at.IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes; check the day and the month", clip(spec, 60))
	}
	for range 128 {
		next := s.cron.Next(at)
		if next.IsZero() {
			break
		}
		s.shortest, at = min(s.shortest, next.Sub(at)), next
	}
	s.cron.Location = zone
	return s, nil
}

// offset returns a feed's own place within a period. Consecutive ids are
// spread evenly, by the golden ratio.
func offset(feedID int64, period time.Duration) time.Duration {
	fraction := float64(uint64(feedID)*0x9E3779B97F4A7C15>>11) / (1 << 53)
	return time.Duration(fraction * float64(period)).Truncate(tick)
}

// after returns the feed's first turn after t. Turns are fixed on the clock,
// so no restart can move them.
func (s *schedule) after(feedID int64, t time.Time) time.Time {
	if s.cron != nil {
		if next := s.cron.Next(t.Local()); !next.IsZero() {
			return next
		}
		return t.Add(maxInterval)
	}
	shift := offset(feedID, s.shortest)
	return t.Add(-shift).Truncate(s.shortest).Add(s.shortest + shift)
}

// due returns when a feed is to be polled after the poll that status describes.
// That is in the past if a turn was missed.
func (s *schedule) due(feedID int64, status *store.FeedStatus, now time.Time) time.Time {
	last := status.LastPollAt
	if last.After(now) { // the clock went back
		last = now
	}
	rest := time.Duration(0)
	if s.cron == nil {
		rest = min(s.shortest/10, time.Minute) // a poll out of turn stands for a turn just after it
	}
	turn := s.after(feedID, last.Add(rest))
	if status.Failures < failuresToAlert || s.shortest >= maxBackoff {
		return turn
	}
	wait := min(s.shortest<<min(status.Failures-failuresToAlert+1, 15), maxBackoff)
	return later(turn, earlier(s.after(feedID, last.Add(wait-s.shortest/2)), last.Add(maxBackoff)))
}

// catchUp returns when a feed that missed its turn makes up for it, so that a
// crowd of them does not start at once.
func (s *schedule) catchUp(feedID int64, crowd int, from time.Time) time.Time {
	window := min(time.Duration(crowd)*100*time.Millisecond, 15*time.Minute)
	if s.cron == nil && window >= s.shortest {
		return s.after(feedID, from) // the turns are spread as widely already
	}
	return earlier(from.Add(offset(feedID, window)), s.after(feedID, from))
}

// refreshDue reports whether the feed's daily fetch without validators falls
// between its last poll and now.
func refreshDue(feedID int64, last, now time.Time) bool {
	daily := schedule{shortest: 24 * time.Hour}
	return !daily.after(feedID, last).Equal(daily.after(feedID, now))
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
