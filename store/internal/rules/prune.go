package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// retirement is how long an object that left the file keeps its state.
const retirement = 7 * 24 * time.Hour

// RetirementIsOver reports whether a feed or webhook left the file long enough ago to be removed.
func RetirementIsOver(s model.Standing, now time.Time) bool {
	return !s.RetiredAt.IsZero() && s.RetiredAt.Before(now.Add(-retirement))
}

// IsRemovable reports whether a webhook's retirement is over, and it has no
// pending delivery, and no failed one that its owner has not dismissed.
func IsRemovable(w model.WebhookInfo, now time.Time) bool {
	return RetirementIsOver(w.Standing, now) && w.Health.Unsent() == 0
}

// OutlastsRetention reports whether an ended delivery stays however old it is.
// The last of a webhook's undismissed failures does, so that no loss goes unseen.
func OutlastsRetention(d model.Delivery, undismissed int64) bool {
	return NeedsAttention(d) && undismissed == 1
}

// An Age is what pruning, which passes the events in order, makes of one.
type Age int

// The ages of an event.
const (
	Old      Age = iota // it goes as soon as no delivery refers to it
	Recent              // it stays, and so do all after it
	Misdated            // its date is in the future; it stays, and pruning goes on past it
)

// EventAge returns the age of an event. One that a webhook may yet be owed is never old.
func EventAge(createdAt time.Time, mayBeOwed bool, cutoff, now time.Time) Age {
	switch {
	case mayBeOwed:
		return Recent
	case createdAt.After(now.Add(clockSlack)):
		return Misdated
	case createdAt.Before(cutoff):
		return Old
	}
	return Recent
}

// LiveRecord returns r, or the zero record if r is empty or has expired.
func LiveRecord(r model.Record, now time.Time) model.Record {
	if len(r.Value) == 0 || !now.Before(r.ExpiresAt) {
		return model.Record{}
	}
	return r
}
