package bolt

import (
	"bytes"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Export implements backend.Backend.
func (db *DB) Export(put func(backend.Item) error) error {
	return db.inspect(func(t *txn) error {
		for _, table := range db.exports(t) {
			for k, v := range t.scan(table.bucket, table.prefix, nil) {
				must(put(table.item(k, v)))
			}
		}
		var c backend.Counters
		counters, sequences := countersOf(&c)
		for name, value := range counters {
			*value = t.counter(name)
		}
		for b, value := range sequences {
			*value = int64(t.bucket(b).Sequence())
		}
		return put(c)
	})
}

func countersOf(c *backend.Counters) (counters map[string]*int64, sequences map[bucket]*int64) {
	return map[string]*int64{metaEvent: &c.Event, metaCursor: &c.Cursor, metaSwept: &c.Swept, metaRevision: &c.Revision, metaRestored: &c.Restored},
		map[bucket]*int64{users: &c.User, keys: &c.Key, feeds: &c.Feed, webhooks: &c.Webhook}
}

// An export is the keys of a bucket whose records are items.
type export struct {
	bucket bucket
	prefix []byte
	item   func(k, v []byte) backend.Item
}

func (db *DB) exports(t *txn) []export {
	deliveryID := func(k []byte) model.DeliveryID { return model.DeliveryID{Event: part(k, 0), Webhook: part(k, 1)} }
	return []export{
		{users, nil, func(_, v []byte) backend.Item { return decode[model.User](v) }},
		{keys, nil, func(_, v []byte) backend.Item { return decode[model.Key](v) }},
		{feeds, nil, func(k, _ []byte) backend.Item {
			return backend.StoredFeed{FeedInfo: intact(db.feedInfo(t, part(k, 0))), Entries: bytes.Clone(t.get(memories, k))}
		}},
		{verdicts, nil, func(k, v []byte) backend.Item {
			return backend.VerdictBatch{FeedID: part(k, 0), Ring: part(k, 1), Total: part(k, 2), Verdicts: intact(record.DecodeVerdicts(v))}
		}},
		{events, nil, func(_, v []byte) backend.Item { return decodeEvent(v) }},
		{meta, []byte(metaDeferred), func(k, v []byte) backend.Item {
			return backend.Deferral{UserID: part(k[len(metaDeferred):], 0), First: part(v, 0)}
		}},
		{deliveries, nil, func(k, _ []byte) backend.Item { return intact(t.delivery(deliveryID(k))) }},
		{attempts, nil, func(k, v []byte) backend.Item {
			return backend.LoggedAttempt{ID: deliveryID(k), Attempt: decode[model.Attempt](v)}
		}},
		{announced, nil, func(k, v []byte) backend.Item {
			link := rules.Link{Webhook: part(k, 0), Key: uint64(part(k, 1))}
			return backend.AnnouncedLink{Link: link, Announcement: decode[rules.Announcement](v)}
		}},
		{activity, nil, func(k, v []byte) backend.Item {
			hour := decode[model.Hour](v)
			hour.Start = time.UnixMicro(part(k, 0)).UTC()
			return backend.UserHour{UserID: part(k, 1), Hour: hour}
		}},
		{records, nil, func(k, v []byte) backend.Item {
			return backend.NamedRecord{Key: string(k), Record: decode[model.Record](v)}
		}},
		{removed, nil, func(k, _ []byte) backend.Item { return backend.RemovedWebhook(part(k, 0)) }},
		{webhooks, nil, func(k, v []byte) backend.Item {
			return model.WebhookInfo{Webhook: decode[model.Webhook](v), Health: *t.health(part(k, 0))}
		}},
	}
}
