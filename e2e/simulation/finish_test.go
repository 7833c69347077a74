package simulation

import (
	"slices"
	"time"
)

// finish ends every trouble, and checks that all that is owed then arrives.
func (s *sim) finish() {
	s.say("all troubles end")
	s.mendAll()
	s.pass(time.Minute) // for the alerts that were held up
	s.waitUntil(longestBackoff+3*time.Hour, "a feed has not read its blog's latest posts", func() bool {
		return !slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.active() && !f.hasReadAll() })
	})
	s.waitUntil(longestRetry, "a delivery never arrives", func() bool {
		s.retryGivenUp()
		return !slices.ContainsFunc(s.deliveries, func(d *delivery) bool { return d.owed() && d.webhook.listed() })
	})
	for _, u := range s.users {
		if u.exists() {
			s.checkStatus(u)
		}
	}
	s.finishFollowers()
	s.finishNewsroom()
	s.finishClub()
	s.finishTenant()
	s.finishBot()
	catch[*noObject](s.letExpire)
	s.stop()
}

func (s *sim) mendAll() {
	s.locked(func() {
		for _, h := range s.hosts {
			h.manner = manner{}
		}
		for _, e := range s.endpoints {
			e.manner = manner{}
		}
	})
	if s.diskBroken {
		s.mendDisk()
	}
	s.pass(time.Minute) // for the replies that are under way
	s.restoreWebhooks()
	for _, u := range s.users {
		if u.exists() && u.disabled {
			s.setDisabled(u, false)
			s.settle()
		}
	}
	for _, f := range s.feeds {
		if f.listed() && !f.active() {
			s.resumeEventually(&f.standing, f.path())
			s.settle()
		}
	}
	for _, w := range s.webhooks {
		if w.listed() && (!w.active() || w.mayBeGone) {
			s.resumeEventually(&w.standing, w.path())
			w.resumed()
			s.settle()
		}
	}
}

// resumeEventually resumes a feed or webhook, waiting for its owner's quota if need be.
func (s *sim) resumeEventually(o *standing, path string) {
	s.waitUntil(time.Hour, "a feed or webhook cannot be resumed", func() bool { return s.setPaused(o, path, false) })
}

// retryGivenUp does what an owner does on being alerted to failed deliveries.
func (s *sim) retryGivenUp() {
	for _, w := range s.webhooks {
		if !w.listed() || len(s.givenUp(w)) == 0 {
			continue
		}
		if w.alerts.got == 0 {
			s.failf("deliveries for %s are given up without an alert", w)
		}
		s.retryFailedOf(w, false)
		s.settle()
	}
}

func (s *sim) waitUntil(limit time.Duration, otherwise string, done func() bool) {
	began := time.Now()
	for !done() {
		waited := time.Since(began)
		if waited > limit {
			s.failf(otherwise+", after %v without trouble", waited)
		}
		s.pass(time.Minute + waited/2)
	}
}

func (f *feed) hasReadAll() bool {
	return !slices.ContainsFunc(f.address.blog.entries, func(e entry) bool { return f.seen[e.post] != e.revision })
}
