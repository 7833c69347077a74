package bolt

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Feed implements store.Store.Feed.
func (db *DB) Feed(id int64) (model.FeedInfo, error) {
	return view(db, func(t *txn) (model.FeedInfo, error) { return db.feedInfo(t, id) })
}

// FeedByName implements store.Store.FeedByName.
func (db *DB) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	return view(db, func(t *txn) (model.FeedInfo, error) {
		id := t.usedBy(rules.Identity{Kind: rules.KindFeed, User: userID, Name: name}, rules.FieldName)
		if id == 0 {
			return model.FeedInfo{}, backend.NotFound("feed", name)
		}
		return db.feedInfo(t, id)
	})
}

func (t *txn) feed(id int64) (model.Feed, error) {
	f, found := load[model.Feed](t, feeds, key(id))
	if !found {
		return f, backend.NotFound("feed", id)
	}
	return f, nil
}

func (t *txn) status(feedID int64) model.FeedStatus {
	status, _ := load[model.FeedStatus](t, feedStatus, key(feedID))
	return status
}

func (db *DB) feedInfo(t *txn, id int64) (model.FeedInfo, error) {
	f, err := t.feed(id)
	if err != nil {
		return model.FeedInfo{}, err
	}
	return model.FeedInfo{Feed: f, Status: db.latestStatus(t, id)}, nil
}

// latestStatus is a feed's status with its unchanged polls, saved or not.
func (db *DB) latestStatus(t *txn, feedID int64) model.FeedStatus {
	return db.withUnchanged(feedID, t.status(feedID), t.get(feedPolled, key(feedID)))
}

// withUnchanged adds a feed's value in feedPolled, which may be nil, and its unsaved poll to a status.
func (db *DB) withUnchanged(feedID int64, status model.FeedStatus, polled []byte) model.FeedStatus {
	if polled != nil {
		status.LastPollAt = time.UnixMicro(part(polled, 0)).UTC()
	}
	if p, found := db.unchanged.Get(feedID); found {
		p.Apply(&status)
	}
	return status
}

// saveFeed replaces old, which is zero for a new feed, and reports whether f differs from it.
func (t *txn) saveFeed(old, f model.Feed) bool {
	if !t.putIfChanged(feeds, key(f.ID), encode(f)) {
		return false
	}
	t.moveIdentity(rules.FeedIdentity(old), rules.FeedIdentity(f))
	if old.ID != 0 {
		t.delete(feedList, listKey(old))
	}
	t.put(feedList, listKey(f), listEntry(f, t.status(f.ID)))
	t.addToTotal(metaFeeds, rules.FeedsInTotal(f)-rules.FeedsInTotal(old))
	t.changed(model.TopicFeeds, f.ID)
	return true
}

func (t *txn) removeFeed(f model.Feed) {
	t.dropIdentity(rules.FeedIdentity(f))
	t.delete(feedList, listKey(f))
	t.addToTotal(metaFeeds, -rules.FeedsInTotal(f))
	for _, b := range []bucket{feeds, feedStatus, feedPolled, memories, verdicts} {
		t.deleteAll(b, key(f.ID))
	}
	t.changed(model.TopicFeeds, f.ID)
}
