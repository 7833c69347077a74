package wire

import (
	"net/url"
	"slices"
)

// An ExplainQuery selects what GET /v1/explain and GET /v1/feeds/{feed}/explain tell of.
type ExplainQuery struct {
	Search      string
	AllWebhooks bool // also those that neither follow the feed nor have had the entry
	Page
}

// Values returns q as query parameters.
func (q ExplainQuery) Values() url.Values {
	v := q.Page.Values()
	set(v, "search", q.Search)
	set(v, "allWebhooks", q.AllWebhooks)
	return v
}

// An Explanation is what became of some of a feed's entries, and the reply of GET /v1/feeds/{feed}/explain.
type Explanation struct {
	Feed      Feed       `json:"feed"`
	Timelines []Timeline `json:"timelines"` // exact titles first, and then the newest
	Entries   []Verdict  `json:"entries"`   // those of their verdicts that match, in that order too, and up to the limit
	Followers int        `json:"followers"` // how many webhooks follow the feed
	LeftOut   int        `json:"leftOut"`   // the most webhooks that allWebhooks would add to an entry

	Next NullString `json:"next"` // null if no more entries match, and within Explanations
}

// Explanations are the reply of GET /v1/explain.
type Explanations struct {
	Feeds    []Explanation `json:"feeds"`    // those with an entry that matches
	Next     NullString    `json:"next"`     // null if no more entries match
	Searched int           `json:"searched"` // how many feeds were searched
	Complete bool          `json:"complete"` // false if the user has more feeds than that

	Named     []Feed `json:"named"`     // the feed whose name or id is the search, if there is one
	SiteFeeds []Feed `json:"siteFeeds"` // if no entry matches a link, the feeds that may yet list it
}

// ByExactness returns the entries that have the very title sought, and the
// others. A feed may be in both.
func (all Explanations) ByExactness() (exact, others []Explanation) {
	for _, e := range all.Feeds {
		n := slices.IndexFunc(e.Timelines, func(h Timeline) bool { return !h.Exact })
		if n < 0 {
			n = len(e.Timelines)
		}
		head, tail := e, e
		head.Timelines, tail.Timelines = e.Timelines[:n], e.Timelines[n:]
		if len(head.Timelines) > 0 {
			exact = append(exact, head)
		}
		if len(tail.Timelines) > 0 {
			others = append(others, tail)
		}
	}
	return exact, others
}

// A Timeline is one entry through all its versions.
type Timeline struct {
	Exact    bool      `json:"exact"`    // a version has the very title that was sought
	Verdicts []Verdict `json:"verdicts"` // oldest first; at least one
}

// Latest returns the verdict on the entry as it is now.
func (h Timeline) Latest() Verdict { return h.Verdicts[len(h.Verdicts)-1] }

// recentVerdicts is how many of the last verdicts [Timeline.Abridged] always keeps.
const recentVerdicts = 4

// Abridged shortens the timeline of an entry that changes at every poll. It keeps the
// first verdict, the last few, the last edit, and each webhook's first delivery of each status.
func (h Timeline) Abridged() (kept []Verdict) {
	type outcome struct {
		webhook int64
		status  string
	}
	lastEdit := 0
	for i, v := range h.Verdicts {
		if v.Verdict == "updated" {
			lastEdit = i
		}
	}
	seen := map[outcome]bool{}
	for i, v := range h.Verdicts {
		keep := i == 0 || i == lastEdit || i >= len(h.Verdicts)-recentVerdicts
		for _, f := range v.Webhooks {
			o := outcome{f.WebhookID, f.Status}
			keep = keep || f.Status != StatusNone && !seen[o]
			seen[o] = true
		}
		if keep {
			kept = append(kept, v)
		}
	}
	return kept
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
	Reason     string     `json:"reason"`    // the delivery's state in a sentence, or why there is none
	Cancelled  bool       `json:"cancelled"` // the delivery failed because its owner said so
	Forgotten  bool       `json:"forgotten"` // it is past the retention, so it may have been sent
}
