package bolt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Overdue is a step of package store.
func (db *DB) Overdue(cutoff time.Time) (webhookIDs []int64, young int64, err error) {
	err = db.inspect(func(t *txn) (err error) {
		if young, err = t.firstEventSince(cutoff); err != nil {
			return err
		}
		return t.scan(within(waiting), func(k, _ []byte) error {
			oldest, err := t.firstID(withStatus(lastPart(k), model.Pending))
			if oldest != 0 && oldest < young {
				webhookIDs = append(webhookIDs, lastPart(k))
			}
			return err
		})
	})
	return webhookIDs, young, err
}

// Expire is a step of package store.
func (db *DB) Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error) {
	return db.sweepAndCount(ctx, withStatus(webhookID, model.Pending), func(t *txn, k []byte) (bool, error) {
		id := indexedID(k)
		if id.Event >= young || !t.has(webhooks, key(webhookID)) {
			return false, errStop
		}
		d, err := t.listedDelivery(id)
		if err != nil {
			return false, err
		}
		return backend.Expire(t, d, e)
	})
}

// DropOld is a step of package store.
func (db *DB) DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	now := time.Now()
	return errors.Join(
		db.dropRetiredFeeds(ctx, now),
		db.purgeRemoved(ctx),
		db.dropEvents(ctx, cutoff, keepBacklog), // before their deliveries; see rules.VersionOf
		db.dropEnded(ctx, cutoff),
		db.dropActivity(ctx, now),
		db.dropRecords(ctx, now),
		db.dropAnnouncements(ctx, now),
	)
}

// dropRetiredFeeds looks first, which spares the writer a pass over a long list with nothing to remove.
func (db *DB) dropRetiredFeeds(ctx context.Context, now time.Time) error {
	isOverdue := func(f model.Feed) bool { return rules.RetirementIsOver(f.Standing, now) }
	retired, err := view(db, func(t *txn) ([]model.Feed, error) { return t.flaggedFeeds(flagRetired) })
	if err != nil || !slices.ContainsFunc(retired, isOverdue) {
		return err
	}
	return db.sweep(ctx, within(feedList, model.AdminID), func(t *txn, k []byte) error {
		entry, err := t.get(feedList, k)
		if err != nil || !hasFlag(entry, flagRetired) {
			return err
		}
		f, err := t.listedFeed(lastPart(k))
		if err != nil || !isOverdue(f) {
			return err
		}
		return t.RemoveFeed(f)
	})
}

// purgeRemoved deletes the deliveries that removed webhooks still have.
func (db *DB) purgeRemoved(ctx context.Context) error {
	ids, err := view(db, func(t *txn) ([]int64, error) { return t.ids(within(removed)) })
	for _, id := range ids {
		err = errors.Join(err, db.Purge(ctx, id))
	}
	return err
}

func (db *DB) dropEnded(ctx context.Context, cutoff time.Time) error {
	return db.sweep(ctx, within(ended), func(t *txn, k []byte) error {
		if part(k, 0) >= backend.Micros(cutoff) {
			return errStop
		}
		d, err := t.listedDelivery(model.DeliveryID{Event: part(k, 1), Webhook: part(k, 2)})
		if err != nil {
			return err
		}
		h, err := t.Health(d.ID.Webhook)
		if err != nil || rules.OutlastsRetention(d, rules.Undismissed(h)) {
			return err
		}
		return t.dropDelivery(d)
	})
}

// dropEvents passes each event once. One that is still in use is deleted later: with its
// last delivery, or when it is fanned out.
func (db *DB) dropEvents(ctx context.Context, cutoff time.Time, keepBacklog bool) error {
	swept, err := view(db, func(t *txn) (int64, error) { return t.counter(metaSwept) })
	if err != nil {
		return err
	}
	return db.sweep(ctx, within(events).from(key(swept+1)), func(t *txn, k []byte) error {
		number := part(k, 0)
		head, err := t.eventHead(number)
		if err != nil {
			return err
		}
		switch rules.EventAge(head.CreatedAt, cutoff, t.now) {
		case rules.Recent:
			return errStop
		case rules.Misdated:
			return nil
		}
		t.setCounter(metaSwept, number)
		if !keepBacklog {
			t.ChangeAccount(head.UserID, rules.Account{Routed: number})
		}
		return t.dropExpiredEvents(head.UserID, []int64{number})
	})
}

func (db *DB) dropActivity(ctx context.Context, now time.Time) error {
	cutoff := now.Add(-rules.ActivityHours * time.Hour)
	return db.sweep(ctx, within(activity), func(t *txn, k []byte) error {
		if part(k, 0) >= backend.Micros(cutoff) {
			return errStop
		}
		t.delete(activity, k)
		return nil
	})
}

func (db *DB) dropRecords(ctx context.Context, now time.Time) error {
	return db.sweep(ctx, within(records), func(t *txn, k []byte) error {
		r, err := load[model.Record](t, records, k)
		if err == nil && rules.LiveRecord(r, now).Value == nil {
			t.delete(records, k)
		}
		return err
	})
}

func (db *DB) dropAnnouncements(ctx context.Context, now time.Time) error {
	var window time.Duration
	var windowOf int64 // the keys come by webhook
	return db.sweep(ctx, within(announced), func(t *txn, k []byte) error {
		if id := part(k, 0); id != windowOf {
			w, err := load[model.Webhook](t, webhooks, key(id))
			if err != nil {
				return err
			}
			window, windowOf = w.Dedupe, id
		}
		old, err := load[dedupe.Announcement](t, announced, k)
		if err != nil {
			return err
		}
		switch a, keep := dedupe.Pruned(old, window, now); {
		case !keep:
			t.delete(announced, k)
		case a != old:
			t.put(announced, k, t.encode(a))
		}
		return nil
	})
}
