package notifier

import (
	"context"
	"net/http"
	"slices"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

// Formats returns the names of the formats, the default first.
func Formats() []string { return format.Names() }

// DetectFormat returns the format of the service that a URL plainly belongs
// to, and otherwise "item".
func DetectFormat(rawURL string) string { return format.Detect(rawURL) }

// NewSecret returns 32 random bytes, written as the named format's receivers expect.
func NewSecret(formatName string) string { return format.NewSecret(formatName) }

// DisplayURL returns a webhook's URL as a listing may show it. Of a chat
// service's URL, which is its password, that is only the scheme and host.
func DisplayURL(w model.Webhook) string { return format.DisplayURL(w) }

// A Request is the HTTP request that carries a delivery.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
	Method string
}

// Render returns the request that would carry a delivery to a webhook, to show to
// its owner. It is unsigned, and tokens and the values of the webhook's own
// headers are masked.
func Render(w model.Webhook, job model.Job) (Request, error) {
	message := newMessage(w, job.Events)
	message.Digest = job.Digest
	message.Restored = job.Restored
	r, err := format.Show(w, message)
	return Request{URL: r.URL, Header: r.Header, Body: r.Body, Method: r.Method}, err
}

// newMessage returns the message for events that edits no earlier one.
func newMessage(w model.Webhook, events []model.Event) format.Message {
	return format.Message{Events: events, Mentions: route.Mentions(w, events)}
}

// A Problem is something wrong with one of a webhook's settings.
type Problem struct {
	Field   string // as in the configuration file, such as "options.priority" or "include[2]"
	Message string // holds no secret
}

// Check returns what is wrong with a webhook's format, options, template, text,
// mentions, filters, digest, limit, hours and secret, and with what its format needs of the URL and headers.
// Whether the URL may be reached is not its concern.
func Check(w model.Webhook) []Problem {
	var found []Problem
	for _, p := range slices.Concat(format.Check(w), route.Check(w), lane.Check(w)) {
		found = append(found, Problem(p))
	}
	return found
}

// WhyWithheld says why a webhook, as it is now set up, does not get an event, or
// returns "" if it does. To ask about an entry that has no stored event, leave
// Number and UserID zero.
//
// It does not know of Dedupe, which depends on what was announced before.
//
// Costly filters take many seconds on a long entry. If the answer depends on them
// and ctx ends before they do, it returns ctx's error.
func WhyWithheld(ctx context.Context, w model.Webhook, e model.Event) (string, error) {
	return route.WhyWithheld(ctx, w, e)
}

// Wording returns a chat webhook's Text as it is filled in for an event, in the
// service's markup. It is empty if the event gets the format's usual message.
func Wording(w model.Webhook, e model.Event) string { return format.Wording(w, e) }
