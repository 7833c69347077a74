package bolt

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// A bucket is one table of the file. In keys, every number is eight bytes,
// big-endian, and every time is Unix microseconds. Package record encodes the
// records, and a checksum follows each; see withChecksum.
type bucket int

const (
	meta     bucket = iota // name → number
	users                  // user → User
	keys                   // hash → Key
	userList               // name, user
	keyList                // user, key → hash; each key also under the user zero
	unique                 // kind, field, user, name or hash of URL → id

	feeds      // feed → Feed
	feedStatus // feed → FeedStatus
	feedPolled // feed → time of the last unchanged poll, if that came after the status
	feedList   // user, name, feed → flags and search text
	memories   // feed → the poller's memory of its entries
	verdicts   // feed, ring, verdicts in the ring so far → one poll's verdicts

	webhooks     // webhook → Webhook
	userWebhooks // user, webhook
	health       // webhook → Health
	waiting      // webhook that has pending deliveries
	removed      // webhook whose deliveries are still to be deleted

	events     // event → Event; see record.EncodeEvent
	userEvents // user, event → markUnlisted, markNoItem, or nothing
	feedEvents // feed, event → EntryID, or nothing
	accounts   // user → the numbers of a rules.Account
	backlogs   // user who has events that await fan-out

	deliveries // event, webhook → Delivery
	batched    // event, webhook → first event of the batch that holds it
	attempts   // event, webhook, number → Attempt
	byStatus   // webhook, status, event
	queue      // webhook, rules.Due, event: pending only
	tried      // webhook, time of the last attempt, event: pending only
	ended      // time, event, webhook
	announced  // webhook, link → dedupe.Announcement
	activity   // hour, user → Hour

	records // key → Record

	webhookList // user, mark, place → webhook
	userCounts  // user → rules.UserCounts
	userLog     // user, status, event, webhook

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
	records: "records", accounts: "accounts", backlogs: "backlogs",
	webhookList: "webhook_list", userCounts: "user_counts", userLog: "user_log",
}

// addedIn is the format that added a bucket, unless the first had it.
var addedIn = [bucketCount]int64{
	userList: 2, keyList: 2, waiting: 2, records: 2,
	accounts: 3, backlogs: 3, webhookList: 3, userCounts: 3, userLog: 3,
}

// fill is how full a page is left when it splits. It is half, but for the
// buckets whose keys mostly arrive in order.
var fill = [bucketCount]float64{
	events: full, attempts: full, ended: full,
	feeds: mostlyFull, verdicts: mostlyFull, userEvents: mostlyFull, feedEvents: mostlyFull, deliveries: mostlyFull, byStatus: mostlyFull,
	userLog: mostlyFull,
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
	metaCursor   = "cursor"   // see rules.Marks
	metaSwept    = "swept"    // events up to it are past the retention
	metaRevision = "revision" // counts changes to webhooks
	metaRestored = "restored" // events up to it came from a backup
)

// latestFormat is the format that this package writes. See upgrade.go for the older ones.
const latestFormat = 3

const numberSize = 8

// How many numbers a key has at least, and how many bytes a value. [txn.verify]
// holds every record to these, so that [part] cannot fail on one.
var (
	keyNumbers = [bucketCount]int{
		users: 1, userList: 1, keyList: 2, feeds: 1, feedList: 2, verdicts: 3,
		webhooks: 1, userWebhooks: 2, waiting: 1, removed: 1, events: 1, userEvents: 2, feedEvents: 2,
		deliveries: 2, attempts: 3, byStatus: 3, queue: 3, tried: 3, ended: 3, announced: 2, activity: 2,
		accounts: 1, backlogs: 1, webhookList: 1, userCounts: 1, userLog: 4,
	}
	valueBytes = [bucketCount]int{
		meta: numberSize, unique: numberSize, feedPolled: numberSize, batched: numberSize, feedList: 1,
		accounts: 6 * numberSize, webhookList: numberSize,
	}
)

// key packs numbers so that keys sort as the numbers do.
func key(parts ...int64) []byte {
	k := make([]byte, 0, numberSize*len(parts))
	for _, p := range parts {
		k = binary.BigEndian.AppendUint64(k, uint64(p))
	}
	return k
}

// part returns the i-th number of a key or value.
func part(k []byte, i int) int64 { return int64(binary.BigEndian.Uint64(k[numberSize*i:])) }

func lastPart(k []byte) int64 { return part(k[len(k)-numberSize:], 0) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(k, v []byte) uint32 {
	return crc32.Update(crc32.Checksum(k, castagnoli), castagnoli, v)
}

// withChecksum returns what is stored for v under k: v and a CRC-32C of both.
// bbolt checks only its first two pages, so without it a flipped bit would be
// believed, and a feed's memory that no longer matches announces old posts.
func withChecksum(k, v []byte) []byte {
	stored := make([]byte, 0, len(v)+crc32.Size)
	stored = append(stored, v...)
	return binary.BigEndian.AppendUint32(stored, checksum(k, v))
}

// verify undoes withChecksum, or finds damage.
func (t *txn) verify(b bucket, k, stored []byte) ([]byte, error) {
	if t.format1 {
		return stored, nil
	}
	size := len(stored) - crc32.Size
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(k, stored[:size]) {
		return nil, t.damagedf("a record in %s does not match its checksum", bucketNames[b])
	}
	if len(k) < numberSize*keyNumbers[b] || size < valueBytes[b] {
		return nil, t.damagedf("a record in %s is cut short", bucketNames[b])
	}
	return stored[:size:size], nil
}

func (t *txn) hasBucket(b bucket) (exists bool) {
	t.bbolt(func() { exists = t.tx.Bucket([]byte(bucketNames[b])) != nil })
	return exists
}

// format returns the number of the file's format. In every format it is the
// first eight bytes of its value, so that any release can refuse a newer file.
func (t *txn) format() (int64, error) {
	var stored []byte
	t.bbolt(func() { stored = t.bucket(meta).Get([]byte(metaFormat)) })
	if len(stored) < numberSize {
		return 0, t.damagedf("the number of its format is cut short")
	}
	version := part(stored, 0)
	if version > latestFormat || version == 1 && len(stored) == numberSize {
		return version, nil
	}
	return t.counter(metaFormat) // Its checksum keeps a damaged number from passing for an older format.
}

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
	id, err := t.NewID(rules.KindUser)
	if err != nil {
		return err
	}
	if err := t.SaveUser(model.User{}, model.User{ID: id, Name: "admin", CreatedAt: t.now}); err != nil {
		return err
	}
	return advanceEventCounter(t)
}

func advanceEventCounter(t *txn) error {
	last, err := t.LastEvent()
	if err != nil {
		return err
	}
	t.setCounter(metaRestored, last)
	t.setCounter(metaEvent, rules.SafeEventCounter(last, t.now))
	return nil
}
