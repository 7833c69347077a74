package bolt

import (
	"context"
	"errors"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Prune implements store.Store.Prune.
func (db *DB) Prune(ctx context.Context, retention time.Duration) error {
	now := time.Now()
	cutoff := now.Add(-retention)
	return errors.Join(
		db.dropRetiredFeeds(ctx, now),
		db.dropRetiredWebhooks(ctx, now),
		db.purgeRemoved(ctx),
		db.expire(ctx, cutoff),
		db.dropEnded(ctx, cutoff),
		db.dropEvents(ctx, cutoff),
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

func (db *DB) dropRetiredWebhooks(ctx context.Context, now time.Time) error {
	_, err := db.sweep(ctx, span{bucket: userWebhooks, prefix: key(model.AdminID)}, func(t *txn, k []byte) visit {
		w := intact(t.webhook(part(k, 1)))
		if !rules.RetirementIsOver(w.Standing, now) {
			return skipped
		}
		t.removeWebhook(w)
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

func (db *DB) expire(ctx context.Context, cutoff time.Time) error {
	var young int64 // no event from this one on is old enough
	stale, err := view(db, func(t *txn) (ids []int64, _ error) {
		young = t.firstEventSince(cutoff)
		for _, id := range t.webhookIDs(0) {
			k := t.oldestPending(id)
			if k != nil && part(k, 2) < young {
				ids = append(ids, id)
			}
		}
		return ids, nil
	})
	for _, id := range stale {
		_, sweepErr := db.sweep(ctx, span{bucket: byStatus, prefix: statusPrefix(id, model.Pending)}, func(t *txn, k []byte) visit {
			if part(k, 2) >= young {
				return stop
			}
			old := t.indexed(k)
			d, changed := rules.Expire(old, cutoff, t.now)
			if !changed {
				return skipped
			}
			t.saveDelivery(old, d)
			if t.has(webhooks, key(id)) {
				t.alertOfLoss(d)
			}
			return counted
		})
		err = errors.Join(err, sweepErr)
	}
	return err
}

func (db *DB) dropEnded(ctx context.Context, cutoff time.Time) error {
	_, err := db.sweep(ctx, span{bucket: ended}, func(t *txn, k []byte) visit {
		if part(k, 0) >= micros(cutoff) {
			return stop
		}
		t.dropDelivery(intact(t.delivery(model.DeliveryID{Webhook: part(k, 2), Event: part(k, 1)})))
		return counted
	})
	return err
}

// dropEvents passes each event once. One that is still in use then goes with
// its last delivery.
func (db *DB) dropEvents(ctx context.Context, cutoff time.Time) error {
	swept, err := view(db, func(t *txn) (int64, error) { return t.counter(metaSwept), nil })
	if err != nil {
		return err
	}
	_, err = db.sweep(ctx, span{bucket: events, from: key(swept + 1)}, func(t *txn, k []byte) visit {
		number := part(k, 0)
		fannedOut := number <= t.counter(metaCursor)
		head := t.eventHead(number)
		switch rules.EventAge(head.CreatedAt, fannedOut, cutoff, t.now) {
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
			settings, _ := load[rules.FanOutSettings](t, webhooks, key(id))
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
