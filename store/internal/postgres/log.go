package postgres

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Delivery implements store.Database.
func (db *DB) Delivery(id model.DeliveryID) (job model.Job, log []model.Attempt, err error) {
	job, err = view(db, func(t *txn) (model.Job, error) {
		found, err := t.jobsOf(deliveriesByID, []int64{id.Event}, []int64{id.Webhook})
		job, err := only(found, err, "delivery", id)
		if err != nil {
			return job, err
		}
		log, err = collect(t, scanRecord[model.Attempt],
			`SELECT record FROM attempts WHERE event = $1 AND webhook = $2 ORDER BY event, webhook, number`, id.Event, id.Webhook)
		if err != nil {
			return job, err
		}
		return t.withWholeBatch(job)
	})
	return job, log, err
}

// The queries of the log take the status codes, the lowest event, the event and webhook to stay below, a limit,
// the range of users, and what else they select by. A removed webhook's deliveries stay in the tables until they are purged.
// With ANY in place of =, only the index that begins with that column gives the order, whatever the statistics say.
const (
	notRemoved = `webhook <> ALL(ARRAY(SELECT webhook FROM removed))`

	logOfUser = `SELECT d.event, d.webhook FROM user_counts u, unnest($1::smallint[]) AS s (code), LATERAL (
			(SELECT event, webhook FROM pending WHERE code = 1 AND ` + ofUser + `ORDER BY user_id DESC, event DESC, webhook DESC LIMIT $5)
			UNION ALL
			(SELECT event, webhook FROM ended WHERE status = code AND ` + ofUser + `ORDER BY user_id DESC, status DESC, event DESC, webhook DESC LIMIT $5)
		) AS d WHERE u.user_id BETWEEN $6 AND $7 ORDER BY d.event DESC, d.webhook DESC LIMIT $5`
	ofUser = `user_id = ANY(ARRAY[u.user_id]) AND event >= $2 AND (event, webhook) < ($3, $4) AND ` + notRemoved + ` `

	logOfWebhook = `SELECT d.event, d.webhook FROM webhooks w, unnest($1::smallint[]) AS s (code), LATERAL (
			(SELECT event, webhook FROM pending WHERE code = 1 AND ` + ofWebhook + `ORDER BY webhook DESC, event DESC LIMIT $5)
			UNION ALL
			(SELECT event, webhook FROM ended WHERE status = code AND ` + ofWebhook + `ORDER BY webhook DESC, status DESC, event DESC LIMIT $5)
		) AS d WHERE id = $8 AND w.user_id BETWEEN $6 AND $7 ORDER BY d.event DESC, d.webhook DESC LIMIT $5`
	ofWebhook = `webhook = ANY(ARRAY[id]) AND event BETWEEN $2 AND $3::bigint - (id >= $4)::int `

	logOfFeed = `SELECT number, d.webhook FROM events e, LATERAL (
			(SELECT webhook FROM pending WHERE 1 = ANY($1::smallint[]) AND ` + ofEvent + `)
			UNION ALL
			(SELECT webhook FROM ended WHERE status = ANY($1::smallint[]) AND ` + ofEvent + `)
		) AS d WHERE feed = $10 AND number BETWEEN $2 AND $3 AND e.user_id BETWEEN $6 AND $7
		ORDER BY number DESC, d.webhook DESC LIMIT $5`
	ofEvent = `event = ANY(ARRAY[number]) AND webhook BETWEEN $8 AND least($9, CASE WHEN number = $3 THEN $4::bigint - 1 END)
		AND ` + notRemoved + ` ORDER BY event DESC, webhook DESC LIMIT $5`
)

// Deliveries implements store.Database.
func (db *DB) Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error) {
	page, err = view(db, func(t *txn) ([]model.Job, error) {
		r, err := rules.NewLogRange(q, t.firstEventSince)
		if err != nil {
			return nil, err
		}
		var codes []int64
		for _, status := range r.Statuses {
			codes = append(codes, rules.StatusCode(status))
		}
		sql, args := logOfUser, []any{codes, r.Lowest, r.Before.Event, r.Before.Webhook, r.Limit + 1, q.UserID, upTo(q.UserID)}
		switch {
		case q.FeedID != 0:
			sql, args = logOfFeed, append(args, q.WebhookID, upTo(q.WebhookID), q.FeedID)
		case q.WebhookID != 0:
			sql, args = logOfWebhook, append(args, q.WebhookID)
		}
		ids, err := collect(t, scanID, sql, args...)
		if err != nil {
			return nil, err
		}
		ids, next = r.Page(ids, model.DeliveryID{})
		return t.briefJobs(ids)
	})
	return page, next, err
}

// briefJobs returns deliveries, newest first, each with its first event. It drops
// an entry's content as it reads it, and reads once an event that many share.
func (t *txn) briefJobs(ids []model.DeliveryID) ([]model.Job, error) {
	numbers, webhooks := idColumns(ids)
	events := map[int64]model.Event{}
	t.prefetch(func(row pgx.Row) error {
		e, err := scanEvent(row)
		e.Entry.ContentHTML = ""
		events[e.Number] = e
		return err
	}, `SELECT record FROM events WHERE number = ANY($1)`, numbers)
	jobs, err := collect(t, func(row pgx.Row) (model.Job, error) {
		d, err := scanDelivery(row)
		e, found := events[d.ID.Event]
		if err == nil && !found {
			err = damaged(backend.NotFound("the event of delivery", d.ID))
		}
		return model.Job{Delivery: d, Events: []model.Event{d.Sends(e)}}, err
	}, deliveriesByID, numbers, webhooks)
	slices.SortFunc(jobs, func(a, b model.Job) int { return rules.CompareIDs(b.ID, a.ID) })
	return jobs, err
}

// Activity implements store.Database.
func (db *DB) Activity(userID int64, now time.Time) ([]model.Hour, error) {
	hours := rules.EmptyHours(now)
	starts := make([]int64, len(hours))
	for i, hour := range hours {
		starts[i] = backend.Micros(hour.Start)
	}
	stored, err := readAll(db, scanHour, `SELECT * FROM activity WHERE hour = ANY($1) AND user_id = $2`, starts, userID)
	if err != nil {
		return nil, err
	}
	for _, h := range stored {
		hours[slices.Index(starts, backend.Micros(h.Start))] = h.Hour
	}
	return hours, nil
}

func scanHour(row pgx.Row) (h backend.UserHour, err error) {
	var start int64
	err = row.Scan(&start, &h.UserID, &h.Succeeded, &h.Retried, &h.Failed)
	h.Start = time.UnixMicro(start).UTC()
	return h, err
}

// Stats implements store.Database.
func (db *DB) Stats() (model.Stats, error) {
	return read(db, func(t *txn) (stats model.Stats, _ error) {
		t.prefetch(into(&stats.Users, &stats.Feeds, &stats.Pending, &stats.Size),
			`SELECT (SELECT count(*) FROM users), (SELECT value FROM counters WHERE name = 'listed'),
			(SELECT coalesce(sum(pending), 0)::bigint FROM user_counts),
			(SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r')`)
		err := t.query(func(row pgx.Row) error {
			oldest, err := scanDelivery(row)
			stats.OldestPending = rules.OldestPending(stats.OldestPending, oldest, time.Now())
			return err
		}, `SELECT head.* FROM user_counts c,
			LATERAL (SELECT webhook AS id FROM webhook_list WHERE user_id = c.user_id AND mark = $1 OFFSET 0) AS queued,
			LATERAL (SELECT event, webhook, record FROM pending WHERE webhook = id ORDER BY webhook, event LIMIT 1) AS head
			WHERE c.pending > 0`, []byte(model.MarkQueued))
		return stats, err
	})
}
