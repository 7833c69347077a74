// Package timespec reads the ways in which settings speak of time: schedules,
// hours of the week, and limits. It reads no clock.
package timespec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

const (
	minInterval = time.Second
	maxInterval = 366 * 24 * time.Hour

	allHours = 1<<24 - 1 // as the library's set of bits

	examples = `write an interval such as "15m" or "@every 2h", a word such as "@daily", or five cron fields such as "*/10 * * * *"`
)

// A Schedule is an interval or a cron expression. It is never changed, so it can be shared.
type Schedule struct {
	cron     *cron.SpecSchedule // nil for an interval; it works in UTC, since it skips or repeats turns where clocks change
	zone     *time.Location
	shortest time.Duration // between two turns

	everyHour, everyFewMinutes bool // so it names no time of day, and goes on through a repeated hour
}

// Every returns the schedule of an interval.
func Every(interval time.Duration) *Schedule { return &Schedule{shortest: interval} }

// Shortest returns the least time between two turns.
func (s *Schedule) Shortest() time.Duration { return s.shortest }

// IsInterval reports whether the schedule is an interval, and not a cron expression.
func (s *Schedule) IsInterval() bool { return s.cron == nil }

// Zone returns the zone by whose clock the turns come.
func (s *Schedule) Zone() *time.Location {
	if s.cron == nil {
		return time.UTC
	}
	return s.zone
}

// Next returns the first turn after t. An interval's turns are fixed on the clock, in UTC.
func (s *Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return t.Truncate(s.shortest).Add(s.shortest)
	}
	// Around a change of the clocks, an earlier reading can be a later turn.
	var next time.Time
	before, after := s.offsetsAround(t)
	from := t.UTC().Add(min(before, after))
	for reading := s.cron.Next(from); !reading.IsZero(); reading = s.cron.Next(reading) {
		before, after = s.offsetsAround(reading)
		earliest := reading.Add(-max(before, after))
		if !next.IsZero() && earliest.After(next) {
			break
		}
		for _, turn := range s.turnsAt(reading) {
			if turn.After(t) && (next.IsZero() || turn.Before(next)) {
				next = turn
			}
		}
	}
	if next.IsZero() {
		return t.Add(maxInterval)
	}
	return next.In(t.Location())
}

// turnsAt returns the turns for one reading of the zone's clock, which is given in UTC.
// A time of day that summer time skips or repeats has one turn, by winter time.
func (s *Schedule) turnsAt(reading time.Time) []time.Time {
	before, after := s.offsetsAround(reading)
	byOld, byNew := reading.Add(-before), reading.Add(-after)
	shownByOld, shownByNew := s.offset(byOld) == before, s.offset(byNew) == after
	switch {
	case shownByOld && shownByNew && (s.everyHour || s.everyFewMinutes):
		return []time.Time{byOld, byNew}
	case shownByNew:
		return []time.Time{byNew}
	case !shownByOld && s.everyHour:
		return nil
	}
	return []time.Time{byOld}
}

// offsetsAround returns the zone's offsets before and after any change of its clocks near t.
func (s *Schedule) offsetsAround(t time.Time) (before, after time.Duration) {
	const near = 48 * time.Hour // an offset and a change are each a day at most
	return s.offset(t.Add(-near)), s.offset(t.Add(near))
}

func (s *Schedule) offset(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// ParseSchedule reads an interval, five cron fields or a word such as @hourly, with an
// optional CRON_TZ= before them. The error says what to write instead.
func ParseSchedule(spec string) (*Schedule, error) {
	fields := strings.Fields(spec)
	zone := time.Local
	if len(fields) > 0 {
		key, name, _ := strings.Cut(fields[0], "=")
		if strings.EqualFold(key, "TZ") || strings.EqualFold(key, "CRON_TZ") {
			var err error
			zone, err = time.LoadLocation(name)
			if err != nil || name == "" {
				return nil, fmt.Errorf("unknown time zone %q; write one like CRON_TZ=Europe/Oslo", excerpt(name))
			}
			fields = fields[1:]
		}
	}
	spec = strings.ToLower(strings.Join(fields, " "))
	interval, every := strings.CutPrefix(spec, "@every")
	switch {
	case spec == "":
		return nil, errors.New("the schedule does not say when; " + examples)
	case every, len(fields) == 1 && spec[0] != '@':
		return parseInterval(strings.ReplaceAll(interval, " ", ""))
	case spec[0] != '@' && len(fields) != 5:
		return nil, fmt.Errorf("%q has %d fields; %s", excerpt(spec), len(fields), examples)
	}
	return parseCron(spec, zone)
}

func parseInterval(s string) (*Schedule, error) {
	d, err := time.ParseDuration(s)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * 24 * time.Hour
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not an interval; %s", excerpt(s), examples)
	case d < minInterval:
		return nil, fmt.Errorf("the interval %s is too short; write at least 1s", d)
	case d > maxInterval:
		return nil, errors.New("the interval is too long; write at most 366d")
	}
	return Every(d), nil
}

func parseCron(spec string, zone *time.Location) (*Schedule, error) {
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
			return nil, fmt.Errorf(`cron cannot step by more than %d in %q; write "@every %d%s"`, f.size, excerpt(fields[i]), n, f.unit)
		}
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil && len(fields) == 5 && strings.Contains(fields[4], "7") {
		return nil, errors.New("weekdays run from 0 to 6; write 0 for Sunday")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule (%s); %s", excerpt(spec), text.Cut(text.Line(err.Error()), 120), examples)
	}

	s := &Schedule{cron: parsed.(*cron.SpecSchedule), zone: zone, shortest: maxInterval}
	s.cron.Location = time.UTC
	s.everyHour = s.cron.Hour&allHours == allHours
	s.everyFewMinutes = spec[0] == '*'
	at := s.cron.Next(time.Date(2023, 12, 31, 23, 59, 59, 0, time.UTC))
	if at.IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes; check the day and the month", excerpt(spec))
	}
	for range 128 {
		next := s.cron.Next(at)
		if next.IsZero() {
			break
		}
		s.shortest, at = min(s.shortest, next.Sub(at)), next
	}
	return s, nil
}

// excerpt makes a part of a setting fit to be quoted in an error.
func excerpt(s string) string { return text.Cut(text.Line(s), 60) }
