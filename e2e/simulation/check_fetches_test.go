package simulation

import (
	"net/http"
	"slices"
	"time"
)

const (
	impliedHold  = time.Minute // after a 429 that names no time, or zero
	mostOverlaps = 64          // how far back checkPerHost looks for open requests
)

// fetchBegan checks that a request has a cause, and goes where and when it may.
func (s *sim) fetchBegan(r *fetch, at time.Time) {
	r.start = at
	a, f := r.address, r.address.feed
	s.checkCredential(r.credential, r.host.name)
	s.checkRetryAfter(r)
	a.private = a.private || r.credential != ""
	a.sites[r.host.site] = true

	redirected := r.moved && a.redirects > 0
	switch {
	case redirected:
		a.redirects--
	case r.preview:
	case f != nil && f.address != a && !at.After(a.leftAt): // before the edit had ended
		f.polledTagged = f.tagged
	case f == nil || f.address != a || !f.active() && !f.asked:
		s.failf("%s is fetched, but it is no active feed's URL and nobody asked for it", a.url())
	case r.host == a.host && r.credential != f.credential:
		s.failf("%s is fetched with the credential %q, not %q", f, r.credential, f.credential)
	default:
		s.checkPolled(f, at)
		s.checkMinSchedule(f, at)
		f.polls++
		f.polledWith, f.polledTagged = f.credential, f.tagged
	}
	if f != nil && !r.preview {
		f.inFlight++
	}
}

// checkRetryAfter checks that a request keeps to its site's pause, and notes it for checkPerHost.
func (s *sim) checkRetryAfter(r *fetch) {
	site := r.host.site
	h := site.holdOf(r.address.owner)
	if r.start.After(h.closedSince) && r.start.Before(h.closedUntil) && !r.address.ignoresHolds {
		s.failf("%s is fetched %v before its site's Retry-After ends", r.address.url(), h.closedUntil.Sub(r.start))
	}
	site.fetches = append(site.fetches, r)
}

// checkPerHost comes after the ends of requests are known: a publisher may
// notice that one was abandoned only after the next has begun.
func (s *sim) checkPerHost(site *site, since time.Time) {
	for i, r := range site.fetches {
		open := 1
		for _, earlier := range site.fetches[max(i-mostOverlaps, 0):i] {
			if earlier.end.IsZero() || earlier.end.After(r.start) {
				open++
			}
		}
		if open > s.perHost && r.start.After(since) {
			s.failf("%s has %d requests at once, and per_host is %d", site.name, open, s.perHost)
		}
	}
	site.fetches = slices.DeleteFunc(site.fetches, func(r *fetch) bool { return !r.end.IsZero() })
}

// fetchEnded tells the model what a reply means.
func (s *sim) fetchEnded(r *fetch, reply document, at time.Time) {
	r.end = at
	a, f := r.address, r.address.feed
	took := at.Sub(r.start)
	if took > latency {
		r.host.site.busyUntil = at
	}
	if !reply.abandoned {
		s.hold(r, at)
	}
	if reply.redirects {
		a.redirects++
		a.sites[reply.blog.movedTo.site] = true
	}
	for _, f := range s.feeds {
		f.noteHold(at)
	}
	if r.preview && !reply.redirects {
		a.previewedAt = at
	}
	if f == nil || r.preview {
		return
	}
	f.inFlight--
	f.excused = latest(f.excused, at)

	gone := reply.manner.status == http.StatusGone && !reply.abandoned
	interrupted := reply.abandoned && (s.daemon == nil && !s.once || took < pollTimeout-slow-time.Second)
	switch {
	case reply.redirects || interrupted || s.diskBroken || f.isDropped(r) || !f.exists():
		// Nothing is saved.
	case gone && f.polledWith != f.credential:
		// The new credential may fare better.
	case reply.abandoned || !reply.manner.works():
		_, asksToWait := reply.manner.pause()
		f.pollFailed(gone, asksToWait && !reply.abandoned, at)
		f.polledAt = r.start
	default:
		s.read(f, a, r.host, reply.blog.entries, at)
		f.pollSucceeded(at)
		f.polledAt = r.start
	}
}

// hold notes a Retry-After. It binds the user's requests to the site that answered
// or, if the request had credentials, only the feed.
func (s *sim) hold(r *fetch, at time.Time) {
	pause, asked := r.manner.pause()
	if !asked {
		return
	}
	site, until := r.host.site, at.Add(max(pause, impliedHold))
	h := site.holdOf(r.address.owner)
	if f := r.address.feed; f != nil {
		f.heldUntil = latest(f.heldUntil, until)
	}
	if r.credential == "" {
		h.heldUntil = latest(h.heldUntil, until)
		for _, f := range s.feeds {
			if f.owner == r.address.owner && len(f.address.sites) > 1 && f.address.sites[site] {
				f.madeUp++
			}
		}
	}
	if !r.address.private {
		if !at.Before(h.closedUntil) {
			h.closedSince = at
		}
		h.closedUntil = latest(h.closedUntil, at.Add(max(pause, time.Second)))
		if pause > 0 && !s.diskBroken && s.daemon != nil {
			h.savedUntil = latest(h.savedUntil, at.Add(pause))
		}
	}
}

// mayBeHeldUntil counts only the pauses that were asked of the feed's own user.
func (f *feed) mayBeHeldUntil() time.Time {
	until := f.heldUntil
	for site := range f.address.sites {
		until = latest(until, site.holdOf(f.owner).heldUntil)
	}
	return until
}

func (f *feed) noteHold(at time.Time) {
	if f.heldSince.IsZero() && f.mayBeHeldUntil().After(at) {
		f.heldSince = at
	}
}

func (f *feed) pollFailed(gone, held bool, at time.Time) {
	if f.failures == 0 {
		f.failingSince = at
	}
	f.failures++
	f.last = failed
	f.gone = f.gone || gone
	if gone || (held || f.failures >= failuresToAlert) && at.Sub(f.failingSince) >= f.failingLimit() {
		f.alerts.owe()
	}
}

func (f *feed) pollSucceeded(at time.Time) {
	if f.gone {
		return // It recovers only once it is resumed.
	}
	f.allowForHold(at)
	if f.alerts.spellOwed {
		f.recoveries.owe()
	} else if f.alerts.spellAllowed {
		f.recoveries.allow()
	}
	f.recoveries.endSpell()
	f.alerts.endSpell()
	f.last, f.failures, f.heldSince = succeeded, 0, time.Time{}
	f.noteHold(at)
}

// longestTurn is the longest time between two polls. A poll just before a turn replaces that turn.
func (f *feed) longestTurn() time.Duration { return f.interval() + turnMargin(f.interval()) }

// turnMargin is how far from a turn a poll counts as that turn's.
func turnMargin(interval time.Duration) time.Duration { return min(interval/10, time.Minute) }

// checkMinSchedule checks that a poll which nobody asked for keeps its distance from the last.
func (s *sim) checkMinSchedule(f *feed, at time.Time) {
	least := f.owner.minSchedule
	if f.asked || least == 0 || !f.polledAt.After(f.editedAt) {
		return
	}
	if gap := at.Sub(f.polledAt); gap < least-turnMargin(least) {
		s.failf("%s is polled again after %v, and its owner's minSchedule is %v", f, gap, least)
	}
	s.count("polls that minSchedule has slowed, of a feed with a schedule", least > f.schedule && !f.hasNoSchedule)
	s.count("polls that minSchedule has slowed, of a feed without one", least > f.schedule && f.hasNoSchedule)
}

// checkPolled checks that a feed has not missed a turn, but for its own failures
// and for what its own sites have asked or been slow about.
func (s *sim) checkPolled(f *feed, now time.Time) {
	if !f.active() || f.inFlight > 0 || s.diskBroken {
		return
	}
	since := latest(s.excused, f.excused, f.mayBeHeldUntil())
	for site := range f.address.sites {
		since = latest(since, site.busyUntil)
		if slices.ContainsFunc(site.fetches, func(r *fetch) bool { return r.end.IsZero() && r.manner.delay > 0 }) {
			return
		}
	}
	wait := f.longestTurn()
	if f.failures >= failuresToAlert {
		wait += longestBackoff
	}
	if now.Sub(since) > wait+slack {
		s.failf("%s has not been polled for %v, on a schedule of %v", f, now.Sub(since), f.interval())
	}
}
