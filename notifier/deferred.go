package notifier

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// The entries of a user whose filters are costly are deferred: the store notes
// where they begin, fan-out goes on without them, and a goroutine of that
// user's routes them in order.

// lateAfter is how long a user's entries are deferred before the log says so.
const lateAfter = time.Minute

var errEdited = errors.New("a webhook was edited")

// deferredWorkers are Run's goroutines for deferred entries, one for each user who has had any.
type deferredWorkers struct {
	wake    map[int64]chan struct{}
	running sync.WaitGroup
}

func (w *deferredWorkers) wakeAll(ctx context.Context, n *Notifier, users []int64) {
	for _, user := range users {
		if w.wake[user] == nil {
			wake, routes := make(chan struct{}, 1), new(routing)
			w.wake[user] = wake
			w.running.Go(func() {
				n.keepQueuing(ctx, wake, func() error { return n.catchUpDeferred(ctx, routes, user, time.Time{}) })
			})
		}
		select {
		case w.wake[user] <- struct{}{}:
		default:
		}
	}
}

// catchUpAllDeferred is catchUpDeferred for several users side by side.
func (n *Notifier) catchUpAllDeferred(ctx context.Context, users []int64, until time.Time) error {
	errs := make([]error, len(users))
	var running sync.WaitGroup
	for i, user := range users {
		running.Go(func() { errs[i] = n.catchUpDeferred(ctx, new(routing), user, until) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// catchUpDeferred fans out a user's deferred entries. It stops, and the rest stay
// deferred, when ctx ends or the user is disabled. Unless until is zero, it also
// stops after that time, but finishes the entries that it has begun.
func (n *Notifier) catchUpDeferred(ctx context.Context, r *routing, userID int64, until time.Time) (err error) {
	defer func() { err = r.resetAfterFault(recover(), err) }()
	edits := n.store.Watch(model.TopicWebhooks)
	defer edits.Close()
	// Disabling a user counts as an edit of their webhooks.
	interrupted := func() error {
		edited := edits.Take()
		if slices.ContainsFunc(r.webhooks, func(w model.WebhookInfo) bool { return slices.Contains(edited, w.ID) }) {
			return errEdited
		}
		return ctx.Err()
	}

	warnAt := time.Now().Add(lateAfter)
	for ctx.Err() == nil && (until.IsZero() || time.Now().Before(until)) {
		edits.Take() // Earlier edits are in what is read below, so they interrupt nothing.
		user, err := n.store.User(userID)
		if errors.Is(err, model.ErrNotFound) || user.Disabled {
			return nil
		}
		if err != nil {
			return err
		}
		backlog, err := n.store.DeferredBacklog(userID, max(r.limit, 1))
		if err != nil || len(backlog.Events) == 0 {
			return err
		}
		if !warnAt.IsZero() && time.Now().After(warnAt) {
			n.log().Warn("a user's entries are queued late, because their filters are costly", "user", user.Name)
			warnAt = time.Time{}
		}
		if err := r.refresh(n.store, userID, backlog.Revision); err != nil {
			return err
		}
		earlier, err := n.earlierVersions(backlog.Events)
		if err != nil {
			return err
		}
		routes, count, err := r.router.RouteDeferred(backlog.Events, earlier, interrupted)
		if err != nil {
			continue // It was interrupted.
		}
		if err := n.saveRouting(ctx, userID, backlog.Events[count-1].Number, routes); err != nil {
			return err
		}
	}
	return nil
}
