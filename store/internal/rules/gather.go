package rules

import (
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// PendingPage is the most deliveries that one page of the queue has.
const PendingPage = 500

var (
	errOtherEvents = errors.New("the digests do not hold exactly the events of their deliveries")
	errMayBeSent   = errors.New("a delivery that may have been sent cannot be joined to another")
)

// PendingPageIsFull reports whether a page of the queue takes no further delivery.
func PendingPageIsFull(page []model.Job, bytes int) bool {
	return len(page) == PendingPage || bytes > backlogBytes
}

// TextSize returns how many bytes of text the entries of a job have.
func TextSize(job model.Job) (bytes int) {
	for _, e := range job.Events {
		bytes += len(e.Entry.Title) + len(e.Entry.Summary) + len(e.Entry.ContentHTML)
	}
	return bytes
}

// EventsOf returns the numbers of a delivery's events.
func EventsOf(d model.Delivery) []int64 { return append([]int64{d.ID.Event}, d.Batch...) }

// A Replacement turns one delivery into another with the same id. Old has no
// status if New is added, and New has none if Old is deleted. No event is lost.
type Replacement struct{ Old, New model.Delivery }

// Gather returns what a gathering changes. from has the deliveries of g.From as they are now,
// and the events up to restored came from a backup.
func Gather(g model.Gathering, from []model.Delivery, restored int64, now time.Time) ([]Replacement, error) {
	for i, d := range from {
		read := g.From[i]
		unchanged := d.Attempts == read.Attempts && d.Stage == read.Stage && slices.Equal(d.Batch, read.Batch)
		if d.ID.Webhook != g.Webhook || d.Status != model.Pending || !unchanged {
			return nil, model.ErrStale
		}
	}
	if g.Until.IsZero() && g.Digests != nil {
		return intoDigests(g.Webhook, from, g.Digests, restored, now)
	}
	changes := make([]Replacement, len(from))
	for i, d := range from {
		if g.Until.IsZero() {
			changes[i] = Replacement{d, makeFinal(d, now)}
		} else {
			changes[i] = Replacement{d, wait(d, g.Until, now)}
		}
	}
	return changes, nil
}

// wait makes a delivery due at until. If the clock has gone back, its other times
// lie in the future, and [NextDue] would find it due at once; they become now.
func wait(d model.Delivery, until, now time.Time) model.Delivery {
	if d.Stage == "" && d.Attempts == 0 {
		d.Stage = model.StageJoinable
	}
	d.Waiting = true
	d.NextAttemptAt = until
	if d.QueuedAt.After(now) {
		d.QueuedAt = now
	}
	if d.LastAttemptAt.After(now) {
		d.LastAttemptAt = now
	}
	return d
}

// makeFinal ends a delivery's wait. If it has had no attempt, its retention period begins afresh.
func makeFinal(d model.Delivery, now time.Time) model.Delivery {
	if d.Attempts == 0 {
		d.Stage = model.StageFinal
		d.QueuedAt = now
	}
	d.Waiting = false
	d.NextAttemptAt = time.Time{}
	return d
}

// intoDigests joins deliveries that were never sent, or divides one, whose first part keeps its attempts.
func intoDigests(webhookID int64, from []model.Delivery, digests [][]int64, restored int64, now time.Time) ([]Replacement, error) {
	var events, firstMatches, ahead []int64
	old := map[model.DeliveryID]model.Delivery{}
	for _, d := range from {
		if len(from) > 1 && (d.Attempts > 0 || d.Stage == model.StageFinal || d.Stage == model.StageRetried) {
			return nil, errMayBeSent
		}
		events = append(events, EventsOf(d)...)
		firstMatches = append(firstMatches, d.FirstMatches...)
		if !d.Behind {
			ahead = append(ahead, EventsOf(d)...)
		}
		old[d.ID] = d
	}
	slices.Sort(events)
	gathered := slices.Concat(digests...)
	slices.Sort(gathered)
	malformed := func(digest []int64) bool { return len(digest) == 0 || !slices.IsSorted(digest) }
	if !slices.Equal(events, gathered) || slices.ContainsFunc(digests, malformed) {
		return nil, errOtherEvents
	}

	var changes []Replacement
	for _, numbers := range digests {
		d := NewDelivery(webhookID, numbers, now)
		before, existed := old[d.ID]
		if existed {
			delete(old, d.ID)
			batch := d.Batch
			d = before
			d.Batch = batch
		}
		d.Digest = true
		d.FirstMatches = among(firstMatches, numbers)
		d.Behind = among(numbers, ahead) == nil
		isFirstPart := existed && len(from) == 1 // Its requests must keep the id that they had.
		if !isFirstPart {
			d.Restored = d.ID.Event <= restored
		}
		changes = append(changes, Replacement{before, makeFinal(d, now)})
	}
	for _, d := range from {
		if _, left := old[d.ID]; left {
			changes = append(changes, Replacement{d, model.Delivery{ID: d.ID}})
		}
	}
	return changes, nil
}
