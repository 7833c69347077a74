package notifier

import (
	"context"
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

// Render returns the request that would carry a delivery to a webhook, to show to
// its owner. It is unsigned, and tokens and the values of the webhook's own
// headers are masked.
func Render(w model.Webhook, job model.Job) (format.Request, error) {
	return format.Show(w, lane.NewMessage(w, job))
}

// Check returns what is wrong with a webhook's format and its options, its filters
// and its timetable. It does not check whether the URL may be reached.
func Check(w model.Webhook) []format.Problem {
	return slices.Concat(format.Check(w), route.Check(w), lane.Check(w))
}

// WhyWithheld says why a webhook, as it is now set up, does not get an event, or
// returns "" if it does. To ask about an entry that has no stored event, leave
// Number and UserID zero. others are the owner's webhooks, on which a fallback
// depends, and earlier is the version that an edit follows, if that is stored.
//
// It does not know of Dedupe, which depends on what was announced before.
//
// Costly filters take many seconds on a long entry. If the answer depends on them
// and ctx ends before they do, it returns ctx's error.
func WhyWithheld(ctx context.Context, w model.Webhook, others []model.WebhookInfo, e model.Event, earlier model.Version) (string, error) {
	return route.WhyWithheld(ctx, w, others, e, earlier)
}
