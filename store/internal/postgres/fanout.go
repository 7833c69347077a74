package postgres

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// BacklogUsers implements store.Database.
func (db *DB) BacklogUsers() ([]int64, error) {
	return readAll(db, scanValue[int64], `SELECT user_id FROM accounts WHERE last > routed ORDER BY user_id`)
}

// backlogEvents selects the events of user $1 that await fan-out, above $2.
const backlogEvents = `FROM events WHERE user_id = ANY(ARRAY[$1::bigint])
	AND number > greatest($2, (SELECT routed FROM accounts WHERE user_id = $1)) ORDER BY user_id, number`

// Backlog implements store.Database.
func (db *DB) Backlog(userID int64, limit int) (model.Backlog, error) {
	// The server sends no more than about a megabyte at a time, however large the events are.
	const next = `SELECT record FROM (
			SELECT record, number, sum(octet_length(record)) OVER (ORDER BY number) - octet_length(record) AS before
			FROM (SELECT record, number ` + backlogEvents + ` LIMIT 128) AS next) AS summed
		WHERE before < 1 << 20 ORDER BY number`
	return view(db, func(t *txn) (model.Backlog, error) {
		page := rules.BacklogPage{Limit: limit}
		t.prefetchMarks(userID, &page.Marks)
		t.prefetch(into(&page.Revision), `SELECT value FROM counters WHERE name = $1`, counterRevision)
		for {
			records, err := collect(t, scanValue[[]byte], next, userID, page.Through)
			for _, data := range records {
				e, err := decodeEvent(data)
				if err != nil || !page.Add(e) {
					return page.Finish(), err
				}
			}
			if len(records) == 0 || page.Through == page.Marks.Account.Last {
				return page.Finish(), err
			}
		}
	})
}

// BacklogSince implements store.Database.
func (db *DB) BacklogSince(userID int64) (time.Time, error) {
	created, err := readAll(db, scanValue[int64], `SELECT created `+backlogEvents+` LIMIT 1`, userID, 0)
	if len(created) == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(created[0]).UTC(), nil
}

// SaveRouting implements store.Database.
func (db *DB) SaveRouting(userID, through int64, r model.Routing) error {
	routed := backend.RoutedWebhooks(r)
	owner := func() (int64, error) { return userID, nil }
	return db.writer.SubmitInTurn(backend.RoutingWeight(r), owner, operation{user: userID, webhooks: routed, write: func(t *txn) error {
		if err := t.checkLease(fanOutOf(userID), r.Epoch, errWorkTaken); err != nil {
			return err
		}
		var m rules.Marks
		t.prefetchMarks(userID, &m)
		awaiting, err := t.numbers(`SELECT number FROM events WHERE user_id = ANY(ARRAY[$1::bigint])
			AND number > greatest($2, (SELECT routed FROM accounts WHERE user_id = $1)) AND number <= $3 ORDER BY user_id, number`,
			userID, t.accounts[userID].Routed, through)
		if err != nil || through <= m.Account.Routed {
			return err
		}
		state := rules.FanOutState{Webhooks: map[int64]model.Webhook{}, Events: map[int64]bool{}}
		for _, number := range awaiting {
			state.Events[number] = true
		}
		for _, id := range routed {
			if t.webhooks[id] == nil {
				continue
			}
			if state.Webhooks[id], err = t.Webhook(id); err != nil {
				return err
			}
		}
		if state.Announced, err = t.announcements(rules.RoutedLinks(r.Routes, state.Webhooks)); err != nil {
			return err
		}
		return backend.SaveRouting(t, userID, through, r, state, m)
	}})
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
		var m rules.Marks
		t.prefetchMarks(e.UserID, &m)
		d, err := first(t, scanDelivery, `SELECT event, webhook, record FROM deliveries
			WHERE event = coalesce((SELECT first FROM batched WHERE event = $1 AND webhook = $2), $1) AND webhook = $2`, e.Number, webhookID)
		fate.FannedOut = !m.Awaits(e)
		if err != nil || d.Status != "" {
			fate.Delivery = &d
			return fate, err
		}
		announced, err := t.announcements(dedupe.Links(webhookID, &e))
		fate.DuplicateOf = dedupe.DuplicateOf(webhookID, &e, announced)
		return fate, err
	})
}
