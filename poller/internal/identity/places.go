package identity

import (
	"cmp"
	"slices"
)

// A side is where a place in a list is, relative to a span of it.
type side int

const (
	above side = iota
	among
	below
)

// A span is the first and last of some places in a list.
type span struct{ first, last int }

func (s span) side(place int) side {
	switch {
	case place < s.first:
		return above
	case place > s.last:
		return below
	}
	return among
}

// survivors are the entries that the document before listed, and this one still does.
type survivors struct {
	before, now span
	first, last *record // in the document before; nil if there are none
}

// stayed finds the survivors among the entries that are matched when it is first called.
func (x *matcher) stayed() *survivors {
	if x.survivors != nil {
		return x.survivors
	}
	s := &survivors{}
	for i, p := range x.pairings {
		r := p.record
		if r == nil || !r.listed() {
			continue
		}
		if s.first == nil {
			s.first, s.last, s.now.first = r, r, i
		}
		if r.place < s.first.place {
			s.first = r
		}
		if r.place > s.last.place {
			s.last = r
		}
		s.now.last = i
		s.before = span{s.first.place, s.last.place}
	}
	x.survivors = s
	return s
}

// pushedOut reports whether the remembered entry has dropped off the old end of the
// list, while the document's entry has come in elsewhere.
func (c *comparison) pushedOut() bool {
	stayed := c.x.stayed()
	if stayed.first == nil {
		return false
	}
	was, is := stayed.before.side(c.known.place), stayed.now.side(c.place)
	switch was {
	case is, among:
		return false
	case above:
		return c.known.age() <= stayed.first.age()
	}
	return c.known.age() <= stayed.last.age()
}

// returned describes the known entries of a document, if the one before listed none of them.
type returned struct {
	first int   // the place of the first in this document
	left  int64 // when the last of them left; zero if none has returned
}

func (x *matcher) findReturned() returned {
	var c returned
	for i, p := range slices.Backward(x.pairings) {
		if p.record == nil {
			continue
		}
		if p.record.listed() {
			return returned{}
		}
		c.first = i
		c.left = max(c.left, p.record.left)
	}
	return c
}

// grewAtEnd reports whether the document starts with two known entries and ends with an unknown one.
func (x *matcher) grewAtEnd() bool {
	p := x.pairings
	return len(p) > 2 && p[0].record != nil && p[1].record != nil && p[len(p)-1].open()
}

// oldestFirst returns the positions of entries by date. Those without a date,
// or with the same, go by their place in the document, which is taken to have
// its newest on top unless the dates, or else appended, say otherwise.
func oldestFirst(entries []Entry, appended bool) []int {
	order := make([]int, len(entries))
	rising, last := 0, int64(0)
	for i, e := range entries {
		order[i] = i
		if e.date != 0 {
			rising += cmp.Compare(e.date, cmp.Or(last, e.date))
			last = e.date
		}
	}
	if rising < 0 || rising == 0 && !appended {
		slices.Reverse(order)
	}
	dated := slices.DeleteFunc(slices.Clone(order), func(i int) bool { return entries[i].date == 0 })
	slices.SortStableFunc(dated, func(a, b int) int { return cmp.Compare(entries[a].date, entries[b].date) })
	for n, i := range order {
		if entries[i].date != 0 {
			order[n] = dated[0]
			dated = dated[1:]
		}
	}
	return order
}

// inDateOrder reports whether three or more entries all have dates, and are
// listed by them. The first may be pinned, and so out of order.
func inDateOrder(entries []Entry) bool {
	if len(entries) < 3 || slices.ContainsFunc(entries, func(e Entry) bool { return e.date == 0 }) {
		return false
	}
	rising := func(a, b Entry) int { return cmp.Compare(a.date, b.date) }
	falling := func(a, b Entry) int { return rising(b, a) }
	return slices.IsSortedFunc(entries, rising) || slices.IsSortedFunc(entries[1:], falling)
}

// haveBuildTime reports whether most entries are dated within minutes of each
// other, as when a site stamps them with its build.
func haveBuildTime(entries []Entry) bool {
	const buildTakes = 5 * 60 // seconds
	if len(entries) < 2 {
		return false
	}
	date, count := entries[len(entries)/2].date, 0
	for i := range entries {
		if other := entries[i].date; date != 0 && max(other-date, date-other) <= buildTakes {
			count++
		}
	}
	return 2*count > len(entries) && (count > 2 || len(entries) == 2 && hasTime(date))
}
