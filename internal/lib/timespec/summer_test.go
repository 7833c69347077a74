package timespec

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

func TestTurnsAroundAChangeOfTheClocks(t *testing.T) {
	for _, c := range []struct{ spec, from, want string }{
		{"America/New_York 0,30 2 * * *", "2027-03-13 12:00", "Sun 03:00, Sun 03:30, Mon 02:00"},
		{"Africa/Cairo 0 9,10 * * 5", "2027-04-24 12:00", "Fri 09:00, Fri 10:00"},
		{"America/Santiago 0 9-17 * * 1-6", "2027-09-04 20:30", "Sat 17:00, Mon 09:00"},
		{"America/Santiago @daily", "2027-09-04 12:00", "Sun 01:00, Mon 00:00"},
		{"America/New_York 0,30 1 * * *", "2027-11-06 12:00", "Sun 01:00, Sun 01:30, Mon 01:00"},
		{"America/New_York */20 * * * *", "2027-11-07 05:30", "Sun 01:40, Sun 01:00, Sun 01:20, Sun 01:40, Sun 02:00"},
		{"America/New_York */30 1-5 * * *", "2027-11-07 05:15", "Sun 01:30, Sun 01:00, Sun 01:30, Sun 02:00"},
		{"America/New_York @hourly", "2027-11-07 04:30", "Sun 01:00, Sun 01:00, Sun 02:00"},
	} {
		s, err := ParseSchedule("CRON_TZ=" + c.spec)
		if err != nil {
			t.Fatal(err)
		}
		zone, _ := time.LoadLocation(strings.Fields(c.spec)[0])
		var got []string
		at := utc(c.from)
		for range strings.SplitSeq(c.want, ", ") {
			at = s.Next(at)
			got = append(got, at.In(zone).Format("Mon 15:04"))
		}
		if got := strings.Join(got, ", "); got != c.want || at.Sub(utc(c.from)) > 7*24*time.Hour {
			t.Errorf("%s: %s (%s), want %s", c.spec, got, at, c.want)
		}
	}
}

// A drawn schedule is a cron expression with its fields as sets, apart from any parser.
type drawn struct {
	spec                 string
	minutes, hours, days []int
}

func draw(r *rand.Rand) (d drawn) {
	field := func(size int, likely ...int) (values []int) {
		if step := []int{1, 2, 10, 0, 0, 0}[r.IntN(6)]; step > 0 && step < size {
			for v := 0; v < size; v += step {
				values = append(values, v)
			}
			d.spec += fmt.Sprint(" */", step)
			return values
		}
		values = []int{r.IntN(size), likely[r.IntN(len(likely))], likely[r.IntN(len(likely))]}
		d.spec += fmt.Sprintf(" %d,%d,%d", values[0], values[1], values[2])
		return values
	}
	d.minutes = field(60, 0, 15, 30, 59)
	d.hours = field(24, 23, 0, 1, 2, 3)
	d.spec += " * *"
	d.days = field(7, 5, 6, 0)
	return d
}

func (d drawn) names(reading time.Time) bool {
	return slices.Contains(d.minutes, reading.Minute()) && slices.Contains(d.hours, reading.Hour()) && slices.Contains(d.days, int(reading.Weekday()))
}

// watch finds the turns by looking at the clock once a minute.
func (d drawn) watch(zone *time.Location, from, to time.Time) (turns []time.Time) {
	everyHour := len(d.hours) == 24
	shownAt := map[time.Time]time.Time{} // the last time, for each reading that is a turn
	var last time.Time
	for at := from; at.Before(to); at = at.Add(time.Minute) {
		_, offset := at.In(zone).Zone()
		reading := at.Add(time.Duration(offset) * time.Second)
		if d.names(reading) {
			shownAt[reading] = at
			if everyHour || d.spec[1] == '*' {
				turns = append(turns, at)
			}
		}
		for skipped := last.Add(time.Minute); at.After(from) && !everyHour && skipped.Before(reading); skipped = skipped.Add(time.Minute) {
			if d.names(skipped) {
				turns = append(turns, at.Add(skipped.Sub(last)-time.Minute))
			}
		}
		last = reading
	}
	turns = slices.AppendSeq(turns, maps.Values(shownAt))
	slices.SortFunc(turns, time.Time.Compare)
	return slices.Compact(turns)
}

func TestTurnsAreThoseSeenByWatchingTheClock(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ zone, days string }{
		{"America/New_York", "2027-03-14 2027-11-07"},
		{"Europe/Dublin", "2027-03-28 2027-10-31"},
		{"Africa/Cairo", "2027-04-30 2027-10-28"}, // at midnight, as are the next three
		{"America/Santiago", "2027-04-04 2027-09-05"},
		{"America/Havana", "2027-03-14 2027-11-07"},
		{"America/Nuuk", "2027-03-28 2027-10-31"},
		{"Australia/Lord_Howe", "2027-04-04 2027-10-03"}, // by half an hour
		{"Pacific/Chatham", "2027-04-04 2027-09-26"},     // at 02:45
		{"Antarctica/Troll", "2027-03-28 2027-10-31"},    // by two hours
		{"Pacific/Apia", "2011-12-30"},                   // skips a day
		{"Pacific/Kwajalein", "1969-09-30"},              // repeats 23 hours
		{"Asia/Kathmandu", "2028-12-31"},                 // no change
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		for day := range strings.FieldsSeq(c.days) {
			from, to := utc(day+" 00:00").AddDate(0, 0, -2), utc(day+" 00:00").AddDate(0, 0, 3)
			for range long.Or(2, 20) {
				d := draw(r)
				s, err := ParseSchedule("CRON_TZ=" + c.zone + d.spec)
				if err != nil {
					t.Fatal(err)
				}
				last := from.Add(-time.Second)
				for _, want := range d.watch(zone, from, to) {
					between := last.Add(time.Duration(r.Int64N(int64(want.Sub(last)))))
					// Of thousands of turns, a sample is enough.
					if r.IntN(len(d.minutes)*len(d.hours)) < 40 {
						if a, b := s.Next(last), s.Next(between); !a.Equal(want) || !b.Equal(want) {
							t.Fatalf("%s%s: %v after %v, and %v after %v; want %v", c.zone, d.spec, a, last, b, between, want)
						}
					}
					last = want
				}
				if got := s.Next(last); got.Before(to) {
					t.Fatalf("%s%s: a turn too many, at %v", c.zone, d.spec, got)
				}
			}
		}
	}
}
