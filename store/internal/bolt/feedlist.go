package bolt

import (
	"bytes"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The feed list holds what listings order, filter and count by, so that they
// decode only the feeds that they return.

const (
	flagFailing byte = 1 << iota
	flagPaused
	flagFromFile
	flagRetired
	flagGap
)

// Feeds implements store.Store.Feeds.
func (db *DB) Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error) {
	name, id, err := rules.ParseFeedCursor(q.After)
	if err != nil {
		return nil, "", err
	}
	selects := feedSelector(q)
	err = db.inspect(func(t *txn) error {
		for k, v := range t.scan(feedList, key(q.UserID), listKey(model.Feed{UserID: q.UserID, Name: name, ID: id})) {
			if !selects(v) {
				continue
			}
			info, err := db.feedInfo(t, listedID(k))
			if err != nil {
				return err
			}
			if len(page) == rules.PageSize(q.Limit) {
				next = rules.FeedCursor(rules.FoldName(info.Name), info.ID)
				break
			}
			page = append(page, info)
		}
		return nil
	})
	return page, next, err
}

// feedSelector returns whether a query selects an entry of the list.
func feedSelector(q model.FeedQuery) func(entry []byte) bool {
	search := []byte(rules.SearchTerm(q))
	hasTag := map[string]bool{} // by list of tags: folding is slow, and many feeds share a list
	return func(entry []byte) bool {
		if listedFlags(entry)&flagFailing == 0 && q.Failing || listedFlags(entry)&flagGap == 0 && q.Gap {
			return false
		}
		if found := bytes.Contains(entry[1:], search); !found || q.Tag == "" {
			return found
		}
		_, tags, _ := bytes.Cut(entry[1:], []byte("\t"))
		if _, known := hasTag[string(tags)]; !known {
			hasTag[string(tags)] = rules.HasTag(string(tags), q.Tag)
		}
		return hasTag[string(tags)]
	}
}

// CountFeeds implements store.Store.CountFeeds.
func (db *DB) CountFeeds(userID int64) (model.FeedCounts, error) {
	return view(db, func(t *txn) (model.FeedCounts, error) { return t.countFeeds(userID), nil })
}

func (t *txn) countFeeds(userID int64) (counts model.FeedCounts) {
	for _, v := range t.scan(feedList, userPrefix(userID), nil) {
		if listedFlags(v)&flagRetired == 0 {
			counts.Total++
		}
		if listedFlags(v)&flagFailing != 0 {
			counts.Failing++
		}
		if listedFlags(v)&flagPaused != 0 {
			counts.Paused++
		}
		if listedFlags(v)&flagGap != 0 {
			counts.Gaps++
		}
	}
	return counts
}

// CountTags implements store.Store.CountTags.
func (db *DB) CountTags(userID int64) (map[string]int, error) {
	return view(db, func(t *txn) (map[string]int, error) {
		lists := map[string]int{}
		for _, v := range t.scan(feedList, key(userID), nil) {
			if listedFlags(v)&flagRetired == 0 {
				_, tags, _ := bytes.Cut(v[1:], []byte("\t"))
				lists[string(tags)]++
			}
		}
		return rules.CountTags(lists), nil
	})
}

func userPrefix(userID int64) []byte {
	if userID == 0 {
		return nil
	}
	return key(userID)
}

// flaggedFeeds returns the ids of admin's feeds that have a flag.
func (t *txn) flaggedFeeds(flag byte) (ids []int64) {
	for k, v := range t.scan(feedList, key(model.AdminID), nil) {
		if listedFlags(v)&flag != 0 {
			ids = append(ids, listedID(k))
		}
	}
	return ids
}

func listKey(f model.Feed) []byte {
	return append(append(key(f.UserID), rules.FoldName(f.Name)+"\x00"...), key(f.ID)...)
}

func listedID(k []byte) int64 { return part(k[max(len(k)-8, 0):], 0) }

func listedFlags(entry []byte) byte {
	if len(entry) == 0 {
		foundDamage("an entry of the feed list is empty")
	}
	return entry[0]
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
