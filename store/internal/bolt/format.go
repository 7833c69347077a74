package bolt

import (
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A bucket is one table of the file. In keys, every number is eight bytes,
// big-endian, and every time is Unix microseconds. Package record encodes the
// records, and checksum.go says what follows each.
type bucket int

const (
	meta     bucket = iota // name → number
	users                  // user → User
	keys                   // hash → Key
	userList               // name, user
	keyList                // user, key → hash; each key also under the user zero
	unique                 // kind, user, name or hash of URL → id

	feeds      // feed → Feed
	feedStatus // feed → FeedStatus
	feedPolled // feed → time of the last unchanged poll, if that came after the status
	feedList   // user, name, feed → flags and search text
	memories   // feed → the poller's memory of its entries
	verdicts   // feed, ring, running count → one poll's verdicts

	webhooks     // webhook → Webhook
	userWebhooks // user, webhook
	health       // webhook → Health
	waiting      // webhook that has pending deliveries
	removed      // webhook whose deliveries are still to be deleted

	events     // event → Event; see record.EncodeEvent
	userEvents // user, event: items only
	feedEvents // feed, event

	deliveries // event, webhook → Delivery
	batched    // event, webhook → first event of the batch that holds it
	attempts   // event, webhook, number → Attempt
	byStatus   // webhook, status, event
	queue      // webhook, due time or zero, event: pending only
	tried      // webhook, time of the last attempt, event: pending only
	ended      // time, event, webhook
	announced  // webhook, link → rules.Announcement
	activity   // hour, user → Hour

	records // key → Record

	bucketCount
)

var bucketNames = [bucketCount]string{
	meta: "meta", users: "users", keys: "keys", unique: "claims",
	userList: "user_list", keyList: "key_list", waiting: "waiting",
	feeds: "feeds", feedStatus: "feed_status", feedPolled: "feed_polled", feedList: "feed_list",
	memories: "memories", verdicts: "verdicts",
	webhooks: "webhooks", userWebhooks: "user_webhooks", health: "health", removed: "removed",
	events: "events", userEvents: "user_events", feedEvents: "feed_events",
	deliveries: "deliveries", batched: "batched", attempts: "attempts", byStatus: "by_status",
	queue: "queue", tried: "tried", ended: "ended", announced: "announced", activity: "activity",
	records: "records",
}

// fill is how full a page is left when it splits. It is half, but for the
// buckets whose keys mostly arrive in order.
var fill = [bucketCount]float64{
	events: full, attempts: full, ended: full,
	feeds: mostlyFull, verdicts: mostlyFull, userEvents: mostlyFull, feedEvents: mostlyFull, deliveries: mostlyFull, byStatus: mostlyFull,
}

const (
	full       = 1.0
	mostlyFull = 0.9 // leaves room for records that grow or come late
)

// The counters in meta.
const (
	metaFormat   = "format"
	metaUsers    = "users"
	metaFeeds    = "feeds"    // those that are not retired
	metaEvent    = "event"    // the last event number given out
	metaCursor   = "cursor"   // events up to it are fanned out
	metaSwept    = "swept"    // events up to it are kept only for their deliveries
	metaRevision = "revision" // counts changes to webhooks
	metaRestored = "restored" // events up to it came from a backup
	metaDeferred = "deferred" // followed by a user; see deferredKey
)

// latestFormat is the format that this package writes. See upgrade.go for the older one.
const latestFormat = 2

// format returns the number of the file's format. In every format it is the
// first eight bytes of its value, so that any release can refuse a newer file.
func (t *txn) format() int64 { return part(t.bucket(meta).Get([]byte(metaFormat)), 0) }

func createBuckets(t *txn) error {
	for _, name := range bucketNames {
		if _, err := t.tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	t.setCounter(metaFormat, latestFormat)
	return nil
}

func initialise(t *txn) error {
	if err := createBuckets(t); err != nil {
		return err
	}
	t.saveUser(model.User{}, model.User{ID: t.nextID(users), Name: "admin", CreatedAt: t.now})
	return advanceEventCounter(t)
}

func advanceEventCounter(t *txn) error {
	t.setCounter(metaRestored, t.counter(metaEvent))
	t.setCounter(metaEvent, rules.SafeEventCounter(t.counter(metaEvent), t.now))
	return nil
}
