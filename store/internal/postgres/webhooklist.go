package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// The tables webhook_list and user_counts follow the columns record and health
// of webhooks. A health that has changed counts once it is saved, with the commit.

// WebhooksByName implements store.Database.
func (db *DB) WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error) {
	return read(db, func(t *txn) ([]model.WebhookInfo, error) { return t.WebhooksByName(q) })
}

// WebhooksByName implements backend.Catalog.
func (t *txn) WebhooksByName(q model.WebhookQuery) ([]model.WebhookInfo, error) {
	from, until := rules.PlaceRange(q)
	return collect(t, scanWebhook, `SELECT w.* FROM webhook_list, LATERAL (`+selectWebhooks+`WHERE id = webhook OFFSET 0) AS w
		WHERE user_id = $1 AND mark = $2 AND place >= $3 AND place < $4 ORDER BY user_id, mark, place LIMIT nullif($5::bigint, 0)`,
		q.UserID, []byte(q.Mark), []byte(from), []byte(until), q.Limit)
}

// TagMarks implements store.Database. It steps through the index from one mark to the next.
func (db *DB) TagMarks(userID int64) ([]model.Mark, error) {
	scanMark := func(row pgx.Row) (model.Mark, error) {
		mark, err := scanValue[[]byte](row)
		return model.Mark(mark), err
	}
	return readAll(db, scanMark, `WITH RECURSIVE marks (last) AS (
			SELECT $2::bytea
			UNION ALL
			SELECT mark FROM marks, LATERAL (
				SELECT mark FROM webhook_list WHERE user_id = $1 AND mark > last AND mark < $3 ORDER BY user_id, mark LIMIT 1) AS next
		) SELECT last FROM marks WHERE last > $2`, userID, []byte(model.TagMarkPrefix), []byte(model.TagMarkPrefix+"\xff"))
}

// relistSettings follows a change of a webhook's record. Either is zero if it does not exist.
func (t *txn) relistSettings(old, w model.Webhook, storedHealth []byte) error {
	h, err := decode[model.Health](storedHealth)
	if err != nil {
		return err
	}
	change := rules.ListChange{Counts: t.counts}
	change.Note(model.WebhookInfo{Webhook: old, Health: h}, model.WebhookInfo{Webhook: w, Health: h})
	t.relist(change)
	return t.err
}

// relist makes a change whose Counts began as t.counts.
func (t *txn) relist(change rules.ListChange) {
	t.counts = change.Counts
	for _, e := range change.Removed {
		t.write(`DELETE FROM webhook_list WHERE user_id = $1 AND mark = $2 AND place = $3`, e.UserID, []byte(e.Mark), []byte(e.Place))
	}
	for _, e := range change.Added {
		t.write(`INSERT INTO webhook_list VALUES ($1, $2, $3, $4)`, e.UserID, []byte(e.Mark), []byte(e.Place), e.ID)
	}
}

// lacksLists reports whether the tables were upgraded, and the lists are yet to be filled.
func (t *txn) lacksLists() (bool, error) {
	return t.exists(`SELECT WHERE NOT EXISTS (SELECT FROM user_counts) AND (EXISTS (SELECT FROM feeds) OR EXISTS (SELECT FROM webhooks))`)
}

// fillLists fills the lists and counts of an upgraded database in one commit, so a process that is killed leaves it to the next.
func (db *DB) fillLists() error {
	if lacksLists, err := read(db, (*txn).lacksLists); !lacksLists {
		return err
	}
	return db.commitAlone(func(t *txn) error {
		if lacksLists, err := t.lacksLists(); !lacksLists { // Another process may have been faster.
			return err
		}
		var change rules.ListChange
		err := t.query(func(row pgx.Row) error {
			w, err := scanWebhook(row)
			change.Note(model.WebhookInfo{}, w)
			return err
		}, selectWebhooks)
		if err != nil {
			return err
		}
		t.relist(change)
		return t.query(func(row pgx.Row) error {
			var userID, state, feeds int64
			err := row.Scan(&userID, &state, &feeds)
			t.counts.Add(userID, rules.CountsOfFeed(rules.FeedState(state&stateBits), state&gapBit != 0), feeds)
			return err
		}, `SELECT user_id, state, count(*) FROM feeds GROUP BY user_id, state`)
	})
}
