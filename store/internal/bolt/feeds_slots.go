package bolt

import (
	"errors"

	"github.com/feedlatch/feedlatch/store/model"
)

// EachFeedIn implements store.Database. A file has one slot.
func (db *DB) EachFeedIn(_ int, visit func(model.FeedInfo)) error { return db.EachFeed(visit) }

// FindFeeds implements store.Database.
func (db *DB) FindFeeds(ids []int64, _ []int, visit func(slot int, f model.FeedInfo)) (failure error) {
	for _, id := range ids {
		switch f, err := db.Feed(id); {
		case err == nil:
			visit(0, f)
		case !errors.Is(err, model.ErrNotFound):
			failure = err
		}
	}
	return failure
}

// Quotas implements store.Database.
func (db *DB) Quotas(userIDs []int64) (map[int64]model.Quota, error) {
	return view(db, func(t *txn) (map[int64]model.Quota, error) {
		quotas := map[int64]model.Quota{}
		for _, id := range userIDs {
			switch u, err := t.User(id); {
			case err == nil:
				quotas[id] = u.Quota
			case !errors.Is(err, model.ErrNotFound):
				return nil, err
			}
		}
		return quotas, nil
	})
}
