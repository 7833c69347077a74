package store

import "github.com/feedlatch/feedlatch/store/model"

// FeedReads are the operations of a [Database] that read feeds.
type FeedReads interface {
	// Feed returns one feed.
	Feed(id int64) (model.FeedInfo, error)

	// FeedByName returns a user's feed, unless it is retired. Case does not matter.
	FeedByName(userID int64, name string) (model.FeedInfo, error)

	// EachFeed calls visit with every user's feeds, in the order of their ids.
	EachFeed(visit func(model.FeedInfo)) error

	// Feeds returns a page of feeds, by name, and the cursor of the next page or "".
	// A cursor that it did not make is [model.ErrNotFound].
	Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error)

	// CountFeeds counts a user's feeds, or everyone's for zero.
	CountFeeds(userID int64) (model.FeedCounts, error)

	// CountTags returns how many of a user's feeds have each tag, as text.Fold
	// writes it. It leaves out the retired, and reads only the index of feeds.
	CountTags(userID int64) (map[string]int, error)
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

func (w concealed) Feeds(q model.FeedQuery) ([]model.FeedInfo, string, error) {
	page, next, err := w.db.Feeds(q)
	return revealAll(page, w.c.RevealFeed), next, err
}

func (w concealed) CountFeeds(userID int64) (model.FeedCounts, error) { return w.db.CountFeeds(userID) }

func (w concealed) CountTags(userID int64) (map[string]int, error) { return w.db.CountTags(userID) }
