package identity

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// Going back to earlier words is an edit, as from "up" to "down" again. But a stale
// cache looks the same. So a return waits until it has lasted for settleTime if the
// document looks stale, or if it follows freeReturns others with less than that between them.
const (
	settleTime  = hour
	freeReturns = 3
)

// returns are an entry's latest returns to earlier words.
type returns struct {
	count   int64 // in a row
	last    int64 // when the entry last went to or fro
	waiting bool  // the last is not announced yet
}

// freshness is what shows whether a document is the publisher's latest.
type freshness struct {
	stale   bool // it looks like an earlier one
	hasNews bool // it has an unknown entry
}

// judgeKnown judges an entry that matches a remembered one, and brings that up to date.
// renewing says that the memory may not know which version was listed last.
func judgeKnown(e *Entry, p *pairing, doc freshness, renewing bool, now int64) Verdict {
	known := p.record
	differs, unseen := known.changesIn(e)
	if known.current().format1 && e.format1.TextDiffers {
		differs, unseen = 0, unseen&^wordKeys
	}
	rewritten := differs != 0 || !slices.ContainsFunc(known.versions, func(v version) bool { return v.raw == e.raw })
	isReturn := differs != 0 && !unseen.hasAny(wordKeys)
	switch {
	case e.linkKind >= LinkInText && (!known.listed() || !e.hasOwnText() && known.current().hasOwnText()):
		differs = 0 // A page shows an earlier story in another form, as among the most read.
	case isReturn && (renewing || known.hadCopy(e)):
		differs = 0
	case isReturn && !known.acceptReturn(e, doc, now):
		return known.holdReturn(e, now)
	}
	if known.returns.waiting {
		known.returns.waiting, known.returns.last = false, now
	}

	v := Verdict{Kind: model.VerdictUpdated}
	switch {
	case differs != 0:
		v.Reason = "its " + differs.String() + " changed"
	case unseen.has(guidKey):
		v.Kind, v.Reason = model.VerdictDuplicate, "a known entry under another guid"
	case unseen.has(linkKey):
		v.Kind, v.Reason = model.VerdictDuplicate, "a known entry under another link"
	default:
		v.Kind = model.VerdictUnchanged
	}
	if v.Reason != "" {
		v.Reason += "; recognised by its " + p.evidence.String()
	}
	v.Rewritten = rewritten && differs == 0
	known.learn(e, true)
	return v
}

// changesIn returns which of e's title and text are not what they last were, and which
// of its keys are in no version. One that has gone missing is no change.
func (r *record) changesIn(e *Entry) (differs, unseen keySet) {
	differs, unseen = e.present()&wordKeys, e.present()
	undecided := differs
	for _, v := range slices.Backward(r.versions) {
		common := e.common(&v.keys)
		differs &^= common & undecided
		undecided &^= v.present()
		unseen &^= common
	}
	return differs, unseen
}

// hadCopy reports whether e's words have been listed beside the entry, as a second form of it.
func (r *record) hadCopy(e *Entry) bool {
	return slices.ContainsFunc(r.versions, func(v version) bool { return v.copied && v.only(wordKeys) == e.only(wordKeys) })
}

// acceptReturn reports whether an entry's return to earlier words is to be announced now.
func (r *record) acceptReturn(e *Entry, doc freshness, now int64) bool {
	switch back := &r.returns; {
	case e.modified > r.modified && r.modified != 0:
		return true
	case e.modified < r.modified:
		return false
	case back.waiting:
		return now-back.last >= settleTime || doc.hasNews && !doc.stale && back.count <= freeReturns
	default:
		if now-back.last >= settleTime {
			back.count = 0
		}
		back.count++
		back.last = now
		back.waiting = doc.stale || back.count > freeReturns
		return !back.waiting
	}
}

// holdReturn leaves the current version as it is, and explains a wait when that begins.
func (r *record) holdReturn(e *Entry, now int64) Verdict {
	r.learn(e, false)
	v := Verdict{Kind: model.VerdictUnchanged}
	if r.returns.waiting && r.returns.last == now {
		v.Reason = "went back to earlier words, as from a stale cache; that is an update once it has lasted for an hour"
	}
	return v
}

// lacksNewest reports whether the document lacks the listed entry that came last.
func (x *matcher) lacksNewest(m *Memory) bool {
	var newest *record
	for i := range m.records {
		if r := &m.records[i]; r.listed() && (newest == nil || r.id > newest.id) {
			newest = r
		}
	}
	return newest != nil && x.matched[newest] == nil
}
