package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// KeptAttempts bounds the log of a delivery whose receiver keeps asking for a pause.
const KeptAttempts = 1000

// DeliveryAfter returns a delivery as a result leaves it. d has no status if it
// is a test, which is never queued. One that was cancelled during the attempt
// stays so unless the attempt succeeded.
func DeliveryAfter(d model.Delivery, r model.Result, now time.Time) model.Delivery {
	if d.Status == "" {
		d.Status = model.Pending
		d.QueuedAt = r.Attempt.At
		d.Dismissed = r.Status == model.Failed // whoever sent it has seen the result
	}
	d.Attempts++
	d.Waiting = false
	d.LastAttemptAt = r.Attempt.At
	d.LastCode = r.Attempt.Code
	d.LastError = r.Attempt.Error
	if retriedDuring(d, r) {
		return d
	}
	d.Stage = ""
	if r.Spent {
		d.Spent++
	}
	switch {
	case r.Status == model.Success:
		return end(d, model.Success, r.Reason, now)
	case d.Status != model.Pending:
		return d
	case r.Status == model.Failed:
		return end(d, model.Failed, r.Reason, now)
	case !r.NextAttemptAt.IsZero():
		d.NextAttemptAt = r.NextAttemptAt
	}
	return d
}

// retriedDuring reports whether d's owner retried it during an attempt that failed, so that another is owed.
func retriedDuring(d model.Delivery, r model.Result) bool {
	return d.Stage == model.StageRetried && r.Status != model.Success && !r.QueuedAt.IsZero() && !r.QueuedAt.Equal(d.QueuedAt)
}

// HealthAfter returns a webhook's health as a result leaves it, and whether to
// raise [FailingAlert]. That is done once, until the next success. The counts
// of deliveries are left to [Count].
func HealthAfter(h model.Health, r model.Result) (_ model.Health, alert bool) {
	h.LastAttemptedAt = r.Attempt.At
	h.LastCode = r.Attempt.Code
	h.LastError = r.Attempt.Error
	if r.Status == model.Success {
		h.LastSucceededAt = r.Attempt.At
		h.Alerted = false
	}
	if r.Tally != nil {
		h.Tally = *r.Tally
	}
	if r.Lane != nil {
		h.Lane = *r.Lane
	}
	if r.Alert == "" || h.Alerted {
		return h, false
	}
	h.Alerted = true
	return h, true
}

// ReportsTrouble reports whether a result pauses or disables its webhook, or raises an alert.
func ReportsTrouble(r model.Result) bool {
	if r.Disable != "" || r.Alert != "" {
		return true
	}
	lane := r.Lane
	return lane != nil && (lane.Holds > 0 || !lane.HoldUntil.IsZero() || !lane.DownSince.IsZero() || len(lane.Unanswered) > 0)
}

// FailingAlert returns the event that tells a webhook's owner of trouble seen at
// a time. The trouble dates from when the webhook went down, if it did.
func FailingAlert(w model.Webhook, h model.Health, reason string, at time.Time) model.Event {
	alert := model.Alert{Reason: reason, Since: at, WebhookID: w.ID, WebhookName: w.Name}
	if !h.Lane.DownSince.IsZero() {
		alert.Since = h.Lane.DownSince
	}
	return model.Event{Type: model.WebhookFailing, UserID: w.UserID, Alert: alert}
}
