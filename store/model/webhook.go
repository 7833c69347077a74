package model

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A Webhook is a user's receiver, and what it wants to hear of. Its tags say how it is stored. To let
// people set a field, give it a row in internal/wire/webhook_settings.go and a check in internal/validate.
type Webhook struct {
	ID     int64  `json:"id"`
	UserID int64  `json:"user"` // zero means AdminID when adding
	Name   string `json:"name"`
	Label  string `json:"label,omitempty"`
	URL    string `json:"url"`

	Format      string            `json:"format,omitempty"` // empty means "item"
	Options     map[string]string `json:"options,omitempty"`
	Template    string            `json:"template,omitempty"`
	ContentType string            `json:"contentType,omitempty"` // of the template's output
	Method      string            `json:"method,omitempty"`      // of the template's request; empty means POST
	Headers     map[string]string `json:"headers,omitempty"`

	// For the chat formats and mail.
	Content string `json:"content,omitempty"` // ContentFull or ContentNone; empty means ContentSummary

	// For the chat formats.
	Text        string    `json:"text,omitempty"` // a template for the message, in place of the format's wording
	Mentions    []Mention `json:"mentions,omitempty"`
	EditUpdates bool      `json:"editUpdates,omitempty"` // an update changes the entry's message in place

	Secret         string    `json:"secret"`
	SecretGiven    bool      `json:"secretGiven,omitempty"` // by the configuration, not generated
	OldSecret      string    `json:"oldSecret,omitempty"`
	OldSecretUntil time.Time `json:"oldSecretUntil,omitzero"`

	// A webhook wants all its owner's feeds, or those listed and those with any
	// of the tags. The ids of removed feeds stay listed and match nothing.
	AllFeeds bool          `json:"allFeeds,omitempty"`
	FeedIDs  []int64       `json:"feeds,omitempty"`
	Tags     []string      `json:"tags,omitempty"`
	Events   []EventType   `json:"events,omitempty"` // empty means ItemCreated
	Include  []Rule        `json:"include,omitempty"`
	Exclude  []Rule        `json:"exclude,omitempty"`
	Fallback bool          `json:"fallback,omitempty"` // it gets only the entries that none of its owner's others got
	Dedupe   time.Duration `json:"dedupe,omitempty"`   // for how long a link is not announced from a second feed
	DedupeBy []string      `json:"dedupeBy,omitempty"` // "link", "title" or both; empty means "link"

	// These make entries wait, and go together. Each is written as in the configuration file.
	Digest string   `json:"digest,omitempty"`
	Limit  string   `json:"limit,omitempty"`
	Hours  []string `json:"hours,omitempty"`

	Concurrency  int             `json:"concurrency,omitempty"` // zero means one
	Retries      []time.Duration `json:"retries,omitzero"`      // nil for the default, empty for none
	AllowPrivate bool            `json:"allowPrivate,omitempty"`
	TLS          *TLS            `json:"tls,omitempty"`

	// SecretURL hides the URL's path whatever the format is now: it was given for
	// a chat format, whose URL is its password.
	SecretURL bool `json:"secretUrl,omitempty"`

	// LostFeeds are the feeds that it names, or named, and that are gone.
	LostFeeds []LostFeed `json:"lostFeeds,omitempty"`

	// After is the last event number at the webhook's creation. The webhook
	// gets only higher ones.
	After int64 `json:"after"`

	Listing Listing `json:"-"`

	Standing
}

// How much of an entry a chat message or a mail carries.
const (
	ContentSummary = "summary"
	ContentFull    = "full"
	ContentNone    = "none"
)

// Wants reports whether w asks for events of type t.
func (w Webhook) Wants(t EventType) bool {
	return slices.Contains(w.Events, t) || len(w.Events) == 0 && t == ItemCreated
}

// Follows reports whether f is among w's feeds.
func (w Webhook) Follows(f Feed) bool {
	isFollowed := func(tag string) bool { return text.ContainsFolded(w.Tags, tag) }
	return w.AllFeeds || slices.Contains(w.FeedIDs, f.ID) || slices.ContainsFunc(f.Tags, isFollowed)
}

// Filters reports whether w has any include or exclude rule.
func (w Webhook) Filters() bool { return len(w.Include)+len(w.Exclude) > 0 }

// Awaits reports whether an edit that follows v could be w's first match: the entry
// was new after w was added, and w has not had it.
func (w Webhook) Awaits(v Version) bool {
	return w.Filters() && w.Wants(ItemCreated) && v.First > w.After && !v.Reached(w.ID)
}

// Gathers reports whether a digest, a limit or hours can make w's entries wait.
func (w Webhook) Gathers() bool { return w.Digest != "" || w.Limit != "" || len(w.Hours) > 0 }

// Health is kept in step with a webhook's deliveries, so reading it never
// reads the log.
type Health struct {
	LastAttemptedAt time.Time `json:"attempted,omitzero"`
	LastSucceededAt time.Time `json:"succeeded,omitzero"`
	LastCode        int       `json:"code,omitempty"`
	LastError       string    `json:"error,omitempty"`
	TestFailed      bool      `json:"testFailed,omitempty"` // the last attempt was a test of its present URL, and failed

	// The deliveries that have not been pruned, by status.
	Pending   int64 `json:"pending,omitempty"`
	Succeeded int64 `json:"successes,omitempty"`
	Failed    int64 `json:"failures,omitempty"`
	Dismissed int64 `json:"dismissed,omitempty"` // of those that failed
	Waiting   int64 `json:"waiting,omitempty"`   // of those that are pending
	Behind    int64 `json:"behind,omitempty"`    // of those that are pending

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
