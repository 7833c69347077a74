package model

import (
	"slices"
	"time"
)

// An EventType is a kind of thing to announce.
type EventType string

// The types of event.
const (
	ItemCreated    EventType = "item.created"
	ItemUpdated    EventType = "item.updated"
	FeedFailing    EventType = "feed.failing"
	FeedSilent     EventType = "feed.silent"
	FeedGap        EventType = "feed.gap"
	FeedRecovered  EventType = "feed.recovered"
	WebhookFailing EventType = "webhook.failing"
	Ping           EventType = "ping"
)

// An Event is something to announce. It is stored once, however many
// webhooks it goes to. Only fan-out changes it, by an [Amendment].
type Event struct {
	Number    int64     `json:"number"` // never names another event, even after a restore
	Type      EventType `json:"type"`
	CreatedAt time.Time `json:"created"` // the store fills in a zero one
	UserID    int64     `json:"user"`
	FeedID    int64     `json:"feedId,omitempty"`
	Poll      int64     `json:"poll,omitempty"` // the number of the first event of the same poll
	Test      bool      `json:"test,omitempty"` // made by RecordTest, and never fanned out

	Feed  Source `json:"feed,omitzero"`  // for item and feed events
	Entry Entry  `json:"entry,omitzero"` // for item events
	Alert Alert  `json:"alert,omitzero"` // for feed and webhook events

	// For ItemUpdated.
	Previous    int64  `json:"previous,omitempty"` // the entry's last event, if that was still stored
	ChangedText string `json:"changed,omitempty"`  // what has changed since, or else the entry's text
	First       int64  `json:"first,omitempty"`    // the [Version.First] of Previous

	// EntryID is the same in all the events of one entry of a feed. Older releases left it zero.
	EntryID uint64 `json:"entryId,omitempty"`

	// Unlisted marks an edit that is stored only because it may be a webhook's
	// first match. It is never sent as an update, nor listed among the items.
	Unlisted bool `json:"unlisted,omitempty"`

	// HadBy are the webhooks that have had the entry, but have no delivery of this
	// event to show it. Fan-out fills it in.
	HadBy []int64 `json:"hadBy,omitempty"`

	// HasArticle says that the entry's content is from its page, and not from its feed.
	HasArticle bool `json:"hasArticle,omitempty"`
}

// AsCreated returns an edit as a new entry, which is how a first match is sent.
func (e Event) AsCreated() Event {
	e.Type, e.Previous, e.ChangedText = ItemCreated, 0, ""
	return e
}

// StartsBatch reports whether e is the first of a hundred events of its poll. No format sends
// more together, so fan-out keeps batches whole if it stops only before such an event.
func (e Event) StartsBatch() bool { return e.Poll == 0 || (e.Number-e.Poll)%100 == 0 }

// A Version is one event of an entry, and which webhooks had got the entry by then.
type Version struct {
	Event Event

	// First is the number of the entry's ItemCreated event. It is zero if the entry
	// was never news, or once went for longer than the retention without an event.
	First int64

	// Had are the webhooks that this event or an earlier one was routed to, even
	// if Dedupe then held it back. They are sorted.
	Had []int64

	Delivered bool // this event has a delivery
}

// Reached reports whether a webhook is among v.Had.
func (v Version) Reached(webhookID int64) bool {
	_, found := slices.BinarySearch(v.Had, webhookID)
	return found
}

// A Source is a feed as it was when an event happened.
type Source struct {
	Name    string   `json:"name"`
	Title   string   `json:"title,omitempty"`
	URL     string   `json:"url,omitempty"` // with its secrets masked
	SiteURL string   `json:"site,omitempty"`
	Tags    []string `json:"tags,omitempty"`
}

// An Entry is one post. Its URLs are absolute, ContentHTML is sanitised, and
// all else is plain text.
type Entry struct {
	GUID        string    `json:"guid,omitempty"`
	URL         string    `json:"url,omitempty"`
	Title       string    `json:"title,omitempty"`
	Author      string    `json:"author,omitempty"`
	Summary     string    `json:"summary,omitempty"`
	ContentHTML string    `json:"html,omitempty"`
	Truncated   bool      `json:"truncated,omitempty"` // the content was too large to keep
	ImageURL    string    `json:"image,omitempty"`
	PublishedAt time.Time `json:"published,omitzero"`
	Categories  []string  `json:"categories,omitempty"`
	Media       []Media   `json:"media,omitempty"`

	// LinkKey is equal for URLs that differ only in scheme, "www.", a trailing
	// slash or tracking parameters. It is zero without a URL.
	LinkKey uint64 `json:"linkKey,omitempty"`
}

// Media is a file attached to an entry.
type Media struct {
	URL    string `json:"url"`
	Type   string `json:"type,omitempty"`
	Length int64  `json:"length,omitempty"`
}

// An Alert describes trouble with a feed or webhook, or its end.
type Alert struct {
	Reason      string    `json:"reason,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	Silence     bool      `json:"silence,omitempty"` // the trouble is, or was, that a feed had nothing new
	WebhookID   int64     `json:"webhook,omitempty"`
	WebhookName string    `json:"webhookName,omitempty"`
}

// A Topic is a kind of change that can be watched.
type Topic int

// The topics, and which ids their watchers take.
const (
	TopicFeeds    Topic = iota // feeds that were added, edited or removed
	TopicWebhooks              // webhooks that were added, edited or removed
	TopicEvents                // users who have new events
	TopicQueues                // webhooks that have new or earlier work
	TopicUsers                 // users that were added or edited
)
