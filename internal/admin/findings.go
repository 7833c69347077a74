package admin

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A finding is an entry of which some version answers a search.
type finding struct {
	feed     *model.FeedInfo
	timeline timeline
	fit      fit // of its best version
}

// findings gather what a search finds in feed after feed, and keep only what one page needs.
type findings struct {
	sought      entrySearch
	from, limit int
	byFit       [byTitle + 1][]finding
}

// newFindings reads a query. Its cursor counts the entries of the pages before.
func newFindings(q wire.ExplainQuery) (*findings, error) {
	limit, err := pageSize(q.Limit)
	if err != nil {
		return nil, err
	}
	from, err := strconv.ParseUint(cmp.Or(q.After, "0"), 10, 30)
	if err != nil {
		return nil, errCursor()
	}
	return &findings{sought: newEntrySearch(q.Search), from: int(from), limit: limit}, nil
}

func (f *findings) search(feed *model.FeedInfo, verdicts []model.Verdict) {
	if !slices.ContainsFunc(verdicts, func(v model.Verdict) bool { return f.sought.fitOf(v) != noFit }) {
		return
	}
	for _, h := range timelinesOf(verdicts) {
		best := slices.Max(each(h, f.sought.fitOf))
		if best != noFit && len(f.byFit[best]) <= f.from+wire.MaxPageSize {
			f.byFit[best] = append(f.byFit[best], finding{feed, h, best})
		}
	}
}

// leastFit is what counts as a match. If an entry has the very link that is sought,
// those that merely contain it do not, as /post-2 does /post.
func (f *findings) leastFit() fit {
	if len(f.byFit[byLink]) > 0 {
		return byLink
	}
	return inPart
}

// page returns the best first. It grows to hold all exact titles, up to the most that any page has.
func (f *findings) page() (page []finding, next wire.NullString) {
	var all []finding
	for fit := byTitle; fit >= f.leastFit(); fit-- {
		all = append(all, f.byFit[fit]...)
	}
	rest := all[min(f.from, len(all)):]
	size := f.room(len(f.byFit[byTitle]) - f.from)
	if len(rest) <= size {
		return rest, ""
	}
	return rest[:size], wire.NullString(strconv.Itoa(f.from + size))
}

func (f *findings) room(exact int) int { return min(max(f.limit, exact), wire.MaxPageSize) }

// feedFindings are the part of a page that is in one feed.
type feedFindings struct {
	feed    *model.FeedInfo
	entries []finding
}

// byFeed divides a page. The feeds come in the order of their best entries.
func byFeed(page []finding) (groups []feedFindings) {
	for _, found := range page {
		place := slices.IndexFunc(groups, func(g feedFindings) bool { return g.feed == found.feed })
		if place < 0 {
			place = len(groups)
			groups = append(groups, feedFindings{feed: found.feed})
		}
		groups[place].entries = append(groups[place].entries, found)
	}
	return groups
}

// matching returns those of the timelines' verdicts that match by themselves: exact
// titles first, and then the newest.
func (f *findings) matching(timelines []wire.Timeline) []wire.Verdict {
	var exact, others []wire.Verdict
	for _, h := range timelines {
		for _, v := range slices.Backward(h.Verdicts) {
			fit := f.sought.fitOf(model.Verdict{Title: v.Title, URL: string(v.URL), GUID: string(v.ExternalID)})
			if fit == byTitle {
				exact = append(exact, v)
			} else if fit >= f.leastFit() {
				others = append(others, v)
			}
		}
	}
	newestFirst := func(a, b wire.Verdict) int { return b.At.Compare(a.At.Time) }
	slices.SortStableFunc(exact, newestFirst)
	slices.SortStableFunc(others, newestFirst)
	all := append(append([]wire.Verdict{}, exact...), others...)
	return all[:min(f.room(len(exact)), len(all))]
}
