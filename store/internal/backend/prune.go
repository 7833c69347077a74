package backend

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// retentionKey names the record of a retention that is longer than the default.
const retentionKey = "retention"

// A Pruner has the steps of [Shared.Prune]. Those that write make small commits.
type Pruner interface {
	// Overdue returns the first event since cutoff, and the webhooks with a pending delivery of an earlier one.
	Overdue(cutoff time.Time) (webhookIDs []int64, young int64, err error)

	// Expire applies e to a webhook's deliveries of the events before young, and returns how many were lost.
	Expire(ctx context.Context, webhookID, young int64, e rules.Expiry) (int, error)

	// DropOld deletes the log from before cutoff, and all else that is past its
	// time. With keepBacklog it leaves the events that await fan-out.
	DropOld(ctx context.Context, cutoff time.Time, keepBacklog bool) error
}

// Prune implements store.Store.
func (s Shared) Prune(ctx context.Context, retention time.Duration) (expired int, _ error) {
	now := time.Now()
	cutoff := now.Add(-retention)
	overdue, young, overdueErr := s.Overdue(cutoff)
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
			count, err = s.Expire(ctx, w.ID, math.MaxInt64, rules.ExpiryOf(w, cutoff, now))
		case slices.Contains(overdue, w.ID):
			count, err = s.Expire(ctx, w.ID, young, rules.ExpiryOf(w, cutoff, now))
		}
		expired += count
		errs = append(errs, err)
	}
	errs = append(errs, s.DropOld(ctx, cutoff, anyCollects(webhooks, now)))
	return expired, errors.Join(errs...)
}

// removeRetired leaves a webhook that has been restored meanwhile.
func (s Shared) removeRetired(id int64, now time.Time) error {
	return s.EditCatalog(func(c Catalog) error {
		if w, err := c.Webhooks.Get(id); err == nil && rules.RetirementIsOver(w.Standing, now) {
			c.Webhooks.Remove(w)
		}
		return nil
	})
}

// anyCollects reports whether fan-out could make a delivery. A webhook that is added later gets only later events.
func anyCollects(webhooks []model.WebhookInfo, now time.Time) bool {
	return slices.ContainsFunc(webhooks, func(w model.WebhookInfo) bool { return !rules.RetirementIsOver(w.Standing, now) })
}

// PruneUnlessOwed prunes a store whose webhooks, if it has any, no notifier has
// served. Any other is left to its notifier, whose senders must have their turn first.
func (s Shared) PruneUnlessOwed(ctx context.Context) error {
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
	if anyCollects(webhooks, now) {
		return s.DropOld(ctx, now.Add(-retention), false)
	}
	_, err = s.Prune(ctx, retention)
	return err
}

// SaveRetention implements store.Store.
func (s Shared) SaveRetention(retention time.Duration) error {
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

func (s Shared) savedRetention() (time.Duration, error) {
	r, err := s.Record(retentionKey)
	if err != nil || r.Value == nil {
		return model.DefaultRetention, err
	}
	return time.ParseDuration(string(r.Value))
}
