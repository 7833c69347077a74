package format

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Request is what carries a delivery to its receiver.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte

	// Mail is set if the request goes to the relay. The fields above then only show it.
	Mail *Mail

	// Fallback says the same in another way. It is sent at once, as part of the
	// same attempt, if the reply to this request has [Hint.Resend].
	Fallback *Request
	// Then is set if this request only looks at something. It is sent in the same
	// way if this one succeeds without [Hint.Resend].
	Then *Request
	// examine takes the place of those two where the next request depends on what the reply says.
	examine   func(code int, body []byte, reply *Hint) *Request
	ReplySize int64 // how many bytes of the reply it needs, if more than usual

	room, edits string // for [Request.Posted]
}

// Next returns the request that follows a reply within the same attempt, or nil.
func (r *Request) Next(succeeded bool, reply Hint) *Request {
	switch {
	case reply.Resend && r.Fallback != nil:
		return r.Fallback
	case succeeded:
		return r.Then
	}
	return nil
}

// Examine returns the request that what a reply says calls for within the same attempt, or
// nil. It may change the hint, so it comes before the reply is judged, and before [Request.Next].
func (r *Request) Examine(code int, body []byte, reply *Hint) *Request {
	if r.examine == nil {
		return nil
	}
	return r.examine(code, body, reply)
}

// each visits r and all the requests that can follow it.
func (r *Request) each(visit func(*Request)) {
	if r != nil {
		visit(r)
		r.Fallback.each(visit)
		r.Then.each(visit)
	}
}

func jsonRequest(url string, payload any) (Request, error) {
	body, err := encodeJSON(payload)
	return Request{URL: url, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, err
}

// jsonRequestUpTo returns errTooLong for a body of more than limit bytes.
func jsonRequestUpTo(limit int, url string, payload any) (Request, error) {
	r, err := jsonRequest(url, payload)
	if len(r.Body) > limit {
		return Request{}, errTooLong
	}
	return r, err
}

// encodeJSON leaves <, > and & as they are: escaped, each would count six
// times against a service's limit.
func encodeJSON(value any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// listOrEmpty keeps a list from being encoded as null.
func listOrEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// timeOrNull formats t in UTC. An unknown time is encoded as null.
func timeOrNull(t time.Time, layout string) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(layout))
}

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
	r, err := Of(w).unsigned(draft{webhook: w, Message: m, masked: true})
	if err != nil {
		return Request{}, err
	}
	// The requests that may follow r are left out, since their URLs are not masked.
	return Request{Method: r.Method, URL: DisplayURL(w), Header: r.Header, Body: r.Body}, nil
}
