package bolt

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Feed implements store.Database.
func (db *DB) Feed(id int64) (model.FeedInfo, error) {
	return view(db, func(t *txn) (model.FeedInfo, error) { return db.feedInfo(t, id) })
}

// FeedByName implements store.Database.
func (db *DB) FeedByName(userID int64, name string) (model.FeedInfo, error) {
	return view(db, func(t *txn) (model.FeedInfo, error) {
		id, err := t.number(unique, nameKey(rules.FeedIdentity(model.Feed{UserID: userID, Name: name})))
		if err != nil {
			return model.FeedInfo{}, err
		}
		if id == 0 {
			return model.FeedInfo{}, backend.NotFound("feed", name)
		}
		return db.feedInfo(t, id)
	})
}

// A storedFeed is a feed's values in feeds, feedStatus and feedPolled. The last two may be nil.
type storedFeed struct{ settings, status, polled []byte }

func (t *txn) storedFeed(k, settings []byte) (storedFeed, error) {
	status, statusErr := t.get(feedStatus, k)
	polled, polledErr := t.get(feedPolled, k)
	return storedFeed{settings, status, polled}, cmp.Or(statusErr, polledErr)
}

// decodeFeed adds the feed's unchanged polls, saved or not, to its status. It may run on any goroutine.
func (db *DB) decodeFeed(t *txn, stored storedFeed) (info model.FeedInfo, err error) {
	info.Feed, err = decode[model.Feed](t, stored.settings)
	if err == nil && stored.status != nil {
		info.Status, err = decode[model.FeedStatus](t, stored.status)
	}
	if stored.polled != nil {
		info.Status.LastPollAt = time.UnixMicro(part(stored.polled, 0)).UTC()
	}
	if p, found := db.unchanged.Get(info.ID); found {
		p.Apply(&info.Status)
	}
	return info, err
}

func (db *DB) feedInfo(t *txn, id int64) (model.FeedInfo, error) {
	settings, err := t.get(feeds, key(id))
	if settings == nil {
		return model.FeedInfo{}, cmp.Or(err, backend.NotFound("feed", id))
	}
	stored, err := t.storedFeed(key(id), settings)
	if err != nil {
		return model.FeedInfo{}, err
	}
	return db.decodeFeed(t, stored)
}

// Decoding the feeds is most of a large daemon's start, so other processors
// decode one batch while the one before is visited.
const (
	feedsPerBatch   = 512
	feedsPerDecoder = 128
)

// A feedInBatch is a feed on its way through [DB.EachFeed].
type feedInBatch struct {
	stored  storedFeed
	decoded model.FeedInfo
}

// EachFeed implements store.Database.
func (db *DB) EachFeed(visit func(model.FeedInfo)) error {
	defer db.readAhead(feeds, feedStatus, feedPolled).Wait()
	return db.inspect(func(t *txn) error {
		var read, decoded []feedInBatch
		visitDecoded := func() {
			for i := range decoded {
				visit(decoded[i].decoded)
			}
		}
		advance := func() error {
			err := db.decodeDuring(t, read, visitDecoded)
			read, decoded = decoded[:0], read
			return err
		}
		err := t.scan(within(feeds), func(k, v []byte) error {
			stored, err := t.storedFeed(k, v)
			read = append(read, feedInBatch{stored: stored})
			if err != nil || len(read) < feedsPerBatch {
				return err
			}
			return advance()
		})
		if err != nil {
			return err
		}
		if err := advance(); err != nil {
			return err
		}
		visitDecoded()
		return nil
	})
}

// readAhead walks buckets side by side, to bring their pages into memory. They lie
// all over the file, and one reader of a cold file would wait for each in turn.
func (db *DB) readAhead(buckets ...bucket) *sync.WaitGroup {
	var readers sync.WaitGroup
	for _, b := range buckets {
		readers.Go(func() {
			_ = db.inspect(func(t *txn) (err error) { // The real reader meets the same error.
				t.bbolt(func() { err = t.bucket(b).ForEach(func(_, _ []byte) error { return nil }) })
				return err
			})
		})
	}
	return &readers
}

// decodeDuring decodes a batch while work runs. No decoder outlasts it, even if work panics.
func (db *DB) decodeDuring(t *txn, batch []feedInBatch, work func()) (err error) {
	var decoders errgroup.Group
	defer func() { err = decoders.Wait() }()
	for share := range slices.Chunk(batch, feedsPerDecoder) {
		decoders.Go(func() error {
			g := guard{path: t.path}
			return g.run(func() (err error) {
				for i := 0; i < len(share) && err == nil; i++ {
					share[i].decoded, err = db.decodeFeed(t, share[i].stored)
				}
				return err
			})
		})
	}
	work()
	return nil
}

// Feed implements backend.Catalog.
func (t *txn) Feed(id int64) (model.Feed, error) { return loadByID[model.Feed](t, feeds, "feed", id) }

func (t *txn) listedFeed(id int64) (model.Feed, error) {
	return loadListed[model.Feed](t, feeds, key(id))
}

// FeedsOf implements backend.Catalog.
func (t *txn) FeedsOf(userID int64) ([]model.Feed, error) {
	return loadEach[model.Feed](t, within(feedList, userID), feeds)
}

// CountFeeds implements backend.Catalog.
func (t *txn) CountFeeds(userID int64) (int, error) {
	counts, err := t.countsOf(userID)
	return int(counts.Feeds + counts.RetiredFeeds), err
}

// FeedsLike implements backend.Catalog.
func (t *txn) FeedsLike(f model.Feed) ([]model.Feed, error) {
	return t.appendFeedsLike(nil, f, map[int64]bool{})
}

// appendFeedsLike appends the feeds with f's name or URL whose ids are not yet in seen, and adds them to it.
func (t *txn) appendFeedsLike(found []model.Feed, f model.Feed, seen map[int64]bool) ([]model.Feed, error) {
	for _, k := range uniqueKeys(rules.FeedIdentity(f)) {
		id, err := t.number(unique, k)
		if err != nil {
			return nil, err
		}
		if id == 0 || seen[id] {
			continue
		}
		seen[id] = true
		other, err := t.listedFeed(id)
		if err != nil {
			return nil, err
		}
		found = append(found, other)
	}
	return found, nil
}

// FeedsForFile implements backend.Catalog.
func (t *txn) FeedsForFile(listed []model.Feed) ([]model.Feed, error) {
	found, err := t.flaggedFeeds(flagFromFile)
	if err != nil {
		return nil, err
	}
	seen := map[int64]bool{}
	for _, f := range found {
		seen[f.ID] = true
	}
	for _, f := range listed {
		f.UserID = model.AdminID
		if found, err = t.appendFeedsLike(found, f, seen); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// SaveFeed implements backend.Catalog.
func (t *txn) SaveFeed(old, f model.Feed) (changed bool, err error) {
	if changed, err := t.putIfChanged(feeds, key(f.ID), t.encode(f)); !changed {
		return false, err
	}
	status, err := load[model.FeedStatus](t, feedStatus, key(f.ID))
	if err != nil {
		return false, err
	}
	if err := cmp.Or(t.unlistFeed(old), t.listFeed(f, status)); err != nil {
		return false, err
	}
	t.addToTotal(metaFeeds, rules.FeedsInTotal(f)-rules.FeedsInTotal(old))
	t.changed(model.TopicFeeds, f.ID)
	return true, t.moveIdentity(rules.FeedIdentity(old), rules.FeedIdentity(f))
}

// RemoveFeed implements backend.Catalog.
func (t *txn) RemoveFeed(f model.Feed) error {
	if err := t.unlistFeed(f); err != nil {
		return err
	}
	for _, b := range []bucket{feeds, feedStatus, feedPolled, memories} {
		t.delete(b, key(f.ID))
	}
	t.addToTotal(metaFeeds, -rules.FeedsInTotal(f))
	t.changed(model.TopicFeeds, f.ID)
	return cmp.Or(t.deleteAll(within(verdicts, f.ID)), t.dropIdentity(rules.FeedIdentity(f)))
}
