package store

import (
	"github.com/feedlatch/feedlatch/store/internal/postgres"
	"github.com/feedlatch/feedlatch/store/model"
)

// FeedReads are the operations of a [Database] that read feeds.
type FeedReads interface {
	// Feed returns one feed.
	Feed(id int64) (model.FeedInfo, error)

	// FeedByName returns a user's feed, unless it is retired. Case does not matter.
	FeedByName(userID int64, name string) (model.FeedInfo, error)

	// EachFeed calls visit with every user's feeds, in the order of their ids.
	EachFeed(visit func(model.FeedInfo)) error

	// EachFeedIn is EachFeed for one slot of lease.Sites. Every feed is in exactly one, and
	// a file has only slot zero. A feed that this release would put in another slot is
	// moved there in place of being visited, and watchers hear of that as of an edit.
	EachFeedIn(slot int, visit func(model.FeedInfo)) error

	// FindFeeds calls visit with those of the feeds that exist and are in one of the
	// slots, or in any if slots is nil. A damaged one is an error, but stops no other.
	FindFeeds(ids []int64, slots []int, visit func(slot int, f model.FeedInfo)) error

	// Quotas returns the own quotas of those of the users that exist.
	Quotas(userIDs []int64) (map[int64]model.Quota, error)

	// Feeds returns a page of feeds, by name, and the cursor of the next page or "".
	// A cursor that it did not make is [model.ErrNotFound].
	Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error)

	// FeedIDs returns a user's feeds that are neither paused nor retired, by name. It reads only the index of feeds.
	FeedIDs(userID int64) ([]int64, error)

	// CountFeeds counts a user's feeds, or everyone's for zero.
	CountFeeds(userID int64) (model.FeedCounts, error)

	// CountTags returns how many of a user's feeds have each tag, as text.Fold
	// writes it. It leaves out the retired, and reads only the index of feeds.
	CountTags(userID int64) (map[string]int, error)
}

// SaveUnchanged lets other processes see now what NoteUnchanged was given. What it
// cannot save waits for the usual time. A file has no other process, and is left alone.
func (s *Store) SaveUnchanged() {
	if shared, isShared := s.raw.(*postgres.DB); isShared {
		shared.SaveUnchanged()
	}
}

func (w concealed) Feed(id int64) (model.FeedInfo, error) {
	f, err := w.db.Feed(id)
	return w.c.RevealFeed(f), err
}

func (w concealed) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	f, err := w.db.FeedByName(userID, name)
	return w.c.RevealFeed(f), err
}

func (w concealed) EachFeed(visit func(model.FeedInfo)) error {
	return w.db.EachFeed(func(f model.FeedInfo) { visit(w.c.RevealFeed(f)) })
}

func (w concealed) EachFeedIn(slot int, visit func(model.FeedInfo)) error {
	return w.db.EachFeedIn(slot, func(f model.FeedInfo) { visit(w.c.RevealFeed(f)) })
}

func (w concealed) FindFeeds(ids []int64, slots []int, visit func(int, model.FeedInfo)) error {
	return w.db.FindFeeds(ids, slots, func(slot int, f model.FeedInfo) { visit(slot, w.c.RevealFeed(f)) })
}

func (w concealed) Quotas(userIDs []int64) (map[int64]model.Quota, error) {
	return w.db.Quotas(userIDs)
}

func (w concealed) Feeds(q model.FeedQuery) ([]model.FeedInfo, string, error) {
	page, next, err := w.db.Feeds(q)
	return revealAll(page, w.c.RevealFeed), next, err
}

func (w concealed) FeedIDs(userID int64) ([]int64, error) { return w.db.FeedIDs(userID) }

func (w concealed) CountFeeds(userID int64) (model.FeedCounts, error) { return w.db.CountFeeds(userID) }

func (w concealed) CountTags(userID int64) (map[string]int, error) { return w.db.CountTags(userID) }
