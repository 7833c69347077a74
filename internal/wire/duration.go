package wire

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	errDuration = errors.New("not a duration; write one like 90s, 15m, 12h or 30d")
	leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)([dw])`)
)

// A Duration is written as text, such as "90s", "1h30m" or "30d".
type Duration time.Duration

// ParseDuration is [time.ParseDuration] with days and weeks. It ignores case
// and spaces, and refuses a negative duration.
func ParseDuration(s string) (time.Duration, error) {
	s = strings.ToLower(strings.Join(strings.Fields(s), ""))
	if strings.ContainsAny(s, "+-") {
		return 0, errDuration
	}
	// Days are respelt as hours, which leaves overflow to the library.
	var hours string
	for m := leadingDays.FindStringSubmatch(s); m != nil; m = leadingDays.FindStringSubmatch(s) {
		days, _ := strconv.ParseFloat(m[1], 64)
		if m[2] == "w" {
			days *= 7
		}
		if hours += strconv.FormatFloat(days*24, 'f', -1, 64) + "h"; len(hours) > 64 {
			return 0, errDuration
		}
		s = s[len(m[0]):]
	}
	d, err := time.ParseDuration(hours + s)
	if err != nil {
		return 0, errDuration
	}
	return d, nil
}

// String returns the shortest usual spelling of d.
func (d Duration) String() string {
	if d > 0 && time.Duration(d)%day == 0 {
		return strconv.FormatInt(int64(time.Duration(d)/day), 10) + "d"
	}
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// UnmarshalJSON implements [json.Unmarshaler]. Of numbers it takes only 0,
// since any other lacks its unit.
func (d *Duration) UnmarshalJSON(data []byte) error {
	s := "0"
	if string(data) != s && json.Unmarshal(data, &s) != nil || d.UnmarshalText([]byte(s)) != nil {
		return typeError[Duration](data)
	}
	return nil
}
