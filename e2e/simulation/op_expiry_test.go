package simulation

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const shortRetention = 10 * time.Minute

// letExpire pauses a webhook for longer than the retention, with posts from before
// and during the pause. The retention is everybody's, so this comes last, when nothing else waits.
func (s *sim) letExpire() {
	f := s.pickFeed((*standing).active)
	w := pick(s, s.webhooks, func(w *webhook) bool { return w.active() && !w.isPager() && w.follows(f) })
	if w.editable() {
		s.patchTiming(w, timing{digest: oneOf(s, 0, 5*time.Minute)})
	}
	s.dismissFailedOf(w)
	s.reloadAfter(func() { s.retention = shortRetention }, "")
	s.publishAndPoll(f, "before")
	s.pass(time.Second)
	s.setPaused(&w.standing, w.path(), true)
	s.publishAndPoll(f, "during")
	if !w.paused || w.lastOwedSince().IsZero() { // The owner's quota is spent, or the feed is held.
		return
	}
	s.pass(shortRetention - time.Minute)
	s.givenUp(w) // None may have failed yet.
	alertsBefore := w.alerts.got
	w.alerts.endSpell()

	// These waits make no checks, which would miss the deliveries that are pruned meanwhile.
	for time.Now().Before(w.allExpiredAt()) {
		time.Sleep(time.Until(w.allExpiredAt()))
		s.settle()
	}
	s.checkExpired(w, alertsBefore)
}

func (w *webhook) lastOwedSince() (since time.Time) {
	for _, d := range w.deliveries {
		if d.owed() {
			since = latest(since, d.since)
		}
	}
	return since
}

// allExpiredAt counts the retention from when the timing would let an entry be sent.
func (w *webhook) allExpiredAt() time.Time {
	const pruningEvery = shortRetention / 10
	queued := w.lastOwedSince().Add(time.Second) // Expiry goes by whole seconds, and rounds towards keeping.
	return w.timing.longestWait(queued).Add(shortRetention + pruningEvery + slack)
}

// checkExpired checks that all that waited has failed alike, and that the owner is told until it is dismissed.
func (s *sim) checkExpired(w *webhook, alertsBefore int) {
	if n := get[wire.Webhook](s, w.owner, w.path()).Deliveries; n.Pending > 0 {
		s.failf("%s has been paused for longer than the retention, and %d deliveries are pending", w, n.Pending)
	}
	for _, d := range w.deliveries {
		d.cancel()
	}
	w.alerts.allow()
	s.pass(2 * shortRetention) // Pruning must not hide it.
	if w.alerts.got == alertsBefore {
		s.failf("deliveries for %s have expired without an alert", w)
	}
	isShown := func() bool {
		failed := get[wire.Status](s, w.owner, "/v1/status").FailedDeliveries
		return slices.ContainsFunc(failed, func(d wire.Delivery) bool { return d.WebhookID == w.id })
	}
	if !isShown() {
		s.failf("the status does not show that deliveries for %s have expired", w)
	}
	s.dismissFailedOf(w)
	if isShown() {
		s.failf("the status shows the expired deliveries for %s after they were dismissed", w)
	}
	s.setPaused(&w.standing, w.path(), false)
	s.pass(time.Minute)
}
