package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// ActivityHours is how many hours of activity are kept and shown.
const ActivityHours = 24

// Count moves one delivery between the counts of a webhook's health. A delivery
// that is new has no status before, and one that is deleted has none after.
func Count(h *model.Health, before, after model.Delivery) {
	add := func(d model.Delivery, n int64) {
		switch d.Status {
		case model.Pending:
			h.Pending += n
		case model.Success:
			h.Succeeded += n
		case model.Failed:
			h.Failed += n
		}
		if d.Dismissed {
			h.Dismissed += n
		}
		if d.Waiting {
			h.Waiting += n
		}
		if d.Behind && d.Status == model.Pending {
			h.Behind += n
		}
	}
	add(before, -1)
	add(after, 1)
	if NeedsAttention(before) && after.Dismissed && Undismissed(*h) == 0 {
		h.Alerted = false // The owner has dealt with all failures, so the next is news.
	}
}

// NeedsAttention reports whether a delivery has failed, and is not dismissed.
func NeedsAttention(d model.Delivery) bool { return d.Status == model.Failed && !d.Dismissed }

// Undismissed returns how many of a webhook's deliveries need attention.
func Undismissed(h model.Health) int64 { return h.Failed - h.Dismissed }

// Activity returns what a change to a delivery adds to the present hour. Only
// attempts count, so cancelling and expiring add nothing.
func Activity(old, d model.Delivery) model.Hour {
	switch {
	case d.Status == model.Pending && d.Attempts > old.Attempts:
		return model.Hour{Retried: 1}
	case d.Status == old.Status:
		return model.Hour{}
	case d.Status == model.Success:
		return model.Hour{Succeeded: 1}
	case d.Status == model.Failed && d.Attempts > old.Attempts:
		return model.Hour{Failed: 1}
	}
	return model.Hour{}
}

// AddHours returns a with the counts of b added.
func AddHours(a, b model.Hour) model.Hour {
	a.Succeeded += b.Succeeded
	a.Retried += b.Retried
	a.Failed += b.Failed
	return a
}

// EmptyHours returns the hours that are shown, oldest first, ending with the one that holds now.
func EmptyHours(now time.Time) []model.Hour {
	hours := make([]model.Hour, ActivityHours)
	last := now.UTC().Truncate(time.Hour)
	for i := range hours {
		hours[i].Start = last.Add(time.Duration(i+1-ActivityHours) * time.Hour)
	}
	return hours
}

// OldestPending returns Stats.OldestPending with one more queue's head taken into account.
func OldestPending(oldest time.Time, head model.Delivery, now time.Time) time.Time {
	since := head.QueuedAt
	if head.Waiting && head.Attempts == 0 && head.NextAttemptAt.After(since) {
		since = head.NextAttemptAt // The wait for a digest, a limit or hours does not count.
	}
	if head.Waiting && since.After(now) || !oldest.IsZero() && oldest.Before(since) {
		return oldest
	}
	return since
}
