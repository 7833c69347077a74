package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// NumberEvent returns e as it is stored under a number.
func NumberEvent(e model.Event, number int64, now time.Time) model.Event {
	e.Number = number
	if e.CreatedAt.IsZero() {
		e.CreatedAt = now
	}
	return e
}

// IsItem reports whether an event is listed among its user's items.
func IsItem(e model.Event) bool {
	return !e.Test && (e.Type == model.ItemCreated || e.Type == model.ItemUpdated)
}

// SafeEventCounter returns where a new or restored database goes on numbering
// from. It skips the numbers that a lost or replaced one may have given out, so
// that a receiver never sees one id for two events.
func SafeEventCounter(stored int64, now time.Time) int64 {
	return max(stored, now.UnixMicro())
}

// TestEvent returns e as a test of a webhook.
func TestEvent(w model.Webhook, e model.Event) model.Event {
	e.Test = true
	e.UserID = w.UserID
	return e
}

// TestJob returns the job of a stored test event. Its delivery is not queued.
func TestJob(w model.Webhook, e model.Event, now time.Time) model.Job {
	return model.Job{Delivery: NewDelivery(w.ID, []int64{e.Number}, now), Events: []model.Event{e}}
}
