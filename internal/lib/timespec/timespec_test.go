package timespec

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func utc(s string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", s)
	if err != nil {
		panic(err)
	}
	return t
}

// In Oslo, summer time of 2026 runs from 29 March to 25 October, both at 01:00 UTC. 2 March is a Monday.
func TestHoursBegin(t *testing.T) {
	for _, c := range []struct{ hours, from, want string }{
		{"Mon-Fri 08:00-18:00 Europe/Oslo", "2026-03-02 07:00", "2026-03-02 07:00"},
		{"Mon-Fri 08:00-18:00 Europe/Oslo", "2026-03-02 17:00", "2026-03-03 07:00"},
		{"Mon-Fri 08:00-18:00 Europe/Oslo", "2026-03-27 17:00", "2026-03-30 06:00"},
		{" monday – FRIDAY  8.00 – 18.00 UTC\r", "2026-03-07 12:00", "2026-03-09 08:00"},
		{"Fri 22:00-06:00 UTC", "2026-03-07 05:59", "2026-03-07 05:59"},
		{"Fri 22:00-06:00 UTC", "2026-03-06 05:59", "2026-03-06 22:00"},
		{"Sat-Mon, Wed 00:00-24:00 UTC", "2026-03-03 00:00", "2026-03-04 00:00"},
		{"08:00-09:00 UTC|12:00-13:00 UTC", "2026-03-02 09:00", "2026-03-02 12:00"},
		{"02:30-04:00 Europe/Oslo", "2026-03-29 00:00", "2026-03-29 01:00"},
		{"Sun 02:00-03:00 Europe/Oslo", "2026-03-22 02:00", "2026-04-05 00:00"},
		{"02:00-02:30 Europe/Oslo", "2026-10-25 00:45", "2026-10-25 01:00"},
	} {
		hours, err := ParseHours(strings.Split(c.hours, "|"))
		if got := hours.From(utc(c.from)); err != nil || !got.Equal(utc(c.want)) {
			t.Errorf("%q from %s: %v, %v; want %s", c.hours, c.from, got, err, c.want)
		}
	}
}

func TestBadHoursAreExplained(t *testing.T) {
	for spec, want := range map[string]string{
		"":                        "no range",
		"9am-5pm":                 "no range",
		"08:00-08:00":             "never comes",
		"08:00-25:00":             "not on the clock",
		"08:60-10:00":             "not on the clock",
		"24:00-00:00":             "not on the clock",
		"Mo-Fr 08:00-18:00":       `unknown day "Mo-Fr"`,
		"108:00-18:00":            "unknown day",
		"08:00-18:00 Oslo":        `unknown time zone "Oslo"`,
		"08:00-12:00,13:00-17:00": "in a list",
	} {
		_, err := ParseHours([]string{spec})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), hoursExample) {
			t.Errorf("%q: %v; want %q and an example", spec, err, want)
		}
	}
}

func TestParseLimit(t *testing.T) {
	for spec, want := range map[string]Limit{
		"10/1h": {10, time.Hour}, " 3 / Day ": {3, 24 * time.Hour}, "1/90s": {1, 90 * time.Second},
		"10": {}, "0/1h": {}, "1001/1h": {}, "10/0s": {}, "ten/1h": {}, "10/1h/2": {},
	} {
		got, err := ParseLimit(spec)
		if got != want || (err == nil) != (want.Count > 0) {
			t.Errorf("%q: %v, %v; want %v", spec, got, err, want)
		}
	}
}

func TestATurnComesOnceOnTheDaysThatTheClocksChange(t *testing.T) {
	for _, spec := range []string{"CRON_TZ=Europe/Oslo 30 2 * * *", "CRON_TZ=America/New_York 30 1 * * *", "CRON_TZ=America/New_York 30 2 * * *"} {
		s, err := ParseSchedule(spec)
		if err != nil {
			t.Fatal(err)
		}
		turns := 0
		for at := s.Next(utc("2026-01-01 12:00")); at.Before(utc("2027-01-01 12:00")); at = s.Next(at) {
			turns++
		}
		if turns != 365 {
			t.Errorf("%q has %d turns in a year", spec, turns)
		}
	}
}

func TestParseSchedule(t *testing.T) {
	for spec, want := range map[string]time.Duration{
		"@every 15m": 15 * time.Minute, " 10M ": 10 * time.Minute, "@every 1h 30m": 90 * time.Minute, "@every 1s": time.Second,
		"2d": 48 * time.Hour, "@Hourly": time.Hour, "*/10  * * * *": 10 * time.Minute, "*/45 * * * *": 15 * time.Minute,
		"0 9 * * MON,fri": 72 * time.Hour, "CRON_TZ=Europe/Oslo 0 1,3 * * *": 2 * time.Hour, "0 0 29 2 *": maxInterval,
	} {
		got, err := ParseSchedule(spec)
		if err != nil || got.Shortest() != want {
			t.Errorf("%q: got %v, %v; want every %v", spec, got, err, want)
		}
	}
	for spec, want := range map[string]string{
		"": "not say when", "TZ=UTC": "not say when", "CRON_TZ=UTC": "not say when", "TZ=UTC TZ=UTC": "not an interval",
		"CRON_TZ=Mars/Base @daily": "unknown time zone", "@every -5m": "at least 1s", "@every 0s": "at least 1s", "500ms": "at least 1s",
		"15": "not an interval", "9999d": "at most 366d", "0 0 30 2 *": "never comes", "*/90 * * * *": `"@every 90m"`,
		"0 */36 * * *": `"@every 36h"`, "0 0 * * 7": "0 for Sunday", "0 */5 * * * *": "6 fields", "@sometimes": "not a schedule",
		"61 * * * *": "not a schedule",
	} {
		if _, err := ParseSchedule(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", spec, err, want)
		}
	}
}
