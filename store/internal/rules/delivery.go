package rules

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Why the store, and not an attempt, failed a delivery.
const (
	ReasonExpired = "still pending at the end of the retention period"
	ReasonRetired = "still pending seven days after its webhook left the configuration file"
)

// among returns those of some numbers that are among the events.
func among(some, events []int64) (found []int64) {
	for _, number := range some {
		if slices.Contains(events, number) {
			found = append(found, number)
		}
	}
	return found
}

// NewDelivery returns a delivery of the events, of which there is at least one, that is due at once.
func NewDelivery(webhookID int64, events []int64, queuedAt time.Time) model.Delivery {
	d := model.Delivery{
		ID:       model.DeliveryID{Webhook: webhookID, Event: events[0]},
		Status:   model.Pending,
		QueuedAt: queuedAt,
	}
	if len(events) > 1 {
		d.Batch = events[1:]
	}
	return d
}

// Retry makes a delivery due at once, and starts its retention period afresh.
// One that had ended starts its retry schedule afresh too.
func Retry(d model.Delivery, now time.Time) model.Delivery {
	if d.Status != model.Pending {
		d.Status = model.Pending
		d.Reason = ""
		d.Dismissed = false
		d.EndedAt = time.Time{}
		d.Spent = 0
	}
	d.QueuedAt = now
	d.NextAttemptAt = time.Time{}
	d.Waiting = false
	d.Behind = false
	d.Stage = model.StageRetried
	return d
}

// EditUndelivered returns what an edit makes of d, and whether it applies to d.
func EditUndelivered(d model.Delivery, e model.UndeliveredEdit, now time.Time) (_ model.Delivery, changed bool) {
	inBulk := e.Event == 0
	// A cancelled delivery of format 1 has the reason, but is not marked as dismissed.
	dismissed := d.Dismissed || d.Reason == model.ReasonCancelled
	switch {
	case d.Status == model.Success, inBulk && d.EndedAt.Before(e.Since):
		return d, false
	case e.Dismiss:
		changed = NeedsAttention(d)
		d.Dismissed = d.Dismissed || changed
		return d, changed
	case !inBulk:
		return Retry(d, now), true
	case dismissed && !e.Dismissed:
		return d, false
	}
	retried := Retry(d, now)
	if d.Stage == model.StageJoinable {
		// It ended while it waited for a digest, a limit or hours. It waits again,
		// so that a digest that failed before it was made is not sent entry by entry.
		retried.Stage = model.StageJoinable
	}
	return retried, true
}

// Cancel fails and dismisses a pending delivery, and reports whether it was one.
func Cancel(d model.Delivery, now time.Time) (_ model.Delivery, changed bool) {
	if d.Status != model.Pending {
		return d, false
	}
	d.Dismissed = true
	return end(d, model.Failed, model.ReasonCancelled, now), true
}

// Unbatch splits a pending batch. Its first event keeps the id and the attempts,
// and each other gets a new delivery. All are due at once.
func Unbatch(batch model.Delivery) (first model.Delivery, rest []model.Delivery) {
	first = batch
	first.Batch = nil
	first.FirstMatches = among(batch.FirstMatches, EventsOf(first))
	first.Digest = false
	first.Restored = false
	first.NextAttemptAt = time.Time{}
	for _, event := range batch.Batch {
		d := NewDelivery(batch.ID.Webhook, []int64{event}, batch.QueuedAt)
		d.FirstMatches = among(batch.FirstMatches, EventsOf(d))
		d.Stage = batch.Stage
		d.Waiting = batch.Waiting
		d.Behind = batch.Behind
		rest = append(rest, d)
	}
	return first, rest
}

func end(d model.Delivery, status model.Status, reason string, now time.Time) model.Delivery {
	d.Status = status
	d.Reason = reason
	d.Dismissed = d.Dismissed && status == model.Failed
	d.EndedAt = now
	d.Waiting = false
	if d.Stage != model.StageJoinable { // A retry in bulk makes such a delivery wait again.
		d.Stage = ""
	}
	d.NextAttemptAt = time.Time{}
	return d
}

// clockSlack is how far ahead a stored time must lie to prove that the clock went back.
const clockSlack = time.Minute

// A Queued is a pending delivery, by its first event, with one of its times. The
// zero value means that there is none.
type Queued struct {
	Event int64
	At    time.Time
}

// DueBehind stands for the due time of a delivery that waits only for the others. In
// the queue it sorts after those that are due at once, and before those that wait for a time.
const DueBehind = 1

// Due returns the time by which the queue sorts a pending delivery, in Unix microseconds.
func Due(d model.Delivery) int64 {
	switch {
	case !d.NextAttemptAt.IsZero():
		return max(d.NextAttemptAt.UnixMicro(), 0)
	case d.Behind:
		return DueBehind
	}
	return 0
}

// Heads are the deliveries of one webhook that could be sent next. Those that are
// being sent are not among them.
type Heads struct {
	AtOnce    Queued // the first of those that have no due time, with what [Due] gives for it
	Earliest  Queued // the first of those that have one, with that time
	LastTried Queued // the one that was tried last, with the time of that attempt
}

// DueAtOnce reports whether a delivery waits for no time, so that saving it should wake its sender.
func DueAtOnce(d model.Delivery) bool {
	return d.Status == model.Pending && d.NextAttemptAt.IsZero()
}

// NextDue returns the first event of the delivery to send now: the oldest of the
// heads that are due, but one that is Behind last. If none is, it returns zero and when one will be, if ever.
//
// A delivery that was tried in the future is due, since the clock went back.
func NextDue(h Heads, now time.Time) (event int64, next time.Time) {
	retry := h.Earliest.Event
	if retry != 0 && h.Earliest.At.After(now) {
		retry = 0
		if h.LastTried.At.After(now.Add(clockSlack)) {
			retry = h.LastTried.Event
		}
	}
	switch {
	case retry == 0 && h.AtOnce.Event == 0:
		return 0, h.Earliest.At
	case retry == 0 || h.AtOnce.Event == 0:
		return max(retry, h.AtOnce.Event), time.Time{}
	case h.AtOnce.At.UnixMicro() == DueBehind:
		return retry, time.Time{}
	}
	return min(retry, h.AtOnce.Event), time.Time{}
}
