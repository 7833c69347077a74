package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// The column slot alone says which node polls a feed. So every feed has exactly one,
// even among nodes that would not work out the same slot for it.

// slotOf keeps the feeds of a site together. It goes by the URL as it is stored, with
// references in place of variables, which does not depend on a node's environment.
func slotOf(stored model.Feed) int {
	return lease.SlotOf(xxhash.Sum64String(weburl.SiteOf(stored.URL)), lease.Sites.Slots())
}

// A slottedFeed is a row of feeds. If its records are damaged, it has only its id, slot and error.
type slottedFeed struct {
	id     int64
	slot   int
	info   model.FeedInfo
	damage error
}

// slottedFeeds does not fail for a damaged record, so that it costs only its own feed.
func (db *DB) slottedFeeds(condition string, args ...any) ([]slottedFeed, error) {
	return readAll(db, func(row pgx.Row) (f slottedFeed, _ error) {
		var stored storedFeed
		if err := stored.scan(withColumns(row, &f.id, &f.slot)); err != nil {
			return f, err
		}
		f.info, f.damage = db.decodeFeed(stored)
		return f, nil
	}, `SELECT `+feedColumns+`, id, slot FROM `+feedTables+` WHERE `+condition, args...)
}

// EachFeedIn implements store.Database. It holds no connection while visit runs.
func (db *DB) EachFeedIn(slot int, visit func(model.FeedInfo)) error {
	var after int64
	var damage error
	for {
		page, err := db.slottedFeeds(`(slot, id) > ($1, $2) AND slot <= $1 ORDER BY slot, id LIMIT $3`, slot, after, feedsPerRead)
		if err != nil {
			return err
		}
		var misplaced []int64
		for _, f := range page {
			after = f.id
			switch {
			case f.damage != nil:
				damage = f.damage
			case slotOf(f.info.Feed) != slot:
				misplaced = append(misplaced, f.id)
			default:
				visit(f.info)
			}
		}
		if err := db.moveToTheirSlots(misplaced); err != nil {
			return err
		}
		if len(page) < feedsPerRead {
			return damage
		}
	}
}

// moveToTheirSlots mends feeds that were stored by a release with another public
// suffix list. Their new nodes hear of them as of an edit.
func (db *DB) moveToTheirSlots(ids []int64) error {
	if ids == nil {
		return nil
	}
	return db.commit(func(t *txn) error {
		feeds, err := t.lockFeedsWhere(`id = ANY($1) ORDER BY id`, ids)
		for _, f := range feeds {
			t.write(`UPDATE feeds SET slot = $2 WHERE id = $1`, f.ID, slotOf(f))
			t.changed(model.TopicFeeds, f.ID)
		}
		return err
	})
}

// placeOldFeeds gives the feeds from before migration 0005 their slots. Every process that
// opens the database sees that through before it polls, so none needs to hear of it.
func (db *DB) placeOldFeeds() error {
	const unplaced = `FROM feeds WHERE (slot, id) > (-1, $1) AND slot < 0 ORDER BY slot, id LIMIT $2`
	if ids, err := readAll(db, scanValue[int64], `SELECT id `+unplaced, 0, 1); ids == nil {
		return err
	}
	_, err := sweep(context.Background(), db.commitAlone, 0, func(t *txn, after *int64) (bool, error) {
		var ids []int64
		var slots []int
		var fromFile []bool
		err := t.query(func(row pgx.Row) error {
			var data []byte
			err := row.Scan(after, &data)
			f, _ := decode[model.Feed](data) // A damaged one gets some slot, whose node reports it.
			ids = append(ids, *after)
			slots = append(slots, slotOf(f))
			fromFile = append(fromFile, f.FromFile)
			return err
		}, `SELECT id, record `+unplaced, *after, feedsPerRead)
		t.write(`UPDATE feeds SET slot = p.slot, from_file = p.from_file
			FROM unnest($1::bigint[], $2::smallint[], $3::boolean[]) AS p (id, slot, from_file) WHERE feeds.id = p.id`, ids, slots, fromFile)
		return len(ids) < feedsPerRead, err
	})
	return err
}

// FindFeeds implements store.Database. It holds no connection while visit runs.
func (db *DB) FindFeeds(ids []int64, slots []int, visit func(slot int, f model.FeedInfo)) error {
	var damage error
	for chunk := range slices.Chunk(ids, feedsPerRead) {
		// The test of nil also keeps the planner from the index of slots.
		page, err := db.slottedFeeds(`id = ANY($1) AND ($2::smallint[] IS NULL OR slot = ANY($2))`, chunk, slots)
		if err != nil {
			return err
		}
		for _, f := range page {
			damage = cmp.Or(damage, f.damage)
			if f.damage == nil {
				visit(f.slot, f.info)
			}
		}
	}
	return damage
}

// Quotas implements store.Database.
func (db *DB) Quotas(userIDs []int64) (map[int64]model.Quota, error) {
	quotas := map[int64]model.Quota{}
	for chunk := range slices.Chunk(userIDs, feedsPerRead) {
		users, err := readAll(db, scanRecord[model.User], `SELECT record FROM users WHERE id = ANY($1)`, chunk)
		if err != nil {
			return nil, err
		}
		for _, u := range users {
			quotas[u.ID] = u.Quota
		}
	}
	return quotas, nil
}
