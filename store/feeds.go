package store

import (
	"cmp"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddFeed adds a feed and gives it an id. With a quota above zero, a user who
// has that many feeds gets [model.ErrQuota]. A name or URL that the user already
// has is a [*model.ConflictError].
func (s *Store) AddFeed(asked model.Feed, quota int) (model.Feed, error) {
	return fromCatalog(s, func(c backend.Catalog) (model.Feed, error) {
		f := asked
		f.ID = 0
		f.UserID = cmp.Or(f.UserID, model.AdminID)
		owner, err := c.User(f.UserID)
		if err != nil {
			return f, err
		}
		if err := checkFeedIsUnique(c, f); err != nil {
			return f, err
		}
		if err := checkFeedQuota(c, f.UserID, quota); err != nil {
			return f, err
		}
		f.Standing = rules.NewStanding(asked.Standing, owner, c.Now())
		f.ID, err = c.NewID(rules.KindFeed)
		if err != nil {
			return f, err
		}
		return f, saveFeed(c, model.Feed{}, f)
	})
}

// UpdateFeed saves what edit makes of a feed, except a change of id or owner.
// A new URL clears Disabled.
func (s *Store) UpdateFeed(id int64, edit func(*model.Feed) error) (model.Feed, error) {
	return fromCatalog(s, func(c backend.Catalog) (model.Feed, error) {
		old, err := c.Feed(id)
		if err != nil {
			return old, err
		}
		f := old
		if err := edit(&f); err != nil {
			return f, err
		}
		f = rules.EditedFeed(old, f)
		if err := checkFeedIsUnique(c, f); err != nil {
			return f, err
		}
		if err := saveFeed(c, old, f); err != nil {
			return f, err
		}
		return c.Feed(id)
	})
}

// RemoveFeed removes a feed and its memory. Its events and their deliveries stay.
// It removes nothing if check, which may be nil, returns an error.
func (s *Store) RemoveFeed(id int64, check func(model.Feed) error) error {
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		f, err := c.Feed(id)
		if err == nil && check != nil {
			err = check(f)
		}
		if err != nil {
			return err
		}
		if err := c.RemoveFeed(f); err != nil {
			return err
		}
		return updateLostFeeds(c, f.UserID, model.Edit[Feed]{Old: f})
	})
}

// RecordPoll saves a feed's status, its memory and its events. It saves all of
// this or none of it, so no entry is ever seen while its event is missing.
//
// A poll whose URL, Version or FromRevision is no longer the feed's is [model.ErrStale],
// and nothing of it is saved. So of two polls that overlap only one announces or
// alerts, and a reply from an old URL never disables a new one.
//
// A store with no notifier, and no webhook that one has served, then prunes itself now
// and again, with the last retention that it was given, or 30 days if that is longer.
func (s *Store) RecordPoll(p model.Poll) error {
	err := s.steps.RecordPoll(p)
	if err == nil && len(p.Events) > 0 {
		s.pruneIfDue()
	}
	return err
}

// MaskTokens hides what may be a key among the values of the variables of a feed
// that has been read. It must not be given a user's text, since the result confirms a guess.
func (s *Store) MaskTokens(feedID int64, text string) string {
	return s.concealer.Mask(feedID, text)
}

func saveFeed(c backend.Catalog, old, f model.Feed) error {
	if _, err := c.SaveFeed(old, f); err != nil {
		return err
	}
	return updateLostFeeds(c, f.UserID, model.Edit[Feed]{Old: old, New: f})
}

func checkFeedIsUnique(c backend.Catalog, f model.Feed) error {
	others, err := c.FeedsLike(f)
	if err != nil {
		return err
	}
	return rules.CheckUnique(f, others, rules.FeedIdentity)
}

func checkFeedQuota(c backend.Catalog, userID int64, quota int) error {
	if quota <= 0 {
		return nil // Counting reads an index of all the user's feeds.
	}
	owned, err := c.CountFeeds(userID)
	if err == nil && owned >= quota {
		return model.ErrQuota
	}
	return err
}

// EachFeedOf visits a user's feeds by name, the retired too, holding a page at a time.
func (s *Store) EachFeedOf(userID int64, visit func(model.FeedInfo)) error {
	for q := (model.FeedQuery{UserID: userID, Limit: 1000}); ; {
		page, next, err := s.Feeds(q)
		for _, f := range page {
			visit(f)
		}
		q.After = next
		if err != nil || next == "" {
			return err
		}
	}
}

// RetiredFeed returns the feed that had a name when it left the file: of several, the last to leave.
func (s *Store) RetiredFeed(userID int64, name string) (found model.FeedInfo, _ error) {
	const few = 4 // A name is seldom shared.
	folded := rules.FoldName(name)
	for q := (model.FeedQuery{UserID: userID, After: rules.FeedCursor(folded, 0), Limit: few}); q.After != ""; {
		page, next, err := s.Feeds(q)
		if err != nil {
			return model.FeedInfo{}, err
		}
		q.After = next
		for _, f := range page {
			if rules.FoldName(f.Name) != folded {
				q.After = ""
			} else if f.RetiredAt.After(found.RetiredAt) {
				found = f
			}
		}
	}
	if found.ID == 0 {
		return found, backend.NotFound("feed", name)
	}
	return found, nil
}
