package postgres

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const cursorValue = `(SELECT value FROM counters WHERE name = 'cursor')`

// Backlog implements store.Store.Backlog.
func (db *DB) Backlog(limit int) (model.Backlog, error) {
	return db.backlog(limit, `number > greatest($1, `+cursorValue+`) ORDER BY number`)
}

// backlog reads the events that a condition selects above the number $1. Its own arguments begin at $3.
func (db *DB) backlog(limit int, condition string, args ...any) (model.Backlog, error) {
	const pageSize = 128 // Events can be large, and the rule counts their bytes.
	sql := `SELECT record FROM events WHERE ` + condition + ` LIMIT $2`
	return view(db, func(t *txn) (model.Backlog, error) {
		backlog := model.Backlog{Revision: t.counter(counterRevision)}
		var after int64
		for size, read := 0, pageSize; read == pageSize; {
			read = 0
			for scan := range t.query(sql, append([]any{after, pageSize}, args...)...) {
				var data []byte
				scan(&data)
				e := intact(record.DecodeEvent(data))
				if rules.BacklogEndsBefore(e, len(backlog.Events), size, limit) {
					return backlog, nil
				}
				backlog.Events = append(backlog.Events, e)
				size += rules.EventSize(e)
				after = e.Number
				read++
			}
		}
		return backlog, nil
	})
}

// SaveRouting implements store.Store.SaveRouting.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	return db.commit(func(t *txn) error {
		cursor := t.lockCounter(counterCursor)
		if err := t.checkLease(fanOutLease, r.Epoch); err != nil {
			return err
		}
		if userID != 0 {
			t.fanOutDeferred(userID, through, r)
			return nil
		}
		before := *cursor
		if through <= before {
			return nil
		}
		*cursor = through
		for _, e := range r.Deferred {
			t.write(`INSERT INTO deferred SELECT id, $2 FROM users WHERE id = $1 ON CONFLICT DO NOTHING`, e.UserID, e.Number)
		}
		t.saveRoutes(r, before)
		return nil
	})
}

// saveRoutes makes the deliveries of the routed events that are numbered above cursor.
func (t *txn) saveRoutes(r model.Routing, cursor int64) {
	state := t.fanOutState(slices.Concat(r.Routes, r.Undecided), cursor)
	state.Announced = t.announcements(rules.RoutedLinks(r.Routes, state.Webhooks))
	owed, announcements := rules.FanOut(r.Routes, state, t.now)
	for link, a := range announcements {
		t.writeAnnouncement(link, a)
	}
	for _, d := range owed {
		t.saveDelivery(model.Delivery{}, d)
		t.writeBatch(d)
	}
	for _, d := range rules.FanOutUndecided(r, state, t.now) {
		t.saveDelivery(model.Delivery{}, d)
		t.alertOfLoss(d)
	}
}

// fanOutState locks the routes' webhooks. It leaves Announced to the caller.
func (t *txn) fanOutState(routes []model.Route, cursor int64) rules.FanOutState {
	var webhooks, events []int64
	exists := map[int64]bool{}
	for _, route := range routes {
		webhooks = append(webhooks, route.Webhook)
		for _, e := range route.Events {
			events = append(events, unloaded(exists, []int64{e.Number})...)
		}
	}
	t.lockWebhooks(webhooks)
	settings := map[int64]model.Webhook{}
	for id, w := range t.webhooks {
		if w != nil {
			settings[id] = decode[model.Webhook](w.record)
		}
	}
	if events != nil {
		for _, number := range t.numbers(`SELECT number FROM events WHERE number = ANY($1)`, events) {
			exists[number] = true
		}
	}
	return rules.FanOutState{Cursor: cursor, Webhooks: settings, Events: exists}
}

func (t *txn) announcements(links []rules.Link) map[rules.Link]rules.Announcement {
	loaded := map[rules.Link]rules.Announcement{}
	var webhooks, keys []int64
	for _, link := range unloaded(loaded, links) {
		webhooks = append(webhooks, link.Webhook)
		keys = append(keys, int64(link.Key))
	}
	if keys == nil {
		return loaded
	}
	for scan := range t.query(`SELECT a.* FROM unnest($1::bigint[], $2::bigint[]) AS id (webhook, link),
		LATERAL (SELECT * FROM announced WHERE webhook = id.webhook AND link = id.link LIMIT 1) AS a`, webhooks, keys) {
		link, a := scanAnnouncement(scan)
		loaded[link] = a
	}
	return loaded
}

// scanAnnouncement reads the columns of announced, and any further ones into more.
func scanAnnouncement(scan row, more ...any) (rules.Link, rules.Announcement) {
	var webhook, key int64
	var data []byte
	scan(append([]any{&webhook, &key, &data}, more...)...)
	return rules.Link{Webhook: webhook, Key: uint64(key)}, decode[rules.Announcement](data)
}

func (t *txn) writeAnnouncement(link rules.Link, a rules.Announcement) {
	t.write(`INSERT INTO announced VALUES ($1, $2, $3) ON CONFLICT (webhook, link) DO UPDATE SET record = $3`, link.Webhook, int64(link.Key), encode(a))
}

// Fate implements store.Store.Fate.
func (db *DB) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return view(db, func(t *txn) (fate model.Fate, _ error) {
		fate.FannedOut = t.exists(`SELECT WHERE $1::bigint <= `+cursorValue+` AND NOT EXISTS (SELECT FROM events WHERE number = $1 AND `+isDeferred+`)`, e.Number)
		found := t.deliveriesOf(`SELECT event, webhook, record FROM deliveries
			WHERE event = coalesce((SELECT first FROM batched WHERE event = $1 AND webhook = $2), $1) AND webhook = $2`, e.Number, webhookID)
		if len(found) > 0 {
			fate.Delivery = &found[0]
			return fate, nil
		}
		announced := t.announcements(rules.Links(webhookID, &e))
		fate.DuplicateOf = rules.DuplicateOf(webhookID, &e, announced)
		return fate, nil
	})
}

// Unbatch implements store.Store.Unbatch.
func (db *DB) Unbatch(id model.DeliveryID) error {
	return db.commit(func(t *txn) error {
		if t.isAnothers(laneOf(id.Webhook)) { // which may be sending the batch as it is
			return errLaneTaken
		}
		batch, err := t.delivery(id)
		if err != nil || batch.Status != model.Pending {
			return nil //nolint:nilerr // It was cancelled or removed meanwhile.
		}
		first, rest := rules.Unbatch(batch)
		t.saveDelivery(batch, first)
		t.deleteBatch(batch)
		for _, d := range rest {
			t.saveDelivery(model.Delivery{}, d)
		}
		return nil
	})
}
