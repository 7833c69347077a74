package identity

import "slices"

// A pairing is what matching has found for one entry of the document.
type pairing struct {
	record    *record  // the remembered entry that it is, or nil
	copyOf    *pairing // the entry of the same document that it repeats, or nil
	evidence  keySet   // what it has in common with either
	changed   keySet   // see comparison
	shared    keySet   // its keys that another entry has too; see findShared
	recurring bool     // its title has been on two entries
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
	survivors  *survivors

	now          int64
	listedBefore int  // entries in the last document that had any
	emptied      bool // the document before had no entries
	moved        bool // the feed has another URL or other selectors
	single       bool // the document has one entry, apart from copies
	redated      bool // most known entries have new dates, so those say nothing
	stamped      bool // its dates are the time when it was made
}

// A rule pairs entries of the document with remembered ones.
type rule struct {
	// lookups find the pairs to try, one after the other. Each names keys that are equal
	// on both sides. A key by itself finds nothing if other entries share it.
	lookups []keySet
	holds   func(c *comparison) bool
	again   bool // a remembered entry may be matched once more, which makes a copy
}

func match(m *Memory, entries []Entry, byGUID, moved bool, now int64) *matcher {
	x := &matcher{
		entries:    entries,
		pairings:   make([]pairing, len(entries)),
		candidates: make([]*record, len(m.records)),
		matched:    make(map[*record]*pairing, len(entries)),
		now:        now,
		emptied:    m.emptied,
		moved:      moved,
	}
	for i := range m.records {
		m.records[i].place = i
		x.candidates[i] = &m.records[i]
		if m.records[i].listed() {
			x.listedBefore++
		}
	}
	x.apply(exactRule)
	if byGUID {
		x.findCopies(guidCopyRules)
		for _, r := range guidRules {
			x.apply(r)
		}
		return x
	}
	x.stamped = haveBuildTime(entries)
	x.findCopies(copyRules)
	x.findShared()
	x.apply(twoKeysRule)
	x.redated, x.survivors = x.mostChanged(dateKey), nil
	x.apply(resemblanceRule)
	x.keepIfRebuilt(x.apply(rebuildRule))
	x.apply(oneKeyRule)
	x.survivors = nil // The later rules may have found more.
	return x
}

// apply returns the positions of the entries that it has paired.
func (x *matcher) apply(r rule) (paired []int) {
	if len(x.candidates) == 0 {
		return nil
	}
	for _, lookup := range r.lookups {
		waiting := x.waitingFor(lookup)
		for _, known := range x.candidates {
			if len(waiting) == 0 {
				break
			}
			paired = x.offer(known, waiting, lookup, r, paired)
		}
	}
	return paired
}

// waitingFor returns the open entries by their values of a lookup's keys.
func (x *matcher) waitingFor(lookup keySet) map[values][]int {
	waiting := map[values][]int{}
	isOneKey := lookup&(lookup-1) == 0
	for i := range x.pairings {
		p := &x.pairings[i]
		if !p.open() || isOneKey && p.shared.has(lookup) {
			continue
		}
		if v := x.entries[i].only(lookup); v != (values{}) {
			waiting[v] = append(waiting[v], i)
		}
	}
	return waiting
}

// offer tries a record on the first entry that waits for each of its versions, the
// current one first. It adds those that it pairs to paired.
func (x *matcher) offer(known *record, waiting map[values][]int, lookup keySet, r rule, paired []int) []int {
	for _, version := range slices.Backward(known.versions) {
		v := version.only(lookup)
		for len(waiting[v]) > 0 && (r.again || x.matched[known] == nil) {
			i := waiting[v][0]
			p := &x.pairings[i]
			evidence, changed := lookup&version.present(), keySet(0)
			if r.holds != nil {
				c := x.compare(i, known)
				if !r.holds(&c) {
					break
				}
				evidence, changed = c.equal, c.changed
			}
			p.evidence, p.changed, p.copyOf = evidence, changed, x.matched[known]
			if p.copyOf == nil {
				p.record, x.matched[known] = known, p
			}
			paired = append(paired, i)
			waiting[v] = waiting[v][1:]
			if len(waiting[v]) == 0 {
				delete(waiting, v)
			}
		}
	}
	return paired
}

func (x *matcher) unpair(p *pairing) {
	delete(x.matched, p.record)
	p.record = nil
}
