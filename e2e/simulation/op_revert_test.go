package simulation

import (
	"maps"
	"slices"
)

// This file plays and models a feed that returns to the file in the place of others.

// postAndRevert lets next read a post, and puts f back in its place before anyone has read another.
func (s *sim) postAndRevert(f, next *feed) {
	s.post(next.address.blog, "meanwhile")
	s.poll(next)
	s.post(f.address.blog, "switching")
	s.reloadAfter(func() {
		s.setRetired(&next.standing, true)
		s.setRetired(&f.standing, false)
		f.returnFor([]*feed{next})
	}, "")
}

// returnFor notes that f is restored in the place of others, if there are any.
func (f *feed) returnFor(others []*feed) {
	if len(others) > 0 {
		f.replaces, f.justReturned = slices.Concat(f.replaces, others), true
	}
}

// retiredHeirs returns the feeds that have replaced f, however indirectly, unless one of them is in the file.
func (m *model) retiredHeirs(f *feed) []*feed {
	line := []*feed{f}
	for i := 0; i < len(line); i++ {
		line = append(line, where(m.feeds, func(heir *feed) bool {
			return heir.exists() && slices.Contains(heir.replaces, line[i]) && !slices.Contains(line, heir)
		})...)
	}
	if slices.ContainsFunc(line[1:], (*feed).isInFile) {
		return nil
	}
	return line[1:]
}

// replaced returns the retired feeds whose place f has taken, and those of each that looksBehind picks.
func (f *feed) replaced(looksBehind func(*feed) bool) (all []*feed) {
	add := func(heir *feed) {
		for _, old := range slices.SortedFunc(slices.Values(heir.replaces), func(a, b *feed) int { return int(a.id - b.id) }) {
			if old.retired && !slices.Contains(all, old) {
				all = append(all, old)
			}
		}
	}
	add(f)
	for i := 0; i < len(all); i++ {
		if looksBehind(all[i]) {
			add(all[i])
		}
	}
	return all
}

// absorb lets a restored feed know what old has announced. Unless the two have most of their
// posts in common, only those count that it now finds in a revision that old has read.
// It returns the posts that it has of such a stranger.
func (m *model) absorb(f, old *feed, entries []entry) (ofStranger []*post) {
	shared := map[*post]bool{}
	for e := range old.revisions {
		if f.revisions[e] {
			shared[e.post] = true
		}
	}
	related := 2*len(shared) > min(len(f.seen), len(old.seen))
	for p, t := range old.trails {
		own := f.trails[p]
		i := slices.IndexFunc(entries, func(e entry) bool { return e.post == p })
		counts := related || i >= 0 && old.revisions[entries[i]]
		switch {
		case f.seen[p] > 0:
			if own == nil || own.first == t.first && slices.Index(m.arrivals, t.last) > slices.Index(m.arrivals, own.last) {
				f.trails[p] = t.bequeath()
				f.trails[p].inDoubt = t.inDoubt || t.first == nil // Each may have had it in a baseline of its own.
			}
		case counts && t.inDoubt:
			f.trails[p] = t.bequeath()
			f.mayGap = true
		case counts && t.first != nil:
			f.seen[p], f.trails[p] = old.seen[p], t.bequeath()
			maps.Copy(f.revisions, old.revisionsOf(p))
			if !related {
				ofStranger = append(ofStranger, p)
			}
		}
	}
	for _, e := range entries {
		wasEdited := len(old.revisionsOf(e.post)) > 1
		t := old.trails[e.post]
		if f.seen[e.post] > 0 && old.seen[e.post] == e.revision && (wasEdited || t != nil && t.first != nil) {
			f.seen[e.post] = e.revision
		}
	}
	return ofStranger
}

func (f *feed) revisionsOf(p *post) map[entry]bool {
	revisions := maps.Clone(f.revisions)
	maps.DeleteFunc(revisions, func(e entry, _ bool) bool { return e.post != p })
	return revisions
}
