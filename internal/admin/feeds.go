package admin

import (
	"errors"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// Feeds lists c's feeds by name.
func (a *Admin) Feeds(c Caller, q wire.FeedQuery) (wire.List[wire.Feed], error) {
	limit, err := pageSize(q.Limit)
	if err != nil {
		return wire.List[wire.Feed]{}, err
	}
	feeds, next, err := a.store.Feeds(model.FeedQuery{
		UserID: c.UserID, Search: text.Line(q.Search), Tag: text.Line(q.Tag), Failing: q.Failing, Gap: q.Gap, After: q.After, Limit: limit,
	})
	if errors.Is(err, model.ErrNotFound) {
		err = errCursor()
	}
	return wire.List[wire.Feed]{Data: each(feeds, a.viewFeed), Next: wire.NullString(next)}, err
}

// Feed returns one of c's feeds, by name or id.
func (a *Admin) Feed(c Caller, ref string) (wire.Feed, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Feed{}, err
	}
	return a.viewFeed(f), nil
}

// RemoveFeed removes a feed and its memory. The deliveries of its entries stay.
// ifMatch is empty, or the ETag that the feed must still have.
func (a *Admin) RemoveFeed(c Caller, ref, ifMatch string) error {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return err
	}
	return a.store.RemoveFeed(f.ID, func(stored model.Feed) error {
		if stored.FromFile && stored.RetiredAt.IsZero() {
			return a.fromFile("feed", stored.Name)
		}
		return checkETag(ifMatch, feedETag(stored))
	})
}

func (a *Admin) findFeed(c Caller, ref string) (f model.FeedInfo, err error) {
	if id := parseID(ref); id != 0 {
		f, err = a.store.Feed(id)
	} else {
		f, err = a.store.FeedByName(c.UserID, text.Line(ref))
	}
	if errors.Is(err, model.ErrNotFound) || err == nil && f.UserID != c.UserID {
		return model.FeedInfo{}, notFound("feed", ref)
	}
	return f, err
}

// eachFeed visits c's feeds by name, but for the retired, holding a page at a time.
func (a *Admin) eachFeed(c Caller, visit func(model.FeedInfo)) error {
	for q := (model.FeedQuery{UserID: c.UserID, Limit: wire.MaxPageSize}); ; {
		feeds, next, err := a.store.Feeds(q)
		for _, f := range feeds {
			if f.RetiredAt.IsZero() {
				visit(f)
			}
		}
		q.After = next
		if err != nil || next == "" {
			return err
		}
	}
}
