package admin

import (
	"errors"
	"maps"
	"slices"

	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxLaterContent is in bytes, for one page. Short entries may all have been edited into long ones.
const maxLaterContent = 8 << 20

// laterVersions returns, by each event's number, up to limit of the edits that follow it, the last first.
// Only that one has its text, and its content only within maxLaterContent.
func (a *Admin) laterVersions(events []model.Event, limit int) (map[int64][]model.Event, error) {
	lastOf, err := a.lastEvents(events)
	if err != nil {
		return nil, err
	}
	later, content := map[int64][]model.Event{}, 0
	for _, e := range events {
		for number := lastOf[e.Number]; number > e.Number && len(later[e.Number]) < limit; {
			version, err := a.store.Event(number)
			if errors.Is(err, model.ErrNotFound) || err == nil && version.First != history.EntryOf(&e) {
				break // It was replaced meanwhile, or is another post under the same id.
			}
			if err != nil {
				return nil, err
			}
			if len(later[e.Number]) > 0 {
				version.Entry = model.Entry{}
			}
			content += len(version.Entry.ContentHTML)
			if content > maxLaterContent && len(version.Entry.ContentHTML) > 2*len(e.Entry.ContentHTML) {
				version.Entry.ContentHTML, version.Entry.Truncated = "", true
			}
			later[e.Number] = append(later[e.Number], version)
			number = version.Previous
		}
	}
	return later, nil
}

// lastEvents returns, by each event's number, the last event of its entry: in its own feed, or in one that has replaced that.
func (a *Admin) lastEvents(events []model.Event) (map[int64]int64, error) {
	byFeed := map[int64][]model.Event{}
	for _, e := range events {
		if e.EntryID != 0 {
			byFeed[e.FeedID] = append(byFeed[e.FeedID], e)
		}
	}
	if len(byFeed) == 0 {
		return nil, nil
	}
	heirs, err := a.heirsOf(events[0].UserID, slices.Collect(maps.Keys(byFeed)))
	if err != nil {
		return nil, err
	}
	lastOf := map[int64]int64{}
	for feedID, own := range byFeed {
		entries := each(own, func(e model.Event) uint64 { return e.EntryID })
		for _, id := range append([]int64{feedID}, heirs[feedID]...) {
			last, err := a.store.LastEvents(id, entries)
			if err != nil {
				return nil, err
			}
			for _, e := range own {
				if last[e.EntryID] <= lastOf[e.Number] {
					continue
				}
				isOwn, err := a.isVersionOf(e, id, last[e.EntryID])
				if err != nil {
					return nil, err
				}
				if isOwn {
					lastOf[e.Number] = last[e.EntryID]
				}
			}
		}
	}
	return lastOf, nil
}

// isVersionOf reports whether a feed's event with e's EntryID is of e's entry. A feed
// that has replaced e's need not go on from it, and may then use that id for another.
func (a *Admin) isVersionOf(e model.Event, feedID, number int64) (bool, error) {
	if feedID == e.FeedID {
		return true, nil
	}
	version, err := a.store.Event(number)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	}
	return version.First == history.EntryOf(&e), err
}

// heirsOf returns, for those of a user's feeds that have been away, the feeds that have replaced them, however indirectly.
// It reads the list of feeds only if there is such a one.
func (a *Admin) heirsOf(userID int64, feedIDs []int64) (map[int64][]int64, error) {
	away, err := a.everAway(userID, feedIDs)
	if err != nil || len(away) == 0 {
		return nil, err
	}
	feeds, _, err := a.store.Feeds(model.FeedQuery{UserID: userID, Limit: noLimit})
	next := map[int64][]int64{}
	for _, f := range feeds {
		for _, replaced := range f.Replaces {
			next[replaced] = append(next[replaced], f.ID)
		}
	}
	heirs := map[int64][]int64{}
	for _, id := range away {
		line := []int64{id}
		for i := 0; i < len(line); i++ {
			for _, heir := range next[line[i]] {
				if !slices.Contains(line, heir) {
					line = append(line, heir)
				}
			}
		}
		heirs[id] = line[1:]
	}
	return heirs, err
}

// everAway returns those of a user's feeds that have left, or have returned in the place of others.
func (a *Admin) everAway(userID int64, feedIDs []int64) (away []int64, _ error) {
	if userID != model.AdminID { // Only the file's feeds are replaced.
		return nil, nil
	}
	for _, id := range feedIDs {
		f, err := a.store.Feed(id)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
		if err != nil || !f.RetiredAt.IsZero() || f.Returns > 0 {
			away = append(away, id)
		}
	}
	return away, nil
}
