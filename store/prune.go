package store

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	selfPruneEvery = 10 * time.Minute
	selfPruneFor   = time.Second // at most, since a poll waits for it

	// retentionKey names the record of a retention that is longer than the default.
	retentionKey = "retention"
)

// Prune fails the deliveries that have been pending for longer than retention,
// beyond the wait that their webhook's Digest, Limit and Hours can cause, and
// those of webhooks retired seven days ago. Either raises WebhookFailing, except
// for what a webhook has collected since it was retired. It returns how many it failed.
//
// It deletes the deliveries that ended longer ago, except each webhook's last
// undismissed failure; old events that no delivery refers to and no webhook can
// be owed; and feeds and webhooks retired seven days ago, unless they have such a failure.
// It works in small commits, and can be stopped and run again at any point.
func (s *Store) Prune(ctx context.Context, retention time.Duration) (expired int, _ error) {
	now := time.Now()
	cutoff := now.Add(-retention)
	overdue, young, overdueErr := s.steps.Overdue(cutoff)
	webhooks, webhooksErr := s.Webhooks(0)
	if err := errors.Join(overdueErr, webhooksErr); err != nil {
		return 0, err
	}
	errs := []error{s.SaveRetention(retention)}
	for _, w := range webhooks {
		var count int
		var err error
		switch {
		case rules.IsRemovable(w, now):
			err = s.removeRetired(w.ID, now)
		case rules.RetirementIsOver(w.Standing, now):
			count, err = s.steps.Expire(ctx, w.ID, math.MaxInt64, rules.ExpiryOf(w, cutoff, now))
		case slices.Contains(overdue, w.ID):
			count, err = s.steps.Expire(ctx, w.ID, young, rules.ExpiryOf(w, cutoff, now))
		}
		expired += count
		errs = append(errs, err)
	}
	errs = append(errs, s.steps.DropOld(ctx, cutoff, anyTakesEvents(webhooks, now)))
	return expired, errors.Join(errs...)
}

// removeRetired removes a webhook, unless it has been restored or removed meanwhile.
func (s *Store) removeRetired(id int64, now time.Time) error {
	return s.steps.EditCatalog(func(c backend.Catalog) error {
		w, err := c.Webhook(id)
		if errors.Is(err, model.ErrNotFound) {
			return nil
		}
		if err != nil || !rules.RetirementIsOver(w.Standing, now) {
			return err
		}
		return c.RemoveWebhook(w)
	})
}

// anyTakesEvents reports whether fan-out could make a delivery of a stored event.
// A webhook that is added later gets only later events.
func anyTakesEvents(webhooks []model.WebhookInfo, now time.Time) bool {
	return slices.ContainsFunc(webhooks, func(w model.WebhookInfo) bool { return !rules.RetirementIsOver(w.Standing, now) })
}

// SaveRetention keeps any store of this database from pruning by itself with a
// shorter retention. [Store.Prune] does so too.
func (s *Store) SaveRetention(retention time.Duration) error {
	retention = max(retention, model.DefaultRetention)
	saved, err := s.savedRetention()
	if err != nil || saved == retention {
		return err
	}
	return s.UpdateRecord(retentionKey, func(r *model.Record) error {
		*r = model.LastingRecord([]byte(retention.String()))
		return nil
	})
}

func (s *Store) savedRetention() (time.Duration, error) {
	r, err := s.Record(retentionKey)
	if err != nil || r.Value == nil {
		return model.DefaultRetention, err
	}
	return time.ParseDuration(string(r.Value))
}

// selfPruning is the state of a store that prunes itself, because no notifier does.
type selfPruning struct {
	stopped atomic.Bool
	last    atomic.Pointer[time.Time]
}

// TakeOverPruning stops this store from pruning by itself. It writes nothing.
func (s *Store) TakeOverPruning() { s.pruning.stopped.Store(true) }

// pruneIfDue follows each poll that adds events, so that a store without a
// notifier stops growing however it is polled. What fails is left to a later call.
func (s *Store) pruneIfDue() {
	last := s.pruning.last.Load()
	if s.pruning.stopped.Load() || last != nil && time.Since(*last) < selfPruneEvery {
		return
	}
	if !s.pruning.last.CompareAndSwap(last, new(time.Now())) {
		return // Another poll is pruning.
	}
	ctx, stop := context.WithTimeout(context.Background(), selfPruneFor)
	defer stop()
	if err := s.pruneUnlessOwed(ctx); errors.Is(err, context.DeadlineExceeded) {
		s.pruning.last.Store(nil) // The next poll goes on with it.
	}
}

// pruneUnlessOwed prunes nothing if a notifier has served one of the webhooks: when
// it runs again, it must get the chance to send what is owed before that expires.
func (s *Store) pruneUnlessOwed(ctx context.Context) error {
	now := time.Now()
	webhooks, err := s.Webhooks(0)
	isServed := func(w model.WebhookInfo) bool {
		return !rules.RetirementIsOver(w.Standing, now) && (w.Health.Pending > 0 || !w.Health.LastAttemptedAt.IsZero())
	}
	if err != nil || slices.ContainsFunc(webhooks, isServed) {
		return err
	}
	retention, err := s.savedRetention()
	if err != nil {
		return err
	}
	if anyTakesEvents(webhooks, now) {
		return s.steps.DropOld(ctx, now.Add(-retention), false)
	}
	_, err = s.Prune(ctx, retention)
	return err
}
