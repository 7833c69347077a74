package rules

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/model"
)

// The bytes of a page of a backlog.
const (
	backlogBytes    = 1 << 20
	maxBacklogBytes = 5 << 20 // leaves room for the largest batch that a format sends
)

// A BacklogPage collects a backlog from a user's events after Account.Routed.
type BacklogPage struct {
	model.Backlog
	Marks Marks
	Limit int
	bytes int
}

// Add adds the next event, unless the page ends before it. It then reports false.
func (p *BacklogPage) Add(e model.Event) bool {
	isFull := len(p.Events) >= max(p.Limit, 1) || p.bytes > backlogBytes
	if isFull && e.StartsBatch() || p.bytes > maxBacklogBytes {
		p.More = true
		return false
	}
	if p.Marks.Awaits(e) {
		p.Events = append(p.Events, e)
		p.bytes += EventSize(e)
	}
	p.Through = e.Number
	return true
}

// Finish returns the backlog.
func (p *BacklogPage) Finish() model.Backlog {
	if !p.More && p.Marks.Account.HasBacklog() {
		p.Through = p.Marks.Account.Last
	}
	return p.Backlog
}

// EventSize is about how many bytes an event takes in memory.
func EventSize(e model.Event) int {
	const others = 512
	return len(e.Entry.Title) + len(e.Entry.Summary) + len(e.Entry.ContentHTML) + len(e.ChangedText) + others
}

// FanOutState is what fan-out reads of the store.
type FanOutState struct {
	Webhooks  map[int64]model.Webhook             // those that are routed to, and still exist
	Events    map[int64]bool                      // true for those that are still stored, and not fanned out before
	Announced map[dedupe.Link]dedupe.Announcement // those of [RoutedLinks] that are stored
	Replaying map[int64]bool                      // true for the webhooks that have deliveries which are Behind
}

// RoutedLinks returns the keys of the announcements that [FanOut] may read, some of them repeatedly.
func RoutedLinks(routes []model.Route, webhooks map[int64]model.Webhook) (links []dedupe.Link) {
	for _, route := range routes {
		if webhooks[route.Webhook].Dedupe == 0 {
			continue
		}
		for _, e := range route.Events {
			links = append(links, dedupe.Links(route.Webhook, e)...)
		}
	}
	return links
}

// FanOut returns the deliveries that the routes make, the announcements to save with them, and
// by event the webhooks from which Dedupe held it back. Each webhook's routes must be in event order.
func FanOut(routes []model.Route, state FanOutState, now time.Time) ([]model.Delivery, map[dedupe.Link]dedupe.Announcement, map[int64][]int64) {
	var deliveries []model.Delivery
	heldBack := map[int64][]int64{}
	announced := dedupe.NewLedger(state.Announced)
	for _, route := range routes {
		w, exists := state.Webhooks[route.Webhook]
		if !exists || RetirementIsOver(w.Standing, now) {
			continue
		}
		var owed []int64
		for _, e := range route.Events {
			if !state.Events[e.Number] {
				continue
			}
			original := announced.Original(&w, e)
			announced.Note(&w, e, original)
			if original == 0 {
				owed = append(owed, e.Number)
			} else {
				heldBack[e.Number] = append(heldBack[e.Number], route.Webhook)
			}
		}
		if len(owed) == 0 {
			continue
		}
		d := NewDelivery(route.Webhook, owed, now)
		d.FirstMatches = among(route.FirstMatches, owed)
		// An update must not pass the replay of its entry.
		d.Behind = state.Replaying[route.Webhook] && route.Events[0].Type == model.ItemUpdated
		if w.Gathers() && IsItem(*route.Events[0]) {
			d.Stage = model.StageJoinable
		}
		deliveries = append(deliveries, d)
	}
	return deliveries, announced.Noted, heldBack
}

// FanOutUndecided returns the failed deliveries that a routing's undecided
// routes make. Dedupe neither holds them back nor notes their links.
func FanOutUndecided(r model.Routing, state FanOutState, now time.Time) []model.Delivery {
	withoutDedupe := map[int64]model.Webhook{}
	for id, w := range state.Webhooks {
		withoutDedupe[id] = model.Webhook{Standing: w.Standing}
	}
	state.Webhooks = withoutDedupe
	deliveries, _, _ := FanOut(r.Undecided, state, now)
	for i, d := range deliveries {
		deliveries[i] = end(d, model.Failed, r.Reason, now)
	}
	return deliveries
}

// VersionOf returns the version of a stored event, given the webhooks that have a
// delivery of it. Pruning has passed the events up to swept, and may have deleted
// their deliveries. So they lead to no first match, which could be a repeat.
func VersionOf(e model.Event, delivered []int64, swept int64) model.Version {
	v := model.Version{Event: e, First: e.First, Delivered: len(delivered) > 0}
	v.Had = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.HadBy, delivered))))
	if e.Type == model.ItemCreated {
		v.First = e.Number
	}
	if e.Number <= swept {
		v.First = 0
	}
	return v
}
