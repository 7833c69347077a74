package identity

import "slices"

// A likeness returns the keys in which two entries of one document must agree
// for e to be a copy, and their names. It returns none if e cannot be one.
type likeness func(e Entry) (keySet, string)

func sameContent(e Entry) (keySet, string) {
	if e.guid != 0 && e.present()&^(guidKey|dateKey) == 0 {
		return guidKey, "guid"
	}
	return contentKeys, "link, title, text and date"
}

func sameGUID(e Entry) (keySet, string) {
	if e.guid != 0 {
		return guidKey, "guid"
	}
	return sameContent(e)
}

// findCopies finds the entries that the document lists more than once. The one
// that is remembered counts as the original, or else the first.
func (x *matcher) findCopies(alike likeness) {
	var compared []keySet
	for i, e := range x.entries {
		if !x.pairings[i].open() {
			continue
		}
		set, _ := alike(e)
		if set != 0 && !slices.Contains(compared, set) {
			compared = append(compared, set)
		}
	}
	for _, set := range compared {
		originals := make(map[keys]*pairing, len(x.entries))
		for i, e := range x.entries {
			if x.pairings[i].record != nil {
				originals[e.only(set)] = &x.pairings[i]
			}
		}
		for i, e := range x.entries {
			p := &x.pairings[i]
			own, evidence := alike(e)
			if !p.open() || own != set {
				continue
			}
			p.evidence = evidence
			p.copyOf = originals[e.only(set)]
			if p.copyOf == nil {
				originals[e.only(set)] = p
			}
		}
	}
}

// findNearCopies finds, among entries that match nothing remembered, those
// that differ from another only in their address, or only in their date.
func (x *matcher) findNearCopies() {
	// A date is no evidence if it lacks a time of day, or is when the feed was generated.
	oneDate := haveOneDate(x.entries)
	x.findCopies(func(e Entry) (keySet, string) {
		const story = titleKey | textKey | dateKey
		if oneDate || e.date%(30*60) == 0 || e.present()&story != story {
			return 0, ""
		}
		return story, "title, text and time"
	})
	// A status monitor posts the same words again, but those are short and have no file.
	x.findCopies(func(e Entry) (keySet, string) {
		if e.link == 0 || !e.linkIsFile && !e.longText {
			return 0, ""
		}
		return allKeys &^ dateKey, "link, title and text"
	})
}
