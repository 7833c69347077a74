package poller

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

	// moreLayouts are those that gofeed lacks.
	moreLayouts = []string{
		"2 Jan 06 15:04 -0700", "2 January 2006 15:04:05 -07:00", "Jan 2 2006 15:04:05 GMT-0700",
		"2006-01-02 15:04:05 -0700 MST", "2006/01/02 15:04:05", "20060102T150405Z0700", "2.1.2006",
	}
)

// dateOf returns when an item was published, or else updated, or the zero time.
func dateOf(item *gofeed.Item) time.Time {
	if date := readDate(item.Published, item.PublishedParsed); !date.IsZero() {
		return date
	}
	return readDate(item.Updated, item.UpdatedParsed)
}

// readDate takes a date as it is written, and what gofeed made of it. It leaves
// out placeholders, and any that can be read two ways: a wrong guess at 12/06
// would make a new post look months old, and so silence it.
func readDate(written string, parsed *time.Time) time.Time {
	if m := dayOrMonthFirst.FindStringSubmatch(written); m != nil {
		a, _ := strconv.Atoi(m[1])
		b, _ := strconv.Atoi(m[2])
		if a != b && max(a, b) <= 12 {
			return time.Time{}
		}
	}
	if parsed == nil && written != "" && len(written) < 100 {
		parsed = parseOddDate(written)
	}
	if parsed == nil || parsed.UTC().Year() <= 1970 || parsed.UTC().Year() >= 9999 {
		return time.Time{}
	}
	return parsed.UTC()
}

func parseOddDate(written string) *time.Time {
	tidy := dateTrimmings.ReplaceAllString(strings.ToUpper(strings.Join(strings.Fields(written), " ")), "")
	tidy = strings.Replace(tidy, "SEPT ", "SEP ", 1)
	for _, layout := range moreLayouts {
		if date, err := time.Parse(layout, tidy); err == nil {
			return &date
		}
	}
	if date := parseDates(tidy, "").PublishedParsed; date != nil {
		return date
	}
	return parseDates("Mon, "+tidy, "").PublishedParsed // many of gofeed's layouts need a weekday, but not the right one
}

// parseDates reaches gofeed's date parser, which only a translator can.
func parseDates(published, updated string) *gofeed.Item {
	feed, err := new(gofeed.DefaultJSONTranslator).Translate(&jsonfeed.Feed{
		Items: []*jsonfeed.Item{{DatePublished: published, DateModified: updated}},
	})
	if err != nil {
		return &gofeed.Item{}
	}
	return feed.Items[0]
}
