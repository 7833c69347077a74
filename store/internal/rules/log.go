package rules

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Dismissed takes the place of Failed in indexes for the deliveries that are
// dismissed, so that a cancelled flood does not slow the search for the others.
const Dismissed model.Status = "dismissed"

// ListedStatus returns the status under which indexes list a delivery.
func ListedStatus(d model.Delivery) model.Status {
	if d.Dismissed {
		return Dismissed
	}
	return d.Status
}

// StatusCode returns the number that stands for a listed status in stored indexes.
func StatusCode(status model.Status) int64 {
	return int64(1 + slices.Index([]model.Status{model.Pending, model.Success, model.Failed, Dismissed}, status))
}

// A LogRange is a query of the delivery log in terms of indexes.
type LogRange struct {
	Statuses []model.Status   // as [ListedStatus] returns them
	Lowest   int64            // the first event number
	Before   model.DeliveryID // not included
	Limit    int
}

// NewLogRange returns the range of a query. firstSince is [FirstEventSince] on the store.
func NewLogRange(q model.DeliveryQuery, firstSince func(time.Time) (int64, error)) (r LogRange, err error) {
	r = LogRange{
		Statuses: []model.Status{model.Pending, model.Success, model.Failed},
		Before:   cmp.Or(q.Before, model.DeliveryID{Event: math.MaxInt64 - 1}),
		Limit:    PageSize(q.Limit),
	}
	if q.Status != "" {
		r.Statuses = []model.Status{q.Status}
	}
	if slices.Contains(r.Statuses, model.Failed) && !q.Undismissed {
		r.Statuses = append(r.Statuses, Dismissed)
	}
	if !q.Since.IsZero() {
		r.Lowest, err = firstSince(q.Since)
		if err != nil {
			return r, err
		}
	}
	if !q.Until.IsZero() {
		until, err := firstSince(q.Until)
		if err != nil {
			return r, err
		}
		if until <= r.Before.Event {
			r.Before = model.DeliveryID{Event: until}
		}
	}
	return r, nil
}

// Page cuts the ids that were found, newest first, to a page. The cursor of the
// next one is resume, unless there were more than the limit.
func (r LogRange) Page(ids []model.DeliveryID, resume model.DeliveryID) (page []model.DeliveryID, next model.DeliveryID) {
	if len(ids) > r.Limit {
		return ids[:r.Limit], ids[r.Limit-1]
	}
	return ids, resume
}

// FirstEventSince returns the number that divides the events created before at from
// the later ones, by binary search. Events are numbered in the order of their creation,
// from first, which is zero if there are none, to last. createdFrom returns when the
// first stored event from a number on was created.
func FirstEventSince(at time.Time, first, last int64, createdFrom func(number int64) (_ time.Time, found bool, _ error)) (int64, error) {
	if first == 0 {
		return math.MaxInt64, nil
	}
	low, high := first, last+1
	for low < high {
		middle := low + (high-low)/2
		created, found, err := createdFrom(middle)
		switch {
		case err != nil:
			return 0, err
		case found && created.Before(at):
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, nil
}

// CompareIDs orders the delivery log, oldest first.
func CompareIDs(a, b model.DeliveryID) int {
	return cmp.Or(cmp.Compare(a.Event, b.Event), cmp.Compare(a.Webhook, b.Webhook))
}

// PageSize returns how many objects a page has when limit were asked for.
func PageSize(limit int) int { return cmp.Or(limit, 50) }
