package model

import "time"

// A Route says that events are owed to a webhook as one delivery.
type Route struct {
	Webhook int64
	Events  []*Event // in order

	// FirstMatches are those of the events that are edits, and that Events has as new entries.
	FirstMatches []int64
}

// A Backlog is the oldest of one user's events that have not been fanned out.
type Backlog struct {
	Events []Event // in order; tests are among them

	// Through is the number up to which no event is left out. It is zero if nothing
	// waits. It may be set without Events, if those that waited have been pruned.
	Through int64

	More     bool  // later events wait too
	Revision int64 // changes whenever a webhook is added, edited or removed
}

// A Fate is what fan-out did with one event for one webhook.
type Fate struct {
	FannedOut   bool
	Delivery    *Delivery // nil if none was made, or it has been pruned
	DuplicateOf int64     // the event of another feed that had announced the link or the title
}

// A Routing says which webhooks get the events of a [Backlog].
type Routing struct {
	Routes []Route

	// Undecided are routes of one event each, for which the webhook's filters gave
	// no answer. Each becomes a Failed delivery with Reason, for its owner to retry,
	// and raises WebhookFailing.
	Undecided []Route
	Reason    string

	Amendments map[int64]Amendment // by event

	// PassesOver says that a fallback was left out for another webhook's sake. If any
	// webhook of the routes has been removed since, the routing is ErrStale.
	PassesOver bool

	Epoch int64 // of the lease on the user's fan-out, or zero; if another node has the lease by now, the routing is ErrStale
}

// An Amendment is what fan-out changes in the stored event of an edit. Only then is
// it known who got the version before, and whether that is still stored.
type Amendment struct {
	Previous, First int64
	HadBy           []int64

	// Drops is the version before, if that is an unlisted edit that went to nobody.
	// It is deleted, so a counter that changes at every poll takes the room of one edit.
	Drops int64
}

// A Gathering is what a webhook's Digest, Limit and Hours make of some of its
// pending deliveries. With neither Until nor Digests, each becomes StageFinal as it is.
type Gathering struct {
	Webhook int64
	From    []Delivery // as they were read

	Until   time.Time // they wait until then
	Digests [][]int64 // they are replaced by digests of these events, each in order

	Tally Tally // replaces the one in the webhook's Health

	Epoch int64 // of the lane's lease, or zero; if another node has the lease by now, the change is refused
}
