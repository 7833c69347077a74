package poller

import (
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxVerdicts    = 200 // kept of one poll: so many with a listed event, and as many others
	maxVerdictText = 300
)

// A verdictSummary is what the log says of a classified document.
type verdictSummary struct {
	memoryDamaged bool
	baseline      bool
	edits         map[uint64]edit // by the ids of their entries
	withheld      int             // entries that were not announced, as duplicates or as old
	withheldWhy   string          // of the newest of those
}

// addVerdicts turns verdicts into events, and into rows that explain them.
func (r *report) addVerdicts(doc *source.Document, c identity.Classification) {
	r.status.Title, r.status.SiteURL, r.status.Entries = doc.Title, doc.SiteURL, len(doc.Entries)
	r.baseline, r.Verdicts = c.Baseline, map[model.VerdictKind]int{}
	r.format = doc.Format

	eventOf := r.addEvents(doc, c.Verdicts)
	r.addRows(doc, c.Verdicts, eventOf)

	if c.Baseline || r.status.BaselineAt.IsZero() { // A status of format 1 may lack it.
		r.status.BaselineAt = r.now
	}
	if r.note.returned.count != r.feed.Returns {
		r.note.returned = lastReturn{r.feed.Returns, r.now.UnixNano()}
	}
	// The memory ignores an empty document, but no entry can have been pushed out of one.
	if c.Gap && (r.before.Entries > 0 || c.WasEmpty && r.pagesErr != nil) {
		r.reportGap()
	}
	if r.Verdicts[model.VerdictNew] > 0 {
		r.status.LastNewAt = r.now
	}
}

// addEvents returns, for each verdict, its event's position in the poll, counted from
// one, or zero if it has none.
func (r *report) addEvents(doc *source.Document, verdicts []identity.Verdict) []int64 {
	eventOf := make([]int64, len(verdicts))
	for i, v := range verdicts {
		r.Verdicts[v.Kind]++
		edit, isEdit := r.edits[v.Entry]
		switch {
		case v.Kind == model.VerdictNew, isEdit && v.Index == edit.index:
			e := r.event(model.ItemCreated)
			e.Entry, e.EntryID = doc.Entry(v.Index), v.Entry
			if v.Kind != model.VerdictNew {
				edit.describe(&e)
			}
			r.poll.Events = append(r.poll.Events, e)
			eventOf[i] = int64(len(r.poll.Events))
		case v.Reason != "" && (v.Kind == model.VerdictDuplicate || v.Kind == model.VerdictOld):
			r.withheld++
			r.withheldWhy = v.Reason
		}
	}
	return eventOf
}

// addRows keeps the newest of the verdicts that have a reason.
func (r *report) addRows(doc *source.Document, verdicts []identity.Verdict, eventOf []int64) {
	rows := map[bool]int{} // with a listed event, and others
	for i, v := range slices.Backward(verdicts) {
		if eventOf[i] > 0 && v.Rewritten {
			v.Kind, v.Reason = model.VerdictUpdated, "its categories, author or form changed, which only filters see"
		}
		listed := eventOf[i] > 0 && !r.poll.Events[eventOf[i]-1].Unlisted
		if v.Reason == "" || rows[listed] == maxVerdicts {
			continue
		}
		rows[listed]++
		row := labelledRow(doc, v.Index)
		row.Kind, row.Reason, row.At, row.Event = v.Kind, v.Reason, r.now, eventOf[i]
		row.EntryID = v.Entry
		r.poll.Verdicts = append(r.poll.Verdicts, row)
	}
	slices.Reverse(r.poll.Verdicts)
}

// rowOf returns the row that explains one of the poll's events, or nil if none is kept.
func (r *report) rowOf(e *model.Event) *model.Verdict {
	for i, row := range r.poll.Verdicts {
		if row.Event > 0 && &r.poll.Events[row.Event-1] == e {
			return &r.poll.Verdicts[i]
		}
	}
	return nil
}
