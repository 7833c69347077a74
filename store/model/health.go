package model

import "time"

// Health is kept in step with a webhook's deliveries, so reading it never
// reads the log.
type Health struct {
	LastAttemptedAt time.Time `json:"attempted,omitzero"`
	LastSucceededAt time.Time `json:"succeeded,omitzero"`
	LastCode        int       `json:"code,omitempty"`
	LastError       string    `json:"error,omitempty"`

	// The deliveries that have not been pruned, by status.
	Pending   int64 `json:"pending,omitempty"`
	Succeeded int64 `json:"successes,omitempty"`
	Failed    int64 `json:"failures,omitempty"`
	Dismissed int64 `json:"dismissed,omitempty"` // of those that failed
	Waiting   int64 `json:"waiting,omitempty"`   // of those that are pending

	Tally

	RetimedAt time.Time `json:"retimed,omitzero"` // when Digest, Limit or Hours were last edited

	Lane    Lane `json:"lane,omitzero"`
	Alerted bool `json:"alerted,omitempty"` // WebhookFailing was raised since the last success or dismissal
}

// Unsent counts the deliveries that could still be sent: those that are pending, or have failed and are not dismissed.
func (h Health) Unsent() int64 { return h.Pending + h.Failed - h.Dismissed }

// A Tally is a webhook's last messages that count against its Limit, oldest first.
type Tally struct {
	Times  []time.Time `json:"counted,omitempty"`
	Events [][2]int64  `json:"countedEvents,omitempty"` // the first and the last event of each
}

// Lane is the part of a sender's state that survives a restart.
type Lane struct {
	HoldUntil  time.Time `json:"holdUntil,omitzero"`   // the receiver asked for a pause
	Holds      int       `json:"holds,omitempty"`      // how many pauses in a row
	Unanswered []int64   `json:"unanswered,omitempty"` // the deliveries that got a 5xx or no reply, in a row
	DownSince  time.Time `json:"downSince,omitzero"`
}

// WebhookInfo is a webhook with its health.
type WebhookInfo struct {
	Webhook
	Health Health
}
