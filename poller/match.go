package poller

import "slices"

// A keySet names some of an entry's keys.
type keySet uint8

const (
	guidKey keySet = 1 << iota
	linkKey
	titleKey
	textKey
	pathKey
	dateKey

	contentKeys = linkKey | pathKey | titleKey | textKey | dateKey
	allKeys     = guidKey | contentKeys
)

// only returns k with all but the given keys empty.
func (k keys) only(set keySet) (part keys) {
	if set&guidKey != 0 {
		part.guid = k.guid
	}
	if set&linkKey != 0 {
		part.link = k.link
	}
	if set&titleKey != 0 {
		part.title = k.title
	}
	if set&textKey != 0 {
		part.text = k.text
	}
	if set&pathKey != 0 {
		part.path = k.path
	}
	if set&dateKey != 0 {
		part.date = k.date
	}
	return part
}

// present returns the keys that are not empty.
func (k keys) present() (set keySet) {
	for i, h := range [...]hash{k.guid, k.link, k.title, k.text, k.path, hash(k.date)} {
		if h != 0 {
			set |= 1 << i
		}
	}
	return set
}

// A rule pairs an entry of the document with a remembered one.
type rule struct {
	same     keySet // are equal on both sides, and not empty
	alike    keySet // are equal on both sides, but may be empty
	unshared keySet // are found on no two different entries
	newLacks keySet // are empty in the document's entry
	oldLacks keySet // are empty in the remembered one

	atLeast   int  // the rule holds only if this many entries of the document match by it
	again     bool // a remembered entry may be matched once more, which makes a duplicate
	notRepeat bool // the rule is not for an entry that may be a repeat; see mayRepeat
	notSlot   bool // the rule is not for a feed that may replace its one entry; see isSlot

	evidence string
}

var exactRules = []rule{
	{alike: allKeys},
	{alike: allKeys, again: true, evidence: "guid, link, title, text and date"},
}

// identityRules are applied in order, each to the whole document.
var identityRules = []rule{
	// First, so that guids which number the places in a list cannot mislead.
	{same: dateKey, alike: contentKeys, evidence: "link, title, text and date"},
	{same: titleKey, alike: contentKeys, evidence: "link, title and text"},

	{same: guidKey | titleKey, unshared: guidKey, evidence: "guid and title"},
	{same: linkKey | titleKey, alike: textKey, unshared: linkKey, evidence: "link, title and text"},
	{same: guidKey | textKey, unshared: guidKey, evidence: "guid and text"},
	{same: guidKey | linkKey, unshared: guidKey, evidence: "guid and link"},
	{same: guidKey | dateKey, unshared: guidKey, evidence: "guid and date"},

	{same: linkKey | titleKey, unshared: linkKey, notSlot: true, evidence: "link and title"},
	{same: linkKey | textKey, unshared: linkKey, notSlot: true, evidence: "link and text"},
	{same: linkKey | dateKey, unshared: linkKey, evidence: "link and date"},
	{same: linkKey, unshared: linkKey, newLacks: guidKey, evidence: "link"},
	{same: linkKey, unshared: linkKey, oldLacks: guidKey, evidence: "link"},

	{same: titleKey | pathKey | dateKey, evidence: "title, date and path"},
	{same: titleKey | pathKey | textKey, notRepeat: true, evidence: "title, text and path"},
	{same: titleKey | pathKey, notRepeat: true, notSlot: true, evidence: "title and path"},

	{same: dateKey | textKey, unshared: textKey, evidence: "date and text"},
	{same: dateKey | titleKey, unshared: titleKey, evidence: "date and title"},
	{same: dateKey | pathKey, newLacks: titleKey | textKey, oldLacks: titleKey | textKey, evidence: "date and path"},

	{same: titleKey | textKey, notRepeat: true, atLeast: 3, evidence: "title and text, as in a migration"},
	{same: textKey, unshared: textKey, newLacks: titleKey, oldLacks: titleKey, atLeast: 3, evidence: "text, as in a migration"},
}

// guidRules are for feeds whose owner would rather have a repeat than a miss.
var guidRules = []rule{
	{same: guidKey, evidence: "guid"},
	{same: guidKey, again: true, evidence: "guid"},
	{same: linkKey, newLacks: guidKey, evidence: "link"},
	{alike: titleKey | textKey, newLacks: guidKey | linkKey, evidence: "title and text"},
}

// A pairing is what matching has found for one entry of the document.
type pairing struct {
	record   *record // the remembered entry that it is, or nil
	evidence string
	copyOf   *pairing // the entry of the same document that it repeats, or nil
	shared   keySet
}

func (p *pairing) open() bool { return p.record == nil && p.copyOf == nil }

// A matcher pairs a document's entries with a memory's. Every step is one pass
// over each with a map between them, so many equal keys cost no more than few.
type matcher struct {
	entries    []entry
	pairings   []pairing
	candidates []*record
	claimed    map[*record]*pairing
	steady     bool // some entry has kept all its keys
	stableGUID bool // and has a guid among them
}

func match(m *memory, entries []entry, byGUID bool) *matcher {
	x := &matcher{
		entries:    entries,
		pairings:   make([]pairing, len(entries)),
		candidates: make([]*record, len(m.records)),
		claimed:    make(map[*record]*pairing, len(entries)),
	}
	for i := range m.records {
		x.candidates[i] = &m.records[i]
	}
	x.apply(exactRules)
	x.findCopies(byGUID)
	x.findShared()
	if byGUID {
		x.apply(guidRules)
	} else {
		x.apply(identityRules)
	}
	return x
}

func (x *matcher) apply(rules []rule) {
	for _, r := range rules {
		if len(x.candidates) > 0 {
			x.applyRule(r)
		}
	}
}

func (x *matcher) applyRule(r rule) {
	compared := r.same | r.alike
	waiting := map[keys][]int{}
	for i, e := range x.entries {
		if p := &x.pairings[i]; p.open() && p.shared&r.unshared == 0 &&
			e.present()&(r.same|r.newLacks) == r.same && (!r.notRepeat || !x.mayRepeat(i, r.same)) && (!r.notSlot || !x.isSlot()) {
			k := e.only(compared)
			waiting[k] = append(waiting[k], i)
		}
	}

	var paired []*pairing
	for _, known := range x.candidates {
		if len(waiting) == 0 {
			break
		}
		for _, v := range slices.Backward(known.versions) {
			if v.present()&r.oldLacks != 0 {
				continue
			}
			k := v.only(compared)
			for len(waiting[k]) > 0 && (r.again || x.claimed[known] == nil) {
				p := &x.pairings[waiting[k][0]]
				if waiting[k] = waiting[k][1:]; len(waiting[k]) == 0 {
					delete(waiting, k)
				}
				if p.evidence, p.copyOf = r.evidence, x.claimed[known]; p.copyOf == nil {
					p.record, x.claimed[known] = known, p
					paired = append(paired, p)
				}
			}
		}
	}
	if len(paired) < r.atLeast {
		for _, p := range paired {
			delete(x.claimed, p.record)
			p.record = nil
		}
	}
}

// mayRepeat reports whether an entry that has the given keys in common with a
// remembered one could be another "Service is down". Other entries must have
// held still, which they do not in a rebuild. Then keys that are all shared
// prove nothing, and on a page that all entries link to, a fresh guid and date
// outweigh a familiar title.
func (x *matcher) mayRepeat(i int, same keySet) bool {
	e, shared := x.entries[i], x.pairings[i].shared
	return x.steady && same&^shared == 0 ||
		x.stableGUID && same&pathKey != 0 && shared&(linkKey|guidKey) == linkKey && e.guid != 0 && e.date != 0
}

// isSlot reports whether the document may be a bulletin that each issue
// replaces. Its link and its title or blurb stay, so only the guid and the date
// tell the next issue from an edit.
func (x *matcher) isSlot() bool {
	return len(x.entries) == 1 && x.entries[0].guid != 0 && x.entries[0].date != 0
}

// grewAtEnd reports whether the document starts with two known entries and ends with a stranger.
func (x *matcher) grewAtEnd() bool {
	return len(x.pairings) > 2 && x.pairings[0].record != nil && x.pairings[1].record != nil && x.pairings[len(x.pairings)-1].open()
}

// findCopies finds the entries that the document lists more than once. The one
// that is remembered counts as the original, or else the first.
func (x *matcher) findCopies(byGUID bool) {
	originals := make(map[keys]*pairing, len(x.entries))
	identity := func(e entry) (keys, string) {
		if e.guid != 0 && (byGUID || e.present()&^(guidKey|dateKey) == 0) {
			return e.only(guidKey), "guid"
		}
		return e.only(contentKeys), "link, title, text and date"
	}
	for i, e := range x.entries {
		if p := &x.pairings[i]; p.record != nil {
			k, _ := identity(e)
			originals[k], x.steady, x.stableGUID = p, true, x.stableGUID || e.guid != 0
		}
	}
	for i, e := range x.entries {
		if p := &x.pairings[i]; p.open() {
			k, evidence := identity(e)
			if p.copyOf, p.evidence = originals[k], evidence; p.copyOf == nil {
				originals[k] = p
			}
		}
	}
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
	tagged := func(k keys) [5]hash {
		return [...]hash{k.guid, k.link | 1<<60, k.title | 2<<60, k.text | 3<<60, k.path | 4<<60}
	}
	tallies := map[hash]*tally{}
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
	if x.candidates = nil; len(tallies) == 0 {
		return
	}
	for _, known := range candidates {
		related := false
		for _, v := range known.versions {
			for _, h := range tagged(v.keys) {
				if t := tallies[h]; t != nil && t.last != known {
					t.remembered, t.last, related = t.remembered+1, known, true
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
