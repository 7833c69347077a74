package bolt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// upgrade replaces a file of an older format, which it keeps under another
// name. It never writes to the old file, and one rename puts the new one in
// place. So after a kill at any point, the name has the old file or the whole new one.
func upgrade(old *bbolt.DB, version int64) error {
	path := old.Path()
	needed, err := roomToUpgrade(old, version)
	if err != nil {
		return err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(path), &disk); err != nil {
		return err
	}
	err = checkRoom(needed, disk.Bavail*uint64(disk.Bsize))
	if err == nil {
		err = install(path, func(draft *os.File) error {
			if err := convert(old, version, draft); err != nil {
				return err
			}
			return keep(old, fmt.Sprintf("%s.format-%d", path, version))
		})
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("it needs up to %s free in %s; make room there, and start again: %w", humanize.Bytes(needed), filepath.Dir(path), err)
	}
	return err
}

// convert fills draft with all that old holds, in the latest format. The caller syncs it.
func convert(old *bbolt.DB, version int64, draft *os.File) error {
	toFormat2 := func() error { return snapshot(old, draft) }
	if version == 1 {
		toFormat2 = func() error { return convertFormat1(old, draft) }
	}
	if err := toFormat2(); err != nil {
		return err
	}
	// Format 3 reads every record of format 2. It adds accounts, lists, and fields that older releases would misread.
	if err := edit(draft.Name(), addAccounts); err != nil {
		return err
	}
	return addLists(draft.Name())
}

// Format 2 fans out all users' events up to one cursor. For a user whose entries it
// has set aside, meta has the number of the first under this name and the user's id.
const metaDeferred = "deferred"

func deferredKey(userID int64) []byte { return append([]byte(metaDeferred), key(userID)...) }

// addAccounts gives each user an account that stands where fan-out stood for them.
func addAccounts(t *txn) error {
	t.setCounter(metaFormat, latestFormat)
	for b, name := range bucketNames {
		if addedIn[b] != latestFormat {
			continue
		}
		if _, err := t.tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	cursor, err := t.counter(metaCursor)
	if err != nil {
		return err
	}
	var counted map[int64]rules.Account
	err = t.InBulk(func() error {
		counted = t.countAccounts(func(e record.EventHead) {
			if !t.has(userEvents, key(e.UserID, e.Number)) {
				t.put(userEvents, key(e.UserID, e.Number), markNoItem)
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	for userID, a := range counted {
		firstDeferred, err := t.number(meta, deferredKey(userID))
		if err != nil {
			return err
		}
		a.Routed = cmp.Or(firstDeferred, cursor+1) - 1
		t.ChangeAccount(userID, a)
	}
	return t.deleteAll(span{bucket: meta, prefix: []byte(metaDeferred)})
}

// roomToUpgrade is the most that an upgrade needs. Format 2 is copied whole. Format 1 needs its
// pages in use, a fifth more for checksums, and the pages that the copy's transactions free.
// The lists of format 3 add up to a third.
func roomToUpgrade(old *bbolt.DB, version int64) (uint64, error) {
	var used int64
	err := callBbolt(old.Path(), func() error {
		return old.View(func(tx *bbolt.Tx) error {
			if version > 1 {
				used = tx.Size()
				return nil
			}
			return tx.ForEach(func(_ []byte, b *bbolt.Bucket) error {
				stats := b.Stats()
				used += int64(stats.BranchAlloc+stats.LeafAlloc) * 6 / 5
				return nil
			})
		})
	})
	return uint64(used)*4/3 + 4*copyBytes, err
}

// checkRoom refuses an upgrade before it can fill the disk.
func checkRoom(needed, free uint64) error {
	if free < needed {
		return fmt.Errorf("%w (%s is free)", syscall.ENOSPC, humanize.Bytes(free))
	}
	return nil
}

// keep gives the old file a second name, which takes no room.
func keep(old *bbolt.DB, name string) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if os.Link(old.Path(), name) == nil {
		return nil
	}
	// Some network file systems have no hard links.
	return install(name, func(draft *os.File) error { return snapshot(old, draft) })
}

// Format 1 has the keys of format 2. Its values have no checksums, five kinds
// of them are encoded differently, and it lacks what addFormat2Indexes adds.

var format1Records = [bucketCount]func(old []byte) ([]byte, error){
	feedStatus: record.UpgradeJSON[model.FeedStatus],
	verdicts:   record.UpgradeVerdicts,
	events:     record.UpgradeEvent,
	deliveries: record.UpgradeJSON[model.Delivery],
	attempts:   record.UpgradeJSON[model.Attempt],
}

// copyBytes is about how much one transaction of a conversion holds in memory.
const copyBytes = 4 << 20

// convertFormat1 fills draft with the records of format 2.
func convertFormat1(old *bbolt.DB, draft *os.File) error {
	options := &bbolt.Options{NoSync: true, NoGrowSync: true, InitialMmapSize: mapSize}
	target, err := bbolt.Open(draft.Name(), 0o600, options)
	if err != nil {
		return err
	}
	err = inspect(old, func(source *txn) error {
		source.format1 = true
		if err := transact(target, createBuckets); err != nil {
			return err
		}
		for b := range bucketCount {
			if addedIn[b] > 1 {
				continue
			}
			if err := convertBucket(source, target, b); err != nil {
				return err
			}
		}
		return transact(target, addFormat2Indexes)
	})
	return errors.Join(err, target.Close())
}

func convertBucket(source *txn, target *bbolt.DB, b bucket) error {
	var chunk []heldPut
	size := 0
	save := func(t *txn) error {
		t.setSequence(b, source.sequence(b))
		t.bucket(b).FillPercent = max(fill[b], mostlyFull)
		for _, r := range chunk {
			t.put(b, r.key, r.value)
		}
		chunk, size = nil, 0
		return t.err
	}
	err := source.scan(within(b), func(k, v []byte) error {
		// An unreadable record becomes an empty one, so it stays unreadable but does not stop the upgrade.
		converted, _ := convertRecord(b, v)
		chunk = append(chunk, heldPut{b, k, converted})
		size += len(k) + len(v)
		if size < copyBytes {
			return nil
		}
		return transact(target, save)
	})
	if err != nil {
		return err
	}
	return transact(target, save)
}

func convertRecord(b bucket, old []byte) ([]byte, error) {
	if format1Records[b] == nil {
		return old, nil
	}
	return format1Records[b](old)
}

// addFormat2Indexes adds the indexes and totals that spare a request from reading every user's records.
func addFormat2Indexes(t *txn) error {
	allUsers, usersErr := loadAll[model.User](t, within(users))
	allKeys, keysErr := loadAll[model.Key](t, within(keys))
	feedCounts, feedsErr := t.feedCounts(0)
	webhookIDs, webhooksErr := t.ids(within(webhooks))
	if err := cmp.Or(usersErr, keysErr, feedsErr, webhooksErr); err != nil {
		return err
	}
	t.addToTotal(metaUsers, int64(len(allUsers)))
	t.addToTotal(metaFeeds, int64(feedCounts.Total))
	for _, id := range webhookIDs {
		t.markWaiting(id, t.has(byStatus, withStatus(id, model.Pending).prefix))
	}
	return t.InBulk(func() error {
		for _, u := range allUsers {
			t.put(userList, userListKey(u), nil)
		}
		for _, k := range allKeys {
			t.listKey(k)
		}
		return nil
	})
}

// checkFormat1 reads every record. How they refer to each other is checked once they are converted.
func (t *txn) checkFormat1() error {
	t.format1 = true
	for b := range bucketCount {
		if addedIn[b] > 1 {
			continue
		}
		err := t.scan(within(b), func(_, v []byte) error {
			converted, err := convertRecord(b, v)
			if err != nil || !isReadable(b, converted) {
				return t.damagedf("a record in %s is unreadable", bucketNames[b])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
