package model

import "time"

// Memory is what classifying a feed's document needs from the store.
type Memory struct {
	Entries []byte // as last given to RecordPoll; nil before that

	// WebhookRevision changes whenever any webhook does.
	WebhookRevision int64

	// Version stands for Entries in a [Poll]. It is never zero, and only its
	// equality with another has a meaning.
	Version uint64
}

// A Poll is all that one poll of a feed changes.
type Poll struct {
	FeedID  int64
	Status  FeedStatus
	Entries []byte // the poller's memory of the feed's entries; nil keeps the stored one
	Disable string // a reason to stop polling the feed
	Notify  bool   // watchers of TopicFeeds hear of it, as of an edit

	// URL and Version say what the poll was made from: the feed's URL, and the
	// version of the [Memory] that its entries were classified against. If either
	// has changed, the poll is [ErrStale]. A zero one is not compared.
	URL     string
	Version uint64

	// FromRevision is the revision of the status that the poll started from. If the
	// stored one has another, the poll is [ErrStale].
	FromRevision int64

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
	VerdictBaseline  VerdictKind = "baseline" // listed at the first poll, so remembered and not announced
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

	// EntryID is the entry's [Event.EntryID]. Older releases left it zero.
	EntryID uint64 `json:"entryId,omitempty"`
}
