package rules

import (
	"errors"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// ErrAdminStays refuses to disable or remove admin.
var ErrAdminStays = errors.New("admin cannot be disabled or removed")

// NewUser returns a user without an id, unless one of the others has the name.
func NewUser(name string, others []model.User, now time.Time) (model.User, error) {
	for _, other := range others {
		if strings.EqualFold(other.Name, name) {
			return model.User{}, &model.ConflictError{Field: "name", Name: other.Name}
		}
	}
	return model.User{Name: name, CreatedAt: now}, nil
}

// NewStanding returns the standing of a feed or webhook that is being added. Of
// what was asked for, only a pause is kept.
func NewStanding(asked model.Standing, owner model.User, now time.Time) model.Standing {
	return model.Standing{CreatedAt: now, Paused: asked.Paused, Suspended: owner.Disabled}
}

// CheckQuota refuses one more object to a user who has reached a quota above zero.
func CheckQuota(quota, owned int) error {
	if quota > 0 && owned >= quota {
		return model.ErrQuota
	}
	return nil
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
// pause, outage and alert say nothing of the new one.
func HealthAfterEdit(h model.Health, old, w model.Webhook) model.Health {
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
