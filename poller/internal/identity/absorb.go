package identity

import "slices"

// Absorb adds to m what another feed has announced, so that m's does not announce it again.
// entries are those of the document that m is about to classify. other is not to be used afterwards.
//
// What the other feed has only remembered is left for m to judge, as it may be news there.
// Of a stranger, only those entries count that are beyond doubt the document's.
func (m *Memory) Absorb(other *Memory, entries []Entry, p Policy, now int64) {
	shared := m.sharedWith(other)
	related := m.IsRelated(other)
	ours := match(m, entries, p.ByGUID, m.source != p.Source, now)
	theirs := match(other, entries, p.ByGUID, related && other.source != p.Source, now)

	var gained []record
	for i := range entries {
		e, own, r := &entries[i], ours.pairings[i], theirs.pairings[i].record
		switch {
		case r == nil, !related && !r.isSurely(e):
		case own.record != nil && !own.record.hasWords(e) && r.hasWords(e) && (r.announced() || r.wasEdited()):
			own.record.learn(e, true)
		case own.open() && r.announced():
			r.takeIDs(e)
			r.place = i - len(entries) // above m's own
			gained = append(gained, *r)
		}
	}
	for i := range other.records {
		// The document may list these later, or on its next pages.
		if r := &other.records[i]; related && r.announced() && !shared[r] && theirs.matched[r] == nil {
			if r.listed() {
				r.left = now
			}
			gained = append(gained, *r)
		}
	}
	m.add(gained)
}

// IsRelated reports whether two memories share most entries of the smaller, as when one feed has gone on from the other.
func (m *Memory) IsRelated(other *Memory) bool {
	return 2*len(m.sharedWith(other)) > min(len(m.records), len(other.records))
}

// sharedWith returns the records of other that have a version in common with one of m's.
func (m *Memory) sharedWith(other *Memory) map[*record]bool {
	known := map[values]bool{}
	for i := range m.records {
		for _, v := range m.records[i].versions {
			known[v.only(allKeys)] = true
		}
	}
	shared := map[*record]bool{}
	for i := range other.records {
		if r := &other.records[i]; slices.ContainsFunc(r.versions, func(v version) bool { return known[v.only(allKeys)] }) {
			shared[r] = true
		}
	}
	return shared
}

// add keeps the ids of another memory's records, which lead to their events, unless m has given them to others.
func (m *Memory) add(records []record) {
	taken := map[uint64]bool{}
	var last uint64
	for _, r := range m.records {
		taken[r.id] = true
		last = max(last, r.id)
	}
	for _, r := range records {
		last = max(last, r.id)
	}
	for _, r := range records {
		if taken[r.id] {
			last++
			r.id = last
		}
		m.records = append(m.records, r)
	}
	m.sort()
}

func (r *record) announced() bool { return !r.withheld && !r.inBaseline }

func (r *record) wasEdited() bool { return r.versions[0].only(wordKeys) != r.current().only(wordKeys) }

// hasWords reports whether e has the words that the entry last had.
func (r *record) hasWords(e *Entry) bool {
	differs, _ := r.changesIn(e)
	return differs == 0
}

// isSurely reports whether the entry has had e's link or guid, together with its title and date.
func (r *record) isSurely(e *Entry) bool {
	const labels = titleKey | dateKey
	return e.link != 0 && r.has(&e.keys, linkKey|labels) || e.guid != 0 && e.date != 0 && r.has(&e.keys, guidKey|labels)
}

// takeIDs gives the entry the ids and the date that it has in another feed, and leaves its words.
func (r *record) takeIDs(e *Entry) {
	renamed := Entry{version: version{keys: e.keys}, sketch: r.sketch}
	renamed.title, renamed.text = r.current().title, r.current().text
	if renamed.keys != r.current().keys {
		r.learn(&renamed, true)
	}
}
