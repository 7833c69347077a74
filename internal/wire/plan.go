package wire

import "net/url"

// A Draft is the body of POST /v1/plan, which gives a [Plan]. The daemon reads neither its
// own environment nor its files for it: a secret that is not given is taken to be unchanged.
type Draft struct {
	File        string            `json:"file"`                  // the text of a configuration file
	Variables   map[string]string `json:"variables,omitempty"`   // by name
	SecretFiles map[string]string `json:"secretFiles,omitempty"` // their contents, by the path as the file writes it
}

// PlanQuery is the query of POST /v1/plan and of POST /v1/webhooks/{webhook}/plan.
type PlanQuery struct {
	Since string // as in DeliveryQuery; empty means 30d
	Limit int    // of each list of entries; zero means MaxPageSize
}

// Values returns q as query parameters.
func (q PlanQuery) Values() url.Values {
	v := url.Values{}
	set(v, "since", q.Since)
	set(v, "limit", q.Limit)
	return v
}

// A Plan says what a change would do, and what it would have made of the stored entries.
type Plan struct {
	Changes  []PlannedChange  `json:"changes"`
	Settings []string         `json:"settings"` // the daemon's own that would change; known only if one runs
	Webhooks []PlannedWebhook `json:"webhooks"`

	Since     Time     `json:"since"`
	Entries   int      `json:"entries"`   // how many stored entries and edits were tried
	NoHistory []string `json:"noHistory"` // a sentence for each thing that they cannot show
	Warnings  []string `json:"warnings"`
}

// What becomes of the deliveries that a webhook has not sent yet.
const (
	QueueMoves    = "moves"    // they go to its new address
	QueueStranded = "stranded" // they are not sent
	QueueResumes  = "resumes"  // they are sent after all
	QueueUnknown  = "unknown"  // they move or are stranded, as a URL that is not known decides
)

// A PlannedChange is a [Change] that is not made yet.
type PlannedChange struct {
	Change
	Settings []string      `json:"settings"` // the keys that differ, if it is changed
	Queue    *PlannedQueue `json:"queue"`    // null unless the change bears on unsent deliveries
}

// A PlannedQueue is the unsent deliveries of a webhook: the pending, and the failed that are not dismissed.
type PlannedQueue struct {
	Deliveries int64  `json:"deliveries"`
	Outcome    string `json:"outcome"`
}

// A PlannedWebhook compares the settings in force with the planned ones, as if each had always
// been in force. Its counts are of entries, and of their updates if it asks for those.
type PlannedWebhook struct {
	Name           string `json:"name"`
	Before         int    `json:"before"`
	After          int    `json:"after"`
	MessagesBefore int    `json:"messagesBefore"` // fewer with a digest, a limit, hours or a format that batches
	MessagesAfter  int    `json:"messagesAfter"`

	GainedCount int            `json:"gainedCount"`
	LostCount   int            `json:"lostCount"`
	Gained      []EntryMention `json:"gained"` // the newest, up to the limit, oldest first
	Lost        []EntryMention `json:"lost"`
}

// Differs reports whether the webhook would have been sent anything else.
func (w PlannedWebhook) Differs() bool {
	return w.GainedCount+w.LostCount > 0 || w.MessagesBefore != w.MessagesAfter
}
