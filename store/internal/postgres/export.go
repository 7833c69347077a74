package postgres

import (
	"context"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

// Export implements backend.Backend.
func (db *DB) Export(put func(backend.Item) error) error {
	return db.session(context.Background(), func(t *txn) error {
		t.timeout = 0
		t.exec(beginSnapshot)
		t.exec(`SET LOCAL idle_in_transaction_session_timeout = '10min'`) // It holds up no writer.
		for _, table := range t.exports() {
			for scan := range t.query(table.sql) {
				must(put(table.item(scan)))
			}
		}
		for _, w := range t.webhookInfos(`true ORDER BY id`) {
			must(put(w))
		}
		var c backend.Counters
		for name, value := range countersOf(&c) {
			*value = t.counter(name)
		}
		return put(c)
	})
}

func countersOf(c *backend.Counters) map[string]*int64 {
	return map[string]*int64{
		counterEvent: &c.Event, counterCursor: &c.Cursor, counterSwept: &c.Swept, counterRevision: &c.Revision, counterRestored: &c.Restored,
		counterUser: &c.User, counterKey: &c.Key, counterFeed: &c.Feed, counterWebhook: &c.Webhook,
	}
}

// An export is a query whose rows are items.
type export struct {
	sql  string
	item func(row) backend.Item
}

// recordOf reads a row that ends with a record, and the columns before it into keys.
func recordOf(scan row, keys ...any) (data []byte) {
	scan(append(keys, &data)...)
	return data
}

func (t *txn) exports() []export {
	return []export{
		{`SELECT record FROM users ORDER BY id`, func(scan row) backend.Item { return decode[model.User](recordOf(scan)) }},
		{`SELECT record FROM keys ORDER BY id`, func(scan row) backend.Item { return decode[model.Key](recordOf(scan)) }},
		{`SELECT ` + feedColumns + `, entries FROM ` + feedTables + ` LEFT JOIN memories ON memories.feed = id ORDER BY id`, func(scan row) backend.Item {
			var f backend.StoredFeed
			f.FeedInfo = t.scanFeed(scan, &f.Entries)
			return f
		}},
		{`SELECT * FROM verdicts ORDER BY feed, ring, total`, func(scan row) backend.Item {
			var b backend.VerdictBatch
			b.Verdicts = intact(record.DecodeVerdicts(recordOf(scan, &b.FeedID, &b.Ring, &b.Total)))
			return b
		}},
		{`SELECT record FROM events ORDER BY number`, func(scan row) backend.Item { return intact(record.DecodeEvent(recordOf(scan))) }},
		{`SELECT * FROM deferred ORDER BY user_id`, func(scan row) backend.Item {
			var d backend.Deferral
			scan(&d.UserID, &d.First)
			return d
		}},
		{`SELECT event, webhook, record FROM deliveries ORDER BY event, webhook`, func(scan row) backend.Item { return scanDelivery(scan) }},
		{`SELECT event, webhook, record FROM attempts ORDER BY event, webhook, number`, func(scan row) backend.Item {
			var a backend.LoggedAttempt
			a.Attempt = decode[model.Attempt](recordOf(scan, &a.ID.Event, &a.ID.Webhook))
			return a
		}},
		{`SELECT * FROM announced ORDER BY webhook, link`, func(scan row) backend.Item {
			link, a := scanAnnouncement(scan)
			return backend.AnnouncedLink{Link: link, Announcement: a}
		}},
		{`SELECT * FROM activity ORDER BY hour, user_id`, func(scan row) backend.Item { return scanHour(scan) }},
		{`SELECT key, record FROM records ORDER BY key`, func(scan row) backend.Item {
			var key []byte
			r := decode[model.Record](recordOf(scan, &key))
			return backend.NamedRecord{Key: string(key), Record: r}
		}},
		{`SELECT webhook FROM removed ORDER BY webhook`, func(scan row) backend.Item {
			var id int64
			scan(&id)
			return backend.RemovedWebhook(id)
		}},
	}
}
