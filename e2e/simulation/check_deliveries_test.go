package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// attemptBegan checks that a request is owed, under its one id, and goes where it may.
func (s *sim) attemptBegan(a *attempt, at time.Time) {
	w, p := a.endpoint.webhook, a.payload
	if carried := w.withID(p.ID); len(carried) > 0 && carried[0].hungUpAt.Equal(at) {
		// A request whose connection broke just now is repeated within the attempt, whatever has changed since.
		a.carry(carried)
		w.takeBackHangUp(a.delivery)
		return
	}
	repeat := s.ids[p.ID] != ""
	s.checkEnvelope(a)
	isTest := slices.Contains(w.tests, p.ID)
	switch {
	case p.Type != "ping" && p.Test != isTest:
		s.failf("%s is a test: %t, and its payload says %t", p.ID, isTest, p.Test)
	case isTest:
		return
	case a.endpoint != w.endpoint || !w.enabled():
		s.failf("%s gets a request, but it is no active webhook's URL", a.endpoint.url())
	case w.gone && at.After(w.excused):
		s.failf("%s gets a request after it answered 410", w)
	case at.Before(w.heldUntil) && at.After(w.excused):
		s.failf("%s gets a request %v before its Retry-After ends", w, w.heldUntil.Sub(at))
	case w.isPager() && repeat: // after a crash
		return
	case w.isPager():
		s.alertArrived(w.owner, p, at)
		return
	}

	var carried []*delivery
	for _, item := range p.items() {
		f := s.feedOf(item)
		d := w.deliveries[w.subject(f.name, item.Item.Title, item.Type == "item.updated")]
		switch {
		case d == nil:
			s.failf("%s gets what it is not owed: %v, in %s", w, item, p.ID)
		case d.id != "" && d.id != p.ID:
			s.failf("%s comes under two ids, %s and %s", d, d.id, p.ID)
		case d.state == ended, slices.Contains(carried, d):
			s.failf("%s is sent again after it was accepted or cancelled", d)
		case d.isSure() && (f != d.of.feed || item.Item.Title != d.of.title):
			s.failf("%s comes as a later copy, %q of %s", d, item.Item, f)
		case d.update != (item.Item.ChangedText == item.Item.Title): // Posts have no text, so every edit is of the title.
			s.failf("%s comes as %s, with the changed text %q", d, item.Type, item.Item.ChangedText)
		}
		s.checkAsPublished(f, item.Item)
		s.checkSent(d, at)
		carried = append(carried, d)
	}
	s.checkTiming(w, carried, p.Type == "digest", at)
	for _, d := range carried {
		if d.state == untried {
			d.state = tried
		}
		d.id, d.firstTriedAt = p.ID, cmp.Or(d.firstTriedAt, at)
	}
	a.carry(carried)
	w.mayWaitUntil = time.Time{}
}

func (s *sim) feedOf(item carriedItem) *feed {
	i := slices.IndexFunc(s.feeds, func(f *feed) bool { return f.id == item.TrackerID })
	if i < 0 {
		s.failf("%v comes from an unknown feed", item)
	}
	return s.feeds[i]
}

// checkAsPublished checks the links of a post, in which the values of variables occur.
func (s *sim) checkAsPublished(f *feed, i item) {
	if i.URL != linkFor(i.Title) {
		s.failf("%q arrives with the link %s", i, i.URL)
	}
	if f.hasKey && (len(i.Media) != 1 || i.Media[0].URL != attachmentFor(i.Title, token)) {
		s.failf("%q arrives with the attachments %v", i, i.Media)
	}
}

func (a *attempt) carry(carried []*delivery) {
	for _, d := range carried {
		d.inFlight = true
	}
	a.carried = carried
	a.delivery = slices.MinFunc(carried, func(a, b *delivery) int { return cmp.Compare(a.String(), b.String()) })
	a.endpoint.webhook.inFlight++
}

func (s *sim) checkEnvelope(a *attempt) {
	w, p := a.endpoint.webhook, a.payload
	s.checkCredential(a.credential, a.endpoint.host)
	if a.credential != w.credential {
		s.failf("%s gets the credential %q, not %q", w, a.credential, w.credential)
	}
	if bytes.Contains(a.body, []byte("$(")) {
		s.failf("%s gets a reference to a variable: %s", w, a.body)
	}
	verifier, err := standardwebhooks.NewWebhook(w.secret)
	s.must(err)
	if err := verifier.VerifyIgnoringTimestamp(a.body, a.header); err != nil {
		s.failf("%s gets a request that its secret did not sign: %v", w, err)
	}
	if header := a.header.Get("Webhook-Id"); header != p.ID {
		s.failf("the delivery %s has %q in its header", p.ID, header)
	}
	if named := s.ids[p.ID]; named != "" && named != fmt.Sprint(p) {
		s.failf("one id names both %s and %v", named, p)
	}
	s.ids[p.ID] = fmt.Sprint(p)
}

// attemptEnded tells the model what a reply, or the lack of one, means.
func (s *sim) attemptEnded(a *attempt, answered bool, at time.Time) {
	w := a.endpoint.webhook
	w.lastAt, w.lastHangUp = at, nil
	accepted := answered && a.manner.works()
	if a.delivery == nil {
		w.last = unknown
		if accepted {
			w.works()
		}
		return
	}
	w.inFlight--
	w.excused = latest(w.excused, at)
	for _, d := range a.carried {
		d.inFlight, d.inOutage = false, false
		if a.manner.hangsUp {
			d.hungUpAt = at
		}
		switch {
		case !accepted:
			d.failures++
		case s.diskBroken || d.overtaken:
			// The result may be lost, or be overtaken by a retry.
			d.state = optional
		default:
			d.state, d.cancelled, d.acceptedAt = ended, false, at
		}
		d.overtaken = false
	}

	switch {
	case a.endpoint != w.endpoint:
		// A reply from the old URL does not change the health of the new one.
	case s.diskBroken:
		w.unsaved(a.manner.status == http.StatusGone)
	case accepted:
		w.last = succeeded
		w.works()
	default:
		if a.manner.hangsUp {
			w.lastHangUp = &hangUp{a.delivery, slices.Clone(w.unanswered), w.alerts}
		}
		w.refused(a, at)
	}
}

// A hangUp is what a webhook had before a request of this delivery was hung up on.
type hangUp struct {
	delivery   *delivery
	unanswered []*delivery
	alerts     alerts
}

// takeBackHangUp undoes a hang-up whose request is repeated, since only the end of an attempt counts towards an outage.
func (w *webhook) takeBackHangUp(d *delivery) {
	if h := w.lastHangUp; h != nil && h.delivery == d {
		w.last, w.unanswered = unknown, h.unanswered
		w.alerts.owed, w.alerts.spellOwed = h.alerts.owed, h.alerts.spellOwed
	}
}

func (w *webhook) works() {
	w.unanswered, w.pauses = nil, 0
	w.alerts.endSpell()
}

// unsaved notes a result that is saved late or, after a restart, never.
func (w *webhook) unsaved(gone bool) {
	w.last, w.unanswered, w.pauses = unknown, nil, 0
	w.mayBeGone = w.mayBeGone || gone
	w.alerts.spellAllowed = false
	w.alerts.allow()
}

func (w *webhook) refused(a *attempt, at time.Time) {
	w.last = failed
	w.alerts.allow()
	if pause, asked := a.manner.pause(); asked {
		w.throttled(a, pause, at)
		return
	}
	w.pauses = 0
	switch status := a.manner.status; {
	case status == http.StatusGone:
		w.gone = true
		w.alerts.owe()
	case status != 0 && status < http.StatusInternalServerError:
		w.unanswered = nil
	case !slices.Contains(w.unanswered, a.delivery):
		w.unanswered = append(w.unanswered, a.delivery)
	}
	if len(w.unanswered) >= unansweredToDown {
		w.alerts.owe()
		for _, d := range a.carried {
			d.inOutage = true
		}
	}
}

// throttled notes a reply that asks for a pause. A receiver that only ever does so counts as failing.
func (w *webhook) throttled(a *attempt, pause time.Duration, at time.Time) {
	if at.Sub(w.pausedAt) > time.Second { // Requests that were in flight together count once.
		w.pauses++
	}
	w.heldUntil, w.pausedAt, w.unanswered = latest(w.heldUntil, at.Add(pause)), at, nil
	if pause == 0 {
		w.mayWaitUntil = at.Add(longestPause)
	}
	waited := at.Sub(a.delivery.since)
	if w.mayGather {
		waited = at.Sub(latest(a.delivery.since, a.delivery.firstTriedAt)) // The wait for a digest, limit or hours does not count.
	}
	if w.pauses > unansweredToDown && waited > throttledToDown+time.Minute && !a.delivery.cancelled {
		w.alerts.owe()
	}
}

// checkSent checks that a delivery waits for nothing except its own receiver.
func (s *sim) checkSent(d *delivery, now time.Time) {
	w := d.webhook
	if !d.owed() || !w.active() || w.mayBeGone || w.inFlight > 0 || s.diskBroken || s.once {
		return
	}
	waited := now.Sub(w.timing.longestWait(latest(s.excused, w.excused, w.heldUntil, w.mayWaitUntil, w.timedAt, d.since)))
	if d.state == untried && !w.alerts.spellAllowed && waited > slack {
		s.failf("%s has waited %v for a receiver that works", d, waited)
	}
}

// givenUp returns what w is owed but is shown as failed, and checks that each had all its attempts.
func (s *sim) givenUp(w *webhook) (deliveries []*delivery) {
	attempts := cmp.Or(w.attempts, defaultAttempts)
	for _, shown := range get[wire.List[wire.Delivery]](s, w.owner, w.path()+"/events?status=failed&limit=1000").Data {
		for _, d := range w.withID(shown.ID) {
			if !d.owed() {
				continue
			}
			if d.failures < attempts {
				s.failf("%s is given up after %d of %d attempts: %s", d, d.failures, attempts, shown.Reason)
			}
			if d.inOutage && w.attempts == 0 {
				s.failf("%s is given up during an outage, though its owner set no retries", d)
			}
			deliveries = append(deliveries, d)
		}
	}
	return deliveries
}

// checkTiming checks that a request keeps to its webhook's digest, limit and hours.
func (s *sim) checkTiming(w *webhook, carried []*delivery, isDigest bool, at time.Time) {
	oldest, t := carried[0], w.timing
	if isDigest && !w.mayGather {
		s.failf("%s gets a digest, and never had a setting that gathers", w)
	}
	// Digests that go together count once. Those that are sent side by side arrive in any order.
	lastDigestAt, isFull := w.lastDigestAt, len(carried) == mostInDigest
	isReplayed := oldest.since.After(oldest.of.at) // A part that has a new post goes before such a one.
	isNextPart := w.digestWasFull || isFull && (at.Equal(lastDigestAt) || isReplayed)
	if isDigest {
		w.lastDigestAt = at // Entries that do not fit in one digest are sent at once in the next.
	}
	if oldest.id == "" {
		w.digestWasFull = isFull
	}
	if oldest.retried {
		return
	}
	if !t.isOpen(at) {
		s.failf("%s is sent outside the hours", oldest)
	}
	if oldest.id != "" || !oldest.since.After(w.timedAt) {
		return // It is a retry, or its time may have been set under earlier settings.
	}
	switch {
	case t.digest > 0 && !isDigest:
		s.failf("%s is sent alone, and not in a digest", oldest)
	case t.digest > 0 && at.Before(t.turnAfter(oldest.since)) && lastDigestAt.Before(oldest.since):
		s.failf("%s is sent before the digest's turn", oldest)
	case t.limit > 0 && !isNextPart:
		w.counted = slices.DeleteFunc(append(w.counted, at), func(arrived time.Time) bool { return at.Sub(arrived) >= limitWindow })
		if len(w.counted) > t.limit {
			s.failf("%s gets %d messages in %v, with a limit of %d", w, len(w.counted), limitWindow, t.limit)
		}
	}
}
