package wire

import (
	"encoding/json"
	"net/url"
)

// The orders of a list of items.
const (
	OrderOldest = "oldest"
	OrderNewest = "newest"
)

// ItemQuery is the query of GET /v1/items, and of the feeds /v1/items.atom and /v1/items.json.
type ItemQuery struct {
	Search       string // a rule
	Feed         string
	Tag          string
	Webhook      string // what its present settings pass
	Since, Until string // as in DeliveryQuery
	Page

	// For the list.
	Order      string // empty means OrderOldest
	Deliveries bool

	// For the feeds.
	Title      string
	Standalone bool // no link leads to the next page
}

// Values returns q as query parameters.
func (q ItemQuery) Values() url.Values {
	v := q.Page.Values()
	set(v, "search", q.Search)
	set(v, "feed", q.Feed)
	set(v, "tag", q.Tag)
	set(v, "webhook", q.Webhook)
	set(v, "since", q.Since)
	set(v, "until", q.Until)
	set(v, "order", q.Order)
	set(v, "deliveries", q.Deliveries)
	set(v, "title", q.Title)
	set(v, "standalone", q.Standalone)
	return v
}

// Items are the reply of GET /v1/items. Oldest first, Next is null only once there
// is nothing more to read, so that a reader always has a cursor to come back with.
type Items struct {
	List[Item]
	ReadTo Time `json:"readTo"` // when the last event that was searched arrived
	Gap    bool `json:"gap"`    // entries that followed the cursor were deleted to make room
}

// An Item is an event as the "item" format sends it.
type Item struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	CreatedAt Time            `json:"createdAt"`
	Data      json.RawMessage `json:"data"`

	Deliveries []ItemDelivery `json:"deliveries,omitzero"` // only if they were asked for
}

// An ItemDelivery says where an item went.
type ItemDelivery struct {
	ID        string `json:"id"`
	WebhookID int64  `json:"webhookId"`
	Webhook   string `json:"webhook"`
	Status    string `json:"status"`
	Cancelled bool   `json:"cancelled"`
	AtEdit    bool   `json:"atEdit"` // the webhook got the entry at a later version, its first match
}

// ItemData is the part of an item's Data that a list shows.
type ItemData struct {
	FeedID int64 `json:"trackerId"`
	Feed   struct {
		Name string `json:"name"`
	} `json:"feed"`
	Entry struct {
		Title   string `json:"title"`
		URL     string `json:"url"`
		Summary string `json:"summary"`
	} `json:"item"`
}

// Shown returns what a list shows of an item.
func (i Item) Shown() (data ItemData) {
	_ = json.Unmarshal(i.Data, &data) // What cannot be read stays blank.
	return data
}

// ReplayInput is the body of POST /v1/webhooks/{webhook}/replay, which gives a [Replay].
type ReplayInput struct {
	Since  string `json:"since"` // as in DeliveryQuery
	DryRun bool   `json:"dryRun,omitempty"`
}

// A Replay says what was queued, or for a dry run what would be.
type Replay struct {
	Count    int            `json:"count"` // of entries
	DryRun   bool           `json:"dryRun"`
	Since    Time           `json:"since"`
	Entries  []EntryMention `json:"entries"` // the first 100, oldest first
	Warnings []string       `json:"warnings"`
}

// An EntryMention names a stored entry, or an update of it.
type EntryMention struct {
	ID        int64      `json:"id"`   // as in the item's payload
	Type      string     `json:"type"` // what the webhook gets it as
	Feed      string     `json:"feed"`
	Title     string     `json:"title"`
	URL       NullString `json:"url"`
	CreatedAt Time       `json:"createdAt"` // when it arrived
}
