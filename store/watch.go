package store

import (
	"maps"
	"slices"
	"sync"
)

// A Topic is a kind of change that can be watched.
type Topic int

// The topics, and which ids their watchers take.
const (
	TopicFeeds    Topic = iota // feeds that were added, edited or removed
	TopicWebhooks              // webhooks that were added, edited or removed
	TopicEvents                // no ids: there are new events
	TopicQueues                // webhooks that have new or earlier work
)

// A Watcher collects the changes to one topic. A slow one delays no commit.
type Watcher struct {
	// C receives after a commit that changed something. Several may share a signal.
	C <-chan struct{}

	topic Topic
	wake  chan struct{}
	all   *watchers
	ids   map[int64]struct{}
}

type watchers struct {
	mu   sync.Mutex
	list []*Watcher
}

type change struct {
	topic Topic
	id    int64
}

// Watch starts collecting changes. Call it before the first read, and none is missed.
func (s *Store) Watch(topic Topic) *Watcher {
	wake := make(chan struct{}, 1)
	w := &Watcher{C: wake, topic: topic, wake: wake, all: &s.watchers, ids: map[int64]struct{}{}}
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

func (t *txn) changed(topic Topic, id int64) { t.changes = append(t.changes, change{topic, id}) }

func (all *watchers) notify(changes []change) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, w := range all.list {
		for _, c := range changes {
			if c.topic != w.topic {
				continue
			}
			if c.id != 0 {
				w.ids[c.id] = struct{}{}
			}
			signal(w.wake)
		}
	}
}
