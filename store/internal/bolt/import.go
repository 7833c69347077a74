package bolt

import (
	"errors"
	"fmt"
	"io"
	"os"

	"go.etcd.io/bbolt"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

// WriteBackup writes to w a backup that holds the exported items. It builds it in dir.
func WriteBackup(dir string, export backend.Exporter, w io.Writer) error {
	spool, err := os.CreateTemp(dir, "backup-")
	if err != nil {
		return err
	}
	defer spool.Close()
	file, err := bbolt.Open(spool.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	// Without a name, the copy and its secrets end with the process.
	if err := errors.Join(err, os.Remove(spool.Name())); err != nil {
		return err
	}
	defer file.Close()
	if err := transact(file, createBuckets); err != nil {
		return err
	}
	err = backend.InGroups(export, func(items []backend.Item) error {
		err := transact(file, func(t *txn) error {
			for _, item := range items {
				t.putItem(item)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("cannot copy the database, which needs its size in free space in %s: %w", dir, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return inspect(file, func(t *txn) error {
		_, err := io.CopyN(w, spool, t.tx.Size())
		return err
	})
}

// ReadBackup calls use with the items of a backup of any format, as [Restore]
// would leave them. It works on a copy in dir.
func ReadBackup(dir, backup string, use func(backend.Exporter) error) error {
	scratch, err := os.MkdirTemp(dir, "restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if _, err := Restore(scratch, backup); err != nil {
		return err
	}
	db, err := Open(Options{Dir: scratch})
	if err != nil {
		return err
	}
	defer db.Close()
	// The file is open, and needs no name that a kill would leave behind.
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	return use(db.Export)
}

// putItem writes an item that the file does not have yet.
func (t *txn) putItem(item backend.Item) {
	switch v := item.(type) {
	case model.User:
		t.saveUser(model.User{}, v)
	case model.Key:
		t.addKey(v)
	case backend.StoredFeed:
		t.put(feedStatus, key(v.ID), encode(v.Status))
		t.saveFeed(model.Feed{}, v.Feed)
		if v.Entries != nil {
			t.put(memories, key(v.ID), v.Entries)
		}
	case backend.VerdictBatch:
		t.put(verdicts, key(v.FeedID, v.Ring, v.Total), record.EncodeVerdicts(v.Verdicts))
	case model.Event:
		t.putEvent(v)
	case backend.Deferral:
		t.put(meta, deferredKey(v.UserID), key(v.First))
	case model.Delivery:
		t.put(deliveries, deliveryKey(v.ID), encode(v))
		t.reindex(model.Delivery{}, v)
		t.putBatch(v)
	case backend.LoggedAttempt:
		t.put(attempts, key(v.ID.Event, v.ID.Webhook, int64(v.Number)), encode(v.Attempt))
	case backend.AnnouncedLink:
		t.put(announced, linkKey(v.Link), encode(v.Announcement))
	case backend.UserHour:
		t.put(activity, key(micros(v.Start), v.UserID), encode(v.Hour))
	case backend.NamedRecord:
		t.put(records, []byte(v.Key), encode(v.Record))
	case backend.RemovedWebhook:
		t.put(removed, key(int64(v)), nil)
	case model.WebhookInfo:
		t.saveWebhook(model.Webhook{}, v.Webhook)
		*t.health(v.ID) = v.Health
	case backend.Counters:
		delete(t.counters.totals, metaRevision) // which the webhooks above have added to
		counters, sequences := countersOf(&v)
		for name, value := range counters {
			t.setCounter(name, *value)
		}
		for b, value := range sequences {
			must(t.bucket(b).SetSequence(uint64(*value)))
		}
	default:
		panic(fmt.Sprintf("an item of type %T", item))
	}
}
