package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// checkTimeliness checks that nothing is overdue, and that nothing was done too often.
func (s *sim) checkTimeliness() {
	now := time.Now()
	for _, h := range s.hosts {
		s.checkPerHost(h.site, s.checked)
	}
	for _, f := range s.feeds {
		s.checkPolled(f, now)
		s.oweForHold(f, now)
		// Besides its turns, a step may ask for a poll, cause one, and meet a late one.
		turns := 4 + f.madeUp + int(now.Sub(s.checked)/f.schedule)
		if f.polls > turns && !s.diskBroken && s.checked.After(s.excused) {
			s.failf("%s was polled %d times in %v, on a schedule of %v", f, f.polls, now.Sub(s.checked), f.schedule)
		}
		f.polls, f.madeUp = 0, 0
	}
	for _, d := range s.deliveries {
		s.checkSent(d, now)
	}
	s.checked = now
}

// checkHealth compares what each user is shown with the model.
func (s *sim) checkHealth() {
	for _, u := range s.users {
		if u.removed {
			continue
		}
		feeds := get[wire.List[wire.Feed]](s, u, "/v1/feeds").Data
		feeds = slices.DeleteFunc(feeds, func(f wire.Feed) bool { return f.Health == wire.HealthRetired })
		matchListing(s, u, s.feeds, feeds, func(f wire.Feed) int64 { return f.ID }, s.checkFeed)

		webhooks := get[wire.List[wire.Webhook]](s, u, "/v1/webhooks").Data
		webhooks = slices.DeleteFunc(webhooks, func(w wire.Webhook) bool { return w.Health == wire.HealthRetired })
		matchListing(s, u, s.webhooks, webhooks, func(w wire.Webhook) int64 { return w.ID }, s.checkWebhook)
	}
	if !s.diskBroken {
		s.call(request{route: "GET /healthz"})
	}
}

// matchListing checks that a user is shown just their own objects, and checks each.
func matchListing[T interface{ common() *standing }, V any](s *sim, u *user, objects []T, shown []V, id func(V) int64, check func(T, V)) {
	for _, object := range objects {
		o := object.common()
		if o.owner != u || !o.listed() {
			continue
		}
		i := slices.IndexFunc(shown, func(v V) bool { return id(v) == o.id })
		if i < 0 {
			s.failf("%s is not shown %s", u, o)
		}
		check(object, shown[i])
		shown = slices.Delete(shown, i, i+1)
	}
	if len(shown) > 0 {
		s.failf("%s is shown the id %d, and has no such thing", u, id(shown[0]))
	}
}

func (o *standing) common() *standing { return o }

// checkStanding reports whether o is active, since only then does its health show how it works.
func (s *sim) checkStanding(o *standing, health wire.Health) bool {
	stopped := health == wire.HealthPaused || health == wire.HealthDisabled
	if stopped == o.active() {
		s.failf("%s is shown as %s; paused: %t, gone: %t, owner disabled: %t", o, health, o.paused, o.gone, o.owner.disabled)
	}
	s.checkAlerts(o, "failing", o.alerts)
	return o.active()
}

func (s *sim) checkFeed(f *feed, shown wire.Feed) {
	s.checkAlerts(&f.standing, "recovered", f.recoveries)
	s.checkAlerts(&f.standing, "silent", f.silences)
	s.checkAlerts(&f.standing, "missing posts", f.gaps)
	if !f.allowsGap(shown.Gap) {
		s.failf("%s is shown with a gap: %t", f, shown.Gap)
	}
	if !s.checkStanding(&f.standing, shown.Health) {
		return
	}
	now := time.Now()
	held := now.Before(f.address.host.site.holdOf(f.owner).closedUntil) && len(f.address.sites) == 1
	mayBeHeld := now.Before(f.mayBeHeldUntil())
	f.allowForHold(now)
	switch well := shown.Health == wire.HealthOK || shown.Health == wire.HealthNew; {
	case shown.Health == wire.HealthFailing && f.alerts.spellAllowed: // A long hold makes it so until a poll works.
	case shown.Health == wire.HealthSilent:
		if !f.silences.spellOwed || f.last == failed {
			s.failf("%s is shown as silent; its last news was at %v", f, f.lastNews)
		}
	case well && f.silences.spellOwed:
		s.failf("%s is shown as %s, though it is silent", f, shown.Health)
	case well && f.last == failed:
		s.failf("%s is shown as %s, though its last poll failed", f, shown.Health)
	case well && held:
		s.failf("%s is shown as %s, though its site is held", f, shown.Health)
	case !well && f.last == succeeded && !mayBeHeld:
		s.failf("%s is shown as %s, though its last poll worked: %s", f, shown.Health, shown.HealthDetail)
	}
}

func (s *sim) checkWebhook(w *webhook, shown wire.Webhook) {
	if s.lacksFeed(w) && len(shown.Warnings) == 0 {
		s.failf("%s names a feed or tag that is gone, and has no warning", w)
	}
	ids := map[string]bool{}
	for _, d := range w.deliveries {
		switch {
		case !d.owed():
		case w.mayGather: // Those that were never tried may be one digest.
			ids[d.id] = true
		default:
			ids[d.String()+fmt.Sprint(d.update)] = true
		}
	}
	owed := len(ids)
	if n := shown.Deliveries; int(n.Pending+n.Failed) < owed {
		s.failf("%s is owed %d deliveries, and is shown %d pending and %d failed", w, owed, n.Pending, n.Failed)
	}
	const savedWithin = 20 * time.Millisecond // A busy lane saves its results in groups.
	if w.mayBeGone || !s.checkStanding(&w.standing, shown.Health) {
		return
	}
	switch well := shown.Health == wire.HealthOK || shown.Health == wire.HealthNew; {
	case shown.Health == wire.HealthIdle:
		if owed > 0 {
			s.failf("%s is shown as idle, though it is owed %d deliveries", w, owed)
		}
	case time.Since(w.lastAt) < savedWithin: // The cases below go by the last attempt.
	case well && w.last == failed:
		s.failf("%s is shown as %s, though its last attempt failed", w, shown.Health)
	case shown.Health != wire.HealthDown && len(w.unanswered) >= unansweredToDown:
		s.failf("%s is shown as %s, though %d deliveries in a row got no answer", w, shown.Health, len(w.unanswered))
	case shown.Health == wire.HealthDown && !w.alerts.spellAllowed:
		s.failf("%s is shown as down, though its URL has not failed since it last worked", w)
	case shown.Health.Troubled() && w.last == succeeded:
		s.failf("%s is shown as %s, though its last attempt worked: %s", w, shown.Health, shown.HealthDetail)
	}
}

func (m *model) countTagged(u *user) (n int) {
	for _, f := range m.feeds {
		if f.owner == u && f.exists() && f.tagged {
			n++
		}
	}
	return n
}

func (m *model) isLastTagged(f *feed) bool { return f.tagged && m.countTagged(f.owner) == 1 }

// lacksFeed reports whether w follows, or has a rule for, a feed or tag that its owner no longer has.
func (m *model) lacksFeed(w *webhook) bool {
	return w.Feed != nil && w.Feed.removed || w.NoAdsOf != nil && w.NoAdsOf.removed || w.Tagged && m.countTagged(w.owner) == 0
}

// checkToldBeforehand checks that the owner can learn of each webhook that a change of f would affect.
func (s *sim) checkToldBeforehand(f *feed, query string, isAffected func(*webhook) bool) {
	told := get[wire.List[wire.FeedWebhook]](s, f.owner, f.path()+"/webhooks"+query).Data
	for _, w := range s.webhooks {
		isTold := slices.ContainsFunc(told, func(shown wire.FeedWebhook) bool { return shown.ID == w.id })
		if w.owner == f.owner && w.listed() && isAffected(w) && !isTold {
			s.failf("%s is not told that a change of %s affects %s", f.owner, f, w)
		}
	}
}

// checkStatus checks that what needs attention is on the first page that u sees.
func (s *sim) checkStatus(u *user) {
	status := get[wire.Status](s, u, "/v1/status")
	for _, f := range s.feeds {
		isShown := slices.ContainsFunc(status.GapFeeds, func(shown wire.Feed) bool { return shown.ID == f.id })
		if f.owner == u && f.listed() && !f.allowsGap(isShown) {
			s.failf("the status shows a gap of %s: %t", f, isShown)
		}
	}
	for _, w := range s.webhooks {
		isShown := slices.ContainsFunc(status.WarnedWebhooks, func(shown wire.Webhook) bool { return shown.ID == w.id })
		if w.owner == u && w.listed() && s.lacksFeed(w) && !isShown {
			s.failf("the status does not show that %s names a feed or tag that is gone", w)
		}
	}
	for _, shown := range get[wire.List[wire.Webhook]](s, u, "/v1/webhooks").Data {
		isAmiss := shown.TestFailed || len(shown.Warnings) > 0 && shown.Health != wire.HealthRetired
		if isAmiss && !status.NeedsAttention() {
			s.failf("the status says that all is well, but %s has %q and %q", shown.Name, shown.HealthDetail, shown.Warnings)
		}
	}
}
