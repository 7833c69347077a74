// Package format holds all that is particular to one kind of receiver: how a
// delivery is written for it, which settings it takes, how fast it may be
// called and what its replies mean. Each service has one file.
//
// Nothing here does I/O.
package format

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/store/model"
)

// formats holds every format, the default first. To add one, write its
// <name>.go and list it here.
var formats = []*Format{
	&itemFormat, &slashfeedFormat, &minifluxFormat, &templateFormat,
	&slackFormat, &discordFormat, &teamsFormat, &googleChatFormat, &mattermostFormat,
	&telegramFormat, &matrixFormat, &ntfyFormat, &gotifyFormat, &mastodonFormat, &mailFormat,
}

// A Format is all that is particular to one kind of receiver. Only name, Batch
// and render are required.
type Format struct {
	name    string
	Batch   int             // events in a request, at most
	Retries []time.Duration // in place of the default schedule

	OnePace bool // all webhooks share the pace, whatever their URL and user
	// StrictLimit says that the messages are public, so each request counts against a webhook's limit and waits for room.
	StrictLimit bool
	// ForgetsIDs says that the service knows a repeat by its id only for a while, so the format needs [Message.Doubt].
	ForgetsIDs bool
	idHeader   string // carries that id

	// render makes the unsigned request.
	render func(draft) (Request, error)
	// renderDigest does so for a digest, if render does not. Both return
	// errTooLong for more than the service takes.
	renderDigest func(draft) (Request, error)
	digestKey    func(*model.Event) groupKey // equal for the entries that may share a digest; nil for any
	unlimited    bool                        // only MaxSize bounds a digest
	// sign adds the headers by which a receiver trusts and sorts a request.
	sign      func(r Request, d draft, now time.Time)
	newSecret func(random []byte) string

	detect        func(host, path string) bool // whether a URL is plainly this service's
	secretURL     bool                         // whoever knows the URL can post
	options       map[string]option
	checkURL      func(*url.URL, model.Webhook) error
	authorization *option // what that header may be; nil for anything

	markup  *markup // nil if the format takes no text
	mention *option // whom a mention may name; nil if the format has none
	canEdit bool

	pace  func(model.Webhook) *rate.Limiter
	reply func(code int, header http.Header, body []byte) Hint
}

// Names returns the names of the formats, the default first.
func Names() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// namesWith lists, for a message, the formats that have some ability.
func namesWith(able func(*Format) bool) string {
	return strings.Join(slices.DeleteFunc(Names(), func(name string) bool { return !able(named(name)) }), ", ")
}

// Detect returns the format of the service that a URL plainly belongs
// to, and otherwise "item".
func Detect(rawURL string) string {
	if mailurl.Is(strings.TrimSpace(rawURL)) {
		return mailFormat.name
	}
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
	if f := named(format); f != nil && f.newSecret != nil {
		return f.newSecret(random)
	}
	return signature.SecretPrefix + base64.StdEncoding.EncodeToString(random)
}

func named(name string) *Format {
	name = cmp.Or(name, formats[0].name)
	if i := slices.IndexFunc(formats, func(f *Format) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
		return formats[i]
	}
	return nil
}

// Of returns a webhook's format, and never nil. For an unknown name it returns a
// format that fails each delivery with that reason.
func Of(w model.Webhook) *Format {
	if f := named(w.Format); f != nil {
		return f
	}
	name := w.Format
	return &Format{name: name, Batch: 1, secretURL: true, render: func(draft) (Request, error) {
		return Request{}, errUnknownFormat(name)
	}}
}

func errUnknownFormat(name string) error {
	return fmt.Errorf("unknown format %q; use one of %s", name, strings.Join(Names(), ", "))
}

// Render renders and signs one attempt. It signs last, so that the webhook's
// own headers cannot replace a signature.
func (f *Format) Render(w model.Webhook, m Message, now time.Time) (Request, error) {
	d := draft{webhook: w, Message: m, now: now}
	r, err := f.unsigned(d)
	if err == nil && f.sign != nil {
		f.sign(r, d, now)
	}
	return r, err
}

func (f *Format) unsigned(d draft) (Request, error) {
	if len(d.Events) == 0 {
		return Request{}, errors.New("there is no event to send")
	}
	d.format = f
	render := f.renderUsual
	if f.markup != nil && d.webhook.Text != "" {
		render = f.renderText
	}
	r, err := render(d)
	if errors.Is(err, errTooLong) && d.Digest && d.Doubt.Exists() {
		r, err = f.renderShortened(d)
	}
	if err != nil {
		return Request{}, err
	}
	r.each(func(next *Request) {
		if f.canEdit && d.webhook.EditUpdates && !d.Digest {
			next.room = room(d.webhook)
		}
		next.Method = cmp.Or(next.Method, http.MethodPost)
		d.setOwnHeaders(next.Header)
	})
	return r, nil
}

// renderUsual makes the request in the format's own wording.
func (f *Format) renderUsual(d draft) (Request, error) {
	switch {
	case d.Digest && f.renderDigest != nil:
		return f.renderDigest(d)
	case f.markup != nil:
		return d.withArticle(f.render)
	}
	return f.render(d)
}

// Limiter returns a new limiter for the service's rate, or nil if it has none.
func (f *Format) Limiter(w model.Webhook) *rate.Limiter {
	if f.pace == nil {
		return nil
	}
	return f.pace(w)
}

// Read interprets a reply. Even a success can ask for a pause.
func (f *Format) Read(code int, header http.Header, body []byte) Hint {
	if f.reply == nil {
		return Hint{}
	}
	if code == http.StatusBadRequest && notFromService.Match(body) {
		return Hint{Unavailable: true, Reason: "a web server in front of the service refused the request; check the URL and headers"}
	}
	return f.reply(code, header, body)
}

// IsEntryEvent reports whether an event is about an entry, and so is no alert or ping.
func IsEntryEvent(t model.EventType) bool { return t == model.ItemCreated || t == model.ItemUpdated }

// paced allows a burst of requests, and then one in each interval.
func paced(burst int, interval time.Duration) func(model.Webhook) *rate.Limiter {
	return func(model.Webhook) *rate.Limiter { return rate.NewLimiter(rate.Every(interval), burst) }
}

// pacedInterval is a second, with a margin for requests that arrive closer together than they left.
const pacedInterval = 1100 * time.Millisecond
