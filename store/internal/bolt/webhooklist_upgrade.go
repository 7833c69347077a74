package bolt

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/model"
)

// listedPerCommit bounds the memory that [addLists] takes.
const listedPerCommit = 20_000

// addLists fills webhookList, userCounts and userLog, which formats 1 and 2 lack. The caller syncs
// the file. What is unreadable is left out, so it stays unreadable but does not stop the upgrade.
func addLists(path string) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, InitialMmapSize: mapSize})
	if err != nil {
		return err
	}
	listWebhook := func(t *txn, k []byte) {
		if w, err := t.listedWebhookInfo(k, nil); err == nil {
			t.relist(model.WebhookInfo{}, w)
		}
	}
	logDelivery := func(t *txn, k []byte) {
		if logged, err := t.logKeyOf(k); err == nil {
			t.put(userLog, logged, nil)
		}
	}
	countFeed := func(t *txn, k []byte) {
		if entry, err := t.get(feedList, k); err == nil {
			t.counters.users.Add(part(k, 0), countsOfEntry(entry), 1)
		}
	}
	return errors.Join(putForEach(db, feedList, countFeed), putForEach(db, webhooks, listWebhook), putForEach(db, byStatus, logDelivery), db.Close())
}

// logKeyOf returns a delivery's key in userLog for the one in byStatus.
func (t *txn) logKeyOf(k []byte) ([]byte, error) {
	id := indexedID(k)
	owner, err := t.ownerOf(id)
	return key(owner, part(k, 1), id.Event, id.Webhook), err
}

// putForEach calls put with each key of a bucket, in several commits. It does not look at the values.
func putForEach(db *bbolt.DB, b bucket, put func(t *txn, k []byte)) error {
	var next []byte
	for done := false; !done; {
		err := transact(db, func(t *txn) error {
			var chunk [][]byte
			t.bbolt(func() {
				c := t.bucket(b).Cursor()
				k, _ := c.Seek(next)
				for ; k != nil && len(chunk) < listedPerCommit; k, _ = c.Next() {
					chunk = append(chunk, k)
				}
				next, done = bytes.Clone(k), k == nil
			})
			return t.InBulk(func() error {
				for _, k := range chunk {
					if len(k) >= numberSize*keyNumbers[b] {
						put(t, k)
					}
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
