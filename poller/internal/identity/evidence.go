package identity

import (
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A comparison is what the rules know of an entry of the document and a remembered one.
type comparison struct {
	*Entry
	x     *matcher
	place int
	known *record

	was sketch // of the remembered entry

	equal    keySet // are the same in some version of the remembered entry
	distinct keySet // those of them that this publisher gives to no other entry
	changed  keySet // both have these, and they were never the same

	later   bool // it has a new date, after all that the remembered entry had
	earlier bool // its date shows that it has not come after the remembered entry
}

func (x *matcher) compare(i int, known *record) comparison {
	e, current := &x.entries[i], known.current()
	c := comparison{Entry: e, x: x, place: i, known: known, was: known.sketch}
	if known.unsketched && known.listed() {
		// Take it for an edit, as the release that stored it did, so that an upgrade repeats nothing.
		c.was = e.sketch
		c.was.title = 0
	}
	for _, v := range known.versions {
		c.equal |= e.common(&v.keys)
	}
	c.changed = e.present() & current.present() &^ c.equal
	if e.linkKind == LinkInPage {
		c.changed &^= addressKeys // An anchor may only number a place.
	}
	if e.numberedGUID && (known.listed() || c.equal.hasAny(wordKeys)) {
		c.changed &^= guidKey // So may this guid, on a front page.
	}

	last := known.date()
	if last > x.now && !c.equal.has(dateKey) {
		last = known.seen // A date in the future must not hide what comes before then.
	}
	c.later = c.changed.has(dateKey) && e.date > last

	c.distinct = c.equal &^ x.pairings[i].shared
	if !hasTime(e.date) {
		c.distinct &^= dateKey
	}
	if x.single && !x.moved {
		c.distinct &^= c.unproven()
	}
	// Trouble can come twice on a day that has no time, but hardly a post with a title and link of its own.
	once := e.date%day != 0 || c.distinct.has(titleKey) && c.changed.has(linkKey)
	c.earlier = e.date != 0 && (e.date < last || e.date == last && once)
	return c
}

// unproven returns the keys that the only entry of a document may have in common with
// all its successors, as a bulletin does.
func (c *comparison) unproven() keySet {
	newGUID := c.changed.has(guidKey)
	// An article's date may have been corrected within the day, to a time before it was first seen.
	corrected := c.longText && c.date < min(c.known.seen, c.known.date()+day)
	samePost := c.permalink && (c.sameWords() || !newGUID || corrected) || c.changed.has(linkKey) && c.equal.has(pageKey)
	if c.later && !samePost || c.left() && newGUID {
		return wordKeys | addressKeys
	}
	return wordKeys
}

// hasTime is false for a date on the hour or half hour, which may be a day's in some zone.
func hasTime(date int64) bool { return date%(30*60) != 0 }

func (c *comparison) sameWords() bool {
	return c.equal.hasAny(wordKeys) && !c.changed.hasAny(wordKeys) && c.present()&titleKey == c.equal&titleKey
}

func (c *comparison) nearTitle() bool {
	return !c.changed.has(titleKey) || c.sketch.title.near(c.was.title)
}

func (c *comparison) nearText() bool {
	return !c.changed.has(textKey) || c.sketch.text.near(c.was.text)
}

// renumbered reports whether the title has other numbers, as the next version's does.
func (c *comparison) renumbered() bool {
	return c.changed.has(titleKey) && c.sketch.titleNumbers != c.was.titleNumbers
}

// renamed reports whether only the words of the link's last part or its folders have changed, as when
// an author mends a slug or a date. The next of a series has another number there, or an id
// that is no words, or follows another of its title.
func (c *comparison) renamed() bool {
	is, was := c.sketch, c.was
	return c.changed.has(linkKey) && c.equal.has(titleKey) && !c.inSeries() && is.wordedSlug && was.wordedSlug &&
		(is.slugNumbers == was.slugNumbers && c.nearText() || c.date > c.known.date()+maxAge)
}

// inSeries reports whether an entry with this title has been replaced or joined by another before.
func (c *comparison) inSeries() bool {
	return c.x.pairings[c.place].recurring || c.known.wasReplaced() && !c.x.single
}

// newID reports whether the publisher has given the entry another guid or link.
func (c *comparison) newID() bool { return c.changed.hasAny(guidKey | linkKey) }

// left reports whether the document before did not list the remembered entry.
func (c *comparison) left() bool { return !c.known.listed() || c.x.allLeft() }

// allLeft reports whether the document before was empty, and that was no passing fault.
func (x *matcher) allLeft() bool { return x.emptied && x.stayed().first == nil }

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
