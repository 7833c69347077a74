package identity

import "github.com/feedlatch/feedlatch/poller/internal/packed"

// A copyRule finds an entry that its document lists more than once.
type copyRule struct {
	same  keySet // are equal in the copy and the original
	holds func(d *census, e, original *Entry) bool
}

var copyRules = []copyRule{
	{contentKeys, func(_ *census, e, _ *Entry) bool { return e.present()&^(guidKey|dateKey) != 0 }},
	{guidKey, func(_ *census, e, _ *Entry) bool { return e.present()&^(guidKey|dateKey) == 0 }},

	// One story under two addresses.
	{wordKeys | dateKey, func(d *census, e, _ *Entry) bool {
		return e.present().has(wordKeys) && (hasTime(e.date) || e.date%day != 0 && e.longText) && !d.stamped
	}},
	{pageKey | wordKeys | dateKey, func(d *census, e, _ *Entry) bool { return e.title != 0 && d.isOwn(e, pageKey) }},

	// Two revisions of one post.
	{linkKey | titleKey | dateKey, func(d *census, e, original *Entry) bool {
		named := e.guid != 0 && e.permalink && hasTime(e.date) && !d.stamped || d.isOwn(e, linkKey)
		return named && e.date != 0 && e.guid == original.guid && e.sketch.text.near(original.sketch.text)
	}},
	// A status monitor posts the same words again, but those are short and have no file.
	{allKeys &^ dateKey, func(_ *census, e, _ *Entry) bool { return e.link != 0 && (e.linkKind == LinkToFile || e.longText) }},

	// A page shows one story as its lead, in its list, and among the most read.
	{linkKey, func(d *census, e, original *Entry) bool {
		const mostPlaces = 4
		sameDay := e.date == 0 || original.date == 0 || max(e.date-original.date, original.date-e.date) < day
		reworded := e.linkKind == LinkInTitle && d.uses(e, linkKey).count <= mostPlaces && len(d.usesOf(linkKey)) > 2
		return e.linkKind >= LinkInText && sameDay && (reworded || e.title == original.title && len(d.usesOf(linkKey)) > 1)
	}},
}

var guidCopyRules = []copyRule{
	{guidKey, func(*census, *Entry, *Entry) bool { return true }},
	{contentKeys, func(_ *census, e, _ *Entry) bool { return e.guid == 0 }},
}

// findCopies finds the entries that the document lists more than once. The one
// that is remembered counts as the original, or else the first.
func (x *matcher) findCopies(rules []copyRule) {
	d := &census{entries: x.entries, stamped: x.stamped}
	for _, r := range rules {
		for _, group := range x.groupsBy(r.same) {
			original := group[0]
			for _, i := range group[1:] {
				p := &x.pairings[i]
				if r.holds(d, &x.entries[i], &x.entries[original]) {
					p.copyOf, p.evidence = &x.pairings[original], x.entries[i].common(&x.entries[original].keys)
				}
			}
		}
	}
}

// groupsBy returns the positions of the open entries by their values of some keys. A
// remembered entry with those values leads its group.
func (x *matcher) groupsBy(same keySet) map[values][]int {
	groups := x.waitingFor(same)
	if len(groups) == 0 {
		return nil
	}
	for i := range x.entries {
		if x.pairings[i].record == nil {
			continue
		}
		v := x.entries[i].only(same)
		if group := groups[v]; group != nil && x.pairings[group[0]].record == nil {
			groups[v] = append([]int{i}, group...)
		}
	}
	return groups
}

// A census says how one document uses its keys. It counts them only when it is asked.
type census struct {
	entries []Entry
	stamped bool
	counted map[keySet]map[values]use
}

// A use is of one value of a key.
type use struct {
	count  int
	title  packed.Hash // of the first entry that has it
	varied bool        // another has a different title
}

func (d *census) usesOf(key keySet) map[values]use {
	if d.counted[key] != nil {
		return d.counted[key]
	}
	uses := map[values]use{}
	for i := range d.entries {
		e := &d.entries[i]
		u := uses[e.only(key)]
		if u.count == 0 {
			u.title = e.title
		}
		u.count++
		u.varied = u.varied || u.title != e.title
		uses[e.only(key)] = u
	}
	if d.counted == nil {
		d.counted = map[keySet]map[values]use{}
	}
	d.counted[key] = uses
	return uses
}

func (d *census) uses(e *Entry, key keySet) use { return d.usesOf(key)[e.only(key)] }

// isOwn reports whether an address is one post's, and not a page that all entries link to.
func (d *census) isOwn(e *Entry, key keySet) bool {
	return e.present().has(key) && !d.uses(e, key).varied && (len(d.usesOf(key)) > 1 || e.permalink && hasTime(e.date))
}
