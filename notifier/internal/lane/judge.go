package lane

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	downAfter     = 5 // different deliveries that fail, or pauses, in a row
	probeInterval = time.Minute

	// throttledFor is how long a delivery waits before throttling counts as an outage.
	throttledFor = time.Hour

	// outageRetry is how often a delivery is tried during an outage, besides the probes.
	outageRetry = 12 * time.Hour

	shortestHold = time.Second
	defaultHold  = 5 * time.Second // the first, when the receiver names no time
)

var defaultRetries = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// An attempt is an outcome with its circumstances, before it is judged.
type attempt struct {
	send.Outcome
	delivery model.Delivery // as it was read before the attempt
	url      string         // the webhook's at the time
	probe    bool           // the delivery was not due
	outdated bool           // the webhook's URL has changed since
}

// A policy is a lane's retry schedule.
type policy struct {
	retries []time.Duration
	chosen  bool // the owner or the operator set the list, so it holds during an outage too
	seed    uint64
}

// policyOf picks the most specific list of retries that is set.
func policyOf(t *send.Target, configured []time.Duration) policy {
	w := &t.Webhook
	p := policy{retries: defaultRetries, chosen: configured != nil || w.Retries != nil, seed: uint64(w.CreatedAt.UnixNano() + w.ID)}
	for _, retries := range [][]time.Duration{t.Format.Retries, configured, w.Retries} {
		if retries != nil {
			p.retries = retries
		}
	}
	return p
}

// wait returns the pause after the given number of spent attempts, with up to
// a tenth added. That jitter is the same for all of a lane's deliveries, even
// after a restart, so those that failed in order come due in order.
func (p policy) wait(spent int) time.Duration {
	base := p.retries[spent-1]
	jitter := rand.New(rand.NewPCG(p.seed, uint64(spent))).Float64()
	return max(base, base+time.Duration(jitter*float64(base/10)))
}

// judge decides what follows an attempt, for the delivery and for the receiver.
func judge(a attempt, receiver model.Lane, p policy, now time.Time) (model.Result, model.Lane) {
	r := model.Result{ID: a.delivery.ID, Attempt: a.Attempt, Status: model.Pending, NextAttemptAt: a.delivery.NextAttemptAt}
	problem := a.Attempt.Error
	if a.Kind == send.Accepted {
		r.Status, r.Spent, r.NextAttemptAt = model.Success, true, time.Time{}
	}
	switch {
	case a.outdated:
		// The old address says nothing about the new one.
		return r, receiver
	case a.Kind == send.Accepted:
		return r, extendHold(endHolds(Up(receiver), now), a.Wait, now)
	case a.Kind == send.Gone:
		r.Disable, r.Alert = problem, "disabled: "+problem
		return r, receiver
	case a.Kind == send.Rejected:
		return failed(r, problem), receiver
	}

	var after model.Lane
	if a.Kind == send.Throttled || a.Wait > 0 {
		after = afterPause(a, receiver, now)
	} else {
		after = afterFailure(a, receiver, p, now)
		r = reschedule(r, a, after, p, now)
	}
	if isDown(after) && !isDown(receiver) {
		r.Alert = "down: " + problem
	}
	return r, after
}

// afterPause returns the condition of a receiver that asked us to wait. If it
// keeps asking it counts as down, so that its owner is alerted before deliveries expire.
func afterPause(a attempt, receiver model.Lane, now time.Time) model.Lane {
	receiver = hold(receiver, a.Wait, now)
	outage := receiver.Holds >= downAfter
	if a.Kind == send.Throttled {
		receiver.Unanswered = nil
		outage = outage && now.Sub(a.delivery.QueuedAt) >= throttledFor
	}
	if outage && !isDown(receiver) {
		receiver.DownSince = now
	}
	return receiver
}

// afterFailure returns the condition of a receiver that refused, failed or did not answer.
func afterFailure(a attempt, receiver model.Lane, p policy, now time.Time) model.Lane {
	receiver = endHolds(receiver, now)
	if a.Kind == send.Refused {
		receiver.Unanswered = nil
		return receiver
	}
	if isDown(receiver) {
		return receiver
	}
	event := a.delivery.ID.Event
	failedBefore := slices.Contains(receiver.Unanswered, event) // and the receiver has not worked since
	if !failedBefore {
		// A copy, because the store may still be writing the last condition.
		receiver.Unanswered = append(slices.Clone(receiver.Unanswered), event)
	}

	// A quiet webhook may never have downAfter deliveries that fail. So it is also down
	// if one is about to be given up, and the fault does not seem to lie in that message.
	lastChance := !p.chosen && a.delivery.Spent >= len(p.retries)
	notItsFault := a.Kind == send.Unavailable || len(receiver.Unanswered) > 1
	if a.Kind == send.OverQuota || len(receiver.Unanswered) >= downAfter || lastChance && failedBefore && notItsFault {
		receiver.DownSince = now
	}
	return receiver
}

// reschedule says when a delivery that failed is tried again, if at all.
func reschedule(r model.Result, a attempt, receiver model.Lane, p policy, now time.Time) model.Result {
	switch spent := a.delivery.Spent + 1; {
	case a.probe:
		// A probe is an extra attempt, which leaves the schedule as it is.
	case a.Kind == send.OverQuota, isDown(receiver) && a.Kind != send.Refused && !p.chosen:
		// It spends no attempt, so it stays pending until the outage ends or it expires.
		r.NextAttemptAt = now.Add(outageRetry)
	case spent <= len(p.retries):
		r.Spent, r.NextAttemptAt = true, now.Add(p.wait(spent))
	case spent == 1:
		return failed(r, "gave up after one attempt: "+a.Attempt.Error)
	default:
		return failed(r, fmt.Sprintf("gave up after %d attempts: %s", spent, a.Attempt.Error))
	}
	return r
}

func isDown(receiver model.Lane) bool { return !receiver.DownSince.IsZero() }

func failed(r model.Result, reason string) model.Result {
	r.Status, r.Reason, r.Spent, r.NextAttemptAt = model.Failed, reason, true, time.Time{}
	r.Alert = "a delivery failed: " + reason
	return r
}

// Up returns the receiver's condition after a success.
func Up(receiver model.Lane) model.Lane {
	receiver.Unanswered, receiver.DownSince = nil, time.Time{}
	return receiver
}

// hold pauses the lane for as long as it was told, or else for twice as long
// as the last time. Requests that were in flight together count as one pause.
func hold(receiver model.Lane, told time.Duration, now time.Time) model.Lane {
	if receiver.Holds == 0 || holdLeft(receiver, now) == 0 {
		receiver.Holds++
	}
	if told == 0 {
		told = defaultHold << min(receiver.Holds-1, 10)
	}
	return extendHold(receiver, max(told, shortestHold), now)
}

func extendHold(receiver model.Lane, wait time.Duration, now time.Time) model.Lane {
	if wait > holdLeft(receiver, now) {
		receiver.HoldUntil = now.Add(min(wait, send.LongestWait))
	}
	return receiver
}

// endHolds ends a run of pauses, unless a concurrent request has just begun one.
func endHolds(receiver model.Lane, now time.Time) model.Lane {
	if holdLeft(receiver, now) == 0 {
		receiver.HoldUntil, receiver.Holds = time.Time{}, 0
	}
	return receiver
}

// holdLeft returns what remains of the lane's pause. It is over when either
// the monotonic clock or the time of day says so. One that seems longer than
// any we grant predates a change of the clock, and is over too.
func holdLeft(receiver model.Lane, now time.Time) time.Duration {
	if receiver.HoldUntil.IsZero() {
		return 0
	}
	left := min(receiver.HoldUntil.Sub(now), receiver.HoldUntil.Round(0).Sub(now))
	if left < 0 || left > send.LongestWait {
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
