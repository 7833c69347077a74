// Package date reads dates in the many ways that feeds and pages write them.
package date

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	dayOrMonthFirst = regexp.MustCompile(`^(?:\pL+,? )?(\d\d?)[/-](\d\d?)[/-]\d`)

	// A weekday in any language, and a zone's name after its offset.
	dateTrimmings = regexp.MustCompile(`^\pL+\.?, |^(?:MON|TUE|WED|THU|FRI|SAT|SUN)\pL*(?: ?, ?| )| \(.*\)$`)

	// These are tried first, on the date as it is written.
	exactLayouts = []string{time.RFC3339, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT", "Mon Jan 02, 2006 3:04 pm"}
)

// oddLayouts are for a date in upper case, with no weekday: each way to start, with each
// way to go on. A date is one of an entry's stored keys, so a change here needs a higher
// source.Version.
var oddLayouts = []struct {
	start string
	ends  []string
}{
	{"2 Jan 2006", []string{"", " 15:04", " 15:04 MST", " 15:04 -0700", " 15 -0700", ", 15:04 -0700", ", 15:04:05 MST", " 3:04:05 PM MST", " 3:04:05 PM -0700"}},
	{"2 Jan 2006 15:4:5", []string{"", " MST", "MST", " Z", " UT", " 00", " -0700", "-0700", " -07:00", "-07:00", " --0700", " -0700 MST", " MST -0700", " MST-07:00", " GMT-0700"}},
	{"2 Jan 06 15:04", []string{" MST", " -0700", ":05 MST", ":05 -0700"}},
	{"2-Jan-06", []string{" 15:04:05 MST"}},
	{"2, Jan 2006", []string{" 15:4"}},
	{"02 Monday, Jan 2006", []string{" 15:04"}},
	{"Jan 2 2006", []string{" 15:04 MST", " 15:04:05", " 15:04:05 MST", " 15:04:05 -0700", " 15:04:05 -700", " 03:04:05PM"}},
	{"Jan 2, 2006", []string{"", " 15:04 MST", " 15:04:05 MST", " 3:04:05 PM", " 3:04:05 PM MST"}},
	{"Jan 2,2006", []string{" 15:04:05 MST"}},
	{"Jan 2 15:04", []string{" 2006", ":05 2006", ":05 2006 MST", ":05 MST 2006", ":05 -0700 2006"}},
	{"January 2 2006", []string{" 15:04:05 -0700"}},
	{"January 2, 2006", []string{"", " 15:04", " 15:04:05", " 15:04:05 MST", ", 15:04:05 MST", " 3:04 PM", ", 3:04 P.M."}},
	{"2006 January 02", []string{""}},
	{"2006-1-2", []string{"", " 15:04:05", "T15:04:05Z"}},
	{"2006-01-02", []string{" 15:04", " 15:04 MST", "T15:04Z07:00", " AT 15:04:05", " 00:00:00.0 15:04:05.0 -0700"}},
	{"2006-01-02 15:04:05", []string{"Z07:00", "-0700", " -0700", " MST", " -0700 MST"}},
	{"2006-01-02T15:04:05", []string{"", "Z07:00", "-0700", " -0700", ":-0700", "-07:00:00", ":00"}},
	{"2006/01/02", []string{"", " 15:04:05", " 15:04:05 MST"}},
	{"20060102", []string{"T150405Z0700"}},
	{"06-1-2", []string{" 15:04"}},
	{"06/1/2", []string{" 15:04"}},
	{"2.1.2006", []string{"", " 15:04", " 15:04:05", " -0700"}},
	{"15:04 02.01.2006", []string{" -0700"}},
	{"2/1/2006", []string{"", " 15:04:05", " 15:04 MST", " - 15:04"}},
	{"1/2/2006", []string{"", " 15:04:05 MST", " 3:04 PM", " 3:04:05 PM", " 3:04:05 PM MST", " - 15:04"}},
	{"2-1-2006", []string{"", " 15:04:05 MST"}},
	{"01-02-2006", []string{""}},
}

// Read returns a date in UTC, or the zero time. It leaves out placeholders,
// and any that can be read two ways: a wrong guess at 12/06 would make a new
// post look months old, and so silence it.
func Read(written string) time.Time {
	if written == "" || len(written) >= 100 {
		return time.Time{}
	}
	date := parse(written, "", exactLayouts)
	if date.IsZero() && !isAmbiguous(written) {
		date = parseOddDate(written)
	}
	date = date.UTC()
	if date.Year() <= 1970 || date.Year() >= 9999 {
		return time.Time{}
	}
	return date
}

func isAmbiguous(written string) bool {
	m := dayOrMonthFirst.FindStringSubmatch(written)
	if m == nil {
		return false
	}
	a, _ := strconv.Atoi(m[1])
	b, _ := strconv.Atoi(m[2])
	return a != b && max(a, b) <= 12
}

func parseOddDate(written string) time.Time {
	tidy := strings.ToUpper(strings.Join(strings.Fields(written), " "))
	tidy = dateTrimmings.ReplaceAllString(tidy, "")
	tidy = withEnglishMonth(tidy)
	tidy, offset := withoutZone(tidy)

	for _, layouts := range oddLayouts {
		if date := parse(tidy, layouts.start, layouts.ends); !date.IsZero() {
			return date.Add(-offset)
		}
	}
	return time.Time{}
}

func parse(written, start string, ends []string) time.Time {
	for _, end := range ends {
		// In UTC, so that the machine's own zone gives no meaning to a name.
		if date, err := time.ParseInLocation(start+end, written, time.UTC); err == nil {
			return date
		}
	}
	return time.Time{}
}
