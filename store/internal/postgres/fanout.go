package postgres

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	cursorValue = `(SELECT value FROM counters WHERE name = 'cursor')`

	// isDeferred is a condition on a row of events that is at or below the cursor.
	isDeferred = `(item AND EXISTS (SELECT FROM deferred d WHERE d.user_id = events.user_id AND first <= number))`
)

// Backlog implements store.Database.
func (db *DB) Backlog(limit int) (model.Backlog, error) {
	return db.backlog(limit, `number > greatest($1, `+cursorValue+`) ORDER BY number`)
}

// DeferredUsers implements store.Database.
func (db *DB) DeferredUsers() ([]int64, error) {
	return readAll(db, scanValue[int64], `SELECT user_id FROM deferred ORDER BY user_id`)
}

// DeferredBacklog implements store.Database.
func (db *DB) DeferredBacklog(userID int64, limit int) (model.Backlog, error) {
	return db.backlog(limit, `user_id = $3 AND item AND number > $1 AND number <= `+cursorValue+`
		AND number >= (SELECT first FROM deferred WHERE user_id = $3) ORDER BY user_id, number`, userID)
}

// backlog reads the events that a condition selects above the number $1. Its own arguments begin at $3.
func (db *DB) backlog(limit int, condition string, args ...any) (model.Backlog, error) {
	const pageSize = 128 // Events can be large, and the rule counts their bytes.
	sql := `SELECT record FROM events WHERE ` + condition + ` LIMIT $2`
	return view(db, func(t *txn) (backlog model.Backlog, err error) {
		if backlog.Revision, err = t.counter(counterRevision); err != nil {
			return backlog, err
		}
		var after int64
		size := 0
		for {
			page, err := collect(t, scanValue[[]byte], sql, append([]any{after, pageSize}, args...)...)
			for _, data := range page {
				e, err := decodeEvent(data)
				if err != nil || rules.BacklogEndsBefore(e, len(backlog.Events), size, limit) {
					return backlog, err
				}
				backlog.Events = append(backlog.Events, e)
				size += rules.EventSize(e)
				after = e.Number
			}
			if len(page) < pageSize {
				return backlog, err
			}
		}
	})
}

// SaveRouting implements store.Database.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	return db.commit(func(t *txn) error {
		cursor, err := t.lockCounter(counterCursor)
		if err != nil {
			return err
		}
		if err := t.checkLease(fanOutLease, r.Epoch, errWorkTaken); err != nil {
			return err
		}
		if userID != 0 {
			return t.fanOutDeferred(userID, through, *cursor, r)
		}
		before := *cursor
		if through <= before {
			return nil
		}
		*cursor = through
		for _, e := range r.Deferred {
			t.write(`INSERT INTO deferred SELECT id, $2 FROM users WHERE id = $1 ON CONFLICT DO NOTHING`, e.UserID, e.Number)
		}
		return t.saveRoutes(r, before)
	})
}

func (t *txn) fanOutDeferred(userID, through, cursor int64, r model.Routing) error {
	const between = `SELECT number FROM events WHERE user_id = $1 AND item AND number BETWEEN $2 AND $3 ORDER BY user_id, number`
	first, err := t.number(`SELECT first FROM deferred WHERE user_id = $1`, userID)
	if err != nil || first == 0 || through < first {
		return err
	}
	if err := t.saveRoutes(r, first-1); err != nil {
		return err
	}

	switch next, err := t.number(between+` LIMIT 1`, userID, through+1, cursor); {
	case err != nil:
		return err
	case next == 0:
		t.write(`DELETE FROM deferred WHERE user_id = $1`, userID)
	default:
		t.write(`UPDATE deferred SET first = $2 WHERE user_id = $1`, userID, next)
	}
	done, err := t.numbers(between, userID, first, min(through, cursor))
	if err != nil {
		return err
	}
	return t.dropSweptEvents(done)
}

// saveRoutes makes the deliveries of the routed events that are numbered above cursor.
func (t *txn) saveRoutes(r model.Routing, cursor int64) error {
	state := rules.FanOutState{Cursor: cursor, Webhooks: map[int64]model.Webhook{}, Events: map[int64]bool{}}
	var webhooks, events []int64
	for _, route := range slices.Concat(r.Routes, r.Undecided) {
		webhooks = append(webhooks, route.Webhook)
		for _, e := range route.Events {
			events = append(events, notLoaded(state.Events, []int64{e.Number})...)
		}
	}
	if events == nil && len(r.Amendments) == 0 {
		return nil
	}
	t.prefetchWebhooks(webhooks)
	stored, err := t.numbers(`SELECT number FROM events WHERE number = ANY($1)`, events)
	if err != nil {
		return err
	}
	for _, number := range stored {
		state.Events[number] = true
	}
	for id, w := range t.webhooks {
		if w == nil {
			continue
		}
		if state.Webhooks[id], err = decode[model.Webhook](w.record); err != nil {
			return err
		}
	}
	if state.Announced, err = t.announcements(rules.RoutedLinks(r.Routes, state.Webhooks)); err != nil {
		return err
	}
	return backend.SaveRoutes(t, r, state)
}

// announcements returns a zero announcement for a link that has none.
func (t *txn) announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error) {
	found := map[dedupe.Link]dedupe.Announcement{}
	var webhooks, keys []int64
	for _, link := range notLoaded(found, links) {
		webhooks = append(webhooks, link.Webhook)
		keys = append(keys, int64(link.Key))
	}
	if keys == nil {
		return found, nil
	}
	stored, err := collect(t, scanAnnouncement, `SELECT a.* FROM unnest($1::bigint[], $2::bigint[]) AS id (webhook, link),
		LATERAL (SELECT * FROM announced WHERE webhook = id.webhook AND link = id.link LIMIT 1) AS a`, webhooks, keys)
	for _, a := range stored {
		found[a.Link] = a.Announcement
	}
	return found, err
}

// scanAnnouncement reads the columns of announced.
func scanAnnouncement(row pgx.Row) (backend.AnnouncedLink, error) {
	var webhook, key int64
	a, err := scanRecordAfter[dedupe.Announcement](row, &webhook, &key)
	return backend.AnnouncedLink{Link: dedupe.Link{Webhook: webhook, Key: uint64(key)}, Announcement: a}, err
}

// SaveAnnouncement implements backend.Tx.
func (t *txn) SaveAnnouncement(link dedupe.Link, a dedupe.Announcement) {
	t.write(`INSERT INTO announced VALUES ($1, $2, $3) ON CONFLICT (webhook, link) DO UPDATE SET record = $3`,
		link.Webhook, int64(link.Key), t.encode(a))
}

// Fate implements store.Database.
func (db *DB) Fate(webhookID int64, e model.Event) (model.Fate, error) {
	return view(db, func(t *txn) (fate model.Fate, _ error) {
		t.prefetch(into(&fate.FannedOut),
			`SELECT $1::bigint <= `+cursorValue+` AND NOT EXISTS (SELECT FROM events WHERE number = $1 AND `+isDeferred+`)`, e.Number)
		d, err := first(t, scanDelivery, `SELECT event, webhook, record FROM deliveries
			WHERE event = coalesce((SELECT first FROM batched WHERE event = $1 AND webhook = $2), $1) AND webhook = $2`, e.Number, webhookID)
		if err != nil || d.Status != "" {
			fate.Delivery = &d
			return fate, err
		}
		announced, err := t.announcements(dedupe.Links(webhookID, &e))
		fate.DuplicateOf = dedupe.DuplicateOf(webhookID, &e, announced)
		return fate, err
	})
}
