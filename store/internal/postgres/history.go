package postgres

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Span implements store.Database.
func (db *DB) Span(userID int64, since, until time.Time) (model.Span, error) {
	return read(db, func(t *txn) (model.Span, error) {
		m, err := t.marks(userID)
		if err != nil {
			return model.Span{}, err
		}
		return rules.NewSpan(m, since, until, t.firstEventSince)
	})
}

// History implements store.Database.
func (db *DB) History(q model.HistoryQuery) ([]model.Event, error) {
	column, owner, direction := "user_id", q.UserID, "ASC"
	if q.FeedID != 0 {
		column, owner = "feed", q.FeedID
	}
	if q.Newest {
		direction = "DESC"
	}
	// With ANY, only the owner's index gives the order. Given "user_id = $1", the
	// planner may pass everybody's events by their numbers.
	sql := fmt.Sprintf(`SELECT record FROM events WHERE %[1]s = ANY(ARRAY[$1::bigint]) AND number > $2 AND number < $3
		AND item AND NOT (unlisted AND $4) ORDER BY %[1]s %[2]s, number %[2]s LIMIT $5`, column, direction)
	return read(db, func(t *txn) ([]model.Event, error) {
		page := rules.HistoryPage{Query: q}
		err := t.query(func(row pgx.Row) error {
			if page.IsFull() {
				return nil
			}
			e, err := scanEvent(row)
			page.Add(e)
			return err
		}, sql, owner, q.After, q.Before, q.Listed, rules.PageSize(q.Limit))
		return page.Events, err
	})
}

// FeedTags implements store.Database.
func (db *DB) FeedTags(feedIDs []int64) (map[int64][]string, error) {
	feeds, err := readAll(db, scanRecord[model.Feed], `SELECT record FROM feeds WHERE id = ANY($1) AND NOT retired`, feedIDs)
	tags := map[int64][]string{}
	for _, f := range feeds {
		tags[f.ID] = f.Tags
	}
	return tags, err
}

// DeliveriesOf implements store.Database.
func (db *DB) DeliveriesOf(numbers []int64) (map[int64][]model.Delivery, error) {
	return read(db, func(t *txn) (map[int64][]model.Delivery, error) { return t.deliveriesOf(numbers) })
}

func (t *txn) deliveriesOf(numbers []int64) (map[int64][]model.Delivery, error) {
	found := map[int64][]model.Delivery{}
	err := t.query(func(row pgx.Row) error {
		var number int64
		d, err := scanDelivery(withColumns(row, &number))
		found[number] = append(found[number], d)
		return err
	}, `SELECT event, webhook, record, event FROM deliveries WHERE event = ANY($1)
		UNION ALL SELECT d.event, d.webhook, d.record, b.event FROM batched b,
			LATERAL (SELECT * FROM deliveries WHERE event = b.first AND webhook = b.webhook LIMIT 1) AS d
		WHERE b.event = ANY($1)`, numbers)
	return found, err
}

// Announcements implements store.Database.
func (db *DB) Announcements(links []dedupe.Link) (map[dedupe.Link]dedupe.Announcement, error) {
	return read(db, func(t *txn) (map[dedupe.Link]dedupe.Announcement, error) { return t.announcements(links) })
}

// SaveReplay implements store.Database.
func (db *DB) SaveReplay(r model.Replay) (replayed model.Replayed, err error) {
	err = db.commit(func(t *txn) error {
		state, err := t.lockForReplay(r)
		if err != nil {
			return err
		}
		replayed, err = backend.SaveReplay(t, r, state)
		return err
	})
	if err != nil {
		return model.Replayed{}, err
	}
	return replayed, nil
}

// lockForReplay keeps out fan-out, other replays and pruning. It keeps out new events too, or
// fan-out could choose the webhooks of an edit before the commit shows who has had its entry.
func (t *txn) lockForReplay(r model.Replay) (state rules.ReplayState, err error) {
	if state.Webhook, err = t.Webhook(r.Webhook); err != nil {
		return state, err
	}
	t.lockUsers(state.Webhook.UserID)
	m, err := t.marks(state.Webhook.UserID)
	if err != nil {
		return state, err
	}
	state.Swept = m.Expired()
	var errs [3]error
	state.Versions, errs[0] = t.versions(rules.ReplayedVersions(r.Entries...))
	state.Announced, errs[1] = t.announcements(rules.ReplayedLinks(state.Webhook, r.Entries...))
	t.queueLock(counterEvent)
	state.Edited, errs[2] = t.editedSince(r)
	return state, cmp.Or(errs[:]...)
}

// editedSince returns those of a replay's entries that have an event after r.Read.
func (t *txn) editedSince(r model.Replay) (map[rules.FeedEntry]bool, error) {
	var feeds, entries []int64
	for _, entry := range r.Entries {
		feeds = append(feeds, entry.Events[0].FeedID)
		entries = append(entries, int64(entry.Events[0].EntryID))
	}
	edited := map[rules.FeedEntry]bool{}
	err := t.query(func(row pgx.Row) error {
		var feed, entry int64
		err := row.Scan(&feed, &entry)
		edited[rules.FeedEntry{Feed: feed, Entry: uint64(entry)}] = true
		return err
	}, `SELECT id.* FROM unnest($1::bigint[], $2::bigint[]) AS id (feed, entry), LATERAL (SELECT FROM events
		WHERE feed = id.feed AND entry = id.entry AND entry <> 0 AND number > $3 ORDER BY feed, entry, number LIMIT 1) AS later`, feeds, entries, r.Read)
	return edited, err
}
