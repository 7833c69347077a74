package admin

import (
	"cmp"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// viewWait returns nil unless w's digest, limit or hours are what keeps d back.
func viewWait(d model.Delivery, w model.WebhookInfo) *wire.Wait {
	if !d.Waiting || !w.Active() {
		return nil
	}
	now, until := time.Now(), nextAttempt(d, w)
	wait := notifier.WaitOf(w, d, now)
	v := &wire.Wait{Settings: orEmpty(wait.Settings), Until: wire.At(until)}
	switch {
	case len(wait.Settings) == 0 && !w.Health.Lane.DownSince.IsZero():
		v.Until, v.Detail = wire.Time{}, "until the receiver is back"
	case until.After(now):
		settings := cmp.Or(english.WordSeries(wait.Settings, "and"), "earlier settings")
		v.Detail = "for the webhook's " + settings + " until " + stampIn(until, wait.Zone)
	default:
		v.Settings, v.Detail = []string{}, "only to be sent"
	}
	return v
}

// stampIn is [stamp] by the clock of a setting, and says whose that is. zone may be nil.
func stampIn(t time.Time, zone *time.Location) string {
	const layout = "2006-01-02 15:04:05 MST"
	switch zone {
	case nil, time.UTC:
		return t.UTC().Format(layout)
	case time.Local:
		return t.In(zone).Format(layout) + " (the daemon's zone)"
	}
	return t.In(zone).Format(layout) + " (" + zone.String() + ")"
}

// waitSample is how many pending deliveries are read to find one that waits. The newest may be an alert, which never does.
const waitSample = 5

// newestWait returns the wait of w's newest entries, or nil.
func (a *Admin) newestWait(w model.WebhookInfo) *wire.Wait {
	if w.Health.Waiting == 0 || !w.Active() {
		return nil
	}
	// A webhook is shown even if its queue cannot be read.
	jobs, _, _ := a.store.Deliveries(model.DeliveryQuery{UserID: w.UserID, WebhookID: w.ID, Status: model.Pending, Limit: waitSample})
	for _, job := range jobs {
		if job.Waiting {
			return viewWait(job.Delivery, w)
		}
	}
	return nil
}
