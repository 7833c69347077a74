package wire

import "encoding/json"

// WebhookInput is a webhook's settings, in the configuration file or a request.
// It is the body of POST /v1/webhooks, which gives an [AddedWebhook].
//
// With Feeds, Tags and AllFeeds all nil, a webhook gets all its owner's feeds.
// An empty list selects none.
type WebhookInput struct {
	Name         string            `json:"name,omitempty" yaml:"name"`
	Label        string            `json:"label,omitempty" yaml:"label"`
	URL          string            `json:"url" yaml:"url"`
	Format       string            `json:"format,omitempty" yaml:"format"`
	Options      map[string]string `json:"options,omitempty" yaml:"options"`
	Template     string            `json:"template,omitempty" yaml:"template"`
	ContentType  string            `json:"contentType,omitempty" yaml:"content_type"`
	Headers      map[string]string `json:"headers,omitempty" yaml:"headers"`
	Feeds        []Ref             `json:"feeds,omitzero" yaml:"feeds"`
	Tags         []string          `json:"tags,omitzero" yaml:"tags"`
	AllFeeds     *bool             `json:"allFeeds,omitzero"`
	Events       []string          `json:"events,omitzero" yaml:"events"`
	Include      []Rule            `json:"include,omitempty" yaml:"include"`
	Exclude      []Rule            `json:"exclude,omitempty" yaml:"exclude"`
	Dedupe       Duration          `json:"dedupe,omitzero" yaml:"dedupe"`
	Concurrency  int               `json:"concurrency,omitempty" yaml:"concurrency"`
	Retries      []Duration        `json:"retries,omitzero" yaml:"retries"` // nil for the default, empty for none
	AllowPrivate bool              `json:"allowPrivate,omitempty" yaml:"allow_private"`
	Paused       bool              `json:"paused,omitempty"`
}

// WebhookPatch is the body of PATCH /v1/webhooks/{webhook}, which gives a
// [Webhook]. A list or map replaces the whole of the old one. Giving Feeds or
// Tags ends AllFeeds, and only AllFeeds brings it back.
type WebhookPatch struct {
	Name         Optional[string]            `json:"name,omitzero"`
	Label        Optional[string]            `json:"label,omitzero"`
	URL          Optional[string]            `json:"url,omitzero"`
	Format       Optional[string]            `json:"format,omitzero"`
	Options      Optional[map[string]string] `json:"options,omitzero"`
	Template     Optional[string]            `json:"template,omitzero"`
	ContentType  Optional[string]            `json:"contentType,omitzero"`
	Headers      Optional[map[string]string] `json:"headers,omitzero"`
	Feeds        Optional[[]Ref]             `json:"feeds,omitzero"`
	Tags         Optional[[]string]          `json:"tags,omitzero"`
	AllFeeds     Optional[bool]              `json:"allFeeds,omitzero"`
	Events       Optional[[]string]          `json:"events,omitzero"`
	Include      Optional[[]Rule]            `json:"include,omitzero"`
	Exclude      Optional[[]Rule]            `json:"exclude,omitzero"`
	Dedupe       Optional[Duration]          `json:"dedupe,omitzero"`
	Concurrency  Optional[int]               `json:"concurrency,omitzero"`
	Retries      Optional[[]Duration]        `json:"retries,omitzero"`
	AllowPrivate Optional[bool]              `json:"allowPrivate,omitzero"`
	Paused       Optional[bool]              `json:"paused,omitzero"` // false also resumes a disabled webhook
}

// A Rule is one line of a filter. As input, a string stands for its Match.
type Rule struct {
	Match string `json:"match" yaml:"match"`
	Field string `json:"field,omitempty" yaml:"field"`
	Feed  Ref    `json:"feed,omitempty" yaml:"feed"`
	Tag   string `json:"tag,omitempty" yaml:"tag"`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Rule) UnmarshalJSON(data []byte) error {
	type fields Rule
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &r.Match)
	case '{':
		return decodeStrictly(data, (*fields)(r))
	}
	return typeError[Rule](data)
}

// A Webhook is the reply of GET /v1/webhooks/{webhook}. Its secrets are masked.
// DELETE on the same route gives 204, and needs force=true while deliveries are pending.
type Webhook struct {
	ID           int64             `json:"id"`
	Name         string            `json:"name"`
	Label        string            `json:"label"`
	URL          string            `json:"url"`
	Format       string            `json:"format"`
	Options      map[string]string `json:"options"`
	Template     NullString        `json:"template"`
	ContentType  NullString        `json:"contentType"`
	Headers      map[string]string `json:"headers"`
	Feeds        []Ref             `json:"feeds"` // by name
	Tags         []string          `json:"tags"`
	AllFeeds     bool              `json:"allFeeds"`
	Events       []string          `json:"events"`
	Include      []Rule            `json:"include"`
	Exclude      []Rule            `json:"exclude"`
	Dedupe       *Duration         `json:"dedupe"` // null if off
	Concurrency  int               `json:"concurrency"`
	Retries      []Duration        `json:"retries,omitzero"` // absent for the default, empty for none
	AllowPrivate bool              `json:"allowPrivate"`
	Paused       bool              `json:"paused"`
	FromFile     bool              `json:"fromFile"`
	CreatedAt    Time              `json:"createdAt"`

	SecretFromFile bool `json:"secretFromFile"` // so it cannot be rotated here
	OldSecretUntil Time `json:"oldSecretUntil"` // the end of a rotation's overlap

	Health          Health         `json:"health"`
	HealthDetail    string         `json:"healthDetail"` // a sentence
	LastAttemptedAt Time           `json:"lastAttemptedAt"`
	LastSucceededAt Time           `json:"lastSucceededAt"`
	LastStatus      NullInt        `json:"lastStatus"` // the HTTP status code
	LastError       NullString     `json:"lastError"`
	Deliveries      DeliveryCounts `json:"deliveries"`
	Warnings        []string       `json:"warnings"` // such as a tag that no feed has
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
}

// A Request is what a webhook would be sent, unsigned and with secrets masked.
type Request struct {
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
