package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// clockSlack is how far ahead a stored time must lie to prove that the clock went back.
const clockSlack = time.Minute

// A Queued is a pending delivery, by its first event, with one of its times. The
// zero value means that there is none.
type Queued struct {
	Event int64
	At    time.Time
}

// Heads are the deliveries of one webhook that could be sent next. Those that are
// being sent are not among them.
type Heads struct {
	AtOnce    Queued // the oldest of those that have no due time
	Earliest  Queued // the first of those that have one, with that time
	LastTried Queued // the one that was tried last, with the time of that attempt
}

// DueAtOnce reports whether a delivery waits for no time, so that saving it should wake its sender.
func DueAtOnce(d model.Delivery) bool {
	return d.Status == model.Pending && d.NextAttemptAt.IsZero()
}

// NextDue returns the first event of the delivery to send now: the oldest of the
// heads that are due. If none is, it returns zero and when one will be, if ever.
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
	}
	return min(retry, h.AtOnce.Event), time.Time{}
}
