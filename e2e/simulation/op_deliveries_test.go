package simulation

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// pickDelivery chooses among those whose id has been seen.
func (s *sim) pickDelivery(suits func(*delivery) bool) *delivery {
	return pick(s, s.deliveries, func(d *delivery) bool { return d.id != "" && d.webhook.listed() && suits(d) })
}

func (s *sim) changeDelivery(action string, d *delivery) bool {
	s.say("%s asks to %s %s", d.webhook.owner, action, d)
	route := "POST /v1/deliveries/" + d.id + "/" + action
	return s.call(request{as: d.webhook.owner, route: route})
}

func (s *sim) retryDelivery() {
	onlyOwed := s.chance(2)
	d := s.pickDelivery(func(d *delivery) bool { return d.owed() || !onlyOwed })
	if !s.changeDelivery("retry", d) {
		return
	}
	for _, d := range d.webhook.withID(d.id) {
		d.retried, d.since = true, time.Now()
		if d.inFlight {
			d.state, d.overtaken = tried, true
		} else {
			d.state = untried
		}
	}
}

func (s *sim) cancelDelivery() {
	d := s.pickDelivery(oneOf(s, (*delivery).owed, func(d *delivery) bool { return d.inFlight }))
	failed := s.givenUp(d.webhook) // Cancelling leaves these as they are.
	if s.changeDelivery("cancel", d) && !slices.Contains(failed, d) {
		for _, d := range d.webhook.withID(d.id) {
			d.cancel()
		}
	}
}

func (d *delivery) cancel() {
	switch {
	case d.state == optional && d.failures > 0: // It may have been given up, which cancelling does not change.
		d.cancelled = true
	case d.state != ended:
		d.state, d.cancelled = ended, true
	}
}

func (s *sim) retryFailed() { s.retryFailedOf(s.pickWebhook((*standing).listed), s.chance(2)) }

func (s *sim) retryFailedOf(w *webhook, dismissedToo bool) {
	in := wire.RetryFailed{Dismissed: dismissedToo}
	s.say("%s retries all that failed for %s: %s", w.owner, w, asJSON(in))
	if !s.call(request{as: w.owner, route: "POST " + w.path() + "/retry-failed", body: in}) {
		return
	}
	for _, d := range w.deliveries {
		d.retried = d.retried || d.id != "" || d.cancelled
		if dismissedToo && d.cancelled && d.state == ended {
			d.state, d.overtaken, d.since = optional, d.inFlight, time.Now()
		}
	}
}

func (s *sim) cancelPending() {
	w := s.pickWebhook((*standing).listed)
	s.say("%s cancels all that is pending for %s", w.owner, w)
	failed := s.givenUp(w)
	if !s.call(request{as: w.owner, route: "POST " + w.path() + "/cancel-pending"}) {
		return
	}
	for _, d := range w.deliveries {
		if !slices.Contains(failed, d) {
			d.cancel()
		}
	}
}

func (s *sim) dismissFailed() { s.dismissFailedOf(s.pickWebhook((*standing).listed)) }

func (s *sim) dismissFailedOf(w *webhook) {
	s.say("%s dismisses all that failed for %s", w.owner, w)
	failed := s.givenUp(w)
	if !s.call(request{as: w.owner, route: "POST " + w.path() + "/dismiss-failed"}) {
		return
	}
	for _, d := range failed {
		d.cancel()
	}
	if len(failed) > 0 {
		w.alerts.allowed++ // The next failure may raise an alert again, even within this spell.
	}
}
