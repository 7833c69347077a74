package model

import "time"

// A Routing is all that was made of the events of a Backlog.
type Routing struct {
	Routes []Route

	// Undecided are routes of one event each, which the webhook may or may not
	// want. Each becomes a Failed delivery with Reason, for its owner to retry,
	// and raises WebhookFailing.
	Undecided []Route
	Reason    string

	// Deferred are item events that are set aside, each with all later ones of
	// its user, to be routed apart from everybody else's.
	Deferred []*Event

	Epoch int64 // of the lease on fan-out, or zero; if that has passed on, the routing is ErrStale
}

// A Gathering is what a webhook's Digest, Limit and Hours make of some of its
// pending deliveries. With neither Until nor Digests, each is fixed as it is.
type Gathering struct {
	Webhook int64
	From    []Delivery // as they were read

	Until   time.Time // they wait until then
	Digests [][]int64 // they are replaced by digests of these events, each in order

	Counted       []time.Time // replaces Health.Counted
	CountedEvents [][2]int64  // replaces Health.CountedEvents

	Epoch int64 // of the lane's lease, or zero; if that has passed on, the change is refused
}

// An UndeliveredEdit retries or dismisses deliveries of one webhook that have not succeeded.
type UndeliveredEdit struct {
	WebhookID int64
	Event     int64     // of one delivery; zero for all that have failed
	Dismissed bool      // without Event: those that were cancelled or dismissed too
	Since     time.Time // without Event: only those that failed at or after it
	Dismiss   bool      // in place of a retry
}

// ReasonCancelled is the Reason of a delivery that its owner cancelled.
const ReasonCancelled = "cancelled by its owner"
