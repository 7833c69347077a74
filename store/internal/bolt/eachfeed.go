package bolt

import (
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/store/model"
)

// Decoding the feeds is most of a large daemon's start, so other processors
// decode one batch while the one before is visited.
const (
	feedsPerBatch   = 512
	feedsPerDecoder = 128
)

// A storedFeed is a feed's values, which are valid until their transaction ends.
type storedFeed struct {
	settings, status, polled []byte
	decoded                  model.FeedInfo
}

// EachFeed implements store.Store.EachFeed.
func (db *DB) EachFeed(visit func(model.FeedInfo)) error {
	defer db.readAhead(feeds, feedStatus, feedPolled).Wait()
	return db.inspect(func(t *txn) error {
		var read, decoded []storedFeed
		advance := func() {
			db.decodeDuring(read, func() {
				for i := range decoded {
					visit(decoded[i].decoded)
				}
			})
			read, decoded = decoded[:0], read
		}
		for k, v := range t.scan(feeds, nil, nil) {
			read = append(read, storedFeed{settings: v, status: t.get(feedStatus, k), polled: t.get(feedPolled, k)})
			if len(read) == feedsPerBatch {
				advance()
			}
		}
		advance() // decodes the last batch
		advance() // visits it
		return nil
	})
}

// readAhead walks buckets side by side, to bring their pages into memory. They lie
// all over the file, and one reader of a cold file would wait for each in turn.
func (db *DB) readAhead(buckets ...bucket) *sync.WaitGroup {
	var readers sync.WaitGroup
	for _, b := range buckets {
		readers.Go(func() {
			_ = db.inspect(func(t *txn) error { // The real reader meets the same error.
				return t.bucket(b).ForEach(func(_, _ []byte) error { return nil })
			})
		})
	}
	return &readers
}

// decodeDuring decodes a batch while work runs. No decoder outlasts it, even if work panics.
func (db *DB) decodeDuring(batch []storedFeed, work func()) {
	var decoders errgroup.Group
	defer func() { must(decoders.Wait()) }()
	for share := range slices.Chunk(batch, feedsPerDecoder) {
		decoders.Go(func() error {
			return catchPanic(db.file.Path(), func() error {
				for i := range share {
					share[i].decoded = db.decodeFeed(&share[i])
				}
				return nil
			})
		})
	}
	work()
}

func (db *DB) decodeFeed(stored *storedFeed) model.FeedInfo {
	info := model.FeedInfo{Feed: decode[model.Feed](stored.settings)}
	if stored.status != nil {
		info.Status = decode[model.FeedStatus](stored.status)
	}
	info.Status = db.withUnchanged(info.ID, info.Status, stored.polled)
	return info
}
