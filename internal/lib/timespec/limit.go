package timespec

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxLimit bounds a limit's count, since the time of each message is kept.
const maxLimit = 1000

// A Limit allows Count messages in any Window. The zero value allows all.
type Limit struct {
	Count  int
	Window time.Duration
}

var unitWords = map[string]string{
	"s": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m", "h": "1h", "hour": "1h", "d": "1d", "day": "1d", "week": "7d",
}

// ParseLimit reads a limit such as "10/1h" or "10/hour". The error says what to write instead.
func ParseLimit(spec string) (Limit, error) {
	count, window, _ := strings.Cut(strings.ToLower(strings.Join(strings.Fields(spec), "")), "/")
	n, countErr := strconv.Atoi(count)
	interval, windowErr := parseInterval(cmp.Or(unitWords[window], window))
	if countErr != nil || windowErr != nil || n < 1 || n > maxLimit {
		return Limit{}, fmt.Errorf(`%q is not a limit; write 1 to %d messages and a window of 1s to 366d, such as "10/1h"`, excerpt(spec), maxLimit)
	}
	return Limit{n, interval.shortest}, nil
}

// From returns t if the window has room then, and otherwise when it will.
// sent are the times of the messages so far, oldest first.
func (l Limit) From(t time.Time, sent []time.Time) time.Time {
	if l.Count == 0 || len(sent) < l.Count {
		return t
	}
	if room := sent[len(sent)-l.Count].Add(l.Window); room.After(t) {
		return room
	}
	return t
}
