package identity

// A rule pairs an entry of the document with a remembered one.
type rule struct {
	same     keySet // are equal on both sides, and not empty
	alike    keySet // are equal on both sides, but may be empty
	unshared keySet // are found on no two different entries
	newLacks keySet // are empty in the document's entry
	oldLacks keySet // are empty in the remembered one

	// unless rules out the pair of the document's entry i and a record.
	unless func(x *matcher, i int, known *record) bool

	atLeast   int  // the rule holds only if this many entries of the document match by it
	again     bool // a remembered entry may be matched once more, which makes a duplicate
	notRepeat bool // the rule is not for an entry that may be a repeat; see mayRepeat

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
	{same: linkKey | titleKey, alike: textKey, unshared: linkKey, unless: earlierIssue, evidence: "link, title and text"},
	{same: guidKey | textKey, unshared: guidKey, evidence: "guid and text"},
	{same: guidKey | linkKey, unshared: guidKey, evidence: "guid and link"},
	{same: guidKey | dateKey, unshared: guidKey, evidence: "guid and date"},

	{same: linkKey | titleKey, unshared: linkKey, unless: nextIssue, evidence: "link and title"},
	{same: linkKey | textKey, unshared: linkKey, unless: nextIssue, evidence: "link and text"},
	{same: linkKey | dateKey, unshared: linkKey, evidence: "link and date"},
	{same: linkKey, unshared: linkKey, newLacks: guidKey, evidence: "link"},
	{same: linkKey, unshared: linkKey, oldLacks: guidKey, evidence: "link"},
	{same: linkKey, unshared: linkKey, unless: hasOwnGUID, evidence: "link"},

	{same: titleKey | pathKey | dateKey, evidence: "title, date and path"},
	{same: titleKey | pathKey | textKey, notRepeat: true, unless: earlierIssue, evidence: "title, text and path"},
	{same: titleKey | pathKey, notRepeat: true, unless: nextIssue, evidence: "title and path"},

	{same: dateKey | textKey, unshared: textKey, evidence: "date and text"},
	{same: dateKey | titleKey, unshared: titleKey, evidence: "date and title"},
	{same: dateKey | pathKey, newLacks: titleKey | textKey, oldLacks: titleKey | textKey, evidence: "date and path"},

	{same: titleKey | textKey, notRepeat: true, atLeast: 3, evidence: "title and text, as in a migration"},
	{same: textKey, unshared: textKey, newLacks: titleKey, oldLacks: titleKey, atLeast: 3, evidence: "text, as in a migration"},
	{same: titleKey, unshared: titleKey, newLacks: textKey, oldLacks: textKey, unless: someUnchanged, atLeast: 3, evidence: "title, as in a migration"},

	// One post under a new address, in the place of one that has just gone.
	{same: titleKey, alike: textKey, unshared: titleKey, unless: mayRecur, evidence: "title and text, in place of an entry that has gone"},
	{same: titleKey, unshared: titleKey, unless: mayShareTitle, evidence: "title and slug, in place of an entry that has gone"},
	{same: textKey, unshared: textKey, unless: mayShareStockText, evidence: "text, in place of an entry that has gone"},
}

// inPageRules come before identityRules. The link of a part of a page is at most
// an anchor, which may only number its place, so its words count for more.
var inPageRules = []rule{
	{same: textKey, alike: titleKey | dateKey, unshared: textKey, unless: mayBeAnotherPart, evidence: "title and text"},
	{same: titleKey, alike: dateKey, unshared: titleKey, unless: mayShareHeading, evidence: "title"},
}

// reselectedRules come after identityRules, at the first poll with other selectors.
// A redesign may have kept nothing but the titles.
var reselectedRules = []rule{
	{same: titleKey, unshared: titleKey, unless: datedLater, evidence: "title"},
}

// guidRules are for feeds whose owner would rather have a repeat than a miss.
var guidRules = []rule{
	{same: guidKey, evidence: "guid"},
	{same: guidKey, again: true, evidence: "guid"},
	{same: linkKey, newLacks: guidKey, evidence: "link"},
	{alike: titleKey | textKey, newLacks: guidKey | linkKey, evidence: "title and text"},
}

// mayRepeat reports whether an entry that has the given keys in common with a
// remembered one could be another "Service is down". That needs some other entry
// to be unchanged, which none is after a rebuild. Then keys that are all shared
// prove nothing, and on a page that all entries link to, a fresh guid and date
// outweigh a familiar title.
func (x *matcher) mayRepeat(i int, same keySet) bool {
	e, shared := x.entries[i], x.pairings[i].shared
	allShared := same&^shared == 0
	onSharedPage := same&pathKey != 0 && shared&(linkKey|guidKey) == linkKey
	return x.steady && allShared || x.stableGUID && onSharedPage && e.guid != 0 && e.date != 0
}

// nextIssue reports whether the document may be a bulletin that each issue
// replaces. Its link and its title or text stay, so only the guid and the
// date tell the next issue from an edit.
func nextIssue(x *matcher, i int, known *record) bool {
	e := x.entries[i]
	// An article is still the same one if its date was only corrected within
	// the day, to a time before it was first seen.
	corrected := e.longText && e.date < min(known.seen, known.date()+day)
	return len(x.entries) == 1 && e.guid != 0 && e.date != 0 && !corrected
}

// earlierIssue is for a bulletin that says again what it said before another issue.
func earlierIssue(x *matcher, i int, known *record) bool {
	return nextIssue(x, i, known) && !known.listed() && x.entries[i].date > known.date()
}

// hasOwnGUID is false where the guid only adds a place on the front page to the
// link, and so says nothing when it changes.
func hasOwnGUID(x *matcher, i int, known *record) bool {
	return !x.entries[i].numberedGUID || !known.listed() || len(x.entries) == 1
}

func someUnchanged(x *matcher, _ int, _ *record) bool { return x.steady }

// mayRecur reports whether an entry could be the next of a series, such as a
// weekly thread, rather than the remembered one under a new address. The last
// of a series has left before, or leaves at the old end as the next comes in.
func mayRecur(x *matcher, i int, known *record) bool {
	e := x.entries[i]
	switch {
	case !known.listed():
		return true
	case e.date != 0 && e.date <= known.date():
		return false
	}
	stayed := x.stayed()
	if stayed.first == nil {
		return !e.longText
	}
	was, is := stayed.before.side(known.place), stayed.now.side(i)
	switch was {
	case is, among:
		return false
	case above:
		return known.age() <= stayed.first.age()
	}
	return known.age() <= stayed.last.age()
}

// mayShareTitle reports whether an equal title over other text could be a series'.
func mayShareTitle(x *matcher, i int, known *record) bool {
	return known.slug == 0 || x.entries[i].slug != known.slug || x.stayed().first == nil || mayRecur(x, i, known)
}

// mayShareStockText reports whether equal text could be a series' or a show's stock text.
func mayShareStockText(x *matcher, i int, known *record) bool {
	e := x.entries[i]
	untitled := e.title == 0 && known.current().title == 0
	return !untitled && (!e.longText || x.stayed().first == nil) || mayRecur(x, i, known)
}

// mayBeAnotherPart is true unless entry i is a part of a page, and the remembered
// one was there last time. A page with a single part is a bulletin.
func mayBeAnotherPart(x *matcher, i int, known *record) bool {
	return !x.entries[i].inPage || !known.listed() || len(x.entries) == 1
}

// mayShareHeading is mayBeAnotherPart for a part with other text. If every part's
// text has changed, as "2 hours ago" does, that is no sign of a series.
func mayShareHeading(x *matcher, i int, known *record) bool {
	return mayBeAnotherPart(x, i, known) || x.stayed().first != nil && mayRecur(x, i, known)
}

func datedLater(x *matcher, i int, known *record) bool {
	return known.date() != 0 && x.entries[i].date > known.date()+day
}
