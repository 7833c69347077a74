package identity

import (
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A tally counts the entries that have one value of a key.
type tally struct {
	listed int     // in the document
	first  *record // in memory
	others bool    // have it there too
	shared bool    // by two that differ, in memory
}

// tagged returns an entry's keys, with the top bits of each to say which it is. Empty ones stay zero.
func tagged(k *keys) values {
	v := k.only(allKeys | pageKey)
	for i := range v {
		if v[i] != 0 {
			v[i] = v[i]<<4>>4 | packed.Hash(i)<<60
		}
	}
	return v
}

// findShared marks the keys of open entries that the publisher also gives to other
// entries. It narrows the candidates to those that have a key in common with an
// open entry, which is usually none.
func (x *matcher) findShared() {
	tallies := map[packed.Hash]*tally{}
	originals := 0
	for i := range x.entries {
		if x.pairings[i].copyOf == nil {
			originals++
		}
		if !x.pairings[i].open() || len(x.candidates) == 0 {
			continue
		}
		for _, value := range tagged(&x.entries[i].keys) {
			if value != 0 && tallies[value] == nil {
				tallies[value] = &tally{}
			}
		}
	}
	x.single = originals == 1
	if len(tallies) == 0 {
		x.candidates = nil
		return
	}
	x.candidates = slices.DeleteFunc(x.candidates, func(known *record) bool { return !known.countIn(tallies) })
	for i := range x.entries {
		for _, value := range tagged(&x.entries[i].keys) {
			if t := tallies[value]; t != nil && x.pairings[i].copyOf == nil {
				t.listed++
			}
		}
	}
	for i := range x.entries {
		for key, value := range tagged(&x.entries[i].keys) {
			t, p := tallies[value], &x.pairings[i]
			if t != nil && (t.listed > 1 || t.shared) {
				p.shared |= 1 << key
			}
			if t != nil && 1<<key == titleKey {
				p.recurring = t.listed > 1 || t.others
			}
		}
	}
}

// countIn adds r to the tallies, and reports whether any of its versions has one of their
// values. Only the current version counts, so a key recovers from one bad document.
func (r *record) countIn(tallies map[packed.Hash]*tally) (related bool) {
	for n := range r.versions {
		for key, value := range tagged(&r.versions[n].keys) {
			t := tallies[value]
			related = related || t != nil
			switch {
			case t == nil, n < len(r.versions)-1:
			case t.first == nil:
				t.first = r
			default:
				t.others = true
				t.shared = t.shared || r.differsFrom(t.first, 1<<key)
			}
		}
	}
	return related
}

// differsFrom reports whether two records with one value of a key are two posts. Otherwise
// they may be one that a bad document listed twice, which says nothing of the key.
func (r *record) differsFrom(other *record, key keySet) bool {
	together := r.listed() && other.listed()
	if key == titleKey {
		return together && !r.sketch.text.near(other.sketch.text)
	}
	return together || r.current().title != other.current().title
}
