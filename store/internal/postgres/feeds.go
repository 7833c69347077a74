package postgres

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	feedColumns = `feeds.record, status, unchanged.at, note`
	feedTables  = `feeds LEFT JOIN unchanged ON unchanged.feed = id`

	feedsPerRead = 2000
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

// A storedFeed is a row of feedColumns.
type storedFeed struct {
	record, status, fetch []byte
	polled                *int64
}

func (f *storedFeed) scan(row pgx.Row) error {
	return row.Scan(&f.record, &f.status, &f.polled, &f.fetch)
}

func (db *DB) scanFeed(row pgx.Row) (model.FeedInfo, error) {
	var stored storedFeed
	if err := stored.scan(row); err != nil {
		return model.FeedInfo{}, err
	}
	return db.decodeFeed(stored)
}

// decodeFeed adds the feed's unchanged polls, saved or not, to its status.
func (db *DB) decodeFeed(stored storedFeed) (model.FeedInfo, error) {
	f, feedErr := decode[model.Feed](stored.record)
	status, statusErr := decode[model.FeedStatus](stored.status)
	// Another process may have recorded a poll since either of these was noted.
	apply := func(p backend.UnchangedPoll) {
		if backend.Micros(p.At) >= backend.Micros(status.LastPollAt) {
			p.Apply(&status)
		}
	}
	if stored.polled != nil {
		apply(backend.UnchangedPoll{At: time.UnixMicro(*stored.polled), Fetch: stored.fetch})
	}
	if p, found := db.unchanged.Get(f.ID); found {
		apply(p)
	}
	return model.FeedInfo{Feed: f, Status: status}, cmp.Or(feedErr, statusErr)
}

func (db *DB) feedsWhere(condition string, args ...any) ([]model.FeedInfo, error) {
	return readAll(db, db.scanFeed, `SELECT `+feedColumns+` FROM `+feedTables+` WHERE `+condition, args...)
}

// Feed implements store.Database.
func (db *DB) Feed(id int64) (model.FeedInfo, error) {
	found, err := db.feedsWhere(`id = $1`, id)
	return only(found, err, "feed", id)
}

// FeedByName implements store.Database.
func (db *DB) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	found, err := db.feedsWhere(`user_id = $1 AND name = $2 AND NOT retired`, userID, folded(name))
	return only(found, err, "feed", name)
}

// EachFeed implements store.Database. It holds no connection while visit runs.
func (db *DB) EachFeed(visit func(model.FeedInfo)) error {
	var after int64
	for {
		page, err := db.feedsWhere(`id > $1 ORDER BY id LIMIT $2`, after, feedsPerRead)
		if err != nil {
			return err
		}
		for _, info := range page {
			visit(info)
			after = info.ID
		}
		if len(page) < feedsPerRead {
			return nil
		}
	}
}

// Feeds implements store.Database.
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
	var troubled string
	if q.Failing || q.Gap {
		troubled = `state <> 0 AND ` // They have an index of their own.
	}
	page, err = db.feedsWhere(troubled+`user_id = $1 AND (user_id, name, id) >= ($1, $2, $3)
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
	lists, err := readAll(db, scanValue[[]byte], `SELECT DISTINCT `+tagList+` FROM feeds WHERE user_id = $1`, q.UserID)
	return slices.DeleteFunc(lists, func(tags []byte) bool { return !rules.HasTag(string(tags), q.Tag) }), err
}

// FeedIDs implements store.Database.
func (db *DB) FeedIDs(userID int64) ([]int64, error) {
	return readAll(db, scanValue[int64], `SELECT id FROM feeds WHERE user_id = $1 AND state & $2 IN ($3, $4) ORDER BY user_id, name, id`,
		userID, stateBits, int(rules.FeedWorking), int(rules.FeedFailing))
}

// CountFeeds implements store.Database.
func (db *DB) CountFeeds(userID int64) (model.FeedCounts, error) {
	counts, err := read(db, func(t *txn) (rules.UserCounts, error) { return t.countsOf(userID) })
	return counts.OfFeeds(), err
}

// CountTags implements store.Database.
func (db *DB) CountTags(userID int64) (map[string]int, error) {
	return read(db, func(t *txn) (map[string]int, error) {
		lists := map[string]int{}
		err := t.query(func(row pgx.Row) error {
			var tags []byte
			var feeds int
			err := row.Scan(&tags, &feeds)
			lists[string(tags)] = feeds
			return err
		}, `SELECT `+tagList+`, count(*) FROM feeds WHERE user_id = $1 AND NOT retired GROUP BY 1`, userID)
		return rules.CountTags(lists), err
	})
}

// A feedRow is a feed that the transaction has locked, with its changes so far.
type feedRow struct {
	record, status []byte
	version        uint64
}

// keepFeed reads a row of [txn.feedsToLock] into t.feeds.
func (t *txn) keepFeed(row pgx.Row) (*feedRow, error) {
	var id, version int64
	var f feedRow
	err := row.Scan(&id, &f.record, &f.status, &version)
	f.version = uint64(version)
	t.feeds[id] = &f
	return &f, err
}

func (t *txn) feedsToLock(condition string) string {
	if !t.alone { // Otherwise the lock is needless, and would write to the page of every feed that is read.
		condition += ` FOR UPDATE`
	}
	return `SELECT id, record, status, version FROM feeds WHERE ` + condition
}

func (t *txn) lockFeeds(ids []int64) (err error) {
	if missing := notLoaded(t.feeds, ids); missing != nil {
		_, err = collect(t, t.keepFeed, t.feedsToLock(`id = ANY($1) ORDER BY id`), missing)
	}
	return err
}

func (t *txn) lockFeedsWhere(condition string, args ...any) ([]model.Feed, error) {
	return collect(t, func(row pgx.Row) (model.Feed, error) {
		f, err := t.keepFeed(row)
		if err != nil {
			return model.Feed{}, err
		}
		return decode[model.Feed](f.record)
	}, t.feedsToLock(condition), args...)
}

// Feed implements backend.Catalog. It locks the feed.
func (t *txn) Feed(id int64) (model.Feed, error) {
	if err := t.lockFeeds([]int64{id}); err != nil || t.feeds[id] == nil {
		return model.Feed{}, cmp.Or(err, backend.NotFound("feed", id))
	}
	return decode[model.Feed](t.feeds[id].record)
}

// FeedsOf implements backend.Catalog.
func (t *txn) FeedsOf(userID int64) ([]model.Feed, error) {
	return t.lockFeedsWhere(`user_id = $1 ORDER BY user_id, name, id`, userID)
}

// CountFeeds implements backend.Catalog.
func (t *txn) CountFeeds(userID int64) (int, error) {
	counts, err := t.countsOf(userID)
	return int(counts.Feeds + counts.RetiredFeeds), err
}

// FeedsLike implements backend.Catalog.
func (t *txn) FeedsLike(f model.Feed) ([]model.Feed, error) {
	return collect(t, scanRecord[model.Feed], `SELECT record FROM feeds WHERE user_id = $1 AND name = $2 AND NOT retired
		UNION ALL SELECT record FROM feeds WHERE user_id = $1 AND url_hash = $3 AND NOT retired`, f.UserID, folded(f.Name), hashOf(f.URL))
}

// FeedsForFile implements backend.Catalog. Every node calls it as it starts, so it
// reads none of admin's other feeds that it need not.
func (t *txn) FeedsForFile(listed []model.Feed) ([]model.Feed, error) {
	t.exec(`SET LOCAL idle_in_transaction_session_timeout = '2min'`) // for planning a file of a million feeds
	found, err := t.lockFeedsWhere(`from_file ORDER BY id`)
	if err != nil {
		return nil, err
	}
	// No other feed can have the name or the URL of one that is not retired.
	names, urls := map[string]bool{}, map[string]bool{}
	for _, f := range found {
		if f.RetiredAt.IsZero() {
			names[f.Name], urls[f.URL] = true, true
		}
	}
	var newNames, newURLs [][]byte
	for _, f := range listed {
		if !names[f.Name] {
			newNames = append(newNames, folded(f.Name))
		}
		if !urls[f.URL] {
			newURLs = append(newURLs, hashOf(f.URL))
		}
	}
	others, err := t.lockFeedsWhere(`NOT from_file AND id = ANY(ARRAY(SELECT id FROM feeds WHERE user_id = $1 AND name = ANY($2)
		UNION ALL SELECT id FROM feeds WHERE user_id = $1 AND url_hash = ANY($3)))`, model.AdminID, newNames, newURLs)
	found = append(found, others...)
	slices.SortStableFunc(found, func(a, b model.Feed) int { return strings.Compare(rules.FoldName(a.Name), rules.FoldName(b.Name)) })
	return found, err
}

// SaveFeed implements backend.Catalog. A feed that is not new must be locked.
func (t *txn) SaveFeed(old, f model.Feed) (changed bool, err error) {
	if old.ID == 0 {
		t.feeds[f.ID] = &feedRow{status: t.encode(model.FeedStatus{}), version: rules.MemoryVersion(nil)}
	}
	row, data := t.feeds[f.ID], t.encode(f)
	if bytes.Equal(row.record, data) {
		return false, t.err
	}
	row.record = data
	return true, t.writeFeed(old, f, row)
}

func (t *txn) writeFeed(old, f model.Feed, row *feedRow) error {
	status, err := decode[model.FeedStatus](row.status)
	if err != nil {
		return err
	}
	t.write(`INSERT INTO feeds (id, user_id, name, url_hash, retired, state, search, version, record, status, slot, from_file)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (id) DO UPDATE SET name = $3, url_hash = $4, retired = $5, state = $6, search = $7, record = $9, slot = $11, from_file = $12`,
		f.ID, f.UserID, folded(f.Name), hashOf(f.URL), !f.RetiredAt.IsZero(), stateColumn(f, status),
		[]byte(rules.SearchText(f, status)), int64(row.version), row.record, row.status, slotOf(f), f.FromFile)
	t.changed(model.TopicFeeds, f.ID)
	t.recountFeed(model.FeedInfo{Feed: old, Status: status}, model.FeedInfo{Feed: f, Status: status})
	return t.countListed(old, f)
}

// countListed keeps the total of feeds. Either feed is zero if there is none. The
// total changes only while the catalog is held alone, so it needs no place in the order of locks.
func (t *txn) countListed(old, f model.Feed) (err error) {
	if change := rules.FeedsInTotal(f) - rules.FeedsInTotal(old); change != 0 {
		_, err = t.addToCounter(counterListed, change)
	}
	return err
}

// RemoveFeed implements backend.Catalog.
func (t *txn) RemoveFeed(f model.Feed) error {
	status, err := decode[model.FeedStatus](t.feeds[f.ID].status)
	if err != nil {
		return err
	}
	t.recountFeed(model.FeedInfo{Feed: f, Status: status}, model.FeedInfo{})
	t.feeds[f.ID] = nil
	t.write(`DELETE FROM feeds WHERE id = $1`, f.ID)
	for _, table := range []string{"unchanged", "memories", "verdicts"} {
		t.write(`DELETE FROM `+table+` WHERE feed = $1`, f.ID)
	}
	t.changed(model.TopicFeeds, f.ID)
	return t.countListed(f, model.Feed{})
}

// RemoveFeedsOf is a step of package store.
func (db *DB) RemoveFeedsOf(ctx context.Context, userID int64) error {
	err := inChunks(ctx, db.commitAlone, func(t *txn) (bool, error) {
		chunk, err := t.lockFeedsWhere(`user_id = $1 LIMIT $2`, userID, backend.Chunk)
		for _, f := range chunk {
			if err := t.RemoveFeed(f); err != nil {
				return false, err
			}
		}
		return len(chunk) < backend.Chunk, err
	})
	if err != nil {
		return err
	}
	_, err = sweep(ctx, db.commit, 0, func(t *txn, after *int64) (bool, error) {
		chunk, err := t.numbers(`SELECT number FROM events WHERE user_id = $1 AND number > $2 ORDER BY user_id, number LIMIT $3`,
			userID, *after, backend.Chunk)
		if len(chunk) == 0 {
			return true, err
		}
		t.dropUnusedEvents(chunk)
		*after = chunk[len(chunk)-1]
		return false, nil
	})
	return err
}
