package poller

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/feedlatch/feedlatch/store"
)

func TestCheckSchedule(t *testing.T) {
	for spec, want := range map[string]time.Duration{
		DefaultSchedule: 15 * time.Minute, " 10M ": 10 * time.Minute, "@every 1h 30m": 90 * time.Minute, "@every 1s": time.Second,
		"2d": 48 * time.Hour, "@Hourly": time.Hour, "*/10  * * * *": 10 * time.Minute, "*/45 * * * *": 15 * time.Minute,
		"0 9 * * MON,fri": 72 * time.Hour, "CRON_TZ=Europe/Oslo 0 1,3 * * *": 2 * time.Hour, "0 0 29 2 *": maxInterval,
	} {
		got, err := CheckSchedule(spec)
		check(t, err)
		equal(t, spec, got, want)
	}
	for spec, want := range map[string]string{
		"": "when to poll", "TZ=UTC": "when to poll", "CRON_TZ=UTC": "when to poll", "TZ=UTC TZ=UTC": "not an interval",
		"CRON_TZ=Mars/Base @daily": "unknown time zone", "@every -5m": "at least 1s", "@every 0s": "at least 1s", "500ms": "at least 1s",
		"15": "not an interval", "9999d": "at most 366d", "0 0 30 2 *": "never comes", "*/90 * * * *": `"@every 90m"`,
		"0 */36 * * *": `"@every 36h"`, "0 0 * * 7": "0 for Sunday", "0 */5 * * * *": "6 fields", "@sometimes": "not a schedule",
		"61 * * * *": "not a schedule",
	} {
		_, err := CheckSchedule(spec)
		contains(t, err, want)
	}
}

func TestCronAtTheChangeOfClocks(t *testing.T) {
	s, err := parseSchedule("CRON_TZ=Europe/Oslo 30 2 * * *")
	check(t, err)
	for from, want := range map[string]string{
		"2026-03-28T00:00:00Z": "28 01:30, 30 00:30, 31 00:30",
		"2026-10-25T00:00:00Z": "25 00:30, 25 01:30, 26 01:30",
	} {
		at, _ := time.Parse(time.RFC3339, from)
		var turns []string
		for range 3 {
			at = s.after(1, at)
			turns = append(turns, at.UTC().Format("02 15:04"))
		}
		equal(t, from, strings.Join(turns, ", "), want)
	}
}

func TestIntervalsAreSpread(t *testing.T) {
	s, from := &schedule{shortest: 15 * time.Minute}, time.Unix(epoch, 0)
	perSecond := map[int64]int{}
	for id := range int64(100_000) {
		turn := s.after(id, from)
		if perSecond[turn.Unix()]++; perSecond[turn.Unix()] > 120 || s.after(id, turn).Sub(turn) != s.shortest {
			t.Fatalf("feed %d: %d turns at %v, and the next at %v", id, perSecond[turn.Unix()], turn, s.after(id, turn))
		}
	}
}

func TestBackoff(t *testing.T) {
	for spec, want := range map[string]string{
		"15m":               "15m0s 15m0s 30m0s 1h0m0s 2h0m0s 4h0m0s 6h0m0s 6h0m0s",
		"TZ=UTC 0 * * * *":  "1h0m0s 1h0m0s 2h0m0s 4h0m0s 6h0m0s 6h0m0s 6h0m0s 6h0m0s",
		"TZ=UTC 0 12 * * *": strings.TrimSpace(strings.Repeat("24h0m0s ", 8)),
	} {
		s, err := parseSchedule(spec)
		check(t, err)
		status := store.FeedStatus{LastPollAt: s.after(7, time.Unix(epoch, 0))}
		var waits []string
		for _, status.Failures = range []int{1, 2, 3, 4, 5, 6, 7, 1000} {
			next := s.due(7, &status, status.LastPollAt)
			waits, status.LastPollAt = append(waits, next.Sub(status.LastPollAt).String()), next
		}
		equal(t, spec, strings.Join(waits, " "), want)
	}
}

func FuzzSchedule(f *testing.F) {
	for _, spec := range []string{"@every 90s", "TZ=UTC */10 1-3 ? jan mon", "3d", "@daily"} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		now := time.Unix(epoch, 0)
		if s, err := parseSchedule(spec); err == nil && (s.shortest < minInterval || !s.after(1, now).After(now)) {
			t.Fatalf("every %v, next at %v", s.shortest, s.after(1, now))
		}
	})
}
