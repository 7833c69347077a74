package bolt

import (
	"errors"
	"fmt"
	"os"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

// Format 1 has the keys of format 2. Its values have no checksums, five kinds
// of them are encoded differently, and it lacks what addFormat2Indexes adds.

var format1Records = [bucketCount]func(old []byte) ([]byte, error){
	feedStatus: record.UpgradeJSON[model.FeedStatus],
	verdicts:   record.UpgradeVerdicts,
	events:     record.UpgradeEvent,
	deliveries: record.UpgradeJSON[model.Delivery],
	attempts:   record.UpgradeJSON[model.Attempt],
}

var addedInFormat2 = [bucketCount]bool{userList: true, keyList: true, waiting: true, records: true}

// copyBytes is about how much one transaction of a conversion holds in memory.
const copyBytes = 4 << 20

// convertFormat1 fills draft with all that old holds, in today's format. The caller syncs it.
func convertFormat1(old *bbolt.DB, draft *os.File) error {
	options := &bbolt.Options{NoSync: true, NoGrowSync: true, InitialMmapSize: mapSize}
	target, err := bbolt.Open(draft.Name(), 0o600, options)
	if err != nil {
		return err
	}
	err = inspect(old, func(source *txn) error {
		must(transact(target, createBuckets))
		for b := range bucketCount {
			if !addedInFormat2[b] {
				convertBucket(source.bucket(b), target, b)
			}
		}
		return transact(target, addFormat2Indexes)
	})
	return errors.Join(err, target.Close())
}

func convertBucket(from *bbolt.Bucket, target *bbolt.DB, b bucket) {
	cursor := from.Cursor()
	k, v := cursor.First()
	for more := true; more; more = k != nil {
		must(transact(target, func(t *txn) error {
			t.bucket(b).FillPercent = max(fill[b], mostlyFull)
			for size := 0; k != nil && size < copyBytes; k, v = cursor.Next() {
				// An unreadable record becomes an empty one. It stays unreadable, and keeps no other from its use.
				converted, _ := convertRecord(b, v)
				t.put(b, k, converted)
				size += len(k) + len(v)
			}
			t.writes++
			return t.bucket(b).SetSequence(from.Sequence())
		}))
	}
}

func convertRecord(b bucket, old []byte) ([]byte, error) {
	if format1Records[b] == nil {
		return old, nil
	}
	return format1Records[b](old)
}

// addFormat2Indexes adds the indexes and totals that spare a request from reading every user's records.
func addFormat2Indexes(t *txn) error {
	t.setCounter(metaFormat, latestFormat)
	t.inKeyOrder(func() {
		for _, u := range loadAll[model.User](t, users) {
			t.put(userList, userListKey(u), nil)
			t.addToTotal(metaUsers, 1)
		}
		for _, k := range loadAll[model.Key](t, keys) {
			t.listKey(k)
		}
	})
	t.addToTotal(metaFeeds, int64(t.countFeeds(0).Total))
	for _, id := range t.webhookIDs(0) {
		t.markWaiting(id, t.oldestPending(id) != nil)
	}
	return nil
}

// checkFormat1 reads every record. How they refer to each other is checked once they are converted.
func (t *txn) checkFormat1() error {
	for b := range bucketCount {
		if addedInFormat2[b] {
			continue
		}
		err := t.bucket(b).ForEach(func(_, v []byte) error {
			converted, err := convertRecord(b, v)
			if err != nil || !isReadable(b, converted) {
				return fmt.Errorf("a record in %s is unreadable", bucketNames[b])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
