package admin

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// RetryDelivery sends a delivery again under the same id, whatever its state.
// With unlessDelivered, one that has arrived is returned as it is.
func (a *Admin) RetryDelivery(c Caller, webhook, id string, unlessDelivered bool) (wire.Delivery, error) {
	if err := a.spend(c, 1); err != nil {
		return wire.Delivery{}, err
	}
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	if unlessDelivered {
		d.job.Delivery, _, err = a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: d.webhook.ID, Event: d.job.ID.Event})
	} else {
		d.job.Delivery, err = a.store.Retry(d.job.ID)
	}
	v := viewDelivery(d.job, d.webhook, a.knownFeeds(c.UserID))
	if d.job.Status == model.Pending {
		v.Warning = whyNothingIsSent(d.webhook)
	}
	return v, err
}

// whyNothingIsSent says what even a delivery that is due waits for, or returns "".
func whyNothingIsSent(w model.WebhookInfo) string {
	if _, why, _ := stopped(w.Standing); why != "" {
		return "The webhook sends nothing for now. " + why
	}
	if health, why := healthOfRecord(w, time.Now()); health == wire.HealthThrottled {
		return why
	}
	return ""
}

// DismissDelivery marks a failed delivery as needing no attention. Any other is left as it is.
func (a *Admin) DismissDelivery(c Caller, webhook, id string) (wire.Delivery, error) {
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	d.job.Delivery, _, err = a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: d.webhook.ID, Event: d.job.ID.Event, Dismiss: true})
	return viewDelivery(d.job, d.webhook, a.knownFeeds(c.UserID)), err
}

// CancelDelivery fails a pending delivery. One that has ended is left as it is. Unless entries
// is zero, it refuses one that holds more, as it does once it has become a digest.
func (a *Admin) CancelDelivery(c Caller, webhook, id string, entries int) (wire.Delivery, error) {
	d, err := a.findDelivery(c, webhook, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	before := d.job.Delivery
	d.job.Delivery, err = a.store.CancelUpTo(before.ID, cmp.Or(entries, math.MaxInt))
	if err != nil {
		return wire.Delivery{}, err
	}
	v := viewDelivery(d.job, d.webhook, a.knownFeeds(c.UserID))
	if d.job.Status == model.Pending {
		grown := fail(wire.CodeChanged, "%s is a %s, which would all be cancelled, so nothing was changed", v.ID, v.Bundle())
		grown.Digest = v.ID
		return wire.Delivery{}, grown
	}
	due := nextAttempt(before, d.webhook)
	wasDue := !due.IsZero() && !due.After(time.Now())
	if v.Cancelled && (slices.Contains(a.notifier.UnderWay(d.webhook.ID), before.ID.Event) || wasDue && a.HasNodes()) {
		v.Warning = mayStillArrive
	}
	return v, nil
}

// mayStillArrive is said if this process is sending what was cancelled, or if another node could be.
const mayStillArrive = "A request that is already under way is not stopped, and may still arrive."

// RetryFailed sends a webhook's failed deliveries again, or those of one feed. It never sends tests,
// and those that were cancelled or dismissed only if asked to.
func (a *Admin) RetryFailed(c Caller, webhook string, in wire.RetryFailed) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	since, err := parseTime("since", in.Since)
	if err != nil {
		return wire.Count{}, err
	}
	most := w.Health.Failed
	if !in.Dismissed {
		most -= w.Health.Dismissed
	}
	if err := a.spend(c, int(most)); err != nil {
		return wire.Count{}, err
	}
	failed := model.DeliveryQuery{WebhookID: w.ID, Status: model.Failed, Undismissed: !in.Dismissed}
	n, err := a.forEachFeed(c, in.Feed, failed, func(feedID int64) (int, error) {
		_, n, err := a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: w.ID, FeedID: feedID, Since: since, Dismissed: in.Dismissed})
		return n, err
	})
	if n > 0 {
		return wire.Count{Count: n, Warning: whyNothingIsSent(w)}, err
	}
	return wire.Count{}, err
}

// DismissFailed marks all of a webhook's failed deliveries as needing no attention.
func (a *Admin) DismissFailed(c Caller, webhook string) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	_, n, err := a.store.EditUndelivered(model.UndeliveredEdit{WebhookID: w.ID, Dismiss: true})
	return wire.Count{Count: n}, err
}

// CancelPending fails a webhook's pending deliveries, or those of one feed.
func (a *Admin) CancelPending(c Caller, webhook string, in wire.CancelPending) (wire.Count, error) {
	w, err := a.findWebhook(c, webhook)
	if err != nil {
		return wire.Count{}, err
	}
	var feedIDs []int64
	n, err := a.forEachFeed(c, in.Feed, model.DeliveryQuery{WebhookID: w.ID, Status: model.Pending}, func(feedID int64) (int, error) {
		feedIDs = append(feedIDs, feedID)
		return a.store.CancelPending(w.ID, feedID)
	})
	if err != nil && !isNotFound(err) {
		return wire.Count{Count: n}, err
	}
	var warnings []string
	if in.Feed != "" {
		spared, sparedErr := a.sparedWarning(c, w.ID, feedIDs, string(in.Feed))
		if spared == "" {
			err = cmp.Or(err, sparedErr)
		} else { // So the feed is found, though a removed one may have its name in no other delivery.
			warnings, err = []string{spared}, nil
		}
	}
	hadDue := w.Active() && w.Health.Pending > w.Health.Waiting
	if n > 0 && (len(a.notifier.UnderWay(w.ID)) > 0 || hadDue && a.HasNodes()) {
		warnings = append(warnings, mayStillArrive)
	}
	return wire.Count{Count: n, Warning: strings.Join(warnings, " ")}, err
}
