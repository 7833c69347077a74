package conceal

import (
	"errors"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// RevealFeed returns a stored feed with its tokens.
func (c *Concealer) RevealFeed(f model.FeedInfo) model.FeedInfo {
	c.feeds.reveal(&f.Feed)
	r := revealer{c: c, feedID: f.ID, feed: &f.Feed}
	f.Status.MovedTo = r.text(f.Status.MovedTo)
	if r.isIncomplete {
		f.Status.MovedTo = "" // The poller must not fetch a masked URL.
	}
	rewrite(r.text).status(&f.Status)
	return f
}

// RevealWebhook returns a stored webhook with its tokens.
func (c *Concealer) RevealWebhook(w model.WebhookInfo) model.WebhookInfo {
	c.webhooks.reveal(&w.Webhook)
	return w
}

// RevealVerdicts returns a feed's stored verdicts with its tokens.
func (c *Concealer) RevealVerdicts(feedID int64, all []model.Verdict) []model.Verdict {
	r := revealer{c: c, feedID: feedID}
	return editedCopy(all, rewrite(r.text).verdict)
}

// RevealEvents returns stored events with their feeds' tokens, or masks for those that are unknown.
func (c *Concealer) RevealEvents(events []model.Event) []model.Event {
	events, _ = c.RevealToSend(events)
	return events
}

// RevealToSend is RevealEvents, and reports whether the events should wait, because
// a token that is unknown may be there later.
func (c *Concealer) RevealToSend(events []model.Event) (_ []model.Event, waits bool) {
	events = editedCopy(events, func(e *model.Event) {
		if e.Type == model.WebhookFailing { // It quotes a receiver, whose words were not escaped.
			e.Alert.Reason = replaceAll(reference, e.Alert.Reason, func(string) string { return redact.Mask })
			return
		}
		r := revealer{c: c, feedID: e.FeedID}
		url := unescape(e.Feed.URL, func(ref string) string { return shown(r.find(ref)) })
		e.Feed.URL = ""
		rewrite(r.text).event(e)
		e.Feed.URL = url
		waits = waits || r.waits()
	})
	return events, waits
}

// A revealer puts the tokens back into what one feed has published. It leaves no reference.
type revealer struct {
	c      *Concealer
	feedID int64
	feed   *model.Feed // read when a token is not in the environment

	isIncomplete bool // a token was not found
	readFailed   bool // the feed could not be read
}

// find looks for a token in the environment, and then in the feed's settings, where it may be written out.
func (r *revealer) find(ref string) (token, bool) {
	if t, found := r.c.vault.find(ref); found {
		return t, true
	}
	return r.c.vault.find(ref, r.settings()...)
}

// text reveals s. A token that is gone becomes a mask, or in a link the feed's present key.
func (r *revealer) text(s string) string {
	return unescape(s, func(ref string) string {
		t, found := r.find(ref)
		if found {
			return t.text
		}
		r.isIncomplete = true
		isInLink := strings.Count(s, ref) == strings.Count(s, "="+ref)+strings.Count(s, "/"+ref)
		if key := r.presentKey(t.variable); isInLink && key != "" {
			return key
		}
		return redact.Mask
	})
}

// settings returns the feed's settings that may hold a token.
func (r *revealer) settings() (texts []string) {
	if r.feed == nil {
		stored, err := r.c.readFeed(r.feedID)
		r.feed = new(r.c.RevealFeed(stored).Feed)
		r.readFailed = err != nil && !errors.Is(err, model.ErrNotFound)
	}
	collect := rewrite(func(s string) string {
		texts = append(texts, s)
		return s
	})
	collect.feed(new(*r.feed))
	return texts
}

// presentKey returns the one secret that a variable gives to the feed's URL, or "".
func (r *revealer) presentKey(variable string) string {
	var keys []string
	for _, t := range secretsOf(*r.feed, r.c.feeds.lastRead(r.feedID).tokens) {
		if t.variable == variable && word.FindString(t.text) == t.text && strings.Contains(r.feed.URL, t.text) {
			keys = append(keys, t.text)
		}
	}
	keys = slices.Compact(keys)
	if len(keys) != 1 {
		return ""
	}
	return keys[0]
}

// waits reports whether a token that was not found may be there later, as in a
// process that has been started without the feed's variable.
func (r *revealer) waits() bool {
	return r.isIncomplete && (r.readFailed || r.feed.MissingVariable != "" && r.feed.RetiredAt.IsZero())
}
