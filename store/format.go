package store

import (
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// A bucket is one table of the file. In keys, every number is eight bytes,
// big-endian, and every time is Unix microseconds. Records are JSON.
type bucket int

const (
	meta   bucket = iota // name → number
	users                // user → User
	keys                 // hash → Key
	claims               // kind, user, name or hash of URL → id

	feeds      // feed → Feed
	feedStatus // feed → FeedStatus
	feedPolled // feed → time of the last unchanged poll, if that came after the status
	feedList   // user, name, feed → flags and search text
	memories   // feed → the poller's memory of its entries
	verdicts   // feed, ring, running count → one poll's verdicts, in Snappy

	webhooks     // webhook → Webhook
	userWebhooks // user, webhook
	health       // webhook → Health
	removed      // webhook whose deliveries are still to be deleted

	events     // event → Event; see encodeEvent
	userEvents // user, event: items only
	feedEvents // feed, event

	deliveries // event, webhook → Delivery
	batched    // event, webhook → first event of the batch that holds it
	attempts   // event, webhook, number → Attempt
	byStatus   // webhook, status, event
	queue      // webhook, due time or zero, event: pending only
	tried      // webhook, time of the last attempt, event: pending only
	ended      // time, event, webhook
	announced  // webhook, link → announcement
	activity   // hour, user → Hour

	bucketCount
)

var bucketNames = [bucketCount]string{
	meta: "meta", users: "users", keys: "keys", claims: "claims",
	feeds: "feeds", feedStatus: "feed_status", feedPolled: "feed_polled", feedList: "feed_list",
	memories: "memories", verdicts: "verdicts",
	webhooks: "webhooks", userWebhooks: "user_webhooks", health: "health", removed: "removed",
	events: "events", userEvents: "user_events", feedEvents: "feed_events",
	deliveries: "deliveries", batched: "batched", attempts: "attempts", byStatus: "by_status",
	queue: "queue", tried: "tried", ended: "ended", announced: "announced", activity: "activity",
}

// appended marks the buckets whose keys mostly arrive in order, so that their
// pages can be filled rather than split in half.
var appended = [bucketCount]bool{
	feeds: true, events: true, userEvents: true, attempts: true, byStatus: true, ended: true,
}

// The counters in meta.
const (
	metaFormat   = "format"
	metaEvent    = "event"    // the last event number given out
	metaCursor   = "cursor"   // events up to it are fanned out
	metaSwept    = "swept"    // events up to it are kept only for their deliveries
	metaRevision = "revision" // counts changes to webhooks
)

// A migration turns a file of one format into the next.
type migration func(*txn) error

// migrations[i] upgrades format i+1. Append only: released files depend on the positions.
var migrations []migration

func latestFormat(steps []migration) int64 { return int64(len(steps)) + 1 }

func initialise(t *txn) error {
	for _, name := range bucketNames {
		if _, err := t.tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	t.setCounter(metaFormat, latestFormat(migrations))
	t.put(users, key(t.nextID(users)), encode(User{ID: AdminID, Name: "admin", CreatedAt: t.now}))
	return advanceEventCounter(t)
}

// advanceEventCounter skips the numbers that a lost or replaced database may
// have given out, so that a receiver never sees one id for two events.
func advanceEventCounter(t *txn) error {
	t.setCounter(metaEvent, max(t.counter(metaEvent), t.now.UnixMicro()))
	return nil
}

// migrate backs the file up, and then runs the steps that it lacks in one transaction.
func migrate(db *bolt.DB, version int64, steps []migration) error {
	if version == latestFormat(steps) {
		return nil
	}
	err := install(fmt.Sprintf("%s.format-%d", db.Path(), version), func(draft *os.File) error {
		return snapshot(db, draft)
	})
	if err != nil {
		return err
	}
	return transact(db, func(t *txn) error {
		for _, step := range steps[version-1:] {
			if err := step(t); err != nil {
				return err
			}
		}
		t.setCounter(metaFormat, latestFormat(steps))
		return nil
	})
}
