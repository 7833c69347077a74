package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// count returns a number with its noun, such as "1 feed" or "1,200 entries".
func count[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// when returns v if the condition holds, and else the zero value, which prints as nothing.
func when[T any](condition bool, v T) (zero T) {
	if condition {
		return v
	}
	return zero
}

func each[A, B any](in []A, convert func(A) B) []B {
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

// due is [relative] for what is yet to happen, though its time may have passed.
func due(t wire.Time) string {
	if !t.IsZero() && time.Until(t.Time) < time.Second {
		return "now"
	}
	return relative(t)
}

// relative returns t as "5m ago" or "in 2h", and nothing if it is unknown.
func relative(t wire.Time) string { return relativeTo(t.Time, time.Now()) }

func relativeTo(t, now time.Time) string {
	const day = 24 * time.Hour
	if t.IsZero() {
		return ""
	}
	var amount string
	switch d := t.Sub(now).Abs().Round(time.Second); {
	case d == 0:
		return "just now"
	case d < time.Minute:
		amount = fmt.Sprint(int(d/time.Second), "s")
	case d < time.Hour:
		amount = fmt.Sprint(int(d/time.Minute), "m")
	case d < 2*day:
		amount = fmt.Sprint(int(d/time.Hour), "h")
	case d < 100*day:
		amount = fmt.Sprint(int(d/day), "d")
	default:
		return t.Local().Format(time.DateOnly)
	}
	if t.After(now) {
		return "in " + amount
	}
	return amount + " ago"
}

// exact returns t in the local zone, and nothing if it is unknown.
func exact(t wire.Time) string {
	return when(!t.IsZero(), t.Local().Format("2006-01-02 15:04:05 MST"))
}

// clock returns the time of day that starts a line of a stream.
func clock(t wire.Time) span { return faint(t.Local().Format(time.TimeOnly)) }

// state colours a health, a delivery's status, a poll's outcome or a verdict.
func state[S ~string](word S) span {
	switch s := string(word); s {
	case "ok", "success", "added", "restored":
		return good(s)
	case "failing", "failed", "down", "disabled":
		return bad(s)
	case "pending", "retrying", "delayed", "silent", "throttled", "held", "paused":
		return caution(s)
	case "new", "updated", "changed":
		return accent(s)
	default:
		return faint(s)
	}
}
