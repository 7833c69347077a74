package httpfail

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns the pause, from zero to longest, that a reply's Retry-After
// asks for. ok is false if the header is missing or unreadable, or the status is
// neither 429 nor 503. A date is measured by the server's own clock if the reply
// shows it, and otherwise from now.
func RetryAfter(status int, header http.Header, now time.Time, longest time.Duration) (wait time.Duration, ok bool) {
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := strings.TrimSpace(header.Get("Retry-After"))
	seconds, err := strconv.ParseFloat(value, 64)
	if err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), longest), true
}
