// Package date reads dates in the many ways that feeds and pages write them.
package date

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"
	jsonfeed "github.com/mmcdole/gofeed/json"
)

var (
	dayOrMonthFirst = regexp.MustCompile(`^(?:\pL+,? )?(\d\d?)[/-](\d\d?)[/-]\d`)

	// A weekday in any language, and a zone's name after its offset.
	dateTrimmings = regexp.MustCompile(`^\pL+\.?, |^(?:MON|TUE|WED|THU|FRI|SAT|SUN)\pL* | \(.*\)$`)

	// usualLayouts are tried first, because gofeed may try nearly 200.
	usualLayouts = []string{time.RFC3339, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT"}

	// moreLayouts are those that gofeed lacks.
	moreLayouts = []string{
		"2 Jan 2006 15:04:05 MST", "2 Jan 2006 15:04 MST", "2 Jan 2006 15:04:05 -07:00", "2 Jan 2006 15:04", "2 Jan 06 15:04 -0700",
		"Jan 2 2006 15:04:05 MST", "Jan 2 15:04:05 MST 2006", "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04 MST",
		"2006/01/02 15:04:05", "2006/01/02 15:04:05 MST", "20060102T150405Z0700", "2.1.2006",
	}
)

// Read returns a date in UTC, or the zero time. It leaves out placeholders,
// and any that can be read two ways: a wrong guess at 12/06 would make a new
// post look months old, and so silence it.
func Read(written string) time.Time {
	if written == "" || len(written) >= 100 {
		return time.Time{}
	}
	date := parseLayouts(usualLayouts, written)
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

	date := parseLayouts(moreLayouts, tidy)
	// Many of gofeed's layouts need a weekday, but not the right one.
	for _, weekday := range [...]string{"Mon, ", "", "Monday, "} {
		if date.IsZero() {
			date = parseByGofeed(weekday + tidy)
		}
	}
	if date.IsZero() {
		return parseByGofeed(written)
	}
	return date.Add(-offset)
}

func parseLayouts(layouts []string, written string) time.Time {
	for _, layout := range layouts {
		// In UTC, so that the machine's own zone gives no meaning to a name.
		if date, err := time.ParseInLocation(layout, written, time.UTC); err == nil {
			return date
		}
	}
	return time.Time{}
}

// parseByGofeed reaches gofeed's date parser, which only a translator can.
func parseByGofeed(written string) time.Time {
	feed, err := new(gofeed.DefaultJSONTranslator).Translate(&jsonfeed.Feed{Items: []*jsonfeed.Item{{DatePublished: written}}})
	if err != nil || feed.Items[0].PublishedParsed == nil {
		return time.Time{}
	}
	return *feed.Items[0].PublishedParsed
}
