package history

import (
	"math"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/model"
)

// A start is where a walk begins that must know of earlier entries, for Dedupe.
type start struct {
	after int64     // the events up to it are not read
	at    time.Time // when the first that is read may have been created; zero to take that from the event
}

// startFor returns where to begin so that the webhooks' Dedupe is known from since on.
func startFor(st Store, userID int64, since time.Time, webhooks ...model.Webhook) (start, error) {
	var reach time.Duration
	for i := range webhooks {
		reach = max(reach, dedupe.Reach(&webhooks[i]))
	}
	at := since.Add(-reach)
	span, err := st.Span(userID, at, time.Time{})
	if span.Pruned() {
		return start{after: span.Swept}, err
	}
	return start{span.After, at}, err
}

// copies applies Dedupe to the events of a walk, oldest first.
type copies struct {
	start
	store  Store
	ledger dedupe.Ledger
	kept   int // how many announcements the ledger had when it last forgot some
}

func newCopies(st Store, from start) *copies {
	return &copies{start: from, store: st, ledger: dedupe.NewLedger(nil)}
}

// beginPage must be told of each page before its events.
func (c *copies) beginPage(page []model.Event) {
	const slack = 10_000
	now := page[0].CreatedAt
	if c.at.IsZero() {
		c.at = now
	}
	if len(c.ledger.Noted) > c.kept+c.kept/4+slack {
		c.ledger.Forget(now)
		c.kept = len(c.ledger.Noted)
	}
}

// admit returns the event because of which w's Dedupe holds e back, or zero. e is as w gets it.
func (c *copies) admit(w *model.Webhook, e *model.Event) (original int64, err error) {
	if w.Dedupe == 0 {
		return 0, nil
	}
	original = c.ledger.Original(w, e)
	if original == 0 && c.mayFollowUnread(w, e) && slices.Contains(e.HadBy, w.ID) {
		original, err = c.storedOriginal(w, *e)
	}
	c.ledger.Note(w, e, original)
	return original, err
}

// withdraw forgets the announcement of an event that e is about to replace. Else their link would
// seem to stand for two entries, and would hold back no copy with another title.
func (c *copies) withdraw(w *model.Webhook, number int64, e *model.Event) {
	for _, link := range dedupe.Links(w.ID, e) {
		if a := c.ledger.Noted[link]; a.Event == number && !a.Shared {
			delete(c.ledger.Noted, link)
		}
	}
}

// mayFollowUnread reports whether e can be held back because of an event before the start.
func (c *copies) mayFollowUnread(w *model.Webhook, e *model.Event) bool {
	if e.Type == model.ItemUpdated {
		return e.First <= c.after
	}
	return e.CreatedAt.Add(-w.Dedupe).Before(c.at)
}

// storedOriginal returns the event because of which fan-out held e's entry back, or zero.
func (c *copies) storedOriginal(w *model.Webhook, e model.Event) (int64, error) {
	e.Type = model.ItemUpdated // An update is held back just if its entry was.
	return notedOriginal(c.store, w, &e)
}

// notedOriginal returns the event because of which fan-out would hold e back from w now, or zero.
func notedOriginal(st Store, w *model.Webhook, e *model.Event) (int64, error) {
	announced, err := st.Announcements(dedupe.Links(w.ID, e))
	return dedupe.NewLedger(announced).Original(w, e), err
}

// WhyHeldBack says why a webhook's Dedupe would hold back an event if it were fanned
// out now, or returns "". The event need not be stored.
func WhyHeldBack(st Store, w model.Webhook, e model.Event) (string, error) {
	if w.Dedupe == 0 {
		return "", nil
	}
	if e.Number == 0 {
		e.Number = math.MaxInt64
	}
	original, err := notedOriginal(st, &w, &e)
	if original == 0 {
		return "", err
	}
	return DedupeReason(w, original), err
}

// DedupeReason says that an entry is held back from w because of the event original.
func DedupeReason(w model.Webhook, original int64) string {
	what := "link"
	if slices.Contains(w.DedupeBy, "title") {
		what = "link or title"
	}
	return "dedupe: its " + what + " was announced already, as " + model.DeliveryID{Webhook: w.ID, Event: original}.String()
}
