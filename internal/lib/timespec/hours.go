package timespec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	minutesPerDay = 24 * 60
	maxPeriods    = 20

	hoursExample = `write hours such as "Mon-Fri 08:00-18:00 Europe/Oslo", where the days and the zone are optional`
)

// Hours are periods of the week. None at all stand for every hour.
type Hours []period

// A period is the same stretch of the clock on some days.
type period struct {
	days     [7]bool // on which it begins
	from, to int     // minutes after midnight; it ends on the next day unless to is greater
	zone     *time.Location
}

var clockRange = regexp.MustCompile(`(\d{1,2})[:.](\d\d) ?[-–] ?(\d{1,2})[:.](\d\d)`)

// ParseHours reads periods such as "Mon-Fri 08:00-18:00 Europe/Oslo". The error says what to write instead.
func ParseHours(specs []string) (Hours, error) {
	if len(specs) > maxPeriods {
		return nil, fmt.Errorf("give at most %d periods", maxPeriods)
	}
	var hours Hours
	for _, spec := range specs {
		p, err := parsePeriod(strings.Join(strings.Fields(spec), " "))
		if err != nil {
			return nil, fmt.Errorf("%q %w; %s", excerpt(spec), err, hoursExample)
		}
		hours = append(hours, p)
	}
	return hours, nil
}

func parsePeriod(spec string) (p period, err error) {
	found := clockRange.FindAllStringSubmatch(spec, 2)
	switch len(found) {
	case 0:
		return p, errors.New("has no range of the 24-hour clock")
	case 2:
		return p, errors.New("has several ranges, which belong in a list")
	}
	clock := found[0]
	var fromOK, toOK bool
	p.from, fromOK = minuteOfDay(clock[1], clock[2])
	p.to, toOK = minuteOfDay(clock[3], clock[4])
	switch {
	case !fromOK || !toOK || p.from == minutesPerDay:
		return p, errors.New("has a time that is not on the clock")
	case p.from == p.to:
		return p, errors.New("ends as it begins, and so never comes (a whole day is 00:00-24:00)")
	}

	days, zone, _ := strings.Cut(spec, clock[0])
	p.days, err = parseDays(days)
	if err != nil {
		return p, err
	}
	p.zone = time.Local
	if name := strings.TrimSpace(zone); name != "" {
		p.zone, err = time.LoadLocation(name)
		if err != nil {
			return p, fmt.Errorf("has the unknown time zone %q", excerpt(name))
		}
	}
	return p, nil
}

func minuteOfDay(hour, minute string) (_ int, ok bool) {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	return 60*h + m, m < 60 && 60*h+m <= minutesPerDay
}

// parseDays reads days and ranges of days, as in "Mon,Wed-Fri". Nothing means every day.
func parseDays(list string) (days [7]bool, err error) {
	list = strings.NewReplacer(" - ", "-", " – ", "-", "–", "-", ",", " ").Replace(list)
	parts := strings.Fields(list)
	if len(parts) == 0 {
		parts = []string{"Mon-Sun"}
	}
	for _, part := range parts {
		firstName, lastName, isRange := strings.Cut(part, "-")
		if !isRange {
			lastName = firstName
		}
		first, last := weekday(firstName), weekday(lastName)
		if first < 0 || last < 0 {
			return days, fmt.Errorf("has the unknown day %q", excerpt(part))
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days[day] = true
		}
		days[last] = true
	}
	return days, nil
}

// weekday returns the day whose English name begins with three or more given letters, or -1.
func weekday(name string) time.Weekday {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(name)) {
			return day
		}
	}
	return -1
}

func (p period) contains(t time.Time) bool {
	t = t.In(p.zone)
	minute, today := 60*t.Hour()+t.Minute(), t.Weekday()
	if p.from < p.to {
		return p.days[today] && p.from <= minute && minute < p.to
	}
	yesterday := (today + 6) % 7
	return p.days[today] && p.from <= minute || p.days[yesterday] && minute < p.to
}

// Contain reports whether t is within the hours.
func (h Hours) Contain(t time.Time) bool { return len(h) == 0 || h.ZoneAt(t) != nil }

// ZoneAt returns the zone of the period that t is in, or nil if it is in none.
func (h Hours) ZoneAt(t time.Time) *time.Location {
	for _, p := range h {
		if p.contains(t) {
			return p.zone
		}
	}
	return nil
}

// From returns t if that is within the hours, and otherwise when they next begin.
func (h Hours) From(t time.Time) time.Time {
	// Reading the clock at each minute is right whatever summer time does to it.
	// It may skip a weekly period, but not twice in a row.
	for range 15 * minutesPerDay {
		if h.Contain(t) {
			break
		}
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}
