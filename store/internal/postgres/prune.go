package postgres

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// longestAbsence is how long a process may be cut off and still hear of every removal.
const longestAbsence = 7 * 24 * time.Hour

// DropOld is a step of package store.
func (db *DB) DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	now := time.Now()
	absent := now.Add(-longestAbsence)
	return errors.Join(
		db.dropRetiredFeeds(ctx, now),
		db.purgeRemoved(ctx),
		db.dropEvents(ctx, cutoff, keepBacklog), // before their deliveries; see rules.VersionOf
		db.dropEnded(ctx, cutoff),
		db.dropRows(ctx, "activity", `hour < $1`, now.Add(-rules.ActivityHours*time.Hour)),
		db.dropRows(ctx, "records", `expires <= $1`, now),
		db.dropRows(ctx, "changes", `at < $1`, absent),
		db.dropRows(ctx, "writers", `at < $1`, absent),
		db.dropAnnouncements(ctx, now),
	)
}

// dropRetiredFeeds looks first, so that it holds up the other processes only if there is something to remove.
func (db *DB) dropRetiredFeeds(ctx context.Context, now time.Time) error {
	retired, err := readAll(db, scanRecord[model.Feed], `SELECT record FROM feeds WHERE retired`)
	var ids []int64
	for _, f := range retired {
		if rules.RetirementIsOver(f.Standing, now) {
			ids = append(ids, f.ID)
		}
	}
	for chunk := range slices.Chunk(ids, backend.Chunk) {
		err = errors.Join(err, inChunks(ctx, db.commitAlone, func(t *txn) (bool, error) { return true, t.removeIfOverdue(chunk, now) }))
	}
	return err
}

// removeIfOverdue leaves a feed that has been restored meanwhile.
func (t *txn) removeIfOverdue(ids []int64, now time.Time) error {
	found, err := t.lockFeedsWhere(`id = ANY($1)`, ids)
	for _, f := range found {
		if err == nil && rules.RetirementIsOver(f.Standing, now) {
			err = t.RemoveFeed(f)
		}
	}
	return err
}

// purgeRemoved deletes the deliveries that removed webhooks still have.
func (db *DB) purgeRemoved(ctx context.Context) error {
	ids, err := readAll(db, scanValue[int64], `SELECT webhook FROM removed`)
	for _, id := range ids {
		err = errors.Join(err, db.Purge(ctx, id))
	}
	return err
}

// Overdue is a step of package store.
func (db *DB) Overdue(cutoff time.Time) (webhookIDs []int64, young int64, err error) {
	webhookIDs, err = read(db, func(t *txn) (_ []int64, err error) {
		if young, err = t.firstEventSince(cutoff); err != nil {
			return nil, err
		}
		return t.numbers(`SELECT id FROM webhooks w WHERE w.pending > 0 AND (SELECT min(event) FROM pending WHERE webhook = id) < $1`, young)
	})
	return webhookIDs, young, err
}

// Expire is a step of package store.
func (db *DB) Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error) {
	pending := backend.Selection{Webhook: webhookID, Status: model.Pending}
	return db.sweepDeliveries(ctx, pending, young, 0, func(t *txn, d model.Delivery) (bool, error) { return backend.Expire(t, d, e) })
}

func (db *DB) dropEnded(ctx context.Context, cutoff time.Time) error {
	_, err := sweep(ctx, db.commit, 0, func(t *txn, kept *int) (done bool, _ error) {
		ids, err := collect(t, scanID, `SELECT event, webhook FROM ended WHERE at < $1 ORDER BY at, event, webhook LIMIT $2 OFFSET $3`,
			backend.Micros(cutoff), backend.Chunk, *kept)
		if err != nil {
			return false, err
		}
		// They are read under the lock, since one may have been retried before it.
		events, webhooks := idColumns(ids)
		t.prefetchWebhooks(webhooks)
		chunk, err := collect(t, scanDelivery, deliveriesByID, events, webhooks)
		if err != nil {
			return false, err
		}
		undismissed := map[int64]int64{}
		for id, w := range t.webhooks {
			if w != nil {
				undismissed[id] = rules.Undismissed(w.health)
			}
		}
		var old []model.Delivery
		for _, d := range chunk {
			switch {
			case d.Status == model.Pending || backend.Micros(d.EndedAt) >= backend.Micros(cutoff):
				continue
			case rules.OutlastsRetention(d, undismissed[d.ID.Webhook]):
				*kept++
				continue
			case rules.NeedsAttention(d):
				undismissed[d.ID.Webhook]--
			}
			old = append(old, d)
		}
		return len(ids) < backend.Chunk, t.dropDeliveries(old)
	})
	return err
}

// dropEvents passes each event once. One that is still in use is deleted later: with its
// last delivery, or when it is fanned out.
func (db *DB) dropEvents(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	type event struct{ number, user, created int64 }
	scan := func(row pgx.Row) (e event, err error) {
		err = row.Scan(&e.number, &e.user, &e.created)
		return e, err
	}
	_, err := sweep(ctx, db.commit, 0, func(t *txn, after *int64) (done bool, _ error) {
		swept, err := t.lockCounter(counterSwept)
		if err != nil {
			return false, err
		}
		chunk, err := collect(t, scan, `SELECT number, user_id, created FROM events WHERE number > $1 ORDER BY number LIMIT $2`, max(*after, *swept), backend.Chunk)
		if err != nil {
			return false, err
		}
		var old []int64
		done = len(chunk) < backend.Chunk
		for _, e := range chunk {
			age := rules.EventAge(time.UnixMicro(e.created), cutoff, t.now)
			if age == rules.Recent {
				done = true
				break
			}
			*after = e.number
			if age != rules.Old {
				continue
			}
			*swept = e.number
			old = append(old, e.number)
			if !keepBacklog {
				t.ChangeAccount(e.user, rules.Account{Routed: e.number})
			}
		}
		return done, t.dropExpiredEvents(old)
	})
	return err
}

// dropRows deletes the rows of a table that meet a condition on a time.
func (db *DB) dropRows(ctx context.Context, table, condition string, at time.Time) error {
	const perCommit = 5000
	return inChunks(ctx, db.commit, func(t *txn) (bool, error) {
		n, err := t.number(`WITH gone AS (DELETE FROM `+table+` WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM `+table+` WHERE `+condition+` LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1)
			SELECT count(*) FROM gone`, backend.Micros(at), perCommit)
		t.writes += int(n)
		return n < perCommit, err
	})
}

func (db *DB) dropAnnouncements(ctx context.Context, now time.Time) error {
	_, err := sweep(ctx, db.commit, dedupe.Link{}, func(t *txn, after *dedupe.Link) (bool, error) {
		const next = `SELECT * FROM announced WHERE (webhook, link) > ($1, $2) ORDER BY webhook, link LIMIT $3`
		// Fan-out writes them under the locks of their webhooks.
		webhooks, err := t.numbers(`SELECT DISTINCT webhook FROM (`+next+`) AS next`, after.Webhook, int64(after.Key), backend.Chunk)
		if err != nil {
			return false, err
		}
		t.prefetchWebhooks(webhooks)
		chunk, err := collect(t, scanAnnouncement, next, after.Webhook, int64(after.Key), backend.Chunk)
		if err != nil {
			return false, err
		}
		var w model.Webhook
		for i, old := range chunk {
			if !slices.Contains(webhooks, old.Webhook) {
				return false, nil // It has come since, so the next commit locks it.
			}
			if i == 0 || old.Webhook != after.Webhook {
				if w, err = first(t, scanRecord[model.Webhook], `SELECT record FROM webhooks WHERE id = $1`, old.Webhook); err != nil {
					return false, err
				}
			}
			*after = old.Link
			switch a, keep := dedupe.Pruned(old.Announcement, w.Dedupe, now); {
			case !keep:
				t.write(`DELETE FROM announced WHERE webhook = $1 AND link = $2`, old.Webhook, int64(old.Key))
			case a != old.Announcement:
				t.SaveAnnouncement(old.Link, a)
			}
		}
		return len(chunk) < backend.Chunk, nil
	})
	return err
}
