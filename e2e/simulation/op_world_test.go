package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// slow is within the timeouts of polls and deliveries.
const slow = 8 * time.Second

var publisherTroubles = []manner{
	{delay: slow},
	{delay: forever},
	{breaksOff: true},
	{garbles: true},
	{status: http.StatusForbidden},
	{status: http.StatusInternalServerError, retryAfter: "2400"},
	{status: http.StatusServiceUnavailable},
	{status: http.StatusServiceUnavailable, retryAfter: "2400"},
	{status: http.StatusTooManyRequests},
	{status: http.StatusTooManyRequests, retryAfter: "0"},
	{status: http.StatusTooManyRequests, retryAfter: "1200"},
	{status: http.StatusTooManyRequests, retryAfter: "5400"},
}

var receiverTroubles = []manner{
	{delay: slow},
	{delay: forever},
	{hangsUp: true},
	{status: http.StatusBadRequest},
	{status: http.StatusGone},
	{status: http.StatusGone, delay: slow},
	{status: http.StatusInternalServerError},
	{status: http.StatusInternalServerError, delay: slow},
	{status: http.StatusServiceUnavailable, retryAfter: "600"},
	{status: http.StatusTooManyRequests},
	{status: http.StatusTooManyRequests, retryAfter: "300"},
}

func (s *sim) wait() {
	d := oneOf(s, time.Minute, 3*time.Minute, 6*time.Minute, 17*time.Minute)
	if s.chance(15) {
		d = 70 * time.Minute
	}
	if s.chance(500) {
		d = 26 * time.Hour
	}
	s.say("%v pass", d)
	s.pass(d)
}

func (s *sim) publish() {
	b, count := pick(s, s.blogs, nil), oneOf(s, 1, 1, 1, 1, 1, 1, 2, 2, 6, listedEntries+1)
	s.say("%s publishes %d posts", b, count)
	for i := range count {
		ad := s.chance(5)
		s.locked(func() { b.publish(fmt.Sprint(s.newName("post"), "-", i), ad) })
	}
}

// publishAndPoll names the post after kind, so calls within one step must give different kinds.
func (s *sim) publishAndPoll(f *feed, kind string) {
	b, name := f.address.blog, s.newName(kind)
	s.say("%s publishes %s", b, name)
	s.locked(func() { b.publish(name, false) })
	s.poll(f)
}

func (s *sim) editPost() {
	b := pick(s, s.blogs, nil)
	s.revise(b, pick(s, b.entries, nil).post)
}

func (s *sim) revise(b *blog, p *post) {
	s.say("%s edits %s", b, p.name)
	edited := slices.Clone(b.entries)
	edited[slices.IndexFunc(edited, func(e entry) bool { return e.post == p })].revision++
	s.locked(func() { b.entries, b.version = edited, b.version+1 })
}

// nextManner mostly ends a trouble, and otherwise begins one.
func (s *sim) nextManner(present manner, troubles []manner) manner {
	trouble, mends := oneOf(s, troubles...), !s.chance(5)
	if present != (manner{}) && mends {
		return manner{}
	}
	return trouble
}

func (s *sim) changeHost() {
	h := pick(s, s.hosts, nil)
	m := s.nextManner(h.manner, publisherTroubles)
	s.say("%s now %v", h, m)
	s.locked(func() { h.manner = m })
}

func (s *sim) changeReceiver() {
	w := s.pickWebhook((*standing).exists)
	s.setReceiver(w, s.nextManner(w.endpoint.manner, receiverTroubles))
}

func (s *sim) setReceiver(w *webhook, m manner) {
	s.say("the receiver of %s now %v", w, m)
	s.locked(func() { w.endpoint.manner = m })
}

func (s *sim) moveBlog() {
	b, to := pick(s, s.blogs, nil), pick(s, s.hosts, nil)
	code := oneOf(s, http.StatusFound, http.StatusMovedPermanently)
	if b.movedTo != nil && s.chance(2) {
		to = nil
		s.say("%s no longer redirects", b)
	} else {
		s.say("%s redirects to %s with %d", b, to, code)
	}
	s.locked(func() { b.movedTo, b.redirect = to, code })
}

func (s *sim) closeBlog() {
	b := pick(s, s.blogs, nil)
	d := oneOf(s, time.Minute, 6*time.Minute)
	s.say("%s answers 410 for %v", b, d)
	s.locked(func() { b.gone = true })
	s.pass(d)
	s.locked(func() { b.gone = false })
}
