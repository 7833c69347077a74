package notifier

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/signature"
	"github.com/feedlatch/feedlatch/store"
)

// formats holds every format, the default first. To add one, write its
// format_<name>.go and list it here.
var formats = []*format{
	&itemFormat, &slashfeedFormat, &minifluxFormat, &templateFormat,
	&slackFormat, &discordFormat, &teamsFormat, &googleChatFormat, &mattermostFormat,
	&telegramFormat, &ntfyFormat, &gotifyFormat,
}

// A format is all that is particular to one kind of receiver. Only name, batch
// and render are required.
type format struct {
	name    string
	batch   int             // events in a request, at most
	retries []time.Duration // in place of the default schedule

	// render makes the unsigned request.
	render func(draft) (Request, error)
	// sign adds the headers by which a receiver trusts and sorts a request.
	sign      func(r Request, d draft, now time.Time)
	newSecret func(random []byte) string

	detect    func(host, path string) bool // whether a URL is plainly this service's
	secretURL bool                         // whoever knows the URL can post
	options   map[string]option
	checkURL  func(*url.URL, store.Webhook) error

	pace  func(store.Webhook) *rate.Limiter
	reply func(code int, header http.Header, body []byte) hint
}

// A Request is the POST that carries a delivery.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
}

// A draft is a delivery that is about to be rendered.
type draft struct {
	webhook store.Webhook
	events  []store.Event // at least one, all of one type
	masked  bool          // it is to be shown, so secrets must stay out of it
}

func (d draft) id() string {
	return store.DeliveryID{Webhook: d.webhook.ID, Event: d.events[0].Number}.String()
}

// secrets returns those that sign at a given time, the oldest last.
func (d draft) secrets(now time.Time) []string {
	if w := d.webhook; w.OldSecret != "" && now.Before(w.OldSecretUntil) {
		return []string{w.Secret, w.OldSecret}
	}
	return []string{d.webhook.Secret}
}

// soleSecret is for formats with room for one signature. Their receivers hold
// the old secret until a rotation's overlap ends.
func (d draft) soleSecret(now time.Time) string {
	secrets := d.secrets(now)
	return secrets[len(secrets)-1]
}

// url returns the webhook's URL for a format to take apart.
func (d draft) url() (*url.URL, error) {
	u, err := url.Parse(d.webhook.URL)
	if err != nil {
		return nil, errors.New("the webhook's URL is not valid")
	}
	return u, nil
}

// A hint is what a reply means at one service, beyond what its status means anywhere.
type hint struct {
	final  finality
	wait   time.Duration // the pause that the service asks for
	reason string
}

// A finality says what a refusal rules out.
type finality int

const (
	notFinal        finality = iota
	finalForMessage          // this delivery will never be accepted
	finalForURL              // none will, until the owner acts
)

// Formats returns the names of the formats, the default first.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// DetectFormat returns the format of the service that a URL plainly belongs
// to, and otherwise "item".
func DetectFormat(rawURL string) string {
	if u, err := url.Parse(strings.TrimSpace(rawURL)); err == nil {
		host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
		for _, f := range formats {
			if f.detect != nil && f.detect(host, u.Path) {
				return f.name
			}
		}
	}
	return itemFormat.name
}

// NewSecret returns 32 random bytes, written as the format's receivers expect.
func NewSecret(format string) string {
	random := make([]byte, 32)
	rand.Read(random)
	if f := formatNamed(format); f != nil && f.newSecret != nil {
		return f.newSecret(random)
	}
	return signature.SecretPrefix + base64.StdEncoding.EncodeToString(random)
}

func formatNamed(name string) *format {
	name = cmp.Or(name, formats[0].name)
	if i := slices.IndexFunc(formats, func(f *format) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
		return formats[i]
	}
	return nil
}

// formatOf never returns nil. A format that this version lacks still collects
// deliveries, and each fails with that reason.
func formatOf(w store.Webhook) *format {
	if f := formatNamed(w.Format); f != nil {
		return f
	}
	name := w.Format
	return &format{name: name, batch: 1, secretURL: true, render: func(draft) (Request, error) {
		return Request{}, errUnknownFormat(name)
	}}
}

func errUnknownFormat(name string) error {
	return fmt.Errorf("unknown format %q; use one of %s", name, strings.Join(Formats(), ", "))
}

// request renders and signs one attempt. It signs last, so that the webhook's
// own headers cannot replace a signature.
func (f *format) request(w store.Webhook, events []store.Event, now time.Time) (Request, error) {
	d := draft{webhook: w, events: events}
	r, err := f.unsigned(d)
	if err == nil && f.sign != nil {
		f.sign(r, d, now)
	}
	return r, err
}

func (f *format) unsigned(d draft) (Request, error) {
	if len(d.events) == 0 {
		return Request{}, errors.New("there is no event to send")
	}
	r, err := f.render(d)
	if err != nil {
		return Request{}, err
	}
	for name, value := range d.webhook.Headers {
		r.Header.Set(name, d.hide(value))
	}
	return r, nil
}

// limiter returns a new limiter for the service's rate, or nil if it has none.
func (f *format) limiter(w store.Webhook) *rate.Limiter {
	if f.pace == nil {
		return nil
	}
	return f.pace(w)
}

// read interprets a reply. Even a success can ask for a pause.
func (f *format) read(code int, header http.Header, body []byte) hint {
	if f.reply == nil {
		return hint{}
	}
	return f.reply(code, header, body)
}

func jsonRequest(url string, payload any) (Request, error) {
	body, err := encodeJSON(payload)
	return Request{URL: url, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, err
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

func isEntryEvent(t store.EventType) bool { return t == store.ItemCreated || t == store.ItemUpdated }
