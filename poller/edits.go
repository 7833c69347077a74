package poller

import (
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// An edit is a change to a known entry that gets an event.
type edit struct {
	index     int           // of the entry in the document
	earlier   model.Version // zero if none is stored
	listed    bool          // it is an update, and a webhook asks for those
	awaited   bool          // it may be a webhook's first match
	inFull    bool          // a webhook shows the content of its update
	rewritten bool          // it is no update, as when only its categories changed
}

// An audience is what a user's webhooks want of edits.
type audience struct {
	revision  int64           // of the webhooks, when they were read
	updates   bool            // one of them asks for updates
	filtering []model.Webhook // those that an edit may be a first match for
	inFull    []model.Webhook // those that show the content of updates
}

// audienceOf reads a user's webhooks only if any has changed since the last call.
func (p *Poller) audienceOf(userID, revision int64) (*audience, error) {
	if known, ok := p.audiences.Load(userID); ok && known.(*audience).revision == revision {
		return known.(*audience), nil
	}
	webhooks, err := p.store.Webhooks(userID)
	if err != nil {
		return nil, err
	}
	a := &audience{revision: revision}
	for _, w := range webhooks {
		a.updates = a.updates || w.Wants(model.ItemUpdated)
		if w.Filters() && w.Wants(model.ItemCreated) {
			a.filtering = append(a.filtering, w.Webhook)
		}
		if w.Content == model.ContentFull && w.Wants(model.ItemUpdated) {
			a.inFull = append(a.inFull, w.Webhook)
		}
	}
	p.audiences.Store(userID, a)
	return a, nil
}

// findEdits returns the edits that some webhook could get, by the ids of their entries.
// revision is that of the webhooks.
func (p *Poller) findEdits(r *report, doc *source.Document, verdicts []identity.Verdict, revision int64) (map[uint64]edit, error) {
	f := r.feed
	edited := slices.DeleteFunc(slices.Clone(verdicts), func(v identity.Verdict) bool { return v.Kind != model.VerdictUpdated && !v.Rewritten })
	if len(edited) == 0 {
		return nil, nil
	}
	audience, err := p.audienceOf(ownerOf(f), revision)
	if err != nil {
		return nil, err
	}
	var filtering []*model.Webhook
	for i := range audience.filtering {
		if w := &audience.filtering[i]; w.Follows(*f) {
			filtering = append(filtering, w)
		}
	}
	if len(filtering) == 0 {
		edited = slices.DeleteFunc(edited, func(v identity.Verdict) bool { return !audience.updates || v.Rewritten })
	}
	if len(edited) == 0 {
		return nil, nil
	}
	earlier, err := p.earlierVersions(f.ID, doc, edited)
	if err == nil {
		err = p.addInheritedVersions(r, doc, edited, earlier)
	}
	if err != nil {
		return nil, err
	}

	inFull := slices.ContainsFunc(audience.inFull, func(w model.Webhook) bool { return w.Follows(*f) })
	edits := map[uint64]edit{}
	for _, v := range edited {
		e := edit{index: v.Index, earlier: earlier[v.Entry], listed: audience.updates && !v.Rewritten, rewritten: v.Rewritten}
		e.awaited = slices.ContainsFunc(filtering, func(w *model.Webhook) bool { return w.Awaits(e.earlier) }) &&
			(!v.Rewritten || readsOtherwise(e.earlier.Event.Entry, doc.Entry(v.Index)))
		e.inFull = e.listed && inFull
		if e.listed || e.awaited {
			edits[v.Entry] = e
		}
	}
	return edits, nil
}

// readsOtherwise reports whether an entry that is not updated has changed in what filters look at.
func readsOtherwise(before, after model.Entry) bool {
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	return before.Title != after.Title || before.LinkKey != after.LinkKey || !sameSummary(before, after) ||
		before.Author != after.Author || !slices.Equal(sorted(before.Categories), sorted(after.Categories))
}

// sameSummary is also true if the feed gives none, since the earlier one may be from an article.
func sameSummary(before, after model.Entry) bool {
	return after.Summary == "" || after.Summary == before.Summary
}

// describe makes e, which has the edited entry, the event of the edit.
func (ed edit) describe(e *model.Event) {
	e.Type, e.Unlisted = model.ItemUpdated, !ed.listed
	e.Previous, e.First = ed.earlier.Event.Number, ed.earlier.First
	if ed.listed {
		e.ChangedText = changedText(ed.earlier.Event, e.Entry)
	}
}

// earlierVersions returns the last stored version of each edited entry that has one.
func (p *Poller) earlierVersions(feedID int64, doc *source.Document, edited []identity.Verdict) (map[uint64]model.Version, error) {
	ids := make([]uint64, len(edited))
	for i, v := range edited {
		ids[i] = v.Entry
	}
	last, err := p.store.LastEvents(feedID, ids)
	if err != nil {
		return nil, err
	}
	if err := p.addEventsWithoutID(feedID, doc, edited, last); err != nil {
		return nil, err
	}
	versions, err := p.store.Versions(slices.Collect(maps.Values(last)))
	if err != nil {
		return nil, err
	}
	earlier := map[uint64]model.Version{}
	for id, number := range last {
		if v, found := versions[number]; found && (v.Event.EntryID == id || v.Event.EntryID == 0) {
			earlier[id] = v
		}
	}
	return earlier, nil
}

// addEventsWithoutID completes last with the events that an older release stored.
// They have no EntryID, so only the feed's verdicts lead to them.
func (p *Poller) addEventsWithoutID(feedID int64, doc *source.Document, edited []identity.Verdict, last map[uint64]int64) error {
	isMissing := func(v identity.Verdict) bool { return v.Kind == model.VerdictUpdated && last[v.Entry] == 0 }
	if !slices.ContainsFunc(edited, isMissing) {
		return nil
	}
	rows, err := p.store.Verdicts(feedID)
	for _, v := range edited {
		if !isMissing(v) {
			continue
		}
		if number := previousEvent(labelledRow(doc, v.Index), rows); number != 0 {
			last[v.Entry] = number
		}
	}
	return err
}

// labelledRow returns a verdict that names one of a document's entries, and says nothing else.
func labelledRow(doc *source.Document, index int) model.Verdict {
	title, link, guid := doc.Label(index)
	return model.Verdict{Title: text.Cut(title, maxVerdictText), URL: text.Cut(link, 2*maxVerdictText), GUID: text.Clip(guid, maxVerdictText)}
}

// sameEntry lists the ways to tell that two verdicts are on one entry, the best first.
var sameEntry = []func(a, b *model.Verdict) bool{
	func(a, b *model.Verdict) bool {
		return a.GUID == b.GUID && a.URL == b.URL && (a.GUID != "" || a.URL != "")
	},
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.URL == b.URL && a.Title == b.Title },
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.GUID != "" },
	func(a, b *model.Verdict) bool { return a.URL == b.URL && a.URL != "" && a.Title == b.Title },
}

// previousEvent returns the number of the last event of the entry that update is a
// verdict on, given the feed's earlier verdicts. It returns zero if there is
// none, and also when in doubt, since a wrong answer would have an edit
// overwrite the message of another post.
func previousEvent(update model.Verdict, earlier []model.Verdict) int64 {
	for _, same := range sameEntry {
		var last int64
		entries := 0
		for i := range earlier {
			v := &earlier[i]
			if !same(&update, v) {
				continue
			}
			last = max(last, v.Event)
			if v.Kind == model.VerdictNew || v.Kind == model.VerdictBaseline || v.Kind == model.VerdictOld {
				entries++ // each is the first verdict on an entry
			}
		}
		if last != 0 && entries <= 1 {
			return last
		}
	}
	return 0
}
