package rules

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// NeedsRewind reports whether making room has passed an event that it may no longer have to keep.
func (a Account) NeedsRewind() bool { return a.Settled != 0 && a.Settled <= a.Passed }

// Rewound returns a with the next search for room beginning at the oldest such event.
func (a Account) Rewound() Account {
	if a.NeedsRewind() {
		a.Passed = a.Settled - 1
		a.Settled = 0
	}
	return a
}

// RoomChunk returns how many events one commit reads, if each may have a delivery for so many webhooks.
func RoomChunk(webhooks int) int { return min(max(2048/max(webhooks, 1), 1), 256) }

// A HeldEvent is an event that is fanned out, with the deliveries that hold it.
type HeldEvent struct {
	Number     int64
	IsItem     bool
	Size       int64 // see [StoredEventSize]
	Deliveries []model.Delivery
}

// A RoomPlan is what one commit deletes to make room.
type RoomPlan struct {
	Deliveries []model.Delivery
	Events     []int64 // each goes unless a delivery still holds it
	Change     Account // the marks; what is deleted counts itself
}

// PlanRoom frees excess bytes from a user's next events, as far as they are not owed.
//
// No item that it deletes is later than Change.Swept. So the events before that mark
// lead to no first match and no replay, as if the retention had passed them.
// For this reason a batch goes only when its last event is reached.
func PlanRoom(events []HeldEvent, excess int64) (plan RoomPlan) {
	for _, e := range events {
		isOwed := slices.ContainsFunc(e.Deliveries, IsOwed)
		hasEndedBatch := false
		for _, d := range e.Deliveries {
			isBatch := len(d.Batch) > 0
			if IsOwed(d) || slices.Max(EventsOf(d)) != e.Number || isOwed && !isBatch {
				continue
			}
			plan.Deliveries = append(plan.Deliveries, d)
			excess -= DeliverySize(d)
			hasEndedBatch = hasEndedBatch || isBatch
		}
		plan.Change.Passed = e.Number
		if !isOwed && e.IsItem || hasEndedBatch {
			plan.Change.Swept = e.Number
		}
		if !isOwed {
			plan.Events = append(plan.Events, e.Number)
			excess -= e.Size
		}
		// A batch frees its earlier events too, and only the account will show how much.
		if excess <= 0 || hasEndedBatch {
			break
		}
	}
	return plan
}
