package model

// A Span says where a period lies among the event numbers, and how far a user's events have got.
type Span struct {
	After, Before int64 // the period's events are numbered between these

	Swept  int64 // the events up to it are past the retention or the quota, and stored only if they are still needed
	Routed int64 // the user's events up to it are fanned out
	Last   int64 // the last number that was given out
}

// Pruned reports whether the period begins before the oldest event that is kept.
func (s Span) Pruned() bool { return s.Swept != 0 && s.After <= s.Swept }

// A HistoryQuery selects a page of one user's item events.
type HistoryQuery struct {
	UserID        int64
	FeedID        int64 // one of that user's feeds, or zero for all
	After, Before int64 // only the events that are numbered between these
	Newest        bool  // newest first
	Listed        bool  // without the unlisted edits
	Limit         int   // zero means 50
	MaxBytes      int   // the page ends once its events are about that large; zero for no bound
}

// A Replay is stored entries to queue for one webhook, which has not had them as new ones.
type Replay struct {
	Webhook int64
	Entries []ReplayedEntry // in the order of their first events

	// Routing has the routes of their events, apart from the copies'. Its other fields are not used.
	Routing

	// Read is the last event that the choice of the entries took into account.
	Read int64
}

// A ReplayedEntry is one entry of a [Replay].
type ReplayedEntry struct {
	Events []*Event // the versions that the webhook gets, as it gets them
	Last   int64    // the entry's last version, which it may not get
	CopyOf int64    // the event because of which Dedupe holds the entry back, or zero

	HadUpdates bool // the webhook has had later versions than Events, but only as updates
}

// Replayed counts what became of the entries of a [Replay].
type Replayed struct {
	Queued int // entries

	// Changed were left out, because their entry was edited or sent, or their link announced, after Replay.Read.
	Changed int
}
