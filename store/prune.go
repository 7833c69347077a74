package store

import (
	"context"
	"errors"
	"time"
)

// retirement is how long an object that left the file keeps its state.
const retirement = 7 * 24 * time.Hour

const reasonExpired = "still pending at the end of the retention period"

// Prune fails the deliveries that have been pending for longer than retention,
// and deletes those that ended longer ago, old events that are fanned out and
// that no delivery refers to, and feeds and webhooks retired seven days ago.
// It works in small commits, and can be stopped and run again at any point.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	now := time.Now()
	cutoff := now.Add(-retention)
	return errors.Join(
		s.dropRetired(ctx, now.Add(-retirement)),
		s.expire(ctx, cutoff),
		s.dropEnded(ctx, cutoff),
		s.dropEvents(ctx, cutoff),
		s.dropCounters(ctx, now),
	)
}

func (s *Store) dropRetired(ctx context.Context, cutoff time.Time) error {
	over := func(st Standing) bool { return !st.RetiredAt.IsZero() && st.RetiredAt.Before(cutoff) }
	retired, err := view(s, func(t *txn) ([]int64, error) { return t.flaggedFeeds(flagRetired), nil })
	if err != nil {
		return err
	}
	if len(retired) > 0 {
		if _, err := s.sweep(ctx, span{bucket: feedList, prefix: key(AdminID)}, func(t *txn, k []byte) visit {
			if t.get(feedList, k)[0]&flagRetired != 0 {
				if f, _ := t.feed(listedID(k)); over(f.Standing) {
					must(t.removeFeed(f.ID))
				}
			}
			return skipped
		}); err != nil {
			return err
		}
	}
	if _, err := s.sweep(ctx, span{bucket: userWebhooks, prefix: key(AdminID)}, func(t *txn, k []byte) visit {
		if w, _ := t.webhook(part(k, 1)); over(w.Standing) {
			must(t.removeWebhook(w.ID))
		}
		return skipped
	}); err != nil {
		return err
	}
	unpurged, err := view(s, func(t *txn) (ids []int64, _ error) {
		for k := range t.scan(removed, nil, nil) {
			ids = append(ids, part(k, 0))
		}
		return ids, nil
	})
	for _, id := range unpurged {
		err = errors.Join(err, s.purge(ctx, id))
	}
	return err
}

func (s *Store) expire(ctx context.Context, cutoff time.Time) error {
	var young int64 // no event from this one on is old enough
	stale, err := view(s, func(t *txn) (ids []int64, _ error) {
		young = t.firstEventSince(cutoff)
		for _, id := range t.webhookIDs(0) {
			if k := firstFree(t.scan(byStatus, statusPrefix(id, Pending), nil), nil); k != nil && part(k, 2) < young {
				ids = append(ids, id)
			}
		}
		return ids, nil
	})
	for _, id := range stale {
		_, sweepErr := s.sweep(ctx, span{bucket: byStatus, prefix: statusPrefix(id, Pending)}, func(t *txn, k []byte) visit {
			if part(k, 2) >= young {
				return stop
			}
			if d := t.indexed(k); d.QueuedAt.Before(cutoff) {
				t.abandon(d, reasonExpired)
			}
			return skipped
		})
		err = errors.Join(err, sweepErr)
	}
	return err
}

func (s *Store) dropEnded(ctx context.Context, cutoff time.Time) error {
	_, err := s.sweep(ctx, span{bucket: ended}, func(t *txn, k []byte) visit {
		if part(k, 0) >= micros(cutoff) {
			return stop
		}
		d, err := t.delivery(DeliveryID{part(k, 2), part(k, 1)})
		must(err)
		t.dropDelivery(d)
		return counted
	})
	return err
}

// dropEvents passes each event once. One that is still in use then goes with
// its last delivery.
func (s *Store) dropEvents(ctx context.Context, cutoff time.Time) error {
	swept, err := view(s, func(t *txn) (int64, error) { return t.counter(metaSwept), nil })
	if err != nil {
		return err
	}
	_, err = s.sweep(ctx, span{bucket: events, from: key(swept + 1)}, func(t *txn, k []byte) visit {
		number := part(k, 0)
		switch created := t.eventHead(number).CreatedAt; {
		case number > t.counter(metaCursor):
			return stop
		case created.After(t.now.Add(clockSlack)):
			return skipped // made under a wrong clock, which must not end pruning for years
		case !created.Before(cutoff):
			return stop
		}
		t.setCounter(metaSwept, number)
		t.dropEventIfUnused(number)
		return counted
	})
	return err
}

func (s *Store) dropCounters(ctx context.Context, now time.Time) error {
	_, hoursErr := s.sweep(ctx, span{bucket: activity}, func(t *txn, k []byte) visit {
		if part(k, 0) >= micros(now.Add(-activityHours*time.Hour)) {
			return stop
		}
		t.delete(activity, k)
		return counted
	})
	_, linksErr := s.sweep(ctx, span{bucket: announced}, func(t *txn, k []byte) visit {
		if a, _ := load[announcement](t, announced, k); a.Until.Before(now) {
			t.delete(announced, k)
		}
		return skipped
	})
	return errors.Join(hoursErr, linksErr)
}
