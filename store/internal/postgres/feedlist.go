package postgres

import (
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	feedColumns = `feeds.record, status, unchanged.at, note`
	feedTables  = `feeds LEFT JOIN unchanged ON unchanged.feed = id`
)

// The column state holds a [rules.FeedState] in its low bits, and above them whether the feed has a gap.
const (
	stateBits = 3
	gapBit    = 4
)

func stateColumn(f model.Feed, status model.FeedStatus) int {
	state := int(rules.StateOfFeed(f, status))
	if (model.FeedInfo{Feed: f, Status: status}).HasGap() {
		state |= gapBit
	}
	return state
}

// scanFeed reads feedColumns, and any further ones into more.
func (t *txn) scanFeed(scan row, more ...any) model.FeedInfo {
	var feed, status, fetch []byte
	var polled *int64
	scan(append([]any{&feed, &status, &polled, &fetch}, more...)...)
	info := model.FeedInfo{Feed: decode[model.Feed](feed), Status: decode[model.FeedStatus](status)}
	// Another process may have recorded a poll since either of these was noted.
	apply := func(p backend.UnchangedPoll) {
		if backend.Micros(p.At) >= backend.Micros(info.Status.LastPollAt) {
			p.Apply(&info.Status)
		}
	}
	if polled != nil {
		apply(backend.UnchangedPoll{At: time.UnixMicro(*polled), Fetch: fetch})
	}
	if p, found := t.db.unchanged.Get(info.ID); found {
		apply(p)
	}
	return info
}

func (db *DB) feedsWhere(condition string, args ...any) ([]model.FeedInfo, error) {
	return read(db, func(t *txn) (all []model.FeedInfo, _ error) {
		for scan := range t.query(`SELECT `+feedColumns+` FROM `+feedTables+` WHERE `+condition, args...) {
			all = append(all, t.scanFeed(scan))
		}
		return all, nil
	})
}

// only returns the one object that a query found. If there was none, the error names it by kind and key.
func only[T any](found []T, err error, kind string, key any) (T, error) {
	if err == nil && len(found) > 0 {
		return found[0], nil
	}
	if err == nil {
		err = backend.NotFound(kind, key)
	}
	var none T
	return none, err
}

// Feed implements store.Store.Feed.
func (db *DB) Feed(id int64) (model.FeedInfo, error) {
	found, err := db.feedsWhere(`id = $1`, id)
	return only(found, err, "feed", id)
}

// FeedByName implements store.Store.FeedByName.
func (db *DB) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	found, err := db.feedsWhere(`user_id = $1 AND name = $2 AND NOT retired`, userID, folded(name))
	return only(found, err, "feed", name)
}

// EachFeed implements store.Store.EachFeed. It holds no connection while visit runs.
func (db *DB) EachFeed(visit func(model.FeedInfo)) error {
	const pageSize = 2000
	var after int64
	for {
		page, err := db.feedsWhere(`id > $1 ORDER BY id LIMIT $2`, after, pageSize)
		if err != nil {
			return err
		}
		for _, info := range page {
			visit(info)
			after = info.ID
		}
		if len(page) < pageSize {
			return nil
		}
	}
}

// Feeds implements store.Store.Feeds.
func (db *DB) Feeds(q model.FeedQuery) (page []model.FeedInfo, next string, err error) {
	name, id, err := rules.ParseFeedCursor(q.After)
	if err != nil {
		return nil, "", err
	}
	lists, err := db.tagListsOf(q)
	if err != nil {
		return nil, "", err
	}
	limit := rules.PageSize(q.Limit)
	page, err = db.feedsWhere(`user_id = $1 AND (user_id, name, id) >= ($1, $2, $3)
		AND position($4 IN search) > 0 AND ($12 OR `+tagList+` = ANY($5))
		AND (NOT $6 OR state & $7 = $8) AND (NOT $9 OR state & $10 > 0)
		ORDER BY user_id, name, id LIMIT $11`,
		q.UserID, []byte(name), id, []byte(rules.SearchTerm(q)), lists,
		q.Failing, stateBits, int(rules.FeedFailing), q.Gap, gapBit, limit+1, q.Tag == "")
	if err != nil || len(page) <= limit {
		return page, "", err
	}
	return page[:limit], rules.FeedCursor(rules.FoldName(page[limit].Name), page[limit].ID), nil
}

// tagList is what follows the first tab of a feed's search text.
const tagList = `substring(search FROM position(decode('09', 'hex') IN search) + 1)`

// tagListsOf returns the lists of tags that have a query's tag. SQL cannot compare tags as routing does.
func (db *DB) tagListsOf(q model.FeedQuery) ([][]byte, error) {
	if q.Tag == "" {
		return nil, nil
	}
	return read(db, func(t *txn) (lists [][]byte, _ error) {
		for scan := range t.query(`SELECT DISTINCT `+tagList+` FROM feeds WHERE user_id = $1`, q.UserID) {
			var tags []byte
			scan(&tags)
			if rules.HasTag(string(tags), q.Tag) {
				lists = append(lists, tags)
			}
		}
		return lists, nil
	})
}

// CountFeeds implements store.Store.CountFeeds.
func (db *DB) CountFeeds(userID int64) (model.FeedCounts, error) {
	return read(db, func(t *txn) (c model.FeedCounts, _ error) {
		first(t.query(`SELECT count(*), count(*) FILTER (WHERE state & $3 = $4), count(*) FILTER (WHERE state & $3 = $5),
				count(*) FILTER (WHERE state & $6 > 0)
			FROM feeds WHERE user_id BETWEEN $1 AND $2 AND NOT retired`,
			userID, upTo(userID), stateBits, int(rules.FeedFailing), int(rules.FeedPaused), gapBit), &c.Total, &c.Failing, &c.Paused, &c.Gaps)
		return c, nil
	})
}

// CountTags implements store.Store.CountTags.
func (db *DB) CountTags(userID int64) (map[string]int, error) {
	return read(db, func(t *txn) (map[string]int, error) {
		lists := map[string]int{}
		for scan := range t.query(`SELECT `+tagList+`, count(*)
			FROM feeds WHERE user_id = $1 AND NOT retired GROUP BY 1`, userID) {
			var tags []byte
			var feeds int
			scan(&tags, &feeds)
			lists[string(tags)] = feeds
		}
		return rules.CountTags(lists), nil
	})
}
