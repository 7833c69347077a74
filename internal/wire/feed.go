package wire

// FeedInput is a feed's settings, in the configuration file or a request.
// It is the body of POST /v1/preview, which gives a [Preview].
type FeedInput struct {
	Name         string            `json:"name,omitempty" yaml:"name"`
	URL          string            `json:"url" yaml:"url"`
	Schedule     string            `json:"schedule,omitempty" yaml:"schedule"`
	Tags         []string          `json:"tags,omitempty" yaml:"tags"`
	Backfill     int               `json:"backfill,omitempty" yaml:"backfill"`
	Headers      map[string]string `json:"headers,omitempty" yaml:"headers"`
	Username     string            `json:"username,omitempty" yaml:"username"`
	Password     string            `json:"password,omitempty" yaml:"password"`
	Identity     string            `json:"identity,omitempty" yaml:"identity"` // "auto" or "guid"
	AllowPrivate bool              `json:"allowPrivate,omitempty" yaml:"allow_private"`
}

// AddFeed is the body of POST /v1/feeds, which gives an [AddedFeed].
type AddFeed struct {
	FeedInput
	Force bool `json:"force,omitempty"` // add it even if it cannot be read now
}

// FeedPatch is the body of PATCH /v1/feeds/{feed}, which gives a [Feed].
// A list or map replaces the whole of the old one.
type FeedPatch struct {
	Name         Optional[string]            `json:"name,omitzero"`
	URL          Optional[string]            `json:"url,omitzero"`
	Schedule     Optional[string]            `json:"schedule,omitzero"`
	Tags         Optional[[]string]          `json:"tags,omitzero"`
	Backfill     Optional[int]               `json:"backfill,omitzero"`
	Headers      Optional[map[string]string] `json:"headers,omitzero"`
	Username     Optional[string]            `json:"username,omitzero"`
	Password     Optional[string]            `json:"password,omitzero"`
	Identity     Optional[string]            `json:"identity,omitzero"`
	AllowPrivate Optional[bool]              `json:"allowPrivate,omitzero"`
	Paused       Optional[bool]              `json:"paused,omitzero"` // false also resumes a disabled feed
}

// FeedQuery is the query of GET /v1/feeds: search, tag and failing=true.
type FeedQuery struct {
	Search  string
	Tag     string
	Failing bool
	Page
}

// A Health is the state of a feed or webhook in a word.
type Health string

// The states of feeds and webhooks.
const (
	HealthOK        Health = "ok"
	HealthNew       Health = "new"       // not yet polled, or sent to
	HealthFailing   Health = "failing"   // the last poll or attempt failed
	HealthDown      Health = "down"      // the receiver is being probed
	HealthThrottled Health = "throttled" // the receiver asked for a pause
	HealthPaused    Health = "paused"    // by its owner, or because its owner is disabled
	HealthDisabled  Health = "disabled"  // by feedlatch, as after a 410
	HealthRetired   Health = "retired"   // it left the configuration file
)

// Troubled reports whether h needs the owner's attention.
func (h Health) Troubled() bool {
	return h == HealthFailing || h == HealthDown || h == HealthDisabled
}

// A Feed is the reply of GET /v1/feeds/{feed}. Its secrets are masked.
// DELETE on the same route gives 204.
type Feed struct {
	ID           int64             `json:"id"`
	Name         string            `json:"name"`
	URL          string            `json:"url"`
	Schedule     NullString        `json:"schedule"` // null for the default
	Tags         []string          `json:"tags"`
	Backfill     int               `json:"backfill"`
	Headers      map[string]string `json:"headers"`
	Username     NullString        `json:"username"`
	Password     NullString        `json:"password"`
	Identity     string            `json:"identity"`
	AllowPrivate bool              `json:"allowPrivate"`
	Paused       bool              `json:"paused"`
	FromFile     bool              `json:"fromFile"`
	CreatedAt    Time              `json:"createdAt"`

	Title   string     `json:"title"`
	SiteURL NullString `json:"siteUrl"`
	MovedTo NullString `json:"movedTo"`
	Entries int        `json:"entries"` // how many the last document listed

	Health       Health     `json:"health"`
	HealthDetail string     `json:"healthDetail"` // a sentence
	LastPolledAt Time       `json:"lastPolledAt"`
	NextPollAt   Time       `json:"nextPollAt"`
	LastNewAt    Time       `json:"lastNewAt"`
	LastError    NullString `json:"lastError"`
	Failures     int        `json:"failures"` // polls in a row
	FailingSince Time       `json:"failingSince"`
	GapAt        Time       `json:"gapAt"`
	Warnings     []string   `json:"warnings"` // such as that posts may have been missed
}

// An AddedFeed is a feed after its first poll.
type AddedFeed struct {
	Feed
	Discovered bool `json:"discovered"` // the URL given was a page that links to this feed
	Baseline   int  `json:"baseline"`   // entries remembered in silence
	Announced  int  `json:"announced"`  // entries announced as backfill
}

// A FeedLink is a feed that a page links to.
type FeedLink struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// A PollResult is the reply of POST /v1/feeds/{feed}/poll. POST /v1/poll polls
// every active feed and gives a [List] of them. A failed poll is still a 200.
type PollResult struct {
	FeedID   int64      `json:"feedId"`
	Feed     string     `json:"feed"`
	Outcome  string     `json:"outcome"` // changed, unchanged, failed, or held by the site's Retry-After
	Error    NullString `json:"error"`
	Verdicts Verdicts   `json:"verdicts"`
}

// Verdicts counts the entries of a poll by their class.
type Verdicts struct {
	New       int `json:"new"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Duplicate int `json:"duplicate"`
	Baseline  int `json:"baseline"`
	Old       int `json:"old"`
}

// A Preview is what would be read from a feed.
type Preview struct {
	URL        NullString `json:"url"` // null for a file
	Discovered bool       `json:"discovered"`
	Format     string     `json:"format"`
	Title      string     `json:"title"`
	SiteURL    NullString `json:"siteUrl"`
	Entries    []Entry    `json:"entries"` // newest first
}

// An Entry is one post of a [Preview].
type Entry struct {
	ExternalID  NullString `json:"externalId"`
	Title       string     `json:"title"`
	URL         NullString `json:"url"`
	Author      NullString `json:"author"`
	Summary     string     `json:"summary"`
	PublishedAt Time       `json:"publishedAt"`
	Categories  []string   `json:"categories"`
	Media       []Media    `json:"media"`
}

// Media is a file attached to an entry.
type Media struct {
	URL    string     `json:"url"`
	Type   NullString `json:"type"`
	Length NullInt    `json:"length"`
}

// An Explanation is the reply of GET /v1/feeds/{feed}/explain?search=TEXT&limit=N.
type Explanation struct {
	Feed    Feed      `json:"feed"`
	Entries []Verdict `json:"entries"` // newest first
}

// A Verdict says how an entry was classified, and where it went.
type Verdict struct {
	Verdict    string     `json:"verdict"` // new, updated, duplicate, baseline or old
	Reason     string     `json:"reason"`
	At         Time       `json:"at"`
	Title      string     `json:"title"`
	URL        NullString `json:"url"`
	ExternalID NullString `json:"externalId"`
	Webhooks   []Fate     `json:"webhooks"`
}

// A Fate is what became of an entry at one webhook.
type Fate struct {
	WebhookID  int64      `json:"webhookId"`
	Webhook    string     `json:"webhook"`
	Status     string     `json:"status"` // the delivery's, or StatusNone
	DeliveryID NullString `json:"deliveryId"`
	Reason     string     `json:"reason"` // the delivery's state in a sentence, or why there is none
}

// An ImportResult is the reply of POST /v1/opml, whose body is the OPML file
// and whose query may hold allowPrivate=true and any number of tag=TAG.
// GET /v1/opml exports.
type ImportResult struct {
	Added    int             `json:"added"`
	Existing int             `json:"existing"` // followed already, and left as they were
	Problems []ImportProblem `json:"problems"`
}

// An ImportProblem is an outline that was not imported.
type ImportProblem struct {
	Line    int    `json:"line"` // in the body that was sent
	Title   string `json:"title"`
	Message string `json:"message"`
}
