package format

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Message is the content of one delivery, before it is rendered.
type Message struct {
	Events   []model.Event // one, a batch, or a digest that [Format.Split] made
	Digest   bool
	Restored bool     // see [model.Delivery]
	Mentions []string // whom the webhook's mentions name, of those that match any of the events
	Earlier  string   // for an update, what [Request.Posted] last returned for its entry
	Doubt    Doubt

	// IsClaimed reports whether [Request.Posted] has returned this for another delivery. It is set with a Doubt.
	IsClaimed func(posted string) bool
}

// A Doubt says that the receiver may have a delivery already.
type Doubt struct {
	Since, Until time.Time // when it could have got it; zero if it certainly has not
	Unanswered   bool      // an attempt is known to have got no clear reply, and none has succeeded since
}

// Exists reports whether there is any doubt.
func (d Doubt) Exists() bool { return !d.Since.IsZero() }

// Including returns the doubt, widened to cover a period.
func (d Doubt) Including(since, until time.Time) Doubt {
	if !d.Exists() || since.Before(d.Since) {
		d.Since = since
	}
	if until.After(d.Until) {
		d.Until = until
	}
	return d
}

// A draft is a delivery that is about to be rendered.
type draft struct {
	Message // with at least one event
	webhook model.Webhook
	masked  bool // it is to be shown, so secrets must stay out of it
	format  *Format
	now     time.Time // of the attempt; zero if there is none

	article     article.Article // takes the summary's place; see [draft.withArticle]
	statusLimit statusLimit     // what a Mastodon server's refusal has shown, if it has refused
	lineLength  int             // if not zero, a digest's titles are cut to it; see [Format.renderShortened]
}

// draftOf returns the draft of a single event.
func draftOf(w model.Webhook, e model.Event) draft {
	return draft{webhook: w, Message: Message{Events: []model.Event{e}}}
}

// kind is the type of the draft's events, or "digest".
func (d draft) kind() model.EventType {
	if d.Digest {
		return digestType
	}
	return d.Events[0].Type
}

func (d draft) id() string {
	id := model.DeliveryID{Webhook: d.webhook.ID, Event: d.Events[0].Number}.String()
	if d.Restored && len(d.Events) > 1 {
		return id + "_to_" + strconv.FormatInt(d.Events[len(d.Events)-1].Number, 10)
	}
	return id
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

func (d draft) setOwnHeaders(h http.Header) {
	for name, value := range d.webhook.Headers {
		h.Set(name, d.hide(value))
	}
}

// hide returns a secret, or a mask if the draft is only to be shown.
func (d draft) hide(secret string) string {
	if d.masked {
		return redact.Mask
	}
	return secret
}
