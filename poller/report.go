package poller

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/store"
)

const (
	failuresToAlert = 3 // and to back off
	failingToAlert  = time.Hour
	movesToRemember = 3

	maxVerdicts    = 200 // of one poll with an event, and as many without
	maxVerdictText = 300
	maxError       = 500
)

// A report works out what one poll changes. It does no I/O.
type report struct {
	feed   *store.Feed
	now    time.Time
	before store.FeedStatus
	state

	poll     store.Poll
	counts   map[store.VerdictKind]int // nil unless a document was classified
	baseline bool
	gap      bool
	heldBack int
	heldWhy  string // of the newest that was held back
}

func (r *report) event(t store.EventType) store.Event {
	return store.Event{Type: t, CreatedAt: r.now, Feed: store.Source{
		Name:    r.feed.Name,
		Title:   r.status.Title,
		URL:     redact.URL(r.feed.URL),
		SiteURL: r.status.SiteURL,
		Tags:    r.feed.Tags,
	}}
}

// record turns verdicts into events, and into rows that explain them.
func (r *report) record(doc *document, c classification, updates bool) {
	r.status.Title, r.status.SiteURL = doc.title, doc.siteURL
	r.baseline, r.gap, r.counts = c.baseline, c.gap, map[store.VerdictKind]int{}
	r.status.Entries = len(doc.entries)
	var template store.Event
	events := make([]int64, len(c.verdicts))
	for i, v := range c.verdicts {
		r.counts[v.kind]++
		if v.kind == store.VerdictNew || v.kind == store.VerdictUpdated && updates {
			if template.Type == "" {
				template = r.event(store.ItemCreated)
			}
			e := template
			if e.Entry = v.post.entry(); v.kind == store.VerdictUpdated {
				e.Type = store.ItemUpdated
			}
			r.poll.Events = append(r.poll.Events, e)
			events[i] = int64(len(r.poll.Events))
		} else if v.reason != "" && (v.kind == store.VerdictDuplicate || v.kind == store.VerdictOld) {
			r.heldBack, r.heldWhy = r.heldBack+1, v.reason
		}
	}

	var rows [2]int64 // without an event, and with one
	for i, v := range slices.Backward(c.verdicts) {
		if n := &rows[min(events[i], 1)]; v.reason != "" && *n < maxVerdicts {
			*n++
			r.poll.Verdicts = append(r.poll.Verdicts, store.Verdict{
				Kind:   v.kind,
				Reason: v.reason,
				At:     r.now,
				Title:  text.Cut(v.post.headline(), maxVerdictText),
				URL:    text.Cut(safeURL(v.post.link), 2*maxVerdictText),
				GUID:   clip(v.post.guid, maxVerdictText),
				Event:  events[i],
			})
		}
	}
	slices.Reverse(r.poll.Verdicts)

	if c.baseline {
		r.status.BaselineAt, r.status.GapAt = r.now, time.Time{}
	}
	if c.gap {
		r.status.GapAt = r.now
	}
	if r.counts[store.VerdictNew] > 0 {
		r.status.LastNewAt = r.now
	}
}

func (r *report) succeed(reply *reply) {
	if r.note.alerted {
		e := r.event(store.FeedRecovered)
		e.Alert = store.Alert{Reason: r.status.Error, Since: r.status.FailingSince}
		r.poll.Events = append(r.poll.Events, e)
	}
	r.status.Error, r.status.Failures, r.status.FailingSince = "", 0, time.Time{}
	r.note.alerted, r.note.refresh, r.note.hold = false, false, 0

	var target hash
	if reply.movedTo != cmp.Or(r.status.MovedTo, r.feed.URL) {
		target = hashOf(reply.movedTo)
	}
	if target != r.note.moving {
		r.note.moving, r.note.moves = target, 0
	}
	if target == 0 {
		return
	}
	if r.note.moves++; r.note.moves >= movesToRemember {
		r.note.moving, r.note.moves = 0, 0
		if r.status.MovedTo = reply.movedTo; reply.movedTo == r.feed.URL {
			r.status.MovedTo = ""
		}
	}
}

func (r *report) fail(err error) {
	s := &r.status
	if s.Failures == 0 || s.FailingSince.After(r.now) {
		s.FailingSince = r.now
	}
	s.Error, s.Failures = clip(err.Error(), maxError), s.Failures+1
	r.note.moving, r.note.moves, r.note.hold = 0, 0, 0
	if status, ok := errors.AsType[*statusError](err); ok {
		if r.note.hold = max(status.retryAfter, 0); status.code == http.StatusGone {
			r.poll.Disable = s.Error
		}
	}
	if s.Failures >= failuresToAlert && r.note.hold == 0 {
		s.MovedTo = "" // the feed's own URL may lead somewhere better by now
	}

	lasting := s.Failures >= failuresToAlert && r.now.Sub(s.FailingSince) >= failingToAlert
	if !r.note.alerted && (lasting || r.poll.Disable != "") {
		e := r.event(store.FeedFailing)
		e.Alert = store.Alert{Reason: s.Error, Since: s.FailingSince}
		r.poll.Events, r.note.alerted = append(r.poll.Events, e), true
	}
}

// log says what changed, and nothing if nothing did.
func (r *report) log(log *slog.Logger) {
	switch {
	case r.status.Error == r.before.Error:
	case r.status.Error != "":
		log.Warn("poll failed", r.attrs("error", r.status.Error)...)
	default:
		log.Info("feed works again", r.attrs("failures", r.before.Failures)...)
	}
	if r.status.MovedTo != r.before.MovedTo && r.status.MovedTo != "" {
		log.Info("feed has moved for good, and is now fetched from its new address", r.attrs("to", redact.Origin(r.status.MovedTo))...)
	}

	fresh := r.counts[store.VerdictNew]
	switch {
	case r.baseline:
		attrs := r.attrs("entries", r.counts[store.VerdictBaseline])
		if fresh > 0 {
			attrs = append(attrs, "backfill", fresh)
		}
		log.Info("first poll is a silent baseline: entries that appear from now on are announced", attrs...)
	case fresh > 0 || r.heldBack > 0:
		message, attrs := "new entries", r.attrs("new", fresh)
		if fresh == 0 {
			message = "entries held back"
		}
		for _, kind := range []store.VerdictKind{store.VerdictUpdated, store.VerdictDuplicate, store.VerdictOld} {
			if n := r.counts[kind]; n > 0 {
				attrs = append(attrs, string(kind), n)
			}
		}
		if r.heldBack > 0 {
			attrs = append(attrs, "why", r.heldWhy)
		}
		log.Info(message, attrs...)
	}
	if r.gap {
		log.Warn("no entry in common with the poll before, so posts may have been missed; a shorter schedule would help", r.attrs()...)
	}
}
