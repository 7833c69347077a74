// Package identity decides which entries of a document are new. It makes their
// keys, matches those against a feed's [Memory], and gives each a verdict.
//
// It reads no clock and does no I/O.
package identity

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Policy is what classifying needs to know of the feed.
type Policy struct {
	Source   packed.Hash // of its URL; for a page, see PageSource
	ByGUID   bool
	Backfill int
	WorkedAt int64 // when the last poll succeeded; if none has, when the first one failed, or zero

	// Selected says that selectors pick the entries from a page. Other selectors
	// bring in what was there all along, so then only what is new since LastRead counts.
	Selected bool
	LastRead int64 // when the last poll succeeded or, if Failing, the first one failed
	Failing  bool
}

// selectorBits is the half of a page's source that its selectors decide.
const selectorBits packed.Hash = 1<<24 - 1

// PageSource makes a page's source from the hashes of its URL and its selectors, so
// that a new URL, such as one with a fresh token, can be told from new selectors.
func PageSource(url, selectors packed.Hash) packed.Hash {
	return url&^selectorBits | selectors&selectorBits
}

// A Verdict is the class of one entry in one poll.
type Verdict struct {
	Kind   model.VerdictKind
	Reason string // empty if there is nothing to explain that was not explained before
	Index  int    // of the entry in the document

	// Entry is the same in all verdicts on one entry of a feed, however that
	// changes. It is set only in a verdict that has a reason, and then is not zero.
	Entry uint64
}

// A Classification is the verdicts on one document.
type Classification struct {
	Verdicts []Verdict // one for each entry, oldest first
	Baseline bool
	Gap      bool // posts may have come and gone since the document before
}

// Classify judges a document's entries by m, and brings m up to date. It reads
// no clock and does no I/O. now is in Unix seconds.
func Classify(m *Memory, entries []Entry, p Policy, now int64) Classification {
	now = max(now, 1) // zero means "never" in a memory
	m.upgrade(entries)
	first := m.baseline == 0
	moved := !first && m.source != p.Source
	reselected := moved && p.Selected && m.source&selectorBits != p.Source&selectorBits
	x := match(m, entries, p.ByGUID, reselected)

	c := Classification{Baseline: first || moved && len(x.matched) == 0}
	m.source = p.Source
	if c.Baseline {
		m.baseline = now
		m.forgotten = 0
	}
	history := newHistory(m, x, now)
	listsOlder := moved && history.listsOlder()
	var back returned
	if reselected {
		back = x.findReturned()
	}

	unknown := history.unknown // how many of those are still to be judged
	for _, i := range oldestFirst(entries, x.grewAtEnd()) {
		e, pair := entries[i], &x.pairings[i]
		v := Verdict{Index: i}
		news := (first || moved) && history.datedSince(i, p.WorkedAt)
		switch {
		case pair.copyOf != nil:
			v.Kind, v.Reason = model.VerdictDuplicate, explainCopy(e, pair)
		case pair.record != nil && reselected:
			v.Kind = model.VerdictUnchanged // however differently it now reads
		case pair.record != nil && history.dateCorrected(e, pair.record):
			v.Kind, v.Reason = model.VerdictNew, "was held back as old, and now has a recent date"
		case pair.record != nil:
			v.Kind, v.Reason = judgeKnown(e, pair)
		case first && unknown <= p.Backfill:
			v.Kind, v.Reason = model.VerdictNew, "among the newest at the first poll, which backfill announces"
		case first && news:
			v.Kind, v.Reason = model.VerdictNew, "published while the feed could not be read"
		case first:
			v.Kind, v.Reason = model.VerdictBaseline, "listed at the first poll"
		case reselected && !news && (c.Baseline || !history.postedSince(i, p, back)):
			v.Kind, v.Reason = model.VerdictBaseline, "listed at the first poll with these selectors"
		case !news && (c.Baseline || listsOlder && !reselected && !history.justPosted(i)):
			v.Kind, v.Reason = model.VerdictBaseline, "listed at the first poll of a new URL"
		case p.ByGUID:
			v.Kind, v.Reason = model.VerdictNew, "its guid was not seen before"
		default:
			v.Kind, v.Reason = history.judgeUnknown(i)
		}
		if pair.open() {
			unknown--
		}
		c.Verdicts = append(c.Verdicts, v)
	}

	hasNew := slices.ContainsFunc(c.Verdicts, func(v Verdict) bool { return v.Kind == model.VerdictNew })
	c.Gap = hasNew && !first && !moved && history.hasGap(m, p)
	if moved {
		m.baseline = now // what this URL lists from before now is its archive
	}
	m.update(x, c.Verdicts, now)
	return c
}

func explainCopy(e Entry, p *pairing) string {
	if known := p.original().record; known != nil && known.has(e.keys, allKeys) {
		return ""
	}
	return "listed twice in the document, with the same " + p.evidence
}

func judgeKnown(e Entry, p *pairing) (model.VerdictKind, string) {
	known := p.record
	unseen := func(key keySet) bool { return e.present()&key != 0 && !known.has(e.keys, key) }
	// Going back to earlier words is an edit only under a later date. Otherwise
	// it is a stale cache.
	edited := func(key keySet) bool {
		if known.current().format1 && e.format1.TextDiffers {
			return false
		}
		differs := e.present()&key != 0 && e.only(key) != known.current().only(key)
		return unseen(key) || differs && known.modified != 0 && e.modified > known.modified
	}

	kind, change := model.VerdictUpdated, ""
	switch {
	case edited(titleKey) && edited(textKey):
		change = "its title and text changed"
	case edited(titleKey):
		change = "its title changed"
	case edited(textKey):
		change = "its text changed"
	case unseen(guidKey):
		kind, change = model.VerdictDuplicate, "a known entry under another guid"
	case unseen(linkKey):
		kind, change = model.VerdictDuplicate, "a known entry under another link"
	default:
		return model.VerdictUnchanged, ""
	}
	return kind, change + "; recognised by its " + cmp.Or(p.evidence, "guid and link")
}
