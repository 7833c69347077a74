package websub

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Pushes cause a few polls at once, and then one a minute, however many come.
const (
	pushBurst = 5
	pushEvery = time.Minute
)

// recheckAfter lists the waits before a push's further polls, while they find
// nothing. A cache in front of the feed may be behind its hub.
var recheckAfter = [...]time.Duration{15 * time.Second, 45 * time.Second, 2 * time.Minute}

// pushes is the part of a topic that turns pushes into polls.
type pushes struct {
	limit     *rate.Limiter
	pending   chan struct{} // holds a push that no poll has started for; nil unless followPushes runs
	forwarded time.Time     // of the last entry that was taken from the inbox
}

// pushIfLocal has a subscription's feeds polled, and reports false if this node polls none.
func (s *Subscriber) pushIfLocal(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.topics[id]
	if t == nil || len(t.followers) == 0 {
		return false
	}
	if t.pending == nil {
		t.pending = make(chan struct{}, 1)
		ctx, pending := s.ctx, t.pending
		s.work.Go(func() { s.followPushes(ctx, t, pending) })
	}
	select {
	case t.pending <- struct{}{}:
	default:
	}
	return true
}

// followPushes polls for a topic's pushes, until none is pending and the rechecks are over.
func (s *Subscriber) followPushes(ctx context.Context, t *topic, pending <-chan struct{}) {
	var recheck <-chan time.Time
	for rechecks := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-recheck:
			rechecks++
		case <-pending:
			rechecks = 0
			if t.limit.Wait(ctx) != nil {
				return
			}
			select {
			case <-pending: // It came during the wait, so this poll is for it too.
			default:
			}
		}

		s.mu.Lock()
		followers := slices.Sorted(maps.Keys(t.followers))
		s.mu.Unlock()
		found := s.env.Poll(ctx, followers, rechecks > 0)

		recheck = nil
		if !found && rechecks < len(recheckAfter) {
			recheck = time.After(recheckAfter[rechecks])
		} else if s.endPushes(t) {
			return
		}
	}
}

// endPushes reports false if another push has come.
func (s *Subscriber) endPushes(t *topic) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(t.pending) > 0 {
		return false
	}
	t.pending = nil
	return true
}

// accept acts on a push whose signature is good.
func (s *Subscriber) accept(id string, sub *subscription) error {
	if s.pushIfLocal(id) {
		return nil
	}

	// Another node polls the feed, or it was removed while no daemon ran. maintain finds out which.
	added, err := s.forward(id, time.Now().Round(0))
	s.mu.Lock()
	defer s.mu.Unlock()
	if added && s.ctx != nil {
		s.maintainSoon(s.topicOf(sub.Target))
	}
	return err
}

// readInbox takes the pushes that other nodes got for this one's feeds. It runs
// every few seconds while there are topics.
func (s *Subscriber) readInbox() {
	s.mu.Lock()
	timer := s.inboxes
	if timer == nil {
		s.mu.Unlock()
		return
	}
	s.work.Add(1)
	defer s.work.Done()
	s.mu.Unlock()

	pushes, _ := s.loadInbox() // They stay there for the next reading.

	s.mu.Lock()
	defer s.mu.Unlock()
	for id, at := range pushes {
		t := s.topics[id]
		if t == nil || len(t.followers) == 0 || at.Equal(t.forwarded) {
			continue
		}
		t.forwarded = at
		time.AfterFunc(min(time.Until(at), inboxDelay), func() { s.pushIfLocal(id) })
	}
	if s.inboxes == timer {
		timer.Reset(inboxDelay)
	}
}
