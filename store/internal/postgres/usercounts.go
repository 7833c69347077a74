package postgres

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// CountWebhooks implements store.Database.
func (db *DB) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	return read(db, func(t *txn) (model.WebhookCounts, error) { return t.CountWebhooks(userID) })
}

// CountWebhooks implements backend.Catalog.
func (t *txn) CountWebhooks(userID int64) (model.WebhookCounts, error) {
	counts, err := t.countsOf(userID)
	return counts.WebhookCounts, err
}

// countsOf returns a user's counts with the transaction's changes, or the sum of everyone's saved ones for zero.
func (t *txn) countsOf(userID int64) (rules.UserCounts, error) {
	sum := t.counts[userID]
	err := t.query(func(row pgx.Row) error {
		var counts rules.UserCounts
		columns := []any{nil}
		for _, field := range counts.Fields() {
			columns = append(columns, field)
		}
		err := row.Scan(columns...)
		sum = sum.Plus(counts, 1)
		return err
	}, `SELECT * FROM user_counts WHERE user_id BETWEEN $1 AND $2`, userID, upTo(userID))
	return sum, err
}

// recountFeed follows a change of a feed or of its status. Either has no id if it does not exist.
func (t *txn) recountFeed(old, f model.FeedInfo) {
	add := func(f model.FeedInfo, times int64) {
		if f.ID != 0 {
			t.counts.Add(f.UserID, rules.CountsOfFeed(rules.StateOfFeed(f.Feed, f.Status), f.HasGap()), times)
		}
	}
	add(old, -1)
	add(f, 1)
}

func (t *txn) saveUserCounts() error {
	for _, userID := range slices.Sorted(maps.Keys(t.counts)) {
		added := t.counts[userID]
		args := []any{userID}
		for _, field := range added.Fields() {
			args = append(args, *field)
		}
		t.write(`INSERT INTO user_counts AS c VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
			ON CONFLICT (user_id) DO UPDATE SET
			webhooks = c.webhooks + $2, retired_webhooks = c.retired_webhooks + $3, paused_webhooks = c.paused_webhooks + $4,
			failing_webhooks = c.failing_webhooks + $5, erring_webhooks = c.erring_webhooks + $6,
			pending = c.pending + $7, waiting = c.waiting + $8, succeeded = c.succeeded + $9, failed = c.failed + $10, dismissed = c.dismissed + $11,
			feeds = c.feeds + $12, retired_feeds = c.retired_feeds + $13, failing_feeds = c.failing_feeds + $14,
			paused_feeds = c.paused_feeds + $15, gaps = c.gaps + $16`, args...)
		if t.alone { // Only then is anything removed.
			t.write(`DELETE FROM user_counts WHERE user_id = $1 AND webhooks + retired_webhooks + feeds + retired_feeds = 0`, userID)
		}
	}
	return t.err
}
