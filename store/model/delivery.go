package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Status is the state of a delivery, or the outcome of an attempt.
type Status string

// The states of a delivery.
const (
	Pending Status = "pending"
	Success Status = "success"
	Failed  Status = "failed"
)

// A Stage says whether its webhook's Digest, Limit and Hours can still make a pending
// delivery of entries wait, or join it to others. It is empty if the webhook had none
// of them when the delivery was queued, and after the first attempt.
type Stage string

// The stages of a delivery. Their values are stored.
const (
	StageJoinable Stage = "loose"  // it has certainly not been sent, and may become part of a digest
	StageFinal    Stage = "fixed"  // its id and its entries stay; only Hours can make it wait
	StageRetried  Stage = "forced" // its owner retried it, so it waits for nothing
)

// A DeliveryID names one event, or one batch by its first event, for one webhook.
type DeliveryID struct {
	Webhook int64 `json:"webhook"`
	Event   int64 `json:"event"`
}

// String returns the id that receivers see, such as "evt_3_918".
func (id DeliveryID) String() string {
	return "evt_" + strconv.FormatInt(id.Webhook, 10) + "_" + strconv.FormatInt(id.Event, 10)
}

// ParseDeliveryID reads what [DeliveryID.String] wrote, or the
// longer id that a request has for a [Delivery] that is Restored.
func ParseDeliveryID(s string) (DeliveryID, error) {
	var id DeliveryID
	s = strings.ToLower(strings.TrimSpace(s))
	short, _, _ := strings.Cut(s, "_to_")
	if _, err := fmt.Sscanf(short, "evt_%d_%d", &id.Webhook, &id.Event); err != nil || id.String() != short {
		return DeliveryID{}, fmt.Errorf("%q is not a delivery id; one looks like evt_3_918", s)
	}
	return id, nil
}

// A Delivery is one event, or one batch, owed to one webhook.
type Delivery struct {
	ID     DeliveryID `json:"-"`
	Batch  []int64    `json:"batch,omitempty"` // the numbers of the events after the first
	Status Status     `json:"status"`
	Reason string     `json:"reason,omitempty"` // why it failed

	// Dismissed marks a failed delivery that needs no attention: it was
	// cancelled, or was a test, or its owner has said so.
	Dismissed bool `json:"dismissed,omitempty"`

	Digest  bool  `json:"digest,omitempty"`  // its events go as one digest, even if there is only one
	Waiting bool  `json:"waiting,omitempty"` // the webhook's Digest, Limit or Hours make it wait until NextAttemptAt
	Stage   Stage `json:"stage,omitempty"`

	// Restored marks a digest that was made of entries from a backup. Its id may
	// have been sent with other entries since, so its requests have a longer one.
	Restored bool `json:"restored,omitempty"`

	// Behind marks a delivery that goes only while no other of its webhook is due.
	// A replay's are, so that new posts pass them.
	Behind bool `json:"behind,omitempty"`

	// FirstMatches are those of its events that are edits, and go as new entries.
	FirstMatches []int64 `json:"firstMatches,omitempty"`

	QueuedAt      time.Time `json:"queued"`        // when it was made, gathered or last retried
	NextAttemptAt time.Time `json:"next,omitzero"` // zero if it is due at once, or has ended
	EndedAt       time.Time `json:"ended,omitzero"`

	Attempts      int       `json:"attempts,omitempty"` // requests made
	Spent         int       `json:"spent,omitempty"`    // those that count against the retry schedule
	LastAttemptAt time.Time `json:"attempted,omitzero"`
	LastCode      int       `json:"code,omitempty"`
	LastError     string    `json:"error,omitempty"`
}

// Size returns how many events d holds.
func (d *Delivery) Size() int { return 1 + len(d.Batch) }

// A Job is a delivery with its events, of which there is at least one.
type Job struct {
	Delivery
	Events []Event // as its webhook gets them; see [Delivery.Sends]
}

// Sends returns one of d's stored events as its webhook gets it.
func (d *Delivery) Sends(e Event) Event {
	if slices.Contains(d.FirstMatches, e.Number) {
		return e.AsCreated()
	}
	return e
}

// An Attempt is one HTTP request of a delivery, with its outcome.
type Attempt struct {
	Number   int           `json:"number"` // from one; the store fills it in
	At       time.Time     `json:"at"`
	Status   Status        `json:"status"`         // Success or Failed
	Code     int           `json:"code,omitempty"` // zero without a reply
	Reply    string        `json:"reply,omitempty"`
	Error    string        `json:"error,omitempty"`
	Duration time.Duration `json:"duration"`

	// Posted refers to the message that a success made or edited, if an update could edit it or another delivery take it for its own.
	Posted string `json:"posted,omitempty"`
}

// A Result is an attempt and all that follows from it.
type Result struct {
	ID      DeliveryID
	Attempt Attempt

	Status        Status    // the delivery's from now on
	Reason        string    // with Failed
	NextAttemptAt time.Time // with Pending; zero keeps the delivery's place in the queue
	Spent         bool      // the attempt counts against the retry schedule

	// QueuedAt is the delivery's as it was read for the attempt, or zero. If it has been retried
	// since, a failure does not count against the retry schedule, and leaves it due.
	QueuedAt time.Time

	Tally   *Tally // replaces the stored one, unless nil
	Lane    *Lane  // replaces the stored one, unless nil
	Disable string // a reason to stop sending to the webhook
	Alert   string // a reason to raise WebhookFailing, which is done once until the next success

	Epoch int64 // of the sender's lease, or zero; if another node has the lease by now, the result is ErrStale
}

// An UndeliveredEdit retries or dismisses deliveries of one webhook that have not succeeded.
type UndeliveredEdit struct {
	WebhookID int64
	Event     int64     // of one delivery; zero for all that have failed
	Dismissed bool      // without Event: those that were cancelled or dismissed too
	Since     time.Time // without Event: only those that failed at or after it
	FeedID    int64     // without Event: only those that hold nothing but this feed, unless zero
	Dismiss   bool      // in place of a retry
}

// ReasonCancelled is the Reason of a delivery that its owner cancelled.
const ReasonCancelled = "cancelled by its owner"
