package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store/model"
)

// MemoryVersion returns the version of a feed's memory, which is never zero. It
// follows from the bytes, so it is the same on every node and after a restore.
func MemoryVersion(entries []byte) uint64 {
	return max(xxhash.Sum64(entries), 1)
}

// CheckPoll refuses a poll that was made from another URL, status or memory than
// the feed has now. A backend calls it under the lock that it saves the poll under.
func CheckPoll(p model.Poll, f model.Feed, revision int64, version uint64) error {
	otherURL := p.URL != "" && p.URL != f.URL
	otherStatus := p.FromRevision != revision
	if otherURL || otherStatus || p.Version != 0 && p.Version != version {
		return fmt.Errorf("feed %d: %w", f.ID, model.ErrStale)
	}
	return nil
}

// PollEvent returns a poll's i-th event as it is stored for feed f. first is the number of the poll's first.
func PollEvent(p model.Poll, i int, f model.Feed, first int64, now time.Time) model.Event {
	e := NumberEvent(p.Events[i], first+int64(i), now)
	e.Poll = first
	e.UserID = f.UserID
	e.FeedID = f.ID
	return e
}

// KeptVerdicts is how many of a feed's verdicts are kept of those that caused a listed
// event, and of the others. They are counted apart, so that a feed which changes
// its guids or its counters at every poll cannot push out what was announced.
const KeptVerdicts = 200

// PollVerdicts returns the verdicts to keep of a poll whose first event has the
// number first, with their events' numbers filled in.
func PollVerdicts(p model.Poll, first int64) (silent, announced []model.Verdict) {
	for _, v := range p.Verdicts {
		isListed := v.Event > 0 && !p.Events[v.Event-1].Unlisted
		if v.Event > 0 {
			v.Event += first - 1
		}
		if isListed {
			announced = append(announced, v)
		} else {
			silent = append(silent, v)
		}
	}
	last := func(all []model.Verdict) []model.Verdict { return all[max(0, len(all)-KeptVerdicts):] }
	return last(silent), last(announced)
}

// A feed keeps its verdicts in two ring buffers: those that caused no event, and
// those that did. The numbers are stored.
const (
	RingSilent int64 = iota
	RingAnnounced
)

// NewestFirst sorts a feed's verdicts, which are given ring by ring in the order of their polls.
func NewestFirst(all []model.Verdict) []model.Verdict {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b model.Verdict) int { return b.At.Compare(a.At) })
	return all
}

// NumberEvent returns e as it is stored under a number.
func NumberEvent(e model.Event, number int64, now time.Time) model.Event {
	e.Number = number
	if e.CreatedAt.IsZero() {
		e.CreatedAt = now
	}
	return e
}

// IsItem reports whether an event is of one of its user's entries.
func IsItem(e model.Event) bool {
	return !e.Test && (e.Type == model.ItemCreated || e.Type == model.ItemUpdated)
}

// SafeEventCounter returns where a new or restored database goes on numbering
// from. It skips the numbers that a lost or replaced one may have given out, so
// that a receiver never sees one id for two events.
func SafeEventCounter(stored int64, now time.Time) int64 {
	return max(stored, now.UnixMicro())
}

// TestEvent returns e as a test of a webhook.
func TestEvent(w model.Webhook, e model.Event) model.Event {
	e.Test = true
	e.UserID = w.UserID
	return e
}

// TestJob returns the job of a stored test event. Its delivery is not queued.
func TestJob(w model.Webhook, e model.Event, now time.Time) model.Job {
	return model.Job{Delivery: NewDelivery(w.ID, []int64{e.Number}, now), Events: []model.Event{e}}
}
