package notifier

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/store"
)

// DisplayURL returns a webhook's URL as a listing may show it. Of a chat
// service's URL, which is its password, that is only the scheme and host.
func DisplayURL(w store.Webhook) string {
	if hasSecretURL(w) {
		return redact.Origin(w.URL)
	}
	return redact.URL(w.URL)
}

func hasSecretURL(w store.Webhook) bool {
	return formatOf(w).secretURL || DetectFormat(w.URL) != itemFormat.name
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

// maskReply hides the webhook's tokens in a receiver's reply, which is kept in
// the log: ntfy repeats the topic, and many an error page repeats the path.
func maskReply(w store.Webhook, reply string) string {
	u, err := url.Parse(w.URL)
	if reply == "" || err != nil {
		return reply
	}
	var tokens []string
	if hasSecretURL(w) {
		tokens = strings.Split(u.Path, "/")
		// A topic can be too short to look for without its quotes.
		reply = strings.ReplaceAll(reply, `"topic":"`+lastSegment(u)+`"`, `"topic":"`+redact.Mask+`"`)
	}
	for _, values := range u.Query() {
		tokens = append(tokens, values...)
	}
	for _, value := range w.Headers {
		tokens = append(tokens, value[strings.LastIndexByte(value, ' ')+1:])
	}
	// Longest first, since one token may hold another.
	slices.SortFunc(tokens, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, token := range tokens {
		if len(token) >= shortestToken {
			reply = strings.ReplaceAll(reply, token, redact.Mask)
		}
	}
	return reply
}

// shortestToken spares the plain words of a path, such as "webhooks".
const shortestToken = 10

func lastSegment(u *url.URL) string {
	path := strings.TrimRight(u.Path, "/")
	return path[strings.LastIndexByte(path, '/')+1:]
}
