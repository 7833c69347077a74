package bolt

import (
	"bytes"
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The feed list holds what listings order and filter by, so that they
// decode only the feeds that they return. An entry is a byte of flags and the search text.

const (
	flagFailing byte = 1 << iota
	flagPaused
	flagFromFile
	flagRetired
	flagGap
)

func listKey(f model.Feed) []byte {
	return append(append(key(f.UserID), rules.FoldName(f.Name)+"\x00"...), key(f.ID)...)
}

var stateFlags = [...]byte{rules.FeedFailing: flagFailing, rules.FeedPaused: flagPaused, rules.FeedRetired: flagRetired}

func listEntry(f model.Feed, status model.FeedStatus) []byte {
	flags := stateFlags[rules.StateOfFeed(f, status)]
	if f.FromFile {
		flags |= flagFromFile
	}
	if (model.FeedInfo{Feed: f, Status: status}).HasGap() {
		flags |= flagGap
	}
	return append([]byte{flags}, rules.SearchText(f, status)...)
}

// listFeed puts a feed in the list, or brings its entry up to date. It writes nothing if that is so already.
func (t *txn) listFeed(f model.Feed, status model.FeedStatus) error {
	entry := listEntry(f, status)
	stored, err := t.get(feedList, listKey(f))
	if err != nil || bytes.Equal(stored, entry) {
		return err
	}
	t.counters.users.Add(f.UserID, countsOfEntry(stored), -1)
	t.counters.users.Add(f.UserID, countsOfEntry(entry), 1)
	t.put(feedList, listKey(f), entry)
	return nil
}

// unlistFeed does nothing for the zero feed.
func (t *txn) unlistFeed(f model.Feed) error {
	stored, err := t.get(feedList, listKey(f))
	if stored == nil {
		return err
	}
	t.counters.users.Add(f.UserID, countsOfEntry(stored), -1)
	t.delete(feedList, listKey(f))
	return nil
}

// countsOfEntry returns what an entry, which may be nil, adds to its user's counts.
func countsOfEntry(entry []byte) rules.UserCounts {
	if entry == nil {
		return rules.UserCounts{}
	}
	state := slices.IndexFunc(stateFlags[:], func(flag byte) bool { return hasFlag(entry, flag) })
	return rules.CountsOfFeed(max(rules.FeedState(state), rules.FeedWorking), hasFlag(entry, flagGap))
}

func hasFlag(entry []byte, flag byte) bool { return entry[0]&flag != 0 }

// tagList returns what follows the first tab of an entry's search text.
func tagList(entry []byte) []byte {
	_, tags, _ := bytes.Cut(entry[1:], []byte("\t"))
	return tags
}

// Feeds implements store.Database.
func (db *DB) Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error) {
	name, id, err := rules.ParseFeedCursor(q.After)
	if err != nil {
		return nil, "", err
	}
	start := listKey(model.Feed{UserID: q.UserID, Name: name, ID: id})
	selects := feedSelector(q)
	err = db.inspect(func(t *txn) error {
		return t.scan(within(feedList, q.UserID).from(start), func(k, entry []byte) error {
			if !selects(entry) {
				return nil
			}
			info, err := db.feedInfo(t, lastPart(k))
			if err != nil {
				return err
			}
			if len(page) == rules.PageSize(q.Limit) {
				next = rules.FeedCursor(rules.FoldName(info.Name), info.ID)
				return errStop
			}
			page = append(page, info)
			return nil
		})
	})
	return page, next, err
}

// feedSelector returns whether a query selects an entry of the list.
func feedSelector(q model.FeedQuery) func(entry []byte) bool {
	search := []byte(rules.SearchTerm(q))
	hasTag := map[string]bool{} // by list of tags: folding is slow, and many feeds share a list
	return func(entry []byte) bool {
		if q.Failing && !hasFlag(entry, flagFailing) || q.Gap && !hasFlag(entry, flagGap) {
			return false
		}
		if found := bytes.Contains(entry[1:], search); !found || q.Tag == "" {
			return found
		}
		tags := tagList(entry)
		if _, known := hasTag[string(tags)]; !known {
			hasTag[string(tags)] = rules.HasTag(string(tags), q.Tag)
		}
		return hasTag[string(tags)]
	}
}

// FeedIDs implements store.Database.
func (db *DB) FeedIDs(userID int64) (ids []int64, err error) {
	err = db.inspect(func(t *txn) error {
		return t.scan(within(feedList, userID), func(k, entry []byte) error {
			if !hasFlag(entry, flagPaused|flagRetired) {
				ids = append(ids, lastPart(k))
			}
			return nil
		})
	})
	return ids, err
}

// feedCounts counts from the list itself what [DB.CountFeeds] has from the counters.
func (t *txn) feedCounts(userID int64) (model.FeedCounts, error) {
	var sum rules.UserCounts
	err := t.scan(ofUser(feedList, userID), func(_, entry []byte) error {
		sum = sum.Plus(countsOfEntry(entry), 1)
		return nil
	})
	return sum.OfFeeds(), err
}

// CountTags implements store.Database.
func (db *DB) CountTags(userID int64) (map[string]int, error) {
	return view(db, func(t *txn) (map[string]int, error) {
		lists := map[string]int{}
		err := t.scan(within(feedList, userID), func(_, entry []byte) error {
			if !hasFlag(entry, flagRetired) {
				lists[string(tagList(entry))]++
			}
			return nil
		})
		return rules.CountTags(lists), err
	})
}

// flaggedFeeds returns admin's feeds that have a flag.
func (t *txn) flaggedFeeds(flag byte) (found []model.Feed, err error) {
	err = t.scan(within(feedList, model.AdminID), func(k, entry []byte) error {
		if !hasFlag(entry, flag) {
			return nil
		}
		f, err := t.listedFeed(lastPart(k))
		found = append(found, f)
		return err
	})
	return found, err
}
