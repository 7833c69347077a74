package backend

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// SaveUnchangedEvery is how long an unchanged poll may wait to be saved.
const SaveUnchangedEvery = time.Minute

// An UnchangedPoll is a feed's last poll, which found nothing new.
type UnchangedPoll struct {
	At    time.Time
	Fetch []byte // nil keeps the status's
}

// Apply adds the poll to the status that was saved before it.
func (p UnchangedPoll) Apply(status *model.FeedStatus) {
	status.LastPollAt = p.At.UTC()
	if p.Fetch != nil {
		status.Fetch = p.Fetch
	}
}

// Unchanged holds the unchanged polls that are not saved yet. Its zero value is ready for use.
type Unchanged struct {
	mu    sync.Mutex
	polls map[int64]UnchangedPoll
}

// Note replaces a feed's poll, keeping the earlier fetch if this one is nil. It
// returns how many polls wait if that has grown, and otherwise zero.
func (u *Unchanged) Note(feedID int64, at time.Time, fetch []byte) (grownTo int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.polls == nil {
		u.polls = map[int64]UnchangedPoll{}
	}
	earlier, replaces := u.polls[feedID]
	if fetch == nil {
		fetch = earlier.Fetch
	}
	u.polls[feedID] = UnchangedPoll{at, fetch}
	if replaces {
		return 0
	}
	return len(u.polls)
}

// Get returns a feed's poll, if it has one.
func (u *Unchanged) Get(feedID int64) (UnchangedPoll, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	p, found := u.polls[feedID]
	return p, found
}

// Forget drops a feed's poll, because a later one is being recorded.
func (u *Unchanged) Forget(feedID int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.polls, feedID)
}

// Save has commit save the polls of at most perCommit feeds at a time, in the
// order of their ids. It then drops those that have not been replaced meanwhile.
// After an error they all wait for the next time.
func (u *Unchanged) Save(perCommit int, commit func(ids []int64, polls map[int64]UnchangedPoll) error) {
	u.mu.Lock()
	saved := maps.Clone(u.polls)
	u.mu.Unlock()
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(saved)), perCommit) {
		if commit(ids, saved) != nil {
			return
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.polls, func(id int64, p UnchangedPoll) bool {
		return p.At.Equal(saved[id].At) && bytes.Equal(p.Fetch, saved[id].Fetch)
	})
	u.polls = maps.Collect(maps.All(u.polls)) // The old map would keep the room of the busiest minute.
}
