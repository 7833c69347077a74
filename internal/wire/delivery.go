package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
)

// The states of a delivery, and StatusNone where there is no delivery.
const (
	StatusPending = "pending"
	StatusSuccess = "success"
	StatusFailed  = "failed"
	StatusNone    = "none"
)

// DeliveryQuery is the query of GET /v1/deliveries and of
// GET /v1/webhooks/{webhook}/events: webhook, feed, status, since and until.
// Both list the newest first.
type DeliveryQuery struct {
	Webhook     string
	Feed        string
	Status      string
	Undismissed bool   // leave out the failed ones that are dismissed
	Since       string // an RFC 3339 time, a date, or a duration before now such as "2d"
	Until       string // likewise; a date includes its whole day
	Page
}

// Values returns q as query parameters.
func (q DeliveryQuery) Values() url.Values {
	v := q.Page.Values()
	set(v, "webhook", q.Webhook)
	set(v, "feed", q.Feed)
	set(v, "status", q.Status)
	set(v, "undismissed", q.Undismissed)
	set(v, "since", q.Since)
	set(v, "until", q.Until)
	return v
}

// A Delivery is one event, or one batch, owed to one webhook. It is the reply
// of POST /v1/deliveries/{id}/retry and /cancel.
type Delivery struct {
	ID        string     `json:"id"`
	WebhookID int64      `json:"webhookId"`
	Webhook   string     `json:"webhook"`
	Type      string     `json:"type"`
	Test      bool       `json:"test"`
	FeedID    NullInt    `json:"feedId"`
	Feed      NullString `json:"feed"`
	FeedGone  bool       `json:"feedGone"` // it has been removed
	Title     string     `json:"title"`    // of the first entry, or an alert's reason
	URL       NullString `json:"url"`      // of the first entry
	BatchSize int        `json:"batchSize"`
	Digest    bool       `json:"digest"` // its entries go as one digest

	Status          string     `json:"status"`
	Reason          NullString `json:"reason"`     // why it failed
	Cancelled       bool       `json:"cancelled"`  // it failed because its owner said so
	Dismissed       bool       `json:"dismissed"`  // it failed, but needs no attention: cancelled, a test, or dismissed
	Waiting         bool       `json:"waiting"`    // its webhook's digest, limit or hours keep it back until NextAttemptAt
	Wait            *Wait      `json:"wait"`       // null unless it is Waiting, and its webhook is active
	StopDetail      NullString `json:"stopDetail"` // while it is pending and its webhook is stopped: until what; it follows "It waits"
	Attempts        int        `json:"attempts"`
	LastStatus      NullInt    `json:"lastStatus"` // the HTTP status code
	LastError       NullString `json:"lastError"`
	CreatedAt       Time       `json:"createdAt"`
	LastAttemptedAt Time       `json:"lastAttemptedAt"`
	NextAttemptAt   Time       `json:"nextAttemptAt"` // null once it has ended, and while its webhook is stopped
	EndedAt         Time       `json:"endedAt"`

	Warning string `json:"warning,omitempty"` // after a retry or a cancel: why that may not do what it seems to
}

// Bundle returns "digest of 3 entries" or "batch of 3 entries", and "" for a delivery of one event.
func (d Delivery) Bundle() string {
	entries := english.Plural(d.BatchSize, "entry", "")
	switch {
	case d.Digest:
		return "digest of " + entries
	case d.BatchSize > 1:
		return "batch of " + entries
	}
	return ""
}

// A Wait is how a webhook's digest, limit or hours keep entries back.
type Wait struct {
	Settings []string `json:"settings"` // those that do; empty if the wait is over, or the receiver is down
	Until    Time     `json:"until"`    // null while the receiver is down
	Detail   string   `json:"detail"`   // both in words, with the zone; it follows "It waits"
}

// A DeliveryDetail is the reply of GET /v1/deliveries/{id}. The same routes
// exist below /v1/webhooks/{webhook}/events/{id}.
type DeliveryDetail struct {
	Delivery
	// Payload is the body under the webhook's present settings: itself if it
	// is JSON, else a string, and null if PayloadError says why there is none.
	Payload      json.RawMessage  `json:"payload"`
	PayloadError NullString       `json:"payloadError"`
	AttemptLog   []Attempt        `json:"attemptLog"` // oldest first
	Entries      []DeliveredEntry `json:"entries"`    // oldest first; empty for an alert or a ping
}

// A DeliveredEntry is one of the entries that a delivery holds.
type DeliveredEntry struct {
	Type     string     `json:"type"`
	FeedID   int64      `json:"feedId"`
	Feed     string     `json:"feed"`
	FeedGone bool       `json:"feedGone"` // it has been removed
	Title    string     `json:"title"`
	URL      NullString `json:"url"`
}

// PayloadText returns the payload for a person to read.
func (d DeliveryDetail) PayloadText() string {
	var plain string
	var indented bytes.Buffer
	if json.Unmarshal(d.Payload, &plain) == nil || json.Indent(&indented, d.Payload, "", "  ") != nil {
		return plain
	}
	return indented.String()
}

// An Attempt is one HTTP request of a delivery.
type Attempt struct {
	Number     int        `json:"number"`
	At         Time       `json:"at"`
	Status     string     `json:"status"` // StatusSuccess or StatusFailed
	Code       NullInt    `json:"code"`
	Reply      string     `json:"reply"` // its start
	Error      NullString `json:"error"`
	DurationMS int64      `json:"durationMs"`
}

// StatusLine returns an attempt's code with its name in HTTP, or nothing if there
// was no reply. The code of a mail relay stands alone: its 250 has no such name,
// and its refusals are known by their error, which quotes the relay's own words.
func StatusLine(code NullInt, failure NullString) string {
	switch {
	case code == 0:
		return ""
	case strings.HasPrefix(string(failure), mailurl.Refused):
		return fmt.Sprint(code)
	}
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(int(code))))
}

// DeliveryCounts counts the deliveries that have not been pruned.
type DeliveryCounts struct {
	Pending   int64 `json:"pending"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Dismissed int64 `json:"dismissed"` // of those that failed
	Waiting   int64 `json:"waiting"`   // of those that are pending: for a digest, a limit or hours
}

// Undismissed counts the failed deliveries that need attention.
func (n DeliveryCounts) Undismissed() int64 { return n.Failed - n.Dismissed }

// RetryFailed is the optional body of POST /v1/webhooks/{webhook}/retry-failed,
// which gives a [Count].
type RetryFailed struct {
	Since     string `json:"since,omitempty"`     // as in DeliveryQuery
	Feed      Ref    `json:"feed,omitempty"`      // only those of this feed, which may have been removed
	Dismissed bool   `json:"dismissed,omitempty"` // also those that were cancelled or dismissed
}

// CancelPending is the optional body of POST /v1/webhooks/{webhook}/cancel-pending,
// which gives a [Count].
type CancelPending struct {
	Feed Ref `json:"feed,omitempty"` // only those of this feed, which may have been removed
}

// A Count is how many deliveries a request changed.
type Count struct {
	Count   int    `json:"count"`
	Warning string `json:"warning,omitempty"` // as that of a [Delivery]; also names the digests that a cancel has spared
}
