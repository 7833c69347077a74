package wire

import (
	"net/url"

	"github.com/feedlatch/feedlatch/store/model"
)

// AddFeed is the body of POST /v1/feeds, which gives an [AddedFeed].
type AddFeed struct {
	FeedInput
	Force      bool `json:"force,omitempty"`      // add it even if it cannot be read now
	AutoSelect bool `json:"autoSelect,omitempty"` // if it has no feed, follow it by the first of [Error.Suggestions]
}

// FeedQuery is the query of GET /v1/feeds: search, tag, failing=true and gap=true.
type FeedQuery struct {
	Search  string
	Tag     string
	Failing bool
	Gap     bool
	Page
}

// Values returns q as query parameters.
func (q FeedQuery) Values() url.Values {
	v := q.Page.Values()
	set(v, "search", q.Search)
	set(v, "tag", q.Tag)
	set(v, "failing", q.Failing)
	set(v, "gap", q.Gap)
	return v
}

// A Health is the state of a feed or webhook in a word.
type Health string

// The states of feeds and webhooks.
const (
	HealthOK        Health = "ok"
	HealthNew       Health = "new"       // not yet polled, or sent to
	HealthIdle      Health = "idle"      // the last attempt failed, but nothing waits and no failure needs attention
	HealthFailing   Health = "failing"   // the last poll or attempt failed
	HealthSilent    Health = "silent"    // the feed works, but has had nothing new for longer than expectEvery
	HealthDown      Health = "down"      // the receiver is being probed
	HealthRetrying  Health = "retrying"  // the last attempt succeeded, but another delivery waits for a retry
	HealthDelayed   Health = "delayed"   // its owner's entries wait for costly filters
	HealthThrottled Health = "throttled" // the receiver, or the feed's site, asked for a pause
	HealthPaused    Health = "paused"    // by its owner, or because its owner is disabled
	HealthDisabled  Health = "disabled"  // by feedlatch, as after a 410
	HealthRetired   Health = "retired"   // it left the configuration file
)

// Troubled reports whether h needs the owner's attention.
func (h Health) Troubled() bool {
	return h == HealthFailing || h == HealthSilent || h == HealthDown || h == HealthDisabled
}

// Stopped reports whether nothing is polled or sent until someone acts.
func (h Health) Stopped() bool { return h == HealthPaused || h == HealthDisabled || h == HealthRetired }

// A Feed is the reply of GET /v1/feeds/{feed}. Its secrets are masked.
// DELETE on the same route gives 204.
type Feed struct {
	ID        int64 `json:"id"`
	FeedInput       // as [Table.Shown] leaves it: of the record, only the settings are filled in

	Paused    bool   `json:"paused"`
	FromFile  bool   `json:"fromFile"`
	CreatedAt Time   `json:"createdAt"`
	ETag      string `json:"etag"` // changes with the settings, and not with the health

	Title   string     `json:"title"`
	SiteURL NullString `json:"siteUrl"`
	MovedTo NullString `json:"movedTo"`
	Entries int        `json:"entries"` // how many the last document listed

	Health       Health     `json:"health"`
	HealthDetail string     `json:"healthDetail"` // a sentence
	LastPolledAt Time       `json:"lastPolledAt"`
	NextPollAt   Time       `json:"nextPollAt"`
	SlowedBy     NullString `json:"slowedBy"` // a sentence, while the publisher's wish puts off the next poll
	LastNewAt    Time       `json:"lastNewAt"`
	LastError    NullString `json:"lastError"`
	Failures     int        `json:"failures"` // polls in a row
	FailingSince Time       `json:"failingSince"`
	GapAt        Time       `json:"gapAt"`    // when posts last may have been missed
	Gap          bool       `json:"gap"`      // that has not been dismissed
	Warnings     []string   `json:"warnings"` // such as that posts may have been missed

	Push       string `json:"push"`       // one of the Push constants
	PushDetail string `json:"pushDetail"` // a sentence; empty if it is off
	LastPushAt Time   `json:"lastPushAt"`
}

// How a feed's WebSub subscription stands.
const (
	PushOff     = "off" // the feed names no hub or is not active, or there is no public_url
	PushPending = "pending"
	PushActive  = "active"
	PushFailing = "failing"
)

// EntityTag returns the value of the ETag header.
func (f Feed) EntityTag() string { return f.ETag }

// An AddedFeed is a feed after its first poll.
type AddedFeed struct {
	Feed
	Discovered bool `json:"discovered"` // the URL given was a page, and this is its feed
	Baseline   int  `json:"baseline"`   // entries remembered in silence
	Announced  int  `json:"announced"`  // entries announced, by backfill or announceSince
	Unfollowed bool `json:"unfollowed"` // it announced some, but no webhook follows the feed, so they were only stored
}

// A FeedWebhook is a webhook that removing a feed, or changing its tags, would affect.
// GET /v1/feeds/{feed}/webhooks gives a [List] of them.
type FeedWebhook struct {
	ID       int64    `json:"id"`
	Name     string   `json:"name"`
	Loses    bool     `json:"loses"`    // it chooses the feed by its name or a tag, and no longer would
	OnlyFeed bool     `json:"onlyFeed"` // and it gets no other feed
	Warnings []string `json:"warnings"` // those that the webhook would gain
}

// WarningsOf returns the warnings of all the webhooks, each with its webhook's name.
func WarningsOf(webhooks []FeedWebhook) (all []string) {
	for _, w := range webhooks {
		for _, warning := range w.Warnings {
			all = append(all, "Webhook "+w.Name+", after this change: "+warning)
		}
	}
	return all
}

// A Suggestion is a way to follow a page without a feed, or JSON.
type Suggestion struct {
	Select model.Selectors `json:"select"`
	Count  int             `json:"count"`  // of the entries that it finds
	Titles []string        `json:"titles"` // of the first few
}

// A FeedLink is a feed that a page links to, or a sitemap of an index.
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
	Gap      bool       `json:"gap"` // posts may have been missed since the poll before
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
	Warnings   []string   `json:"warnings"`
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

// An ImportResult is the reply of POST /v1/opml, whose body is the OPML file
// and whose query may hold allowPrivate=true, announceSince=TIME and any number of tag=TAG.
// GET /v1/opml exports.
type ImportResult struct {
	Added    int             `json:"added"`
	Existing int             `json:"existing"` // followed already, and left as they were
	Problems []ImportProblem `json:"problems"`
	Outlines []ImportOutline `json:"outlines"` // what became of all the others, in the file's order
	Warnings []string        `json:"warnings"` // about the feeds that were added
}

// Repeated counts the outlines of feeds that the file had listed before.
func (r ImportResult) Repeated() int { return len(r.Outlines) - r.Added - r.Existing }

// An ImportOutline is an outline that was added, or that there was no need to add.
type ImportOutline struct {
	Line    int        `json:"line"` // in the body that was sent
	Title   string     `json:"title"`
	Feed    string     `json:"feed"`    // the name under which it is followed
	Skipped NullString `json:"skipped"` // why it was not added; null if it was
}

// An ImportProblem is an outline that was not imported.
type ImportProblem struct {
	Line    int    `json:"line"` // in the body that was sent
	Title   string `json:"title"`
	Message string `json:"message"`
}
