package identity

// Four rules recognise an entry that has changed, in the order below. They rest on three ideas:
//
//   - A key is evidence for a pair only if it is distinct: the publisher gives it to no other entry.
//   - A changed key is evidence against a pair only if it is steady: most other entries have kept theirs.
//   - Words that come back under a new guid and a later date are a new occurrence.
//
// What no rule recognises is announced.

// exactRule comes first, and finds what has not changed at all.
var exactRule = rule{lookups: []keySet{allKeys}, again: true}

// twoKeysRule takes a guid or a time, which name one occurrence, with any other distinct key.
var twoKeysRule = rule{
	lookups: []keySet{guidKey, dateKey},
	holds: func(c *comparison) bool {
		return c.distinct.has(guidKey|dateKey) || c.distinct.hasAny(guidKey|dateKey) && c.distinct.hasAny(addressKeys|wordKeys)
	},
}

// resemblanceRule takes an entry that reads like a remembered one, unless it is the next of a series.
var resemblanceRule = rule{
	lookups: []keySet{contentKeys, wordKeys | dateKey, wordKeys, titleKey, textKey, linkKey},
	holds:   func(c *comparison) bool { return c.resembles() && !c.recurs() },
}

// resembles asks less of the words where the link is the same.
func (c *comparison) resembles() bool {
	sameTitle := c.distinct.has(titleKey)
	switch {
	case c.sameWords(), c.renamed():
		return true
	case c.renumbered():
		return false
	case c.distinct.has(linkKey):
		return c.nearTitle() && c.nearText() || c.distinct.has(textKey) || sameTitle && (c.permalink || !c.later)
	case c.linkKind == LinkInPage:
		return sameTitle
	}
	return c.distinct.has(textKey) && (c.longText || c.equal.has(dateKey)) || sameTitle && c.equal.has(dateKey) && (c.longText || c.nearText())
}

// recurs reports whether an entry that resembles a remembered one is a new occurrence.
func (c *comparison) recurs() bool {
	if c.distinct.has(linkKey) {
		repeats := c.sameWords() && c.changed.has(guidKey) && c.inSeries()
		return c.later && (c.left() || repeats || c.pushedOut() && !c.changed.has(textKey))
	}
	gone := c.left() || c.pushedOut()
	if c.later {
		return gone || c.newID() && !c.renamed()
	}
	// No date says which it is.
	allReplaced := c.x.stayed().first == nil && !c.distinct.hasAny(wordKeys)
	replaced := c.date == 0 && c.known.date() == 0 && c.changed.has(guidKey|linkKey) && !c.renamed()
	return !c.earlier && (gone || allReplaced || replaced) && (c.newID() || c.changed.hasAny(wordKeys))
}

// rebuildRule disregards the keys that the publisher has changed on most entries at once.
// Its pairs stand only if keepIfRebuilt finds that it has.
var rebuildRule = rule{
	lookups: []keySet{linkKey, pathKey, pageKey, wordKeys | dateKey, wordKeys, titleKey, textKey},
	holds: func(c *comparison) bool {
		const zones = 14 * hour // by which a corrected time zone moves a date
		sameAddress := c.distinct.hasAny(addressKeys)
		switch {
		case c.later && !sameAddress && !c.x.stamped && (c.date-c.known.date() > zones || !c.sameWords()):
			return false
		case c.later && !sameAddress && !c.known.listed() && (c.equal.has(linkKey) || !c.sameWords()):
			return false // as when trouble returns to a status page that stamps all its rows
		case !c.earlier && !sameAddress && c.x.allLeft() && !c.known.wasReplaced() && c.date != 0:
			return false // as when warnings for several regions end, and are given again
		case c.sameWords():
			return sameAddress || c.distinct.hasAny(wordKeys) || !c.later || c.x.stamped
		case sameAddress:
			return c.nearTitle() && c.nearText() || c.distinct.has(textKey) || c.equal.has(titleKey) && (!c.later || c.changed.has(linkKey))
		}
		return c.distinct.has(titleKey) && c.nearText()
	},
}

// keepIfRebuilt undoes the given pairs, unless most entries that have stayed have changed
// in the same way. One or two of those could be the next of a series, and prove less.
func (x *matcher) keepIfRebuilt(paired []int) {
	if len(paired) == 0 {
		return
	}
	changes, stayed := map[keySet]int{}, 0
	for known, p := range x.matched {
		if known.listed() && (!x.allLeft() || x.stamped || !p.changed.has(dateKey)) {
			changes[p.change()]++
			stayed++
		}
	}
	for _, i := range paired {
		p := &x.pairings[i]
		alike := changes[p.change()]
		c := x.compare(i, p.record)
		proven := alike >= 3 || alike == 2 && x.stamped && !c.changed.has(linkKey) || c.distinct.hasAny(pathKey|pageKey) && c.changed.has(linkKey)
		if 2*alike <= stayed || !proven {
			x.unpair(p)
		}
	}
}

// change returns the ids that the entry has changed, or else its text.
func (p *pairing) change() keySet {
	if ids := p.changed & (guidKey | linkKey); ids != 0 {
		return ids
	}
	return p.changed & textKey
}

// oneKeyRule takes one distinct key that nothing contradicts. It comes last, since a guid
// or an anchor may only number a place in the list.
var oneKeyRule = rule{
	lookups: []keySet{guidKey, dateKey, linkKey, pageKey, linkKey | titleKey | dateKey, titleKey},
	holds:   func(c *comparison) bool { return c.knownByGUID() || c.knownByLink() || c.knownByTitle() },
}

// knownByGUID is false for a guid that has been handed to a wholly other entry.
func (c *comparison) knownByGUID() bool {
	handedOn := !c.equal.hasAny(linkKey|titleKey) && (c.changed.has(linkKey) || c.later)
	return c.distinct.has(guidKey) && c.guid == c.known.current().guid && !handedOn
}

func (c *comparison) knownByLink() bool {
	switch {
	case c.changed.has(guidKey):
		return false
	case c.linkKind == LinkInPage:
		return c.distinct.has(linkKey) && !c.left() && c.link == c.known.current().link
	case c.distinct.has(linkKey):
		reused := !c.known.listed() && !c.nearTitle() && !c.nearText() && c.hasOwnText() && !c.equal.has(dateKey)
		return !reused
	}
	return c.distinct.has(pageKey) && c.sketch.sameTitleWords(c.was) && !c.later
}

func (c *comparison) knownByTitle() bool {
	switch {
	case !c.equal.has(titleKey):
		return false
	case c.distinct.has(dateKey):
		return true
	case c.equal.has(linkKey|dateKey) && c.permalink && hasTime(c.date) && !c.x.stamped:
		return !c.changed.has(guidKey) && c.nearText() // Each may be shared, but not all three.
	case c.x.moved: // A redesign or another source may have kept nothing but the titles.
		return c.distinct.has(titleKey) && (!c.later || c.date <= c.known.date()+day)
	}
	// A number names one release, if it is all of the title or has the same date.
	return c.sketch.titleNumbers != 0 && !c.changed.has(guidKey) && (c.sketch.title == 0 || c.equal.has(dateKey))
}

// guidRules replace the four, for feeds whose owner would rather have a repeat than a miss.
var guidRules = []rule{
	{lookups: []keySet{guidKey}, again: true},
	{lookups: []keySet{linkKey}, holds: func(c *comparison) bool { return c.guid == 0 }},
	{lookups: []keySet{wordKeys}, holds: func(c *comparison) bool { return c.guid == 0 && c.link == 0 }},
}
