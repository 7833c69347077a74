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
	longUnit    = regexp.MustCompile(`\d*\.?\d+[dw]`)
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
	d, err := time.ParseDuration(longUnit.ReplaceAllStringFunc(s, func(part string) string {
		days, _ := strconv.ParseFloat(part[:len(part)-1], 64)
		if strings.HasSuffix(part, "w") {
			days *= 7
		}
		return strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
	}))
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

// Waits are those before each retry. Nil is the default, and an empty list is no retry.
type Waits []time.Duration

// NoWaits is how an empty list of waits is spelt as text.
const NoWaits = "none"

// String returns the waits with commas between them, or "" for the default.
func (w Waits) String() string {
	if w != nil && len(w) == 0 {
		return NoWaits
	}
	return strings.Join(linesOf(w, func(d time.Duration) string { return Duration(d).String() }), ", ")
}

// MarshalJSON implements [json.Marshaler].
func (w Waits) MarshalJSON() ([]byte, error) { return json.Marshal(convertDurations[Duration](w)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Waits) UnmarshalJSON(data []byte) error {
	var list []Duration
	err := json.Unmarshal(data, &list)
	*w = convertDurations[time.Duration](list)
	return err
}

// convertDurations keeps nil apart from empty.
func convertDurations[To, From ~int64](from []From) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i, d := range from {
		to[i] = To(d)
	}
	return to
}

// Hours are the periods in which a webhook gets entries. As input, a string stands for a list of one.
type Hours []string

// UnmarshalJSON implements [json.Unmarshaler].
func (h *Hours) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(h))
	}
	*h = Hours{""}
	return json.Unmarshal(data, &(*h)[0])
}
