package store

import (
	"maps"
	"slices"
	"sync"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Watcher collects the changes to one topic. A slow one delays no commit.
type Watcher struct {
	// C receives after a commit that changed something. Several may share a signal.
	C <-chan struct{}

	topic model.Topic
	wake  chan struct{}
	all   *watchers
	ids   map[int64]struct{}
}

type watchers struct {
	mu   sync.Mutex
	list []*Watcher

	holds int // calls of HoldWatchers that have not returned
	held  []backend.Change
}

// Watch starts collecting changes. Call it before the first read, and none is
// missed. Those that other stores make in the same database arrive within two
// seconds while it can be reached, and may be from before the call.
func (s *Store) Watch(topic model.Topic) *Watcher {
	defer s.steps.Follow()
	wake := make(chan struct{}, 1)
	w := &Watcher{C: wake, topic: topic, wake: wake, all: s.watchers, ids: map[int64]struct{}{}}
	s.watchers.mu.Lock()
	defer s.watchers.mu.Unlock()
	s.watchers.list = append(s.watchers.list, w)
	return w
}

// Take returns the ids that have changed since the last call, in order.
func (w *Watcher) Take() []int64 {
	w.all.mu.Lock()
	ids := w.ids
	w.ids = map[int64]struct{}{}
	w.all.mu.Unlock()
	return slices.Sorted(maps.Keys(ids))
}

// Close stops collecting.
func (w *Watcher) Close() {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.all.list = slices.DeleteFunc(w.all.list, func(other *Watcher) bool { return other == w })
}

// HoldWatchers runs f, and tells watchers of the changes made meanwhile only
// when it has returned. It lets f prepare for a change that may yet be refused.
func (s *Store) HoldWatchers(f func()) {
	s.watchers.mu.Lock()
	s.watchers.holds++
	s.watchers.mu.Unlock()
	defer s.watchers.release()
	f()
}

func (all *watchers) release() {
	all.mu.Lock()
	all.holds--
	held := all.held
	all.held = nil
	all.mu.Unlock()
	for _, c := range held {
		all.notify(c.Topic, c.ID)
	}
}

// notify tells the watchers of a topic that the object with this id has changed.
func (all *watchers) notify(topic model.Topic, id int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.holds > 0 {
		all.held = append(all.held, backend.Change{Topic: topic, ID: id})
		return
	}
	for _, w := range all.list {
		if w.topic != topic {
			continue
		}
		if id != 0 {
			w.ids[id] = struct{}{}
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
