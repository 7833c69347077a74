package poller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

// impliedHold follows a 429 that names no time, or less than a second.
const impliedHold = time.Minute

// A hold is a pause that a site has asked one user for. It is stored in the note of
// each feed that it has stopped.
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

// requesters are the users for whom a request, with its redirects, is made.
type requesters struct {
	users    []int64
	held     map[int64]error // the hold of each user who was taken out of users
	readOnly bool            // a hold that they meet is not saved
	ownSite  string          // one whose feeds this node has, and with them its holds
}

func ownerOf(f *model.Feed) int64 { return cmp.Or(f.UserID, model.AdminID) }

// send calls request when the site of u has a slot for it, unless the site holds
// all of who. If its error asks for a pause, that holds the rest of them, and is
// returned as a *throttledError.
func (p *Poller) send(ctx context.Context, u *url.URL, who *requesters, request func(*sites.Slot) error) error {
	site := weburl.Site(u)
	if lease.From(ctx) == nil && site != who.ownSite { // It may be another node's, whose feeds have its holds.
		p.loadHoldsOf(siteHoldsKey(site))
	}
	slot, err := p.sites.Acquire(ctx, turnOf(who.users), site)
	if err != nil {
		return err
	}
	defer slot.Release()
	if err := p.dropHeld(who, site); err != nil {
		return err
	}
	err = request(slot)
	answer, ok := errors.AsType[*fetch.StatusError](err)
	if !ok {
		return err
	}
	h, asked := holdFor(site, answer, wallClock())
	if !asked {
		return err
	}
	if h.own || len(who.users) == 0 {
		return &throttledError{answer, h}
	}
	for _, user := range who.users {
		p.sites.Hold(user, h.Hold)
	}
	slot.Release()
	p.log().Warn("site asked for a pause; it gets no request for these users until then", "site", site, "users", who.users, "status", answer.Code, "until", h.Until)
	if !who.readOnly {
		p.saveHold(savedHold{h.Hold, who.users})
	}
	return &throttledError{answer, h}
}

// dropHeld takes the users whom a site holds out of who. It fails if none is left.
func (p *Poller) dropHeld(who *requesters, site string) (err error) {
	who.users = slices.DeleteFunc(who.users, func(user int64) bool {
		h, held := p.sites.HoldOn(user, site)
		if !held {
			return false
		}
		if who.held == nil {
			who.held = map[int64]error{}
		}
		err = &sites.HeldError{Hold: h}
		who.held[user] = err
		return true
	})
	if len(who.users) > 0 {
		return nil
	}
	return err
}

// keepsTo reports whether a stored hold binds this poller. One whose length was only
// a guess does not outlast a restart.
func (p *Poller) keepsTo(h sites.Hold) bool { return !h.Implied || h.From.After(p.madeAt) }

// restoreHold puts the hold that a feed was stored with back in force.
func (p *Poller) restoreHold(f *model.FeedInfo) {
	s, _ := stateOf(f)
	switch h := s.note.hold; {
	case !p.keepsTo(h.Hold):
		n := unpackNote(f.Status.Fetch)
		n.hold = hold{}
		f.Status.Fetch = n.pack()
	case h.Site != "" && !h.own:
		p.sites.Hold(f.UserID, h.Hold)
	}
}

// HeldUntil returns until when f is not fetched because a site has asked for a
// pause, or the zero time if it is not held. It works without [Poller.Run], from
// f's stored status.
func (p *Poller) HeldUntil(f model.FeedInfo) time.Time {
	var until time.Time
	s, _ := stateOf(&f)
	if s.note.hold.Covers(wallClock()) {
		until = s.note.hold.Until
	}
	if h, held := p.sites.HoldOn(f.UserID, firstSite(&f)); held && h.Until.After(until) {
		until = h.Until
	}
	return until
}

// HoldsAny reports whether this process is keeping to any site's pause.
func (p *Poller) HoldsAny() bool { return p.sites.HoldsAny() }

// Holds are saved in records, since another process may read no feed that is stored with
// one. Another node's site has its record read before each request that is not scheduled, and every node
// follows the record of the latest holds. Errors are ignored: a hold that is missed costs
// one request, which the site answers with another.

const (
	latestHoldsKey = "holds"
	maxSavedHolds  = 256 // in one record
)

func siteHoldsKey(site string) string { return "holds/" + site }

type savedHold struct {
	sites.Hold
	Users []int64
}

func holdsIn(r model.Record) (holds []savedHold) {
	_ = json.Unmarshal(r.Value, &holds)
	return slices.DeleteFunc(holds, func(h savedHold) bool { return h.Until.Before(wallClock()) })
}

func (p *Poller) saveHold(h savedHold) {
	p.addHold(siteHoldsKey(h.Site), h)
	if !h.Implied {
		p.addHold(latestHoldsKey, h)
	}
}

func (p *Poller) addHold(key string, h savedHold) {
	_ = p.store.UpdateRecord(key, func(r *model.Record) (err error) {
		holds := append(holdsIn(*r), h)
		r.Value, err = json.Marshal(holds[max(len(holds)-maxSavedHolds, 0):])
		r.ExpiresAt = schedule.Later(r.ExpiresAt, h.Until)
		return err
	})
}

// loadHolds puts the latest holds in force.
func (p *Poller) loadHolds() { p.loadHoldsOf(latestHoldsKey) }

func (p *Poller) loadHoldsOf(key string) {
	r, _ := p.store.Record(key)
	for _, h := range holdsIn(r) {
		if !p.keepsTo(h.Hold) {
			continue
		}
		for _, user := range h.Users {
			p.sites.Hold(user, h.Hold)
		}
	}
}

// followHolds keeps up with the holds that other nodes meet, until ctx ends.
func (p *Poller) followHolds(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(maxSleep):
			p.loadHolds()
		}
	}
}
