package format

import (
	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// DisplayURL returns a webhook's URL as a listing may show it. Of a chat
// service's URL, which is its password, that is only the scheme and host.
func DisplayURL(w model.Webhook) string {
	if mailurl.Is(w.URL) {
		return w.URL
	}
	if w.SecretURL || Of(w).secretURL || Detect(w.URL) != itemFormat.name {
		return redact.Origin(w.URL)
	}
	return redact.Setting(w.URL, w.MaskedURL)
}

// Show returns the request that would carry a message to a webhook, to show to
// its owner. It is unsigned, and tokens and the values of the webhook's own
// headers are masked.
func Show(w model.Webhook, m Message) (Request, error) {
	d := newDraft(w, m)
	d.masked = true
	r, err := Of(w).unsigned(d)
	if err != nil {
		return Request{}, err
	}
	r.URL = DisplayURL(w)
	return r, nil
}
