// Package timespec reads the ways in which settings speak of time: schedules,
// hours of the week, and limits. It reads no clock, and imports only internal/lib.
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

	examples = `write an interval such as "15m" or "@every 2h", a word such as "@daily", or five cron fields such as "*/10 * * * *"`
)

// A Schedule is an interval or a cron expression. It is never changed, so it can be shared.
type Schedule struct {
	cron     *cron.SpecSchedule // nil for an interval
	shortest time.Duration      // between two turns
}

// Shortest returns the least time between two turns.
func (s *Schedule) Shortest() time.Duration { return s.shortest }

// IsInterval reports whether the schedule is an interval, and not a cron expression.
func (s *Schedule) IsInterval() bool { return s.cron == nil }

// Next returns the first turn after t. An interval's turns are fixed on the
// clock, in UTC. A turn at a time of day comes once even on the days when summer
// time skips or repeats that time.
func (s *Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return t.Truncate(s.shortest).Add(s.shortest)
	}
	var next time.Time
	if s.shortest <= time.Hour {
		next = s.cron.Next(t.Local())
	} else {
		next = s.nextTimeOfDay(t)
	}
	if next.IsZero() {
		return t.Add(maxInterval)
	}
	return next
}

// nextTimeOfDay looks for the turn on a clock that has no summer time.
func (s *Schedule) nextTimeOfDay(t time.Time) time.Time {
	steady, zone := *s.cron, s.cron.Location
	steady.Location = time.UTC
	for reading := steady.Next(sameReading(t.In(zone), time.UTC)); !reading.IsZero(); reading = steady.Next(reading) {
		if turn := sameReading(reading, zone); turn.After(t) {
			return turn
		}
	}
	return time.Time{}
}

// sameReading returns when the clocks of a zone read as t does.
func sameReading(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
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
	return &Schedule{shortest: d}, nil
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

	s := &Schedule{cron: parsed.(*cron.SpecSchedule), shortest: maxInterval}
	s.cron.Location = time.UTC // summer time would shorten one gap a year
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
	s.cron.Location = zone
	return s, nil
}

// excerpt makes a part of a setting fit to be quoted in an error.
func excerpt(s string) string { return text.Cut(text.Line(s), 60) }
