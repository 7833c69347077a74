package simulation

import (
	"slices"
	"time"
)

// A replay is what the manual says that one would queue now.
type replay struct {
	webhook *webhook
	picks   []revision // oldest first, and before dedupe
	unsure  []*arrival // which it may queue or not
}

// A revision is an arrival as a webhook gets it.
type revision struct {
	*arrival
	asUpdate bool
}

// chooseReplay routes all stored arrivals as if the present settings had always been in force. Of those in
// the period, it keeps what goes to w before it has really had any. If w has had the entry as new, it keeps
// none, and if it has had only updates, just the announcement.
func (m *model) chooseReplay(w *webhook, since time.Time) replay {
	r, would, shared := replay{webhook: w}, map[*trail]*trail{}, m.sharedTrails()
	for _, a := range m.arrivalsOf(w.owner) {
		t, isInPeriod := a.trail, !a.at.Before(since)
		switch {
		case !a.feed.listed(), !w.follows(a.feed), slices.Contains(t.hadAsNew, w):
		case t.inDoubt, t.mayLack, shared[t]:
			if isInPeriod {
				r.unsure = append(r.unsure, a)
			}
		default:
			for _, s := range m.routeAgain(a, w, would) {
				isOwed := !slices.Contains(a.had, w) && (!s.update || !slices.Contains(t.had, w))
				if s.webhook == w && isInPeriod && isOwed {
					r.picks = append(r.picks, revision{a, s.update})
				}
			}
		}
	}
	return r
}

// routeAgain returns who would have got a, beside the others than w that had really had it by then.
// would has, for each real trail, how far it would have come.
func (m *model) routeAgain(a *arrival, w *webhook, would map[*trail]*trail) []sending {
	t := would[a.trail]
	if t == nil {
		t = &trail{}
		if a.trail.first != nil {
			t.newsTo = m.webhooks
		}
		would[a.trail] = t
	}
	t.had = append(t.had, where(a.had, func(other *webhook) bool { return other != w })...)
	sendings := choose(where(m.takers(a.feed, a.feed.tagged), (*webhook).listed), a, t)
	for _, s := range sendings {
		t.had = append(t.had, s.webhook)
	}
	return sendings
}

// sharedTrails returns those of a replaced feed that is listed again, and their heirs.
// The manual does not say whether these are one entry or several.
func (m *model) sharedTrails() map[*trail]bool {
	shared := map[*trail]bool{}
	share := func(f *feed, t *trail) {
		if f.listed() && len(t.heirs) > 0 {
			t.withHeirs(func(t *trail) { shared[t] = true })
		}
	}
	for _, f := range m.feeds {
		for _, t := range f.trails {
			share(f, t)
		}
	}
	for _, a := range m.arrivals { // Its feed may have gone on with a later trail.
		share(a.feed, a.trail)
	}
	return shared
}

func (t *trail) withHeirs(do func(*trail)) {
	do(t)
	for _, heir := range t.heirs {
		heir.withHeirs(do)
	}
}

// queueReplay notes what r makes owed, and returns the deliveries that are new.
func (m *model) queueReplay(r replay) []*delivery {
	w, now, before := r.webhook, time.Now(), len(m.deliveries)
	for _, a := range r.unsure {
		m.allow(w, a, now)
		a.trail.withHeirs(func(t *trail) { t.inDoubt = true })
	}
	for _, asUpdate := range []bool{false, true} { // An update depends on which copy is announced.
		for _, v := range where(r.picks, func(v revision) bool { return v.asUpdate == asUpdate }) {
			state := untried
			if w.dedupe && !asUpdate && m.hasHadCopy(w, v.arrival) {
				state = optional
			}
			m.owe(sending{w, asUpdate}, v.arrival, state, now)
			v.trail.note(sending{w, asUpdate}, v.arrival)
			v.trail.last.had = append(v.trail.last.had, w)
			v.trail.replayedTo = append(v.trail.replayedTo, w)
		}
	}
	return m.deliveries[before:]
}

// hasHadCopy reports whether w has had a's post from another feed. If that was only as an
// update, no feed has announced it, and the manual allows dedupe to hold a back or not.
func (m *model) hasHadCopy(w *webhook, a *arrival) bool {
	return slices.ContainsFunc(m.arrivals, func(other *arrival) bool {
		return other.post() == a.post() && other.feed != a.feed && slices.Contains(other.trail.had, w)
	})
}

// firstDeliveries returns, after queueReplay, the first of each entry, and the posts for which the model cannot tell.
func (r replay) firstDeliveries() (first []*delivery, open map[string]bool) {
	open = map[string]bool{}
	for _, a := range r.unsure {
		open[a.post()] = true
	}
	met := map[*trail]bool{}
	for _, v := range r.picks {
		for _, d := range where(v.deliveries, func(d *delivery) bool { return d.webhook == r.webhook }) {
			if !d.isSure() {
				open[v.post()] = true
			} else if !met[v.trail] {
				first = append(first, d)
			}
		}
		met[v.trail] = true
	}
	return first, open
}
