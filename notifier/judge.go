package notifier

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

const (
	downAfter     = 5 // different deliveries in a row
	probeInterval = time.Minute

	shortestHold = time.Second
	untoldHold   = 5 * time.Second // the first, when a 429 names no time
	longestHold  = time.Hour
)

var defaultRetries = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// An outcome is what came of an attempt, before it is judged.
type outcome struct {
	delivery store.Delivery // as it was claimed
	attempt  store.Attempt
	url      string // the webhook's at the time

	final    finality
	wait     time.Duration // the pause that the receiver asked for
	timedOut bool

	probe    bool // the delivery was not due
	outdated bool // the webhook has had another URL since
}

// A policy is a lane's retry schedule.
type policy struct {
	retries []time.Duration
	seed    uint64
}

// wait returns the pause after the given number of spent attempts, with up to
// a tenth added. That jitter is the same for all of a lane's deliveries, even
// after a restart, so those that failed in order come due in order.
func (p policy) wait(spent int) time.Duration {
	base := p.retries[spent-1]
	jitter := rand.New(rand.NewPCG(p.seed, uint64(spent))).Float64()
	return max(base, base+time.Duration(jitter*float64(base/10)))
}

// judge decides what follows an outcome, for the delivery and for the lane.
func judge(o outcome, lane store.Lane, p policy, now time.Time) (store.Result, store.Lane) {
	a := o.attempt
	r := store.Result{ID: o.delivery.ID, Attempt: a, Status: store.Pending, NextAttemptAt: o.delivery.NextAttemptAt}

	if a.Status == store.Success {
		r.Status, r.Spent, r.NextAttemptAt = store.Success, true, time.Time{}
	}
	switch {
	case o.outdated:
		// The old address says nothing about the new one.
		return r, lane
	case a.Status == store.Success:
		return r, extendHold(unheld(up(lane), now), o.wait, now)
	case a.Code == http.StatusGone || o.final == finalForURL:
		r.Disable = a.Error
		r.Alert = "disabled: " + a.Error
		return r, lane
	case o.final == finalForMessage:
		return failed(r, a.Error), lane
	case a.Code == http.StatusTooManyRequests || o.wait > 0:
		lane.Unanswered = nil
		return r, hold(lane, o.wait, now)
	}

	switch spent := o.delivery.Spent + 1; {
	case o.probe:
	case spent <= len(p.retries):
		r.Spent, r.NextAttemptAt = true, now.Add(p.wait(spent))
	case spent == 1:
		r = failed(r, "gave up after one attempt: "+a.Error)
	default:
		r = failed(r, fmt.Sprintf("gave up after %d attempts: %s", spent, a.Error))
	}

	lane = unheld(lane, now)
	switch event := r.ID.Event; {
	case a.Code != 0 && a.Code < 500:
		lane.Unanswered = nil
	case lane.DownSince.IsZero() && !slices.Contains(lane.Unanswered, event):
		// A copy, because the store may still be writing the last state.
		lane.Unanswered = append(slices.Clone(lane.Unanswered), event)
		if len(lane.Unanswered) >= downAfter {
			lane.DownSince = now
			r.Alert = "down: " + a.Error
		}
	}
	return r, lane
}

func failed(r store.Result, reason string) store.Result {
	r.Status, r.Reason, r.Spent, r.NextAttemptAt = store.Failed, reason, true, time.Time{}
	r.Alert = "a delivery failed: " + reason
	return r
}

// up returns the lane after a success.
func up(lane store.Lane) store.Lane {
	lane.Unanswered, lane.DownSince = nil, time.Time{}
	return lane
}

// hold pauses the lane for as long as it was told, or else for twice as long
// as the last time. Requests that were in flight together count as one pause.
func hold(lane store.Lane, told time.Duration, now time.Time) store.Lane {
	if lane.Holds == 0 || holdLeft(lane, now) == 0 {
		lane.Holds++
	}
	if told == 0 {
		told = untoldHold << min(lane.Holds-1, 10)
	}
	return extendHold(lane, max(told, shortestHold), now)
}

func extendHold(lane store.Lane, wait time.Duration, now time.Time) store.Lane {
	if wait > holdLeft(lane, now) {
		lane.HoldUntil = now.Add(min(wait, longestHold))
	}
	return lane
}

// unheld ends a run of pauses, unless a request beside this one has just begun one.
func unheld(lane store.Lane, now time.Time) store.Lane {
	if holdLeft(lane, now) == 0 {
		lane.HoldUntil, lane.Holds = time.Time{}, 0
	}
	return lane
}

// holdLeft returns what remains of the lane's pause. It is over when either
// the monotonic clock or the time of day says so. One that seems longer than
// any we grant predates a change of the clock, and is over too.
func holdLeft(lane store.Lane, now time.Time) time.Duration {
	if lane.HoldUntil.IsZero() {
		return 0
	}
	left := min(lane.HoldUntil.Sub(now), lane.HoldUntil.Round(0).Sub(now))
	if left < 0 || left > longestHold {
		return 0
	}
	return left
}

// probeLeft returns how long a lane that is down waits before it probes.
func probeLeft(lastAttempt, now time.Time) time.Duration {
	if lastAttempt.After(now) {
		return 0
	}
	return max(probeInterval-now.Sub(lastAttempt), 0)
}

// retryAfter returns the pause that a 429 or 503 asks for, or zero if it names none.
func retryAfter(code int, header http.Header, now time.Time) time.Duration {
	if code != http.StatusTooManyRequests && code != http.StatusServiceUnavailable {
		return 0
	}
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return max(time.Duration(min(seconds, longestHold.Seconds())*float64(time.Second)), shortestHold)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the receiver's clock, which may differ from ours.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), shortestHold), longestHold)
}
