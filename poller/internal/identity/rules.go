package identity

// Four rules recognise an entry that has changed, in the order below. They rest on three ideas:
//
//   - An equal key is evidence for a pair only if it is distinct: the publisher gives it to no other entry.
//   - A changed key is evidence against a pair only if it is steady: most other entries have kept theirs.
//   - Words that come back under a new guid and a later date are a new occurrence.
//
// What no rule recognises is announced.
var (
	// A guid or a time names one occurrence, so any other distinct key settles it.
	twoKeysRule = rule{
		lookups: []keySet{guidKey, dateKey},
		holds:   (*comparison).hasTwoKeys,
	}

	// The entry reads like a remembered one, and is not the next of a series.
	resemblanceRule = rule{
		lookups: []keySet{contentKeys, wordKeys | dateKey, wordKeys, titleKey, textKey, linkKey},
		holds:   func(c *comparison) bool { return c.resembles() && !c.recurs() },
	}

	// What the publisher has changed on most entries is disregarded; see keepIfRebuilt.
	rebuildRule = rule{
		lookups: []keySet{linkKey, pathKey, pageKey, wordKeys | dateKey, wordKeys, titleKey, textKey},
		holds:   (*comparison).survivesRebuild,
	}

	// One distinct key is enough if nothing contradicts it. This comes last, since
	// a guid or an anchor may only number a place in the list.
	oneKeyRule = rule{
		lookups: []keySet{guidKey, dateKey, linkKey, pageKey, linkKey | titleKey | dateKey, titleKey},
		holds:   func(c *comparison) bool { return c.knownByGUID() || c.knownByLink() || c.knownByTitle() },
	}
)

// exactRule comes before those, and finds what has not changed at all.
var exactRule = rule{lookups: []keySet{allKeys}, again: true}

// guidRules replace the four, for feeds whose owner would rather have a repeat than a miss.
var guidRules = []rule{
	{lookups: []keySet{guidKey}, again: true},
	{lookups: []keySet{linkKey}, holds: func(c *comparison) bool { return c.guid == 0 }},
	{lookups: []keySet{wordKeys}, holds: func(c *comparison) bool { return c.guid == 0 && c.link == 0 }},
}

func (c *comparison) hasTwoKeys() bool {
	const occurrence = guidKey | dateKey
	if c.changed.has(guidKey|linkKey) && c.renumbered() {
		return false // A release may keep its candidate's notes and date.
	}
	two := c.distinct.has(occurrence) || c.distinct.hasAny(occurrence) && c.distinct.hasAny(addressKeys|wordKeys)
	return two && !c.reopened()
}

// reopened reports whether an entry without a link of its own has left, and is back under a
// later date. Its guid may then name only the line or service that is in trouble again.
func (c *comparison) reopened() bool {
	sharedLink := c.equal.has(linkKey) && !c.distinct.has(linkKey)
	return c.later && !c.x.stamped && (sharedLink || c.link == 0 && !c.sameWords()) && c.left()
}

// resembles asks less of the words where the link or the date is the same.
func (c *comparison) resembles() bool {
	ownTitle, ownText := c.distinct.has(titleKey), c.distinct.has(textKey)
	switch {
	case c.sameWords(), c.renamed():
		return true
	case c.renumbered():
		return false
	case c.distinct.has(linkKey):
		return c.nearTitle() && c.nearText() || ownText || ownTitle && (c.permalink || !c.later)
	case c.linkKind == LinkInPage:
		return ownTitle
	}
	return c.equal.has(dateKey) && (ownText || ownTitle && (c.longText || c.nearText()))
}

// recurs reports whether an entry that resembles a remembered one is a new occurrence.
func (c *comparison) recurs() bool {
	gone := c.left() || c.pushedOut()
	switch {
	case c.distinct.has(linkKey): // There it is an edit, unless nothing was edited.
		repeated := c.sameWords() && c.changed.has(guidKey) && c.inSeries()
		return c.later && !c.x.redated && (c.left() || gone && !c.changed.has(textKey) || repeated)
	case c.later:
		return gone || c.newID() && !c.renamed()
	case c.notLater:
		return false
	case gone:
		return c.newID() || c.changed.hasAny(wordKeys)
	}
	return c.changed.has(guidKey|linkKey) && c.date == c.known.date() && !c.renamed()
}

// knownByGUID is false for a guid that has been handed to a wholly other entry.
func (c *comparison) knownByGUID() bool {
	handedOn := !c.equal.hasAny(linkKey|titleKey) && (c.changed.has(linkKey) || c.later)
	return c.distinct.has(guidKey) && c.guid == c.known.current().guid && !handedOn && !c.reopened()
}

// knownByLink is for entries without guids of their own.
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
	// The link may have gained a token.
	return c.distinct.has(pageKey) && c.sketch.sameTitleWords(c.was) && !c.later
}

// knownByTitle needs a date, a number or a new source to go with the title.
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
