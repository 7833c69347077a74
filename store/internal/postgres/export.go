package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// Export is a step of package store.
func (db *DB) Export(put func(backend.Item) error) error {
	return db.session(context.Background(), func(t *txn) error {
		t.timeout = 0
		t.exec(beginSnapshot)
		t.exec(`SET LOCAL idle_in_transaction_session_timeout = '10min'`) // It holds up no writer.
		for _, e := range db.exports() {
			err := t.query(func(row pgx.Row) error {
				item, err := e.scan(row)
				if err != nil {
					return err
				}
				return put(item)
			}, e.sql)
			if err != nil {
				return err
			}
		}
		var c backend.Counters
		for name, value := range countersOf(&c) {
			t.prefetch(into(value), `SELECT value FROM counters WHERE name = $1`, name)
		}
		if err := t.flush(); err != nil {
			return err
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
	scan func(pgx.Row) (backend.Item, error)
}

func exportOf[T any](sql string, scan func(pgx.Row) (T, error)) export {
	return export{sql, func(row pgx.Row) (backend.Item, error) { return scan(row) }}
}

func (db *DB) exports() []export {
	return []export{
		exportOf(`SELECT record FROM users ORDER BY id`, scanRecord[model.User]),
		exportOf(`SELECT record FROM keys ORDER BY id`, scanRecord[model.Key]),
		exportOf(`SELECT `+feedColumns+`, entries FROM `+feedTables+` LEFT JOIN memories ON memories.feed = id ORDER BY id`,
			func(row pgx.Row) (f backend.StoredFeed, err error) {
				f.FeedInfo, err = db.scanFeed(withColumns(row, &f.Entries))
				return f, err
			}),
		exportOf(`SELECT record, feed, ring, total FROM verdicts ORDER BY feed, ring, total`, func(row pgx.Row) (b backend.VerdictBatch, err error) {
			b.Verdicts, err = scanVerdicts(withColumns(row, &b.FeedID, &b.Ring, &b.Total))
			return b, err
		}),
		exportOf(`SELECT record FROM events ORDER BY number`, scanEvent),
		exportOf(`SELECT user_id, routed, swept FROM accounts ORDER BY user_id`, func(row pgx.Row) (m backend.UserMarks, err error) {
			err = row.Scan(&m.UserID, &m.Routed, &m.Swept)
			return m, err
		}),
		exportOf(`SELECT event, webhook, record FROM deliveries ORDER BY event, webhook`, scanDelivery),
		exportOf(`SELECT event, webhook, record FROM attempts ORDER BY event, webhook, number`, func(row pgx.Row) (a backend.LoggedAttempt, err error) {
			a.Attempt, err = scanRecordAfter[model.Attempt](row, &a.ID.Event, &a.ID.Webhook)
			return a, err
		}),
		exportOf(`SELECT * FROM announced ORDER BY webhook, link`, scanAnnouncement),
		exportOf(`SELECT * FROM activity ORDER BY hour, user_id`, scanHour),
		exportOf(`SELECT key, record FROM records ORDER BY key`, func(row pgx.Row) (backend.NamedRecord, error) {
			var key []byte
			r, err := scanRecordAfter[model.Record](row, &key)
			return backend.NamedRecord{Key: string(key), Record: r}, err
		}),
		exportOf(`SELECT webhook FROM removed ORDER BY webhook`, scanValue[backend.RemovedWebhook]),
		exportOf(selectWebhooks+`ORDER BY id`, scanWebhook),
	}
}
