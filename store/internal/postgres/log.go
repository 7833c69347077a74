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

// Both queries of the log take the webhooks, the status codes, the lowest
// event, the event and webhook to stay below, and a limit.
const (
	logOfWebhooks = `SELECT d.event, d.webhook FROM unnest($1::bigint[]) AS w (id), unnest($2::smallint[]) AS s (code), LATERAL (
			(SELECT event, webhook FROM pending WHERE code = 1 AND webhook = id AND event BETWEEN $3 AND $4::bigint - (id >= $5)::int
				ORDER BY webhook DESC, event DESC LIMIT $6)
			UNION ALL
			(SELECT event, webhook FROM ended WHERE webhook = id AND status = code AND event BETWEEN $3 AND $4::bigint - (id >= $5)::int
				ORDER BY webhook DESC, status DESC, event DESC LIMIT $6)
		) AS d ORDER BY d.event DESC, d.webhook DESC LIMIT $6`
	logOfFeed = `SELECT number, d.webhook FROM events, LATERAL (
			SELECT webhook, status FROM deliveries WHERE event = number OFFSET 0
		) AS d
		WHERE feed = $7 AND number BETWEEN $3 AND $4 AND (number < $4 OR d.webhook < $5)
			AND d.webhook = ANY($1) AND d.status = ANY($2::smallint[])
		ORDER BY number DESC, d.webhook DESC LIMIT $6`
)

// Deliveries implements store.Database.
func (db *DB) Deliveries(q model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error) {
	page, err = view(db, func(t *txn) ([]model.Job, error) {
		r, err := rules.NewLogRange(q, t.firstEventSince)
		if err != nil {
			return nil, err
		}
		webhooks, err := t.numbers(`SELECT id FROM webhooks WHERE user_id BETWEEN $1 AND $2 AND id BETWEEN $3 AND $4`,
			q.UserID, upTo(q.UserID), q.WebhookID, upTo(q.WebhookID))
		if err != nil {
			return nil, err
		}
		var codes []int64
		for _, status := range r.Statuses {
			codes = append(codes, rules.StatusCode(status))
		}
		sql, args := logOfWebhooks, []any{webhooks, codes, r.Lowest, r.Before.Event, r.Before.Webhook, r.Limit + 1}
		if q.FeedID != 0 {
			sql, args = logOfFeed, append(args, q.FeedID)
		}
		ids, err := collect(t, scanID, sql, args...)
		if err != nil {
			return nil, err
		}
		ids, next = r.Page(ids, model.DeliveryID{})
		events, webhooks := idColumns(ids)
		jobs, err := t.jobsOf(deliveriesByID, events, webhooks)
		slices.SortFunc(jobs, func(a, b model.Job) int { return rules.CompareIDs(b.ID, a.ID) })
		return jobs, err
	})
	return page, next, err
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
		t.prefetch(into(&stats.Users, &stats.Feeds, &stats.Size),
			`SELECT (SELECT count(*) FROM users), (SELECT value FROM counters WHERE name = 'listed'),
			(SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r')`)
		err := t.query(func(row pgx.Row) error {
			var pending int64
			oldest, err := scanDelivery(withColumns(row, &pending))
			stats.OldestPending = rules.OldestPending(stats.OldestPending, oldest, time.Now())
			stats.Pending += pending
			return err
		}, `SELECT head.*, w.pending FROM webhooks w,
			LATERAL (SELECT event, webhook, record FROM pending WHERE webhook = w.id ORDER BY webhook, event LIMIT 1) AS head
			WHERE w.pending > 0`)
		return stats, err
	})
}
