package admin

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// A timeline is the verdicts on one entry, oldest first. It is never empty.
type timeline []model.Verdict

func (h timeline) latest() model.Verdict { return h[len(h)-1] }

// entryID is zero if all the verdicts are from a release that stored none.
func (h timeline) entryID() uint64 { return h.latest().EntryID }

// isFirstSight reports whether a verdict is on an entry that was not known before.
func isFirstSight(v model.Verdict) bool {
	return v.Kind == model.VerdictNew || v.Kind == model.VerdictBaseline || v.Kind == model.VerdictOld
}

// timelinesOf sorts a feed's verdicts by entry. Both lists have the newest first.
func timelinesOf(verdicts []model.Verdict) []timeline {
	var all []timeline
	placeOf := map[uint64]int{}
	for _, v := range oldestFirst(verdicts) {
		place, known := placeOf[v.EntryID]
		if !known {
			place, known = guessTimeline(all, v)
		}
		if !known {
			place = len(all)
			all = append(all, nil)
		}
		all[place] = append(all[place], v)
		if v.EntryID != 0 {
			placeOf[v.EntryID] = place
		}
	}
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b timeline) int { return b.latest().At.Compare(a.latest().At) })
	return all
}

// oldestFirst puts an entry before a copy of it in the same poll.
func oldestFirst(newestFirst []model.Verdict) []model.Verdict {
	sorted := slices.Clone(newestFirst)
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(a, b model.Verdict) int {
		return cmp.Or(a.At.Compare(b.At), trueFirst(isFirstSight(a), isFirstSight(b)))
	})
	return sorted
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// A likeness is a sign that two verdicts are on one entry.
type likeness struct {
	holds func(a, b model.Verdict) bool
	weak  bool // entries may share it, so it counts only if one alone has it
}

func sameGUID(a, b model.Verdict) bool  { return a.GUID != "" && a.GUID == b.GUID }
func sameLink(a, b model.Verdict) bool  { return a.URL != "" && a.URL == b.URL }
func sameTitle(a, b model.Verdict) bool { return a.Title != "" && a.Title == b.Title }

func sameLabels(a, b model.Verdict) bool {
	return a.GUID == b.GUID && a.URL == b.URL && a.Title == b.Title
}

// likenesses has the best first.
var likenesses = []likeness{
	{holds: sameLabels},
	{holds: func(a, b model.Verdict) bool { return sameGUID(a, b) && sameLink(a, b) }},
	{holds: func(a, b model.Verdict) bool { return sameLink(a, b) && sameTitle(a, b) }, weak: true},
	{holds: sameGUID, weak: true},
	{holds: sameLink, weak: true},
	{holds: sameTitle, weak: true},
}

// guessTimeline finds the timeline that v continues, among those without an id. In doubt
// it finds none, since a wrong one would show another post's delivery as this one's.
func guessTimeline(all []timeline, v model.Verdict) (place int, found bool) {
	var open []int
	for i, h := range all {
		if last := &h[len(h)-1]; last.EntryID == 0 && mayComeAfter(v.Kind, last.Kind) {
			open = append(open, i)
		}
	}
	for _, like := range likenesses {
		if like.weak && isFirstSight(v) {
			break
		}
		places := slices.DeleteFunc(slices.Clone(open), func(i int) bool { return !like.holds(v, all[i].latest()) })
		if len(places) == 1 || len(places) > 1 && !like.weak {
			return places[len(places)-1], true
		}
	}
	return 0, false
}

func mayComeAfter(kind, before model.VerdictKind) bool {
	if kind == model.VerdictNew {
		return before == model.VerdictOld // One that was held back can be news after all.
	}
	return kind != model.VerdictBaseline && kind != model.VerdictOld
}
