package poller

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/store"
)

const (
	grace       = 14 * day // how long before the baseline a post may be dated and still be news
	windowGrown = 3        // this many strangers from before the baseline's oldest entry are an archive
)

// A policy is what classifying needs to know of the feed.
type policy struct {
	source   hash // of its URL
	byGUID   bool
	backfill int
}

// A verdict is the class of one entry in one poll.
type verdict struct {
	kind   store.VerdictKind
	reason string // empty if there is nothing to explain that was not explained before
	post   *post  // not nil if there is a reason
}

// A classification is the verdicts on one document.
type classification struct {
	verdicts []verdict // one for each entry, oldest first
	baseline bool
	gap      bool // the document has new entries, and none in common with the one before
}

// classify judges a document's entries by m, and brings m up to date. It reads
// no clock and does no I/O. now is in Unix seconds.
func classify(m *memory, entries []entry, p policy, now int64) classification {
	now = max(now, 1) // zero means "never" in a memory
	x := match(m, entries, p.byGUID)
	first := m.baseline == 0
	c := classification{baseline: first || m.source != p.source && len(x.claimed) == 0}
	if m.source = p.source; c.baseline {
		m.baseline, m.oldest, m.forgotten = now, earliest(entries, now), 0
	}

	strangers, beforeBaseline := 0, 0
	for i, e := range entries {
		if x.pairings[i].open() {
			strangers++
			if e.date != 0 && e.date < m.oldest {
				beforeBaseline++
			}
		}
	}

	order := oldestFirst(entries, x.grewAtEnd())
	c.verdicts = make([]verdict, len(entries))
	for n, i := range order {
		e, pair := entries[i], &x.pairings[i]
		v := verdict{post: e.post}
		switch {
		case pair.copyOf != nil:
			v.kind = store.VerdictDuplicate
			if known := pair.copyOf.record; known == nil || !known.any(func(v version) bool { return v.keys == e.keys }) {
				v.reason = "listed twice in the document, with the same " + pair.evidence
			}
		case pair.record != nil:
			v.kind, v.reason = judgeKnown(e.keys, pair)
		case first && strangers <= p.backfill:
			v.kind, v.reason = store.VerdictNew, "among the newest at the first poll, which backfill announces"
		case first:
			v.kind, v.reason = store.VerdictBaseline, "listed at the first poll"
		case c.baseline:
			v.kind, v.reason = store.VerdictBaseline, "listed at the first poll of a new URL"
		case p.byGUID:
			v.kind, v.reason = store.VerdictNew, "its guid was not seen before"
		default:
			v.kind, v.reason = m.judgeStranger(e.date, beforeBaseline >= windowGrown, now)
		}
		if pair.open() {
			strangers--
		}
		c.verdicts[n] = v
	}

	overlap := m.update(x, now)
	c.gap = !overlap && !c.baseline && slices.ContainsFunc(c.verdicts, func(v verdict) bool { return v.kind == store.VerdictNew })
	return c
}

func judgeKnown(k keys, p *pairing) (store.VerdictKind, string) {
	unseen := func(key keySet) bool {
		return k.present()&key != 0 && !p.record.any(func(v version) bool { return v.only(key) == k.only(key) })
	}
	kind, change := store.VerdictUpdated, ""
	switch title, text := unseen(titleKey), unseen(textKey); {
	case title && text:
		change = "its title and text changed"
	case title:
		change = "its title changed"
	case text:
		change = "its text changed"
	case unseen(guidKey):
		kind, change = store.VerdictDuplicate, "a known entry under another guid"
	case unseen(linkKey):
		kind, change = store.VerdictDuplicate, "a known entry under another link"
	default:
		return store.VerdictUnchanged, ""
	}
	return kind, change + "; recognised by its " + p.evidence
}

// judgeStranger judges an entry that matches nothing.
func (m *memory) judgeStranger(date int64, grown bool, now int64) (store.VerdictKind, string) {
	switch {
	case date == 0:
	case date < min(m.baseline, now)-grace: // a baseline in the future was taken by a wrong clock
		return store.VerdictOld, "dated more than 14 days before the first poll"
	case date < m.forgotten:
		return store.VerdictOld, "dated before entries that are no longer remembered"
	case date < m.oldest && grown:
		return store.VerdictOld, "one of several from before the first poll's oldest entry: the feed now lists more of its archive"
	}
	return store.VerdictNew, "matches nothing seen before"
}

// update remembers the document. It reports whether that carries on from the
// one before: it lists one of its entries, or that one listed none.
func (m *memory) update(x *matcher, now int64) (overlap bool) {
	if len(x.entries) == 0 {
		return true // usually a publisher's hiccup, so nothing counts as having left
	}
	listed := 0
	for i := range m.records {
		r := &m.records[i]
		claimed := x.claimed[r] != nil
		if r.left == 0 {
			listed, overlap, r.left = listed+1, overlap || claimed, now
		}
		if claimed {
			r.left = 0
		}
	}

	added := make([]record, 0, len(x.entries)-len(x.claimed))
	for i, e := range x.entries {
		if p := &x.pairings[i]; p.open() {
			added = append(added, record{seen: now, versions: []version{e.version}})
			p.record = &added[len(added)-1]
		} else if p.record != nil {
			p.record.learn(e.version)
		}
	}
	for i, e := range x.entries {
		original := x.pairings[i].copyOf
		for original != nil && original.copyOf != nil {
			original = original.copyOf
		}
		if original != nil {
			original.record.learn(e.version)
		}
	}
	m.records = append(m.records, added...)
	m.forget(now)
	return overlap || listed == 0
}

// earliest returns the first date among entries, but none after now, or zero.
func earliest(entries []entry, now int64) (date int64) {
	for _, e := range entries {
		if e.date != 0 {
			date = min(cmp.Or(date, now), e.date)
		}
	}
	return date
}

// oldestFirst returns the positions of entries by date. Those without a date,
// or with the same, go by their place in the document, which is taken to have
// its newest on top unless the dates, or else appended, say otherwise.
func oldestFirst(entries []entry, appended bool) []int {
	order := make([]int, len(entries))
	rising, last := 0, int64(0)
	for i, e := range entries {
		order[i] = i
		if e.date != 0 {
			rising += cmp.Compare(e.date, cmp.Or(last, e.date))
			last = e.date
		}
	}
	if rising < 0 || rising == 0 && !appended {
		slices.Reverse(order)
	}
	dated := slices.DeleteFunc(slices.Clone(order), func(i int) bool { return entries[i].date == 0 })
	slices.SortStableFunc(dated, func(a, b int) int { return cmp.Compare(entries[a].date, entries[b].date) })
	for n, i := range order {
		if entries[i].date != 0 {
			order[n], dated = dated[0], dated[1:]
		}
	}
	return order
}
