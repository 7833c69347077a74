package rules

import (
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// ErrAdminStays refuses to disable or remove admin.
var ErrAdminStays = errors.New("admin cannot be disabled or removed")

// NewStanding returns the standing of a feed or webhook that is being added. Of
// what was asked for, only a pause is kept.
func NewStanding(asked model.Standing, owner model.User, now time.Time) model.Standing {
	return model.Standing{CreatedAt: now, Paused: asked.Paused, Suspended: owner.Disabled}
}

// EditedFeed returns what to save when old is edited into f. The id and owner
// stay, and a new URL clears Disabled.
func EditedFeed(old, f model.Feed) model.Feed {
	f.ID = old.ID
	f.UserID = old.UserID
	if f.URL != old.URL {
		f.Disabled = ""
	}
	return f
}

// EditedWebhook is [EditedFeed] for a webhook.
func EditedWebhook(old, w model.Webhook) model.Webhook {
	w.ID = old.ID
	w.UserID = old.UserID
	if w.URL != old.URL {
		w.Disabled = ""
	}
	return w
}

// HealthAfterEdit returns a webhook's health once old has become w. The old URL's
// pause, outage and alert say nothing of the new one. A change of digest, limit or
// hours is noted, so that what has waited for the old ones does not expire by the new.
func HealthAfterEdit(h model.Health, old, w model.Webhook, now time.Time) model.Health {
	sameTiming := old.Digest == w.Digest && old.Limit == w.Limit && slices.Equal(old.Hours, w.Hours)
	if old.ID != 0 && !sameTiming {
		h.RetimedAt = now
	}
	if w.URL != old.URL {
		h.Lane = model.Lane{}
		h.Alerted = false
	}
	return h
}

// ReleasesQueue reports whether an edit makes all of a webhook's pending
// deliveries due at once: it has a new URL, or is active again.
func ReleasesQueue(old, w model.Webhook) bool {
	resumed := !old.Active() && w.Active()
	return old.ID != 0 && (old.URL != w.URL || resumed)
}
