package notifier

import (
	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/store"
)

// DisplayURL returns a webhook's URL as a listing may show it. Of a chat
// service's URL, which is its password, that is only the scheme and host.
func DisplayURL(w store.Webhook) string {
	if formatOf(w).secretURL || DetectFormat(w.URL) != itemFormat.name {
		return redact.Origin(w.URL)
	}
	return redact.URL(w.URL)
}

// Render returns the request that would carry events to a webhook, to show to
// its owner. It is unsigned, and tokens and the values of the webhook's own
// headers are masked.
func Render(w store.Webhook, events []store.Event) (Request, error) {
	r, err := formatOf(w).unsigned(draft{webhook: w, events: events, masked: true})
	if err != nil {
		return Request{}, err
	}
	r.URL = DisplayURL(w)
	return r, nil
}

// hide returns a secret, or a mask if the draft is only to be shown.
func (d draft) hide(secret string) string {
	if d.masked {
		return redact.Mask
	}
	return secret
}
