// Package conceal keeps what came from environment variables out of a database.
// A feed or webhook is stored with a reference in place of each value that it
// uses, and the value is read from the environment again. A post is stored as it
// was published, except for the secrets of its own feed.
//
// A token is a variable's value, or a part of it. To hide is to put references in
// place of tokens, and to reveal is to put the tokens back. Package store does
// that on the way to and from a backend.
package conceal

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Concealer hides and reveals the tokens of one database. Only the feeds and
// webhooks of the configuration file have any, and it learns of them as it reveals
// those. It is safe for concurrent use, and changes nothing that it is given.
type Concealer struct {
	readFeed func(id int64) (model.FeedInfo, error)

	vault    vault
	feeds    kind[model.Feed]
	webhooks kind[model.Webhook]
}

// New returns a Concealer. readFeed returns a feed as it is stored.
func New(readFeed func(id int64) (model.FeedInfo, error)) *Concealer {
	c := &Concealer{readFeed: readFeed}
	c.feeds = kind[model.Feed]{vault: &c.vault, rewrite: rewrite.feed, parts: feedParts}
	c.webhooks = kind[model.Webhook]{vault: &c.vault, rewrite: rewrite.webhook, parts: webhookParts}
	return c
}

// Expect is told of a file until done is called. A stored URL is then recognised
// in the file even if its token has passed to another variable, or is written out.
func (c *Concealer) Expect(feeds []model.Feed, webhooks []model.Webhook) (done func()) {
	urls := make([]string, 0, len(feeds)+len(webhooks))
	for i := range feeds {
		urls = append(urls, feeds[i].URL)
	}
	for i := range webhooks {
		urls = append(urls, webhooks[i].URL)
	}
	c.vault.expected.Store(&urls)
	return func() { c.vault.expected.CompareAndSwap(&urls, nil) }
}

// Mask masks a feed's tokens in text that is shown to a person, unless they are ordinary words.
func (c *Concealer) Mask(feedID int64, s string) string {
	tokens := slices.Clone(c.feeds.lastRead(feedID).tokens)
	return replacing(slices.DeleteFunc(tokens, isShown), token.mask)(s)
}

// HidePoll returns a poll as it is to be stored. A private feed's links often hold its token.
func (c *Concealer) HidePoll(p model.Poll) model.Poll {
	f := c.feeds.lastRead(p.FeedID)
	h := c.hiderOf(f)
	p.URL = f.storedFormOf(p.URL)
	p.Disable = replacing(f.tokens, token.mask)(p.Disable)
	h.text.status(&p.Status)
	p.Status.MovedTo = h.address(p.Status.MovedTo)
	p.Status.Fetch = c.HideFetch(p.FeedID, p.Status.Fetch)
	p.Verdicts = editedCopy(p.Verdicts, h.text.verdict)
	p.Events = editedCopy(p.Events, h.event)
	return p
}

// HideEvent returns an event as it is to be stored.
func (c *Concealer) HideEvent(e model.Event) model.Event {
	c.hiderOf(c.feeds.lastRead(e.FeedID)).event(&e)
	return e
}

// HideFetch overwrites a feed's secrets in the poller's note for its next request, whose
// lengths must stay. An ETag that held one then matches nothing, which costs a full fetch.
func (c *Concealer) HideFetch(feedID int64, note []byte) []byte {
	f := c.feeds.lastRead(feedID)
	if f.tokens == nil || note == nil {
		return note
	}
	return []byte(replacing(secretsOf(f.object, f.tokens), token.blank)(string(note)))
}

// HideResult returns the URL that an attempt was sent to as it is stored, and the
// attempt's result with a mask for each token that the receiver has echoed.
func (c *Concealer) HideResult(url string, r model.Result) (string, model.Result) {
	w := c.webhooks.lastRead(r.ID.Webhook)
	replacing(w.tokens, token.mask).each(&r.Attempt.Reply, &r.Attempt.Error, &r.Reason, &r.Disable, &r.Alert)
	return w.storedFormOf(url), r
}

// A hider prepares what one feed has published for storing.
type hider struct {
	text    rewrite // hides the feed's secrets
	address rewrite // hides all its tokens, in an address of the feed itself
}

func (c *Concealer) hiderOf(f revealed[model.Feed]) hider {
	if f.tokens == nil {
		return hider{text: escape, address: escape}
	}
	secrets := replacing(secretsOf(f.object, f.tokens), c.vault.hide)
	all := replacing(f.tokens, c.vault.hide)
	return hider{
		text:    func(s string) string { return secrets(escape(s)) },
		address: func(s string) string { return all(escape(s)) },
	}
}

func (h hider) event(e *model.Event) {
	url := h.address(e.Feed.URL)
	h.text.event(e)
	e.Feed.URL = url
}
