// Package send makes one attempt at a delivery, and says what came of it in
// terms that hold for any protocol. It decides nothing about retries.
package send

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// LongestWait is the longest pause that a receiver can ask for.
const LongestWait = time.Hour

// A Kind is what an attempt shows about its message and its receiver.
type Kind int

// The kinds of outcome.
const (
	Accepted    Kind = iota + 1
	Refused          // the receiver works, and may take this message another time
	Rejected         // this message will never be accepted
	Gone             // no message will be accepted until the webhook's owner acts
	Throttled        // the receiver wants fewer messages
	OverQuota        // no message will be accepted for some hours, and then all will
	Errored          // the receiver failed, perhaps because of this message
	Unavailable      // the receiver did not answer, or is out of service
	Unsent           // this process had no open file to spare; the receiver was not asked
)

// An Outcome is what came of an attempt. It holds no secret of the webhook.
type Outcome struct {
	Kind     Kind
	Wait     time.Duration // the pause that the receiver asked for, even with a success
	TimedOut bool
	Parts    [][]model.Event // with Rejected, digests that can replace the message; see [format.Hint]
	Attempt  model.Attempt   // the row for the log; nothing is decided by its code
}
