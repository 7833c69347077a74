package wire

import "slices"

// A Webhook is the reply of GET /v1/webhooks/{webhook}. Its secrets are masked.
// DELETE on the same route gives 204, and needs force=true while deliveries are pending.
type Webhook struct {
	ID           int64 `json:"id"`
	WebhookInput       // as [Table.Shown] leaves it: of the record, only the settings are filled in

	Paused    bool   `json:"paused"`
	FromFile  bool   `json:"fromFile"`
	CreatedAt Time   `json:"createdAt"`
	ETag      string `json:"etag"` // changes with the settings, and not with the health

	SecretFromFile bool `json:"secretFromFile"` // so it cannot be rotated here
	OldSecretUntil Time `json:"oldSecretUntil"` // the end of a rotation's overlap

	Health          Health         `json:"health"`
	HealthDetail    string         `json:"healthDetail"` // a sentence
	LastAttemptedAt Time           `json:"lastAttemptedAt"`
	LastSucceededAt Time           `json:"lastSucceededAt"`
	LastStatus      NullInt        `json:"lastStatus"` // the HTTP status code
	LastError       NullString     `json:"lastError"`
	TestFailed      bool           `json:"testFailed"` // its health is idle, because the last attempt was a test
	Deliveries      DeliveryCounts `json:"deliveries"`
	Wait            *Wait          `json:"wait"`     // of its newest entries; null if none waits, or it is not active
	Warnings        []string       `json:"warnings"` // such as a tag that no feed has
}

// EntityTag returns the value of the ETag header.
func (w Webhook) EntityTag() string { return w.ETag }

// Signed reports whether w's requests are signed. Those to a chat or a mailbox
// are not, so their secret is of no use.
func (w Webhook) Signed() bool {
	return w.SingleSignature() || slices.Contains([]string{"item", "template"}, w.Format)
}

// SingleSignature reports whether w's format has room for only one signature.
// Until the overlap of a rotation ends, that is the old secret's.
func (w Webhook) SingleSignature() bool {
	return slices.Contains([]string{"slashfeed", "miniflux"}, w.Format)
}

// An AddedWebhook is a webhook with its secret, which is never shown again.
type AddedWebhook struct {
	Webhook
	Secret string `json:"secret"`
}

// RotateSecret is the optional body of POST /v1/webhooks/{webhook}/rotate-secret,
// which gives an [AddedWebhook].
type RotateSecret struct {
	Overlap *Duration `json:"overlap,omitzero"` // how long the old secret still signs; nil for 24h
}

// Test is the optional body of POST /v1/webhooks/{webhook}/ping, which gives a [TestResult].
type Test struct {
	Feed   Ref  `json:"feed,omitempty"` // send its latest entry in place of a ping
	DryRun bool `json:"dryRun,omitempty"`
}

// A TestResult has an Attempt or, for a dry run, a Request. A test that the
// receiver refuses is still a 200.
type TestResult struct {
	ID      NullString     `json:"id"`     // of the delivery
	Status  string         `json:"status"` // StatusSuccess, StatusFailed, or StatusNone for a dry run
	Attempt *Attempt       `json:"attempt"`
	Request *Request       `json:"request"`
	Entries []FilterResult `json:"entries"` // with a feed: its latest entry, or for a dry run its recent ones

	Warnings []string `json:"warnings,omitempty"` // such as that the configuration file differs from what is in force
}

// A Request is what a webhook would be sent, unsigned and with secrets masked.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// A FilterResult says whether a webhook would get an entry if it were new.
type FilterResult struct {
	Title  string     `json:"title"`
	URL    NullString `json:"url"`
	Passes bool       `json:"passes"`
	Reason NullString `json:"reason"` // why not
}
