package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	backlogBytes = 8 << 20
	batchSize    = 100 // the most events that any format sends together
)

// BacklogEndsBefore reports whether a backlog that has count events of size
// bytes, and may have about limit, is to be returned without e. The events of
// one poll are divided only into hundreds, so that batches stay whole.
func BacklogEndsBefore(e model.Event, count, size, limit int) bool {
	full := count >= max(limit, 1) || size > backlogBytes
	startsBatch := e.Poll == 0 || (e.Number-e.Poll)%batchSize == 0
	return full && startsBatch
}

// EventSize is about how many bytes an event takes in memory.
func EventSize(e model.Event) int {
	const others = 512
	return len(e.Entry.Title) + len(e.Entry.Summary) + len(e.Entry.ContentHTML) + len(e.ChangedText) + others
}

// FanOutSettings are the fields of a [model.Webhook] that fan-out reads, under the same names.
type FanOutSettings struct {
	Dedupe        time.Duration
	DedupeBy      []string
	Digest, Limit string
	Hours         []string
	model.Standing
}

func (s FanOutSettings) gathers() bool { return s.Digest != "" || s.Limit != "" || len(s.Hours) > 0 }

// FanOutState is what fan-out reads of the store.
type FanOutState struct {
	Cursor    int64                    // events up to it were fanned out before
	Settings  map[int64]FanOutSettings // of each routed webhook that still exists
	HasEvent  func(number int64) bool
	Announced func(Link) Announcement // zero if there is none
}

// FanOut returns the deliveries that the routes make, and the announcements to
// save with them. Each webhook's routes must be in event order.
func FanOut(routes []model.Route, state FanOutState, now time.Time) ([]model.Delivery, map[Link]Announcement) {
	var deliveries []model.Delivery
	announced := announcements{state.Announced, map[Link]Announcement{}}
	for _, route := range routes {
		settings, exists := state.Settings[route.Webhook]
		if !exists || RetirementIsOver(settings.Standing, now) {
			continue
		}
		var owed []int64
		for _, e := range route.Events {
			if e.Number <= state.Cursor || !state.HasEvent(e.Number) {
				continue
			}
			if announced.admit(route.Webhook, e, settings) {
				owed = append(owed, e.Number)
			}
		}
		if len(owed) == 0 {
			continue
		}
		d := NewDelivery(route.Webhook, owed, now)
		if settings.gathers() && IsItem(*route.Events[0]) {
			d.Stage = model.StageJoinable
		}
		deliveries = append(deliveries, d)
	}
	return deliveries, announced.changed
}

// FanOutUndecided returns the failed deliveries that a routing's undecided
// routes make. Dedupe neither holds them back nor notes their links.
func FanOutUndecided(r model.Routing, state FanOutState, now time.Time) []model.Delivery {
	withoutDedupe := map[int64]FanOutSettings{}
	for id, settings := range state.Settings {
		withoutDedupe[id] = FanOutSettings{Standing: settings.Standing}
	}
	state.Settings = withoutDedupe
	deliveries, _ := FanOut(r.Undecided, state, now)
	for i, d := range deliveries {
		deliveries[i] = end(d, model.Failed, r.Reason, now)
	}
	return deliveries
}
