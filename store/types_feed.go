package store

import "time"

// A Feed is a URL that a user follows.
type Feed struct {
	ID     int64  `json:"id"`
	UserID int64  `json:"user"` // zero means AdminID when adding
	Name   string `json:"name"`
	URL    string `json:"url"`

	Schedule     string            `json:"schedule,omitempty"` // empty for the poller's default
	Tags         []string          `json:"tags,omitempty"`
	Backfill     int               `json:"backfill,omitempty"` // how many entries the first poll announces
	ByGUID       bool              `json:"byGuid,omitempty"`   // tell entries apart by guid alone
	Headers      map[string]string `json:"headers,omitempty"`
	Username     string            `json:"username,omitempty"`
	Password     string            `json:"password,omitempty"`
	AllowPrivate bool              `json:"allowPrivate,omitempty"`

	Standing
}

// Standing is what feeds and webhooks have besides their settings.
type Standing struct {
	CreatedAt time.Time `json:"created"`
	FromFile  bool      `json:"fromFile,omitempty"`  // the configuration file owns it
	RetiredAt time.Time `json:"retired,omitzero"`    // when it left the file
	Paused    bool      `json:"paused,omitempty"`    // by its owner
	Disabled  string    `json:"disabled,omitempty"`  // why feedlatch stopped using it, such as a 410
	Suspended bool      `json:"suspended,omitempty"` // its owner is disabled
}

// Active reports whether a feed is to be polled, or a webhook sent to.
func (s Standing) Active() bool {
	return !s.Paused && !s.Suspended && s.Disabled == "" && s.RetiredAt.IsZero()
}

// FeedStatus is what the polls so far have learnt about a feed.
type FeedStatus struct {
	Title   string `json:"title,omitempty"`
	SiteURL string `json:"site,omitempty"`
	MovedTo string `json:"movedTo,omitempty"` // a permanent redirect that is followed in place of the URL
	Entries int    `json:"entries,omitempty"` // how many the last document listed

	BaselineAt time.Time `json:"baseline,omitzero"` // zero until the first successful poll
	LastPollAt time.Time `json:"polled,omitzero"`
	LastNewAt  time.Time `json:"lastNew,omitzero"`
	GapAt      time.Time `json:"gap,omitzero"` // when a poll last shared no entry with the one before

	Error        string    `json:"error,omitempty"` // of the last poll
	Failures     int       `json:"failures,omitempty"`
	FailingSince time.Time `json:"failingSince,omitzero"`

	// Fetch is the poller's own note for its next request, such as validators.
	Fetch []byte `json:"fetch,omitempty"`
}

// FeedInfo is a feed with its status.
type FeedInfo struct {
	Feed
	Status FeedStatus
}

// Memory is what classifying a feed's document needs from the store.
type Memory struct {
	Entries []byte // as last given to RecordPoll; nil before that
	Updates bool   // whether any webhook of the feed's owner asks for ItemUpdated
}

// A Poll is all that one poll of a feed changes.
type Poll struct {
	FeedID  int64
	Status  FeedStatus
	Entries []byte // the poller's memory of the feed's entries; nil keeps the stored one
	Disable string // a reason to stop polling the feed

	// Events are numbered in this order. The store fills in Number, Poll,
	// UserID and FeedID.
	Events []Event

	// Verdicts are those worth explaining, oldest entry first.
	Verdicts []Verdict
}

// A VerdictKind is the class of an entry in one poll.
type VerdictKind string

// The classes of an entry.
const (
	VerdictNew       VerdictKind = "new"
	VerdictUpdated   VerdictKind = "updated"
	VerdictUnchanged VerdictKind = "unchanged"
	VerdictDuplicate VerdictKind = "duplicate"
	VerdictBaseline  VerdictKind = "baseline" // listed at the first poll, so remembered in silence
	VerdictOld       VerdictKind = "old"      // not seen before, but too old to be news
)

// A Verdict records how an entry was classified, and why.
type Verdict struct {
	Kind   VerdictKind `json:"kind"`
	Reason string      `json:"reason"`
	At     time.Time   `json:"at"`
	Title  string      `json:"title,omitempty"`
	URL    string      `json:"url,omitempty"`
	GUID   string      `json:"guid,omitempty"`

	// Event is the number of the event that the verdict caused, or zero. In a
	// Poll it is that event's position in Events, counted from one.
	Event int64 `json:"event,omitempty"`
}
