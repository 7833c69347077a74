package poller

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store"
)

// impliedHold follows a 429 that names no time, or none worth waiting.
const impliedHold = time.Minute

// A hold is a pause that a site has asked for. It is stored in the note of each
// feed that it has stopped, which is how it outlasts a restart.
type hold struct {
	sites.Hold

	// own limits it to one feed. The answer to a request with credentials may be
	// about that account alone.
	own bool
}

// holdFor returns the hold that an answer from site asks for, if any.
func holdFor(site string, answer *fetch.StatusError, now time.Time) (hold, bool) {
	h := hold{Hold: sites.Hold{Site: site, From: now, Until: now.Add(answer.RetryAfter)}, own: answer.Credentials}
	if answer.Code == http.StatusTooManyRequests && answer.RetryAfter < time.Second {
		h.Until, h.Implied = now.Add(impliedHold), true
	}
	return h, h.Until.After(now)
}

// A throttledError is an answer that brought a hold with it.
type throttledError struct {
	*fetch.StatusError
	hold hold
}

func (e *throttledError) Unwrap() error { return e.StatusError }

// AsksForPause tells a caller that tries several addresses to stop.
func (e *throttledError) AsksForPause() {}

// holdIfAsked holds the site of u if err is its request for a pause. It returns
// err, in that case as a *throttledError.
func (p *Poller) holdIfAsked(u *url.URL, err error) error {
	answer, ok := errors.AsType[*fetch.StatusError](err)
	if !ok {
		return err
	}
	h, asked := holdFor(sites.Name(u), answer, wallClock())
	if !asked {
		return err
	}
	if !h.own {
		p.sites.Hold(h.Hold)
		p.log().Warn("site asked for a pause; none of its feeds is fetched until then", "site", h.Site, "status", answer.Code, "until", h.Until)
	}
	return &throttledError{answer, h}
}

// restoreHold puts the hold that a feed was stored with back in force. One whose
// length was only a guess ends with the process that made it.
func (p *Poller) restoreHold(f *store.FeedInfo) {
	s, _ := stateOf(f)
	switch h := s.note.hold; {
	case h.Implied:
		n := unpackNote(f.Status.Fetch)
		n.hold = hold{}
		f.Status.Fetch = n.pack()
	case h.Site != "" && !h.own:
		p.sites.Hold(h.Hold)
	}
}

// heldUntil returns until when f is not fetched because a site has asked for a
// pause, or the zero time if it is not held. It works without [Poller.Run], from
// f's stored status.
func (p *Poller) heldUntil(f store.FeedInfo) time.Time {
	var until time.Time
	s, _ := stateOf(&f)
	if s.note.hold.Covers(wallClock()) {
		until = s.note.hold.Until
	}
	if h, held := p.sites.HoldOn(siteOf(&f.Feed, &s.status)); held && h.Until.After(until) {
		until = h.Until
	}
	return until
}
