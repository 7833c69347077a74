package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

var (
	errMoment = errors.New("not a time; write one like 2026-03-02T08:15:00Z or 2026-03-02, or how long ago, like 2d")

	// timestamp takes RFC 3339 and YAML's timestamps, also without seconds or the time of day.
	// Its groups are the date, hour and minute, seconds, a name of UTC, and the offset's sign, hours and minutes.
	// Other names of zones are left out, since they are ambiguous.
	timestamp = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)` +
		`(?:[T ](\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)? ?(Z|UTC|GMT)?(?:([+-])(\d\d?)(?::?(\d\d))?)?)?$`)
)

// A Moment is written as a time, such as "2026-03-02T08:15:00Z", or as a duration, such as "2d".
type Moment model.Moment

// ParseMoment reads a time, in UTC unless it has an offset, or a duration. It
// ignores case and spare spaces, and returns zero for a blank.
func ParseMoment(s string) (Moment, error) { return ParseMomentIn(s, time.UTC) }

// ParseMomentIn is [ParseMoment] with another zone for a time that names none.
func ParseMomentIn(s string, zone *time.Location) (Moment, error) {
	s = strings.ToUpper(strings.Join(strings.Fields(s), " "))
	if before, err := ParseDuration(strings.TrimSuffix(s, "AGO")); err == nil || s == "" {
		return Moment{Before: before}, nil
	}
	m := timestamp.FindStringSubmatch(s)
	if m == nil {
		return Moment{}, errMoment
	}
	layout, full := "2006-1-2 15:04:05", fmt.Sprintf("%s %s%s", m[1], cmp.Or(m[2], "0:00"), cmp.Or(m[3], ":00"))
	if m[4]+m[5] != "" {
		layout += " -0700"
		full += fmt.Sprintf(" %s%02s%02s", cmp.Or(m[5], "+"), m[6], m[7])
	}
	at, err := time.ParseInLocation(layout, full, zone)
	if err != nil {
		return Moment{}, errMoment
	}
	if epoch := time.Unix(0, 0); at.Before(epoch) { // The year 1 would pass for no time at all.
		at = epoch
	}
	return Moment{At: at.UTC()}, nil
}

// EndOfDay returns when a day ends in a zone, if s is a date without a time.
func EndOfDay(s string, zone *time.Location) (_ time.Time, isDate bool) {
	day, err := time.Parse("2006-1-2", strings.TrimSpace(s))
	return time.Date(day.Year(), day.Month(), day.Day()+1, 0, 0, 0, 0, zone), err == nil
}

// String returns the one spelling in which m is shown, or "" if it is unset.
func (m Moment) String() string {
	switch {
	case !m.At.IsZero():
		return m.At.UTC().Format(time.RFC3339Nano)
	case m.Before != 0:
		return Duration(m.Before).String()
	}
	return ""
}

// MarshalText implements [encoding.TextMarshaler].
func (m Moment) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Moment) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMoment(string(text))
	return err
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Moment) UnmarshalJSON(data []byte) error {
	var s string
	if json.Unmarshal(data, &s) != nil || m.UnmarshalText([]byte(s)) != nil {
		return typeError[Moment](data)
	}
	return nil
}
