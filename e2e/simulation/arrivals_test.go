package simulation

import (
	"maps"
	"slices"
	"time"
)

// An arrival is a revision that one feed has read, and that the daemon stores.
type arrival struct {
	feed     *feed
	trail    *trail
	previous *arrival // of its trail
	title    string
	at       time.Time

	update   bool
	unlisted bool // no webhook asked for updates, so it is kept only for first matches
	replaced bool // by the next, and so no longer stored
	inDoubt  bool // it may not be stored

	tagged     bool                   // its feed, in that poll
	selections map[*webhook]selection // of its owner's listed webhooks, then
	deliveries []*delivery
	had        []*webhook // those that are known to have had the post by this revision
}

func (a *arrival) post() string { return postName(a.title) }

// isTagged goes by the feed's present tags or, if it has left, by those of then.
func (a *arrival) isTagged() bool {
	if a.feed.listed() {
		return a.feed.tagged
	}
	return a.tagged
}

func (m *model) store(a *arrival) {
	t := a.trail
	a.previous, t.last = t.last, a
	if !a.update {
		t.first = a
	}
	a.tagged, a.selections = a.feed.polledTagged, m.selectionsOf(a.feed.owner)
	m.arrivals = append(m.arrivals, a)
}

// replacePrevious lets an unlisted edit take the place of one that went nowhere.
func (a *arrival) replacePrevious() {
	p := a.previous
	if !a.unlisted || !p.unlisted {
		return
	}
	kept := where(p.deliveries, func(d *delivery) bool { return d.webhook.exists() })
	if len(kept) == 0 {
		p.replaced, a.previous = true, p.previous
	} else if !slices.ContainsFunc(kept, (*delivery).isSure) {
		a.trail.mayLack = true
	}
}

// arrivalsOf returns those that are stored for u, oldest first.
func (m *model) arrivalsOf(u *user) []*arrival {
	return where(m.arrivals, func(a *arrival) bool { return a.feed.owner == u && !a.replaced })
}

// listedFor returns those that a search of u can show.
func (m *model) listedFor(u *user) []*arrival {
	return where(m.arrivalsOf(u), func(a *arrival) bool { return !a.unlisted })
}

func (m *model) selectionsOf(u *user) map[*webhook]selection {
	selections := map[*webhook]selection{}
	for _, w := range m.webhooks {
		if w.owner == u && w.listed() && !w.isPager() {
			selections[w] = w.selection
		}
	}
	return selections
}

// bearingOn returns those of some selections that decide what w gets.
func bearingOn(w *webhook, selections map[*webhook]selection) map[*webhook]selection {
	bearing := maps.Clone(selections)
	maps.DeleteFunc(bearing, func(other *webhook, c selection) bool { return other != w && (!w.Fallback || c.Fallback) })
	return bearing
}

// isSteady reports whether a was routed by the settings that bear on w now, and by no replay.
func (a *arrival) isSteady(w *webhook, bearing map[*webhook]selection) bool {
	t := a.trail
	if !a.feed.listed() {
		return !w.dedupe && len(t.heirs) == 0 // It no longer counts, and nothing else depends on it.
	}
	bears := func(other *webhook) bool { return other == w || w.Fallback }
	inDoubt := func(d *delivery) bool { return d.webhook == w && !d.isSure() }
	if t.inDoubt || slices.ContainsFunc(t.replayedTo, bears) || slices.ContainsFunc(a.deliveries, inDoubt) {
		return false
	}
	return a.tagged == a.feed.tagged && maps.Equal(bearingOn(w, a.selections), bearing)
}

// A stretch is what a webhook was really queued of the arrivals in a period.
//
// A plan routes as if the settings had always been in force. So it may differ for a post of which
// any revision, in any feed and even before the period, met other settings or a replay.
type stretch struct {
	arrivals []*arrival
	queued   []*delivery
	open     map[string]bool // the names of those posts, which the other fields leave out
}

func (m *model) stretchOf(w *webhook, since time.Time) stretch {
	bearing := bearingOn(w, m.selectionsOf(w.owner))
	unsteady := map[string]bool{}
	for _, a := range m.arrivals {
		if a.feed.owner == w.owner && !a.isSteady(w, bearing) {
			unsteady[a.post()] = true
		}
	}
	st := stretch{open: map[string]bool{}}
	for _, a := range m.arrivalsOf(w.owner) {
		switch {
		case a.at.Before(since), !a.feed.listed():
		case unsteady[a.post()]:
			st.open[a.post()] = true
		default:
			st.arrivals = append(st.arrivals, a)
			st.queued = append(st.queued, where(a.deliveries, func(d *delivery) bool { return d.webhook == w })...)
		}
	}
	return st
}

func where[T any](all []T, suits func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !suits(v) })
}
