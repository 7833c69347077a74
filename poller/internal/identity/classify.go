// Package identity decides which entries of a document are new. It makes their
// keys, matches those against a feed's [Memory], and gives each a verdict.
//
// It reads no clock and does no I/O.
package identity

import (
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Policy is what classifying needs to know of the feed and its reply. Times are in Unix seconds.
type Policy struct {
	Source   packed.Hash // of its URL; for a page, see PageSource
	ByGUID   bool
	Backfill int

	// Since is when the last poll succeeded or, if none has, from when entries are to be announced.
	Since   int64
	Failing bool // the last poll failed

	// Selected says that selectors pick the entries from a page. Other selectors
	// bring in what was there all along, so then only what is new since LastRead counts.
	Selected bool
	Picks    packed.Hash // a [PageSource] of the URL with the selector of items, and with those that name them too
	LastRead int64       // when the last poll succeeded or, if Failing, the first one failed

	Title   string // of the document
	Written int64  // when the document says that it was written, or zero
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

	// Entry is the same in all verdicts on one entry of a feed, however that changes,
	// and names no other. At most one verdict of a poll on it is new or updated.
	Entry uint64

	// Rewritten says that a known entry has other bytes or another form, without being updated.
	Rewritten bool
}

// A Classification is the verdicts on one document.
type Classification struct {
	Verdicts []Verdict // one for each entry, oldest first
	Baseline bool
	Gap      bool // posts may have come and gone since the document before
	Disjoint bool // it has none of that one's entries, so its next pages may have news

	// WasEmpty says that no document had listed anything, so no next page has a known entry.
	// It is then Disjoint if its last entry is dated, and new.
	WasEmpty bool

	// Unsettled says that an edit waits to see whether it lasts. The next document
	// must be classified even if it is the same.
	Unsettled bool
}

// Classify judges a document's entries by m, and brings m up to date. It reads
// no clock and does no I/O. now is in Unix seconds.
func Classify(m *Memory, entries []Entry, p Policy, now int64) Classification {
	now = max(now, 1) // zero means "never" in a memory
	m.upgrade(entries)
	moved := m.baseline != 0 && m.source != p.Source
	x := match(m, entries, p.ByGUID, moved, now)
	start := newStart(m, x, p)
	history := start.history
	var join join
	if history.unknown > 0 && !start.first && (!moved || start.mayHaveMissed()) {
		join = history.findJoin(m)
	}
	doc := freshness{stale: p.Written != 0 && p.Written < m.written, hasNews: history.unknown > 0}
	doc.stale = doc.stale || !doc.hasNews && x.lacksNewest(m)

	// What selectors pick is hashed as it was read, so a new reader can change most of a page.
	reread := m.renewing && p.Selected && x.mostChanged(wordKeys)

	c := Classification{Baseline: start.baseline, Verdicts: make([]Verdict, 0, len(entries))}
	for _, i := range oldestFirst(entries, x.grewAtEnd()) {
		e, pair := &entries[i], &x.pairings[i]
		var v Verdict
		switch {
		case pair.copyOf != nil:
			v = Verdict{Kind: model.VerdictDuplicate, Reason: explainCopy(e, pair)}
		case pair.record == nil:
			v = start.judgeUnknown(i)
		case reread, start.reselected && (!start.samePicks || e.title == pair.record.current().title):
			v = Verdict{Kind: model.VerdictUnchanged, Rewritten: !pair.record.has(&e.keys, wordKeys)} // however differently it now reads
			pair.record.learn(e, true)
		case history.isNewsAfterAll(i):
			v = Verdict{Kind: model.VerdictNew, Reason: "was held back as old, and now has a recent date or revision"}
			pair.record.learn(e, true)
		default:
			v = judgeKnown(e, pair, doc, m.renewing, now)
			c.Unsettled = c.Unsettled || pair.record.returns.waiting
		}
		v.Index = i
		c.Verdicts = append(c.Verdicts, v)
	}
	hidesNews := start.mayHideNews(c.Verdicts)
	if hidesNews || slices.ContainsFunc(c.Verdicts, func(v Verdict) bool { return v.Kind == model.VerdictNew }) {
		c.Gap, c.Disjoint = join.gap || hidesNews, join.disjoint
	}
	if c.WasEmpty = x.listedBefore == 0 && !start.first && !moved; c.WasEmpty {
		c.Disjoint = slices.ContainsFunc(c.Verdicts, func(v Verdict) bool {
			return v.Index == len(entries)-1 && v.Kind == model.VerdictNew && history.latest(v.Index) != 0
		})
	}

	if moved {
		m.baseline = now // what this URL lists from before now is its archive
	}
	m.source, m.picks, m.blankPage = p.Source, p.Picks, 0
	if !c.Unsettled {
		m.written = p.Written
	}
	m.update(x, c.Verdicts, now)
	return c
}

func explainCopy(e *Entry, p *pairing) string {
	if known := p.original().record; known != nil && known.has(&e.keys, allKeys) {
		return ""
	}
	return "listed twice in the document, with the same " + p.evidence.String()
}
