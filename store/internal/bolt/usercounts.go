package bolt

import (
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// CountFeeds implements store.Database.
func (db *DB) CountFeeds(userID int64) (model.FeedCounts, error) {
	counts, err := view(db, func(t *txn) (rules.UserCounts, error) { return t.countsOf(userID) })
	return counts.OfFeeds(), err
}

// CountWebhooks implements store.Database.
func (db *DB) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	return view(db, func(t *txn) (model.WebhookCounts, error) { return t.CountWebhooks(userID) })
}

// CountWebhooks implements backend.Catalog.
func (t *txn) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	counts, err := t.countsOf(userID)
	return counts.WebhookCounts, err
}

// countsOf returns a user's counts with the transaction's changes, or the sum of everyone's saved ones for zero.
func (t *txn) countsOf(userID int64) (rules.UserCounts, error) {
	sum := t.counters.users[userID]
	err := t.scan(ofUser(userCounts, userID), func(_, v []byte) error {
		counts, err := decode[rules.UserCounts](t, v)
		sum = sum.Plus(counts, 1)
		return err
	})
	return sum, err
}

func (t *txn) saveUserCounts() error {
	for userID := range t.counters.users {
		counts, err := t.countsOf(userID)
		switch {
		case err != nil:
			return err
		case counts == rules.UserCounts{}:
			t.delete(userCounts, key(userID))
		default:
			t.put(userCounts, key(userID), t.encode(counts))
		}
	}
	return nil
}
