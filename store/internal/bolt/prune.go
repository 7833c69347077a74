package bolt

import (
	"context"
	"errors"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// DropOld implements backend.Pruner.
func (db *DB) DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	now := time.Now()
	return errors.Join(
		db.dropRetiredFeeds(ctx, now),
		db.purgeRemoved(ctx),
		db.dropEnded(ctx, cutoff),
		db.dropEvents(ctx, cutoff, keepBacklog),
		db.dropActivity(ctx, now),
		db.dropRecords(ctx, now),
		db.dropAnnouncements(ctx, now),
	)
}

func (db *DB) dropRetiredFeeds(ctx context.Context, now time.Time) error {
	// Looking first spares the writer a pass over a long list that has none.
	retired, err := view(db, func(t *txn) ([]int64, error) { return t.flaggedFeeds(flagRetired), nil })
	if err != nil || len(retired) == 0 {
		return err
	}
	_, err = db.sweep(ctx, span{bucket: feedList, prefix: key(model.AdminID)}, func(t *txn, k []byte) visit {
		if listedFlags(t.get(feedList, k))&flagRetired == 0 {
			return skipped
		}
		f := intact(t.feed(listedID(k)))
		if !rules.RetirementIsOver(f.Standing, now) {
			return skipped
		}
		t.removeFeed(f)
		return counted
	})
	return err
}

// purgeRemoved deletes the deliveries that removed webhooks still have.
func (db *DB) purgeRemoved(ctx context.Context) error {
	ids, err := view(db, func(t *txn) (ids []int64, _ error) {
		for k := range t.scan(removed, nil, nil) {
			ids = append(ids, part(k, 0))
		}
		return ids, nil
	})
	for _, id := range ids {
		err = errors.Join(err, db.Purge(ctx, id))
	}
	return err
}

// Overdue implements backend.Pruner.
func (db *DB) Overdue(cutoff time.Time) (webhookIDs []int64, young int64, err error) {
	err = db.inspect(func(t *txn) error {
		young = t.firstEventSince(cutoff)
		for _, id := range t.webhookIDs(0) {
			k := t.oldestPending(id)
			if k != nil && part(k, 2) < young {
				webhookIDs = append(webhookIDs, id)
			}
		}
		return nil
	})
	return webhookIDs, young, err
}

// Expire implements backend.Pruner.
func (db *DB) Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error) {
	return db.sweep(ctx, span{bucket: byStatus, prefix: statusPrefix(webhookID, model.Pending)}, func(t *txn, k []byte) visit {
		if part(k, 2) >= young || !t.has(webhooks, key(webhookID)) {
			return stop
		}
		old := t.indexed(k)
		d, changed := rules.Expire(old, e, t.now)
		if !changed {
			return skipped
		}
		t.saveDelivery(old, d)
		if d.Dismissed {
			return skipped
		}
		t.alertOfLoss(d)
		return counted
	})
}

func (db *DB) dropEnded(ctx context.Context, cutoff time.Time) error {
	_, err := db.sweep(ctx, span{bucket: ended}, func(t *txn, k []byte) visit {
		if part(k, 0) >= micros(cutoff) {
			return stop
		}
		d := intact(t.delivery(model.DeliveryID{Webhook: part(k, 2), Event: part(k, 1)}))
		if rules.OutlastsRetention(d, rules.Undismissed(*t.health(d.ID.Webhook))) {
			return skipped
		}
		t.dropDelivery(d)
		return counted
	})
	return err
}

// dropEvents passes each event once. One that is still in use then goes with
// its last delivery.
func (db *DB) dropEvents(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	swept, err := view(db, func(t *txn) (int64, error) { return t.counter(metaSwept), nil })
	if err != nil {
		return err
	}
	_, err = db.sweep(ctx, span{bucket: events, from: key(swept + 1)}, func(t *txn, k []byte) visit {
		number := part(k, 0)
		mayBeOwed := keepBacklog && number > t.counter(metaCursor)
		head := t.eventHead(number)
		switch rules.EventAge(head.CreatedAt, mayBeOwed, cutoff, t.now) {
		case rules.Recent:
			return stop
		case rules.Misdated:
			return skipped
		}
		t.setCounter(metaSwept, number)
		if !t.isDeferred(head.UserID, number) {
			t.dropEventIfUnused(number)
		}
		return counted
	})
	return err
}

func (db *DB) dropActivity(ctx context.Context, now time.Time) error {
	cutoff := now.Add(-rules.ActivityHours * time.Hour)
	_, err := db.sweep(ctx, span{bucket: activity}, func(t *txn, k []byte) visit {
		if part(k, 0) >= micros(cutoff) {
			return stop
		}
		t.delete(activity, k)
		return counted
	})
	return err
}

func (db *DB) dropAnnouncements(ctx context.Context, now time.Time) error {
	var window time.Duration
	var windowOf int64 // the keys come by webhook
	_, err := db.sweep(ctx, span{bucket: announced}, func(t *txn, k []byte) visit {
		if id := part(k, 0); id != windowOf {
			settings, _ := load[model.Webhook](t, webhooks, key(id))
			window = settings.Dedupe
			windowOf = id
		}
		old, _ := load[rules.Announcement](t, announced, k)
		switch a, keep := rules.PrunedAnnouncement(old, window, now); {
		case !keep:
			t.delete(announced, k)
		case a != old:
			t.put(announced, k, encode(a))
		}
		return skipped
	})
	return err
}
