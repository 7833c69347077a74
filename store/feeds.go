package store

import (
	"cmp"
	"time"
)

// AddFeed adds a feed and gives it an id. With a quota above zero, a user who
// has that many feeds gets [ErrQuota]. A name or URL that the user already has
// is a [*ConflictError].
func (s *Store) AddFeed(f Feed, quota int) (Feed, error) {
	return update(s, func(t *txn) (_ Feed, err error) {
		f.ID, f.UserID = 0, cmp.Or(f.UserID, AdminID)
		if f.Standing, err = t.admit(f.identity(), f.Standing, feedList, quota); err != nil {
			return f, err
		}
		f.ID = t.nextID(feeds)
		t.saveFeed(Feed{}, f)
		return f, nil
	})
}

// Feed returns one feed.
func (s *Store) Feed(id int64) (FeedInfo, error) {
	return view(s, func(t *txn) (FeedInfo, error) { return s.feedInfo(t, id) })
}

// FeedByName returns a user's feed, unless it is retired. Case does not matter.
func (s *Store) FeedByName(userID int64, name string) (FeedInfo, error) {
	return view(s, func(t *txn) (FeedInfo, error) {
		id := t.holder(Feed{UserID: userID, Name: name}.identity().nameKey())
		if id == 0 {
			return FeedInfo{}, notFound("feed", name)
		}
		return s.feedInfo(t, id)
	})
}

// EachFeed calls visit with every user's feeds, in the order of their ids.
func (s *Store) EachFeed(visit func(FeedInfo)) error {
	return inspect(s.db, func(t *txn) error {
		for _, v := range t.scan(feeds, nil, nil) {
			f := decode[Feed](v)
			visit(FeedInfo{f, s.latestStatus(t, f.ID)})
		}
		return nil
	})
}

// UpdateFeed saves what edit makes of a feed, except a change of id or owner.
// A new URL clears Disabled. edit holds up every other write and may run more
// than once; it must not call the store.
func (s *Store) UpdateFeed(id int64, edit func(*Feed) error) (Feed, error) {
	return update(s, func(t *txn) (Feed, error) {
		f, err := t.feed(id)
		if err != nil {
			return f, err
		}
		old := f
		if err := edit(&f); err != nil {
			return f, err
		}
		f.ID, f.UserID = old.ID, old.UserID
		if err := t.conflict(f.identity()); err != nil {
			return f, err
		}
		t.saveFeed(old, f)
		return t.feed(id)
	})
}

// RemoveFeed removes a feed and its memory. Its events and their deliveries stay.
func (s *Store) RemoveFeed(id int64) error {
	return s.commit(func(t *txn) error { return t.removeFeed(id) })
}

func (t *txn) feed(id int64) (Feed, error) {
	f, found := load[Feed](t, feeds, key(id))
	if !found {
		return f, notFound("feed", id)
	}
	return f, nil
}

func (t *txn) status(feedID int64) FeedStatus {
	status, _ := load[FeedStatus](t, feedStatus, key(feedID))
	return status
}

func (s *Store) feedInfo(t *txn, id int64) (FeedInfo, error) {
	f, err := t.feed(id)
	if err != nil {
		return FeedInfo{}, err
	}
	return FeedInfo{f, s.latestStatus(t, id)}, nil
}

// latestStatus is a feed's status with its unchanged polls, saved or not.
func (s *Store) latestStatus(t *txn, feedID int64) FeedStatus {
	status := t.status(feedID)
	if v := t.get(feedPolled, key(feedID)); v != nil {
		status.LastPollAt = time.UnixMicro(part(v, 0)).UTC()
	}
	s.unchanged.overlay(feedID, &status)
	return status
}

// saveFeed replaces old, which is zero for a new feed, and reports whether f differs from it.
func (t *txn) saveFeed(old, f Feed) bool {
	if f.URL != old.URL {
		f.Disabled = ""
	}
	if !t.putIfChanged(feeds, key(f.ID), encode(f)) {
		return false
	}
	if old.identity() != f.identity() {
		t.release(old.identity())
		t.claim(f.identity())
	}
	if old.ID != 0 {
		t.delete(feedList, listKey(old))
	}
	t.put(feedList, listKey(f), listEntry(f, t.status(f.ID)))
	t.changed(TopicFeeds, f.ID)
	return true
}

func (t *txn) removeFeed(id int64) error {
	f, err := t.feed(id)
	if err != nil {
		return err
	}
	t.release(f.identity())
	t.delete(feedList, listKey(f))
	for _, b := range []bucket{feeds, feedStatus, feedPolled, memories, verdicts} {
		t.deleteAll(b, key(id))
	}
	t.changed(TopicFeeds, id)
	return nil
}
