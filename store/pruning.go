package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	pruneEvery = 10 * time.Minute
	pruneFor   = time.Second // at most, since a poll waits for it
)

// pruning is what a store needs to prune by itself.
type pruning struct {
	hasNotifier atomic.Bool
	last        atomic.Pointer[time.Time]
}

// TakeOverPruning stops this store from pruning by itself. It writes nothing.
func (s *Store) TakeOverPruning() { s.pruning.hasNotifier.Store(true) }

// pruneIfDue follows each poll that adds events, so that a store without a
// notifier levels off however it is polled. What fails is left to a later call.
func (s *Store) pruneIfDue() {
	last := s.pruning.last.Load()
	if s.pruning.hasNotifier.Load() || last != nil && time.Since(*last) < pruneEvery {
		return
	}
	if !s.pruning.last.CompareAndSwap(last, new(time.Now())) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), pruneFor)
	defer cancel()
	if err := s.db.PruneUnlessOwed(ctx); errors.Is(err, context.DeadlineExceeded) {
		s.pruning.last.Store(nil) // The next poll goes on with it.
	}
}
