package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/dedupe"
	"github.com/feedlatch/feedlatch/store/model"
)

// ReplayState is what saving a replay reads of the store.
type ReplayState struct {
	Webhook   model.Webhook
	Swept     int64
	Versions  map[int64]model.Version             // those of [ReplayedVersions] that are stored
	Announced map[dedupe.Link]dedupe.Announcement // those of [ReplayedLinks] that are stored
	Edited    map[FeedEntry]bool                  // the entries that have an event after Replay.Read
}

// A FeedEntry names an entry of a feed.
type FeedEntry struct {
	Feed  int64
	Entry uint64
}

// ReplayedVersions returns the events that tell whether a webhook has had a replay's entries.
func ReplayedVersions(entries ...model.ReplayedEntry) (numbers []int64) {
	for _, entry := range entries {
		for _, e := range entry.Events {
			numbers = append(numbers, e.Number)
		}
		numbers = append(numbers, entry.Last)
	}
	return slices.Compact(numbers)
}

// ReplayedLinks returns the keys of the announcements that [Replay] may read.
func ReplayedLinks(w model.Webhook, entries ...model.ReplayedEntry) (links []dedupe.Link) {
	if w.Dedupe == 0 {
		return nil
	}
	for _, entry := range entries {
		for _, e := range entry.Events {
			links = append(links, dedupe.Links(w.ID, e)...)
		}
	}
	return links
}

// A ReplayPlan is what saving a replay writes.
type ReplayPlan struct {
	model.Replayed
	Deliveries, Undecided []model.Delivery
	Announcements         map[dedupe.Link]dedupe.Announcement
	Had                   []int64 // the events that must note the webhook in HadBy
}

// Replay returns what is to be saved of r.
func Replay(r model.Replay, state ReplayState, now time.Time) (plan ReplayPlan) {
	w := state.Webhook
	fanOut := FanOutState{Webhooks: map[int64]model.Webhook{w.ID: w}, Events: map[int64]bool{}, Announced: state.Announced}
	copies := dedupe.NewLedger(state.Announced)
	var taken []model.ReplayedEntry
	for _, entry := range r.Entries {
		switch {
		case state.isOver(entry):
			continue
		case state.hasChanged(entry, r.Read):
			plan.Changed++
			continue
		case entry.CopyOf != 0:
			copies.Note(&w, entry.Events[0], entry.CopyOf)
		}
		taken = append(taken, entry)
		for _, e := range entry.Events {
			fanOut.Events[e.Number] = true
		}
	}

	plan.Deliveries, plan.Announcements, _ = FanOut(r.Routes, fanOut, now)
	plan.Undecided = FanOutUndecided(r.Routing, fanOut, now)
	queued := map[int64]bool{}
	for i, d := range plan.Deliveries {
		plan.Deliveries[i].Behind = true
		for _, number := range EventsOf(d) {
			queued[number] = true
		}
	}
	for _, entry := range taken {
		if queued[entry.Events[0].Number] {
			plan.Queued++
		}
		// The entry's next edit learns from its last version who has had it.
		showsIt := func(number int64) bool { return queued[number] || state.Versions[number].Reached(w.ID) }
		plan.Had = append(plan.Had, slices.DeleteFunc(ReplayedVersions(entry), showsIt)...)
	}

	// What was announced after a replayed entry holds copies back for longer, so it stays.
	maps.Insert(plan.Announcements, maps.All(copies.Noted))
	maps.DeleteFunc(plan.Announcements, func(link dedupe.Link, a dedupe.Announcement) bool {
		return state.Announced[link].Event > a.Event
	})
	return plan
}

// isOver reports whether the webhook has had one of an entry's events, or pruning may have deleted the proof of that.
func (s ReplayState) isOver(entry model.ReplayedEntry) bool {
	isQueuedOrGone := func(e *model.Event) bool {
		v, isStored := s.Versions[e.Number]
		return !isStored || e.Number <= s.Swept || v.Reached(s.Webhook.ID)
	}
	return slices.ContainsFunc(entry.Events, isQueuedOrGone)
}

// hasChanged reports whether the webhook may get an entry, or a copy of it, by something that came after read.
func (s ReplayState) hasChanged(entry model.ReplayedEntry, read int64) bool {
	e := entry.Events[0]
	isLater := func(link dedupe.Link) bool { return s.Announced[link].Event > read }
	hasGotAnother := !entry.HadUpdates && s.Versions[entry.Last].Reached(s.Webhook.ID)
	return hasGotAnother || s.Edited[FeedEntry{e.FeedID, e.EntryID}] || slices.ContainsFunc(ReplayedLinks(s.Webhook, entry), isLater)
}
