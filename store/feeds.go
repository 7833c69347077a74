package store

import "github.com/feedlatch/feedlatch/store/model"

// AddFeed adds a feed and gives it an id. With a quota above zero, a user who
// has that many feeds gets [ErrQuota]. A name or URL that the user already has
// is a [*ConflictError].
func (s *Store) AddFeed(f model.Feed, quota int) (model.Feed, error) {
	return s.db.AddFeed(f, quota)
}

// Feed returns one feed.
func (s *Store) Feed(id int64) (model.FeedInfo, error) {
	return s.db.Feed(id)
}

// FeedByName returns a user's feed, unless it is retired. Case does not matter.
func (s *Store) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	return s.db.FeedByName(userID, name)
}

// EachFeed calls visit with every user's feeds, in the order of their ids.
func (s *Store) EachFeed(visit func(model.FeedInfo)) error {
	return s.db.EachFeed(visit)
}

// Feeds returns a page of feeds, by name, and the cursor of the next page or "".
// A cursor that it did not make is [ErrNotFound].
func (s *Store) Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error) {
	return s.db.Feeds(q)
}

// CountFeeds counts a user's feeds, or everyone's for zero.
func (s *Store) CountFeeds(userID int64) (model.FeedCounts, error) {
	return s.db.CountFeeds(userID)
}

// UpdateFeed saves what edit makes of a feed, except a change of id or owner.
// A new URL clears Disabled. edit holds up every other write and may run more
// than once; it must not call the store.
func (s *Store) UpdateFeed(id int64, edit func(*model.Feed) error) (model.Feed, error) {
	return s.db.UpdateFeed(id, edit)
}

// RemoveFeed removes a feed and its memory. Its events and their deliveries stay.
// It removes nothing if check, which may be nil, returns an error. check is bound
// as UpdateFeed's edit is.
func (s *Store) RemoveFeed(id int64, check func(model.Feed) error) error {
	return s.db.RemoveFeed(id, check)
}
