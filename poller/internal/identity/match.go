package identity

import (
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A pairing is what matching has found for one entry of the document.
type pairing struct {
	record   *record // the remembered entry that it is, or nil
	evidence string
	copyOf   *pairing // the entry of the same document that it repeats, or nil
	shared   keySet
}

func (p *pairing) open() bool { return p.record == nil && p.copyOf == nil }

// original returns the pairing that p is a copy of in the end, or p.
func (p *pairing) original() *pairing {
	for p.copyOf != nil {
		p = p.copyOf
	}
	return p
}

// A matcher pairs a document's entries with a memory's. Every step is one pass
// over each with a map between them, so many equal keys cost no more than few.
type matcher struct {
	entries    []Entry
	pairings   []pairing
	candidates []*record
	matched    map[*record]*pairing
	steady     bool // some entry has kept all its keys
	stableGUID bool // and has a guid among them
	survivors  *survivors
}

func match(m *Memory, entries []Entry, byGUID, reselected bool) *matcher {
	x := &matcher{
		entries:    entries,
		pairings:   make([]pairing, len(entries)),
		candidates: make([]*record, len(m.records)),
		matched:    make(map[*record]*pairing, len(entries)),
	}
	for i := range m.records {
		m.records[i].place = i
		x.candidates[i] = &m.records[i]
	}
	x.apply(exactRules)
	for i, p := range x.pairings {
		x.steady = x.steady || p.record != nil
		x.stableGUID = x.stableGUID || p.record != nil && entries[i].guid != 0
	}
	if byGUID {
		x.findCopies(sameGUID)
		x.findShared()
		x.apply(guidRules)
		return x
	}
	x.findCopies(sameContent)
	x.findShared()
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.inPage }) {
		x.apply(inPageRules)
		x.survivors = nil // The next rules will find more.
	}
	x.apply(identityRules)
	if reselected {
		x.apply(reselectedRules)
		x.survivors = nil
	}
	x.findNearCopies()
	return x
}

func (x *matcher) apply(rules []rule) {
	for _, r := range rules {
		if len(x.candidates) > 0 {
			x.applyRule(r)
		}
	}
}

// waitingFor returns the open entries that a rule is for, by the keys that it compares.
func (x *matcher) waitingFor(r rule) map[keys][]int {
	waiting := map[keys][]int{}
	for i := range x.pairings {
		p, k := &x.pairings[i], x.entries[i].keys
		switch {
		case !p.open(), p.shared&r.unshared != 0, k.present()&(r.same|r.newLacks) != r.same:
		case r.notRepeat && x.mayRepeat(i, r.same):
		default:
			k = k.only(r.same | r.alike)
			waiting[k] = append(waiting[k], i)
		}
	}
	return waiting
}

func (x *matcher) applyRule(r rule) {
	waiting := x.waitingFor(r)
	var paired []*pairing
	for _, known := range x.candidates {
		if len(waiting) == 0 {
			break
		}
		for _, v := range slices.Backward(known.versions) {
			if v.present()&r.oldLacks != 0 {
				continue
			}
			k := v.only(r.same | r.alike)
			for len(waiting[k]) > 0 && (r.again || x.matched[known] == nil) {
				i := waiting[k][0]
				if r.unless != nil && r.unless(x, i, known) {
					break
				}
				waiting[k] = waiting[k][1:]
				if len(waiting[k]) == 0 {
					delete(waiting, k)
				}
				paired = append(paired, x.pair(i, known, r.evidence))
			}
		}
	}
	if len(paired) < r.atLeast {
		for _, p := range paired {
			delete(x.matched, p.record)
			p.record = nil
		}
	}
}

// pair makes entry i the remembered one, or a copy of the entry that already is.
func (x *matcher) pair(i int, known *record, evidence string) *pairing {
	p := &x.pairings[i]
	p.evidence = evidence
	p.copyOf = x.matched[known]
	if p.copyOf == nil {
		p.record = known
		x.matched[known] = p
	}
	return p
}

// findShared marks the keys of open entries that are on two different entries,
// in the document or in memory. It also narrows the candidates to those that
// have a key in common with an open entry, which is usually none.
func (x *matcher) findShared() {
	type tally struct {
		listed, remembered int
		last               *record
	}
	// The top bits of a hash are free to say which key it is.
	tagged := func(k keys) [5]packed.Hash {
		return [...]packed.Hash{k.guid, k.link | 1<<60, k.title | 2<<60, k.text | 3<<60, k.path | 4<<60}
	}
	tallies := map[packed.Hash]*tally{}
	for i, e := range x.entries {
		if x.pairings[i].open() && len(x.candidates) > 0 {
			for key, h := range tagged(e.keys) {
				if e.present()&(1<<key) != 0 && tallies[h] == nil {
					tallies[h] = &tally{}
				}
			}
		}
	}
	candidates := x.candidates
	x.candidates = nil
	if len(tallies) == 0 {
		return
	}
	for _, known := range candidates {
		related := false
		for _, v := range known.versions {
			for _, h := range tagged(v.keys) {
				if t := tallies[h]; t != nil && t.last != known {
					t.remembered++
					t.last = known
					related = true
				}
			}
		}
		if related {
			x.candidates = append(x.candidates, known)
		}
	}
	for i, e := range x.entries {
		for _, h := range tagged(e.keys) {
			if t := tallies[h]; t != nil && x.pairings[i].copyOf == nil {
				t.listed++
			}
		}
	}
	for i, e := range x.entries {
		for key, h := range tagged(e.keys) {
			if t := tallies[h]; t != nil && max(t.listed, t.remembered) > 1 {
				x.pairings[i].shared |= 1 << key
			}
		}
	}
}
