package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
)

const epoch = 1_800_000_000

func turnsOf(t *testing.T, spec string, phase Phase) Turns {
	t.Helper()
	s, err := timespec.ParseSchedule(spec)
	if err != nil {
		t.Fatal(err)
	}
	return Turns{Schedule: s, Phase: phase}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestCronAtTheChangeOfClocks(t *testing.T) {
	s := turnsOf(t, "CRON_TZ=Europe/Oslo 30 2 * * *", 1)
	for from, want := range map[string]string{
		"2026-03-28T00:00:00Z": "28 01:30, 29 01:30, 30 00:30",
		"2026-10-25T00:00:00Z": "25 01:30, 26 01:30, 27 01:30",
	} {
		at, _ := time.Parse(time.RFC3339, from)
		var turns []string
		for range 3 {
			at = s.after(at)
			turns = append(turns, at.UTC().Format("02 15:04"))
		}
		equal(t, from, strings.Join(turns, ", "), want)
	}
}

func TestIntervalsAreSpread(t *testing.T) {
	s, from := turnsOf(t, "15m", 0), time.Unix(epoch, 0)
	perSecond := map[int64]int{}
	for i := range 100_000 {
		s.Phase = PhaseOf(fmt.Sprintf("https://example.org/%d.xml", i))
		turn := s.after(from)
		perSecond[turn.Unix()]++
		if perSecond[turn.Unix()] > 160 || s.after(turn).Sub(turn) != s.Shortest() { // 111 on average
			t.Fatalf("feed %d: %d turns at %v, and the next at %v", i, perSecond[turn.Unix()], turn, s.after(turn))
		}
	}
}

func TestSlowerTurnsFallOnFasterOnes(t *testing.T) {
	fast := turnsOf(t, "5m", PhaseOf("https://example.org/feed.xml"))
	for _, interval := range []time.Duration{15 * time.Minute, time.Hour, 7 * 24 * time.Hour} {
		turn := turnsOf(t, interval.String(), fast.Phase).after(time.Unix(epoch, 0))
		equal(t, interval.String(), fast.after(turn.Add(-time.Second)), turn)
	}
}

func TestBackoff(t *testing.T) {
	for spec, want := range map[string]string{
		"15m":               "15m0s 15m0s 30m0s 1h0m0s 2h0m0s 4h0m0s 6h0m0s 6h0m0s",
		"TZ=UTC 0 * * * *":  "1h0m0s 1h0m0s 2h0m0s 4h0m0s 6h0m0s 6h0m0s 6h0m0s 6h0m0s",
		"TZ=UTC 0 12 * * *": strings.TrimSpace(strings.Repeat("24h0m0s ", 8)),
	} {
		s := turnsOf(t, spec, 7)
		last := s.after(time.Unix(epoch, 0))
		var waits []string
		for _, failures := range []int{1, 2, 3, 4, 5, 6, 7, 1000} {
			next := s.Due(last, failures, last)
			waits, last = append(waits, next.Sub(last).String()), next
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
		parsed, err := timespec.ParseSchedule(spec)
		if s := (Turns{Schedule: parsed, Phase: 1}); err == nil && (s.Shortest() < time.Second || !s.after(now).After(now)) {
			t.Fatalf("every %v, next at %v", s.Shortest(), s.after(now))
		}
	})
}
