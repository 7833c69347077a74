package model

import "time"

// A Feed is a URL that a user follows. Its tags say how it is stored. To let people
// set a field, give it a row in internal/wire/feed_settings.go and a check in internal/validate.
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
	TLS          *TLS              `json:"tls,omitempty"`

	AnnounceSince Moment `json:"announceSince,omitzero"` // see [Feed.AnnouncesSince]

	ExpectEvery  time.Duration `json:"expectEvery,omitempty"`  // without a new entry for so long, it is silent; zero for never
	FailingAfter time.Duration `json:"failingAfter,omitempty"` // how long it fails before FeedFailing; zero for an hour

	Select   Selectors        `json:"select,omitzero"`    // with an Item, the URL is a web page or JSON, and not a feed
	FullText bool             `json:"fullText,omitempty"` // a new entry's content is the article on its page
	Article  ArticleSelectors `json:"article,omitzero"`   // for FullText

	Listing Listing `json:"-"`

	// Replaces lists feeds whose place this one took as the file added or restored it, and that
	// it may be under another name and URL. The store writes it, and polls read it.
	Replaces []int64 `json:"replaces,omitempty"`
	// Returns counts the times that the file has restored it in the place of others.
	Returns int64 `json:"returns,omitempty"`

	Standing
}

// AnnouncesSince returns the time from which the first successful poll announces
// entries by their dates. Unless AnnounceSince is set, it is when the feed was added.
func (f Feed) AnnouncesSince() time.Time { return f.AnnounceSince.Time(f.CreatedAt) }

// A Moment is a time, or else how long before some other time.
type Moment struct {
	At     time.Time     `json:"at,omitzero"`
	Before time.Duration `json:"before,omitempty"`
}

// IsZero reports whether m is unset.
func (m Moment) IsZero() bool { return m.At.IsZero() && m.Before == 0 }

// Time returns the time that m stands for, counting back from start.
func (m Moment) Time(start time.Time) time.Time {
	if m.At.IsZero() {
		return start.Add(-m.Before)
	}
	return m.At
}

// Standing is the state that feeds and webhooks have besides their settings: who
// owns one, and whether it is in use.
type Standing struct {
	CreatedAt time.Time `json:"created"`
	FromFile  bool      `json:"fromFile,omitempty"`  // the configuration file owns it
	RetiredAt time.Time `json:"retired,omitzero"`    // when it left the file
	Paused    bool      `json:"paused,omitempty"`    // by its owner
	Disabled  string    `json:"disabled,omitempty"`  // why feedlatch stopped using it, such as a 410
	Suspended bool      `json:"suspended,omitempty"` // its owner is disabled

	// DismissedGap is the GapAt of a feed's status that its owner has dismissed.
	DismissedGap time.Time `json:"dismissedGap,omitzero"`

	// MissingVariable names an environment variable that its settings need, and that
	// this process lacks or has with another value. It is not stored.
	MissingVariable string `json:"-"`
	// MaskedURL is set if part of its URL comes from a variable. It is the URL with
	// a mask for each such part that may be a key. It is not stored.
	MaskedURL string `json:"-"`
}

// Active reports whether a feed is to be polled, or a webhook sent to.
func (s Standing) Active() bool {
	return !s.Paused && !s.Suspended && s.Disabled == "" && s.RetiredAt.IsZero() && s.MissingVariable == ""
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
	GapAt      time.Time `json:"gap,omitzero"` // when a poll last found that posts may have been missed

	Error        string    `json:"error,omitempty"` // of the last poll
	Failures     int       `json:"failures,omitempty"`
	FailingSince time.Time `json:"failingSince,omitzero"` // the first poll that failed or was held, since one worked
	WorkedAt     time.Time `json:"worked,omitzero"`       // the last poll before those that failed

	// SilentSince is set from FeedSilent until its FeedRecovered, to when there was last anything new.
	SilentSince time.Time `json:"silentSince,omitzero"`

	// Fetch is the poller's own note for its next request, such as validators.
	Fetch []byte `json:"fetch,omitempty"`

	// Revision is one higher with each poll that the poller records.
	Revision int64 `json:"revision,omitempty"`
}

// FeedInfo is a feed with its status.
type FeedInfo struct {
	Feed
	Status FeedStatus
}

// HasGap reports whether the feed may have missed posts, and its owner has not dismissed that.
func (f FeedInfo) HasGap() bool {
	return f.RetiredAt.IsZero() && !f.Status.GapAt.IsZero() && !f.Status.GapAt.Equal(f.DismissedGap)
}

// TooLateFor reports whether since is a new AnnounceSince that has no effect, as the first poll is past.
func (f FeedInfo) TooLateFor(since Moment) bool {
	return !since.IsZero() && !since.Time(f.CreatedAt).Equal(f.AnnouncesSince()) && !f.Status.BaselineAt.IsZero()
}

// A LostFeed is what a webhook keeps of a feed that it names, and that was
// removed or retired. The store writes it.
type LostFeed struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	URLHash uint64 `json:"urlHash"` // equal for the spellings of one address

	// Successor is the feed that came with the same URL or name, and has taken over the rules.
	Successor int64 `json:"successor,omitempty"`
}

// TLS is what a feed or webhook changes about its connections. The PEM files are
// read at their first use after the poller or notifier was last configured.
type TLS struct {
	CAFile   string `json:"ca,omitempty"`   // authorities to trust besides the system's
	CertFile string `json:"cert,omitempty"` // a client certificate, for the URL's origin only
	KeyFile  string `json:"key,omitempty"`
	Legacy   bool   `json:"legacy,omitempty"` // also offer RSA key exchange
}
