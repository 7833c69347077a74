package dedupe

import (
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Ledger is the stored announcements, with those that were noted since on top.
type Ledger struct {
	stored map[Link]Announcement
	Noted  map[Link]Announcement
}

// NewLedger returns a ledger that has noted nothing. It does not change stored, which may be nil.
func NewLedger(stored map[Link]Announcement) Ledger {
	return Ledger{stored, map[Link]Announcement{}}
}

func (l Ledger) get(link Link) Announcement {
	if a, found := l.Noted[link]; found {
		return a
	}
	return l.stored[link]
}

func byLink(w *model.Webhook) bool {
	return len(w.DedupeBy) == 0 || slices.Contains(w.DedupeBy, "link")
}
func byTitle(w *model.Webhook) bool { return slices.Contains(w.DedupeBy, "title") }

// Original returns the event because of which w's Dedupe holds e back, or zero.
func (l Ledger) Original(w *model.Webhook, e *model.Event) int64 {
	if w.Dedupe == 0 {
		return 0
	}
	return duplicateOf(w.ID, e, l.get, byLink(w), byTitle(w))
}

// Note notes what later events must know of e: that it went to w or, unless original
// is zero, that it was held back because of that event. Give it the events in order.
func (l Ledger) Note(w *model.Webhook, e *model.Event, original int64) {
	if w.Dedupe == 0 || e.Type != model.ItemCreated {
		return
	}
	a := Announcement{Event: e.Number, FeedID: e.FeedID, Until: e.CreatedAt.Add(min(w.Dedupe, Longest))}
	if byTitle(w) {
		l.noteTitle(w.ID, e, a, original != 0)
	}
	switch {
	case original != 0 && hasIdentity(e):
		// The copy's updates are held back too, and may come long after the window.
		l.Noted[copyOf(w.ID, e)] = Announcement{Event: original, Until: e.CreatedAt.Add(Longest)}
	case original == 0 && byLink(w) && e.Entry.LinkKey != 0:
		l.Noted[titledLinkOf(w.ID, e)] = a
		usedBefore := e.CreatedAt.Before(l.get(linkOf(w.ID, e)).Until)
		a.Shared = usedBefore || linksToHomePage(e)
		a.Episode = episodeOf(e)
		l.Noted[linkOf(w.ID, e)] = a
	}
}

// Forget drops the noted announcements that bear on no event from now on.
func (l Ledger) Forget(now time.Time) {
	maps.DeleteFunc(l.Noted, func(_ Link, a Announcement) bool { return !now.Before(a.Until) })
}
