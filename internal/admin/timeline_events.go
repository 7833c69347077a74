package admin

import (
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// withEvents returns a feed's timelines, and the stored versions that they lead to.
// A busy feed's verdicts go sooner than its events. So a timeline that has lost its
// beginning gets that back from the events, and with it the delivery.
func (a *Admin) withEvents(feedID int64, timelines []timeline) ([]timeline, map[int64]model.Version, error) {
	var numbers []int64
	var beheaded []uint64
	for _, h := range timelines {
		numbers = append(numbers, h.events()...)
		if !isFirstSight(h[0]) && h.entryID() != 0 {
			beheaded = append(beheaded, h.entryID())
		}
	}
	last, err := a.store.LastEvents(feedID, beheaded)
	if err != nil {
		return nil, nil, err
	}
	versions, err := a.briefVersions(slices.AppendSeq(numbers, maps.Values(last)))
	if err != nil {
		return nil, nil, err
	}
	earlier, err := a.briefVersions(eventsBefore(versions))
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(versions, earlier)
	restored := each(timelines, func(h timeline) timeline { return h.restored(last[h.entryID()], versions) })
	return restored, versions, nil
}

// maxBriefContent is in bytes. Hundreds of versions of a megabyte each must not all be in memory.
const maxBriefContent = 16 << 10

// briefVersions returns stored versions, of which the long ones are Truncated in place of their content.
func (a *Admin) briefVersions(numbers []int64) (map[int64]model.Version, error) {
	const atOnce = 8
	brief := map[int64]model.Version{}
	for some := range slices.Chunk(numbers, atOnce) {
		versions, err := a.store.Versions(some)
		if err != nil {
			return nil, err
		}
		for number, v := range versions {
			if len(v.Event.Entry.ContentHTML) > maxBriefContent {
				v.Event.Entry.ContentHTML, v.Event.Entry.Truncated = "", true
			}
			brief[number] = v
		}
	}
	return brief, nil
}

// withContent returns the inquiry with the whole of an event and of the version before it, which filters read.
func (a *Admin) withContent(in inquiry, event int64) (inquiry, error) {
	cut := slices.DeleteFunc([]int64{event, in.versions[event].Event.Previous}, func(number int64) bool {
		return !in.versions[number].Event.Entry.Truncated
	})
	if len(cut) == 0 {
		return in, nil
	}
	whole, err := a.store.Versions(cut)
	in.versions = maps.Clone(in.versions)
	maps.Copy(in.versions, whole)
	return in, err
}

func (h timeline) events() (numbers []int64) {
	for _, v := range h {
		if v.Event != 0 {
			numbers = append(numbers, v.Event)
		}
	}
	return numbers
}

// eventsBefore returns the first and the previous event of each version, unless it is among them.
func eventsBefore(versions map[int64]model.Version) (numbers []int64) {
	for _, v := range versions {
		for _, number := range []int64{v.Event.First, v.Event.Previous} {
			if _, loaded := versions[number]; number != 0 && !loaded {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// restored adds a verdict for each event that h has none of, among the entry's
// last and those that h's own events follow. last may be zero.
func (h timeline) restored(last int64, versions map[int64]model.Version) timeline {
	if isFirstSight(h[0]) {
		return h
	}
	own := h.events()
	wanted := []int64{last, versions[last].Event.First}
	for _, number := range own {
		wanted = append(wanted, versions[number].Event.First, versions[number].Event.Previous)
	}
	slices.Sort(wanted)
	var lost timeline
	for _, number := range slices.Compact(wanted) {
		if v, stored := versions[number]; stored && !slices.Contains(own, number) {
			lost = append(lost, verdictOf(v.Event))
		}
	}
	whole := slices.Concat(lost, h)
	slices.SortStableFunc(whole, func(a, b model.Verdict) int { return a.At.Compare(b.At) })
	return whole
}

func verdictOf(e model.Event) model.Verdict {
	v := model.Verdict{
		Kind: model.VerdictUpdated, Reason: "known from its event", At: e.CreatedAt,
		Title: e.Entry.Title, URL: e.Entry.URL, GUID: e.Entry.GUID, Event: e.Number, EntryID: e.EntryID,
	}
	if e.Type == model.ItemCreated {
		v.Kind = model.VerdictNew
	}
	return v
}
