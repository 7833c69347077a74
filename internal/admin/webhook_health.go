package admin

import (
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// webhookHealth reads at most one delivery, if some are pending, and one event,
// if some are deferred.
func (a *Admin) webhookHealth(w model.WebhookInfo) (wire.Health, string) {
	health, detail := healthOfRecord(w, time.Now())
	if health == wire.HealthRetired { // Its name may be another's by now.
		return health, fmt.Sprintf("Its id is %d. %s", w.ID, detail)
	}
	if health == wire.HealthOK || health == wire.HealthNew {
		if deferred, err := a.store.DeferredBacklog(w.UserID, 1); err == nil && len(deferred.Events) > 0 {
			return wire.HealthDelayed, "Entries since " + stamp(deferred.Events[0].CreatedAt) +
				" wait for costly filters, of this webhook or another of yours."
		}
	}
	if w.Health.Unsent() == 0 && (health == wire.HealthFailing || health == wire.HealthDown) {
		return wire.HealthIdle, "Nothing waits for it. Its last attempt failed: " + w.Health.LastError
	}
	if w.Health.Waiting > 0 && (health == wire.HealthOK || health == wire.HealthNew) {
		detail += " " + count(int(w.Health.Waiting), "delivery waits", "deliveries wait") + " for its " + gatheringSettings(w.Webhook) + "."
	}
	if health != wire.HealthOK || w.Health.Pending == 0 {
		return health, detail
	}
	if tried, err := a.store.NextProbe(w.ID, nil); err == nil && tried.LastError != "" {
		return wire.HealthRetrying, "The last attempt succeeded, but " + tried.ID.String() + " waits for a retry: " + tried.LastError
	}
	return health, detail
}

// healthOfRecord judges from the webhook's own record, without reading the log.
func healthOfRecord(w model.WebhookInfo, now time.Time) (wire.Health, string) {
	if health, detail := stopped(w.Standing); health != "" {
		return health, detail
	}
	switch h := w.Health; {
	case !h.Lane.DownSince.IsZero():
		return wire.HealthDown, "The receiver has been down since " + stamp(h.Lane.DownSince) + ": " + h.LastError
	case h.Lane.HoldUntil.After(now):
		return wire.HealthThrottled, "The receiver asked for a pause until " + stamp(h.Lane.HoldUntil) + "."
	case h.LastAttemptedAt.IsZero():
		return wire.HealthNew, "Nothing has been sent to it yet."
	case h.LastError != "":
		return wire.HealthFailing, "The last attempt failed: " + h.LastError
	}
	return wire.HealthOK, "The last attempt succeeded."
}
