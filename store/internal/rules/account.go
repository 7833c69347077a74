package rules

import (
	"cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

// An Account says how much one user has stored, and how far their events have got.
type Account struct {
	Bytes int64 // of their events and deliveries; see [StoredEventSize] and [DeliverySize]

	Last   int64 // their last event
	Routed int64 // their events up to it are fanned out
	Swept  int64 // making room has deleted an item, or a delivery of one, as late as this

	// These two spare making room from reading again what it had to keep.
	Passed  int64 // it has read the events up to this one
	Settled int64 // the first event of the oldest delivery that has ceased to be owed since, or zero
}

// HasBacklog reports whether any of the user's events await fan-out.
func (a Account) HasBacklog() bool { return a.Last > a.Routed }

// Plus returns a after a change. The change's Bytes are added, Settled only
// goes back, and the other marks only go forward.
func (a Account) Plus(change Account) Account {
	return Account{
		Bytes:   a.Bytes + change.Bytes,
		Last:    max(a.Last, change.Last),
		Routed:  max(a.Routed, change.Routed),
		Swept:   max(a.Swept, change.Swept),
		Passed:  max(a.Passed, change.Passed),
		Settled: min(cmp.Or(a.Settled, change.Settled), cmp.Or(change.Settled, a.Settled)),
	}
}

// RowBytes is what a record counts for beside its text: about what its keys and indexes take.
const RowBytes = 200

// StoredEventSize is what an event counts for, given the length of its record.
func StoredEventSize(record int) int64 { return int64(record) + RowBytes }

// DeliverySize is what a delivery counts for: a row for each of its events and kept attempts.
func DeliverySize(d model.Delivery) int64 {
	if d.Status == "" {
		return 0
	}
	return int64(1+len(d.Batch)+min(d.Attempts, KeptAttempts)) * RowBytes
}

// IsOwed reports whether a delivery is pending, or has failed and waits for its owner to retry or dismiss it.
func IsOwed(d model.Delivery) bool { return d.Status == model.Pending || NeedsAttention(d) }

// DeliveryChange returns what replacing old by d changes in their owner's account.
func DeliveryChange(old, d model.Delivery) Account {
	change := Account{Bytes: DeliverySize(d) - DeliverySize(old)}
	// A test has no delivery until it has ended.
	if !IsOwed(d) && (IsOwed(old) || old.Status == "") {
		change.Settled = d.ID.Event
	}
	return change
}

// Marks are a user's account, with the counters that all users share.
type Marks struct {
	Account Account

	Last  int64 // the last event number that was given out
	Swept int64 // the events up to it are past the retention

	// Cursor is where the one queue of format 2 stood at the upgrade. It had
	// passed every alert up to there, even those of a user whose entries waited.
	Cursor int64
}

// Awaits reports whether one of the user's events is still to be fanned out.
func (m Marks) Awaits(e model.Event) bool {
	return e.Number > m.Account.Routed && (IsItem(e) || e.Number > m.Cursor)
}

// Expired returns the number up to which the user's events are kept only for their
// deliveries, some of which may have been deleted. It stops before their backlog.
func (m Marks) Expired() int64 { return min(max(m.Swept, m.Account.Swept), m.Account.Routed) }
