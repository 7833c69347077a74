package rules

import (
	"sort"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/timespec"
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
	Old      Age = iota // it goes as soon as it is fanned out, and no delivery refers to it
	Recent              // it stays, and so do all after it
	Misdated            // its date is in the future; it stays, and pruning goes on past it
)

// EventAge returns the age of an event.
func EventAge(createdAt time.Time, cutoff, now time.Time) Age {
	switch {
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

// longestWait is more than a digest, a limit and hours can together make an entry wait.
const longestWait = 20 * 366 * 24 * time.Hour

// An Expiry says which of a webhook's pending deliveries fail, and why.
type Expiry struct {
	QueuedBefore time.Time
	Reason       string
	RetiredAt    time.Time // of the webhook; what was queued after it fails without an alert
}

// ExpiryOf returns the expiry of the deliveries that could have been sent before
// cutoff. It goes by the webhook's settings and not by what a sender has noted
// of each delivery, so of two deliveries the newer never expires first.
func ExpiryOf(w model.WebhookInfo, cutoff, now time.Time) Expiry {
	if RetirementIsOver(w.Standing, now) {
		return Expiry{now.Add(longestWait), ReasonRetired, w.RetiredAt}
	}
	if w.Gathers() {
		cutoff = queuedInTimeFor(w.Webhook, cutoff)
	}
	if !w.Health.RetimedAt.Before(cutoff) && !w.Health.RetimedAt.After(now) {
		return Expiry{} // Nothing expires within a retention period of an edit; see [HealthAfterEdit].
	}
	return Expiry{cutoff, ReasonExpired, w.RetiredAt}
}

// queuedInTimeFor returns, to the second, the last time at which an entry can be
// queued if w's digest, limit and hours are sure to let it go before a deadline.
// A setting that cannot be parsed makes nothing wait, as in the sender.
func queuedInTimeFor(w model.Webhook, deadline time.Time) time.Time {
	digest, digestErr := timespec.ParseSchedule(w.Digest)
	limit, _ := timespec.ParseLimit(w.Limit)
	hours, _ := timespec.ParseHours(w.Hours)
	before := func(seconds int) time.Time { return deadline.Add(-time.Duration(seconds) * time.Second) }
	return before(sort.Search(int(longestWait/time.Second), func(seconds int) bool {
		at := before(seconds)
		if digestErr == nil {
			at = digest.Next(at)
		}
		return hours.From(at.Add(limit.Window)).Before(deadline)
	}))
}

// Expire fails a delivery to which an expiry applies, and reports whether it did.
// One that was queued after its webhook was retired is dismissed too: nobody expects it.
func Expire(d model.Delivery, e Expiry, now time.Time) (_ model.Delivery, changed bool) {
	if d.Status != model.Pending || !d.QueuedAt.Before(e.QueuedBefore) {
		return d, false
	}
	d.Dismissed = !e.RetiredAt.IsZero() && d.QueuedAt.After(e.RetiredAt)
	return end(d, model.Failed, e.Reason, now), true
}
