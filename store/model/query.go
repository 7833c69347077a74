package model

import "time"

// A FeedQuery selects a page of one user's feeds.
type FeedQuery struct {
	UserID  int64
	Search  string // in the name, URL, title or tags, without regard to case
	Tag     string
	Failing bool   // only those whose last poll failed
	Gap     bool   // only those for which [FeedInfo.HasGap] holds
	After   string // the cursor of the page before
	Limit   int    // zero means 50
}

// A DeliveryQuery selects a page of the delivery log. A zero field selects all.
type DeliveryQuery struct {
	UserID, WebhookID, FeedID int64
	Status                    Status
	Undismissed               bool       // leave out the failed ones that are dismissed
	Since, Until              time.Time  // when the event was created; Until is not included
	Before                    DeliveryID // the cursor of the page before
	Limit                     int        // zero means 50
}

// FeedCounts counts feeds that are not retired.
type FeedCounts struct {
	Total, Failing, Paused int
	Gaps                   int // those for which [FeedInfo.HasGap] holds
}

// WebhookCounts counts webhooks and their deliveries.
type WebhookCounts struct {
	Total   int64 `json:"total,omitempty"` // those that are not retired
	Retired int64 `json:"retired,omitempty"`
	Paused  int64 `json:"paused,omitempty"`  // or whose owner is disabled
	Failing int64 `json:"failing,omitempty"` // disabled, or down or failing with deliveries unsent, and not held
	Erring  int64 `json:"erring,omitempty"`  // disabled or with a failed last attempt, unless retired or paused

	// The sums of these fields of each one's [Health].
	Pending   int64 `json:"pending,omitempty"`
	Waiting   int64 `json:"waiting,omitempty"`
	Succeeded int64 `json:"succeeded,omitempty"`
	Failed    int64 `json:"failed,omitempty"`
	Dismissed int64 `json:"dismissed,omitempty"`
}

// All counts the retired too, as a quota does.
func (c WebhookCounts) All() int { return int(c.Total + c.Retired) }

// An Hour counts what became of one user's deliveries in it.
type Hour struct {
	Start     time.Time `json:"-"`
	Succeeded int64     `json:"succeeded,omitempty"`
	Retried   int64     `json:"retried,omitempty"` // attempts after which the delivery stayed pending
	Failed    int64     `json:"failed,omitempty"`
}

// Stats describe the whole store.
type Stats struct {
	Pending       int64     // deliveries
	OldestPending time.Time // the earliest time since which the first delivery of a queue should have been sent
	Size          int64     // bytes of the file that are in use or free for reuse
	Users         int
	Feeds         int // that are not retired
}

// A Condition says how writing is going.
type Condition struct {
	Err       error     // why a commit failed, until a large trial write succeeds; or that the file is damaged
	BusySince time.Time // when the running commit began; zero if there is none
}
