// Package websub is the subscriber of the W3C's WebSub Recommendation. It keeps a
// subscription at the hub of each feed that names one, serves the callbacks, and
// turns each signed push into a poll. It never reads what a push contains.
//
// Subscriptions are records in the store, so they outlast a restart and any node
// can serve a callback.
package websub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

const (
	wantedLease  = 10 * 24 * time.Hour
	assumedLease = 24 * time.Hour // if the hub names none
	maxLease     = 30 * 24 * time.Hour
	minRenewal   = 10 * time.Second

	firstRetry   = time.Minute
	maxRetry     = 6 * time.Hour
	afterDenial  = 24 * time.Hour
	unsubscribes = 3 // requests, after which the lease is left to run out

	modeSubscribe   = "subscribe"
	modeUnsubscribe = "unsubscribe"
	modeDenied      = "denied"
)

// A Target is what a subscription is for. Feeds with the same one share it.
type Target struct {
	Feed   string          `json:"feed"` // the URL of the feed that named the hub
	Hub    string          `json:"hub"`
	Topic  string          `json:"topic"`
	Permit netguard.Permit `json:"permit"`
}

const idLength = 32

// id names the target's record, and is the first part of its callback.
func (t Target) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %t", t.Feed, t.Hub, t.Topic, t.Permit.Admin, t.Permit.Private))
	return hex.EncodeToString(sum[:idLength/2])
}

// A subscription is the stored state of one. The zero value stands for none.
// Its methods are decisions, and read no clock.
type subscription struct {
	Target
	Follower int64 `json:"follower"` // one of its feeds, by which any node can tell that it is still wanted

	Base   string `json:"base"`  // the public URL in its callback
	Token  string `json:"token"` // the part of its callback that cannot be guessed
	Secret string `json:"secret"`

	Asked    string    `json:"asked,omitempty"`    // the mode of a request that the hub has not verified
	Requests int       `json:"requests,omitempty"` // in a row, of that mode
	NextAt   time.Time `json:"next,omitzero"`      // when the next request is due
	Refused  bool      `json:"refused,omitempty"`  // the last request did not reach the hub, or got an error
	Denied   bool      `json:"denied,omitempty"`
	Error    string    `json:"error,omitempty"` // why the last request came to nothing

	LeaseUntil time.Time `json:"lease,omitzero"`
}

func (s *subscription) exists() bool { return s.Token != "" }

func (s *subscription) callback() string { return s.Base + "/websub/" + s.id() + "/" + s.Token }

// keep updates a subscription that is wanted, and returns the mode of
// the request that is due, or "".
func (s *subscription) keep(t Target, follower int64, base string, now time.Time) (mode string) {
	if !s.exists() || s.Base != base || s.Asked == modeUnsubscribe {
		// A new callback is safe from an unsubscription that is still under way.
		*s = subscription{Target: t, Base: base, Token: rand.Text(), Secret: rand.Text() + rand.Text()}
	}
	s.Follower = follower
	if now.Before(s.NextAt) {
		return ""
	}
	if s.Asked == modeSubscribe && !s.Refused {
		s.Error = "the hub took the request but never called back; check that public_url reaches feedlatch from outside"
	}
	s.ask(modeSubscribe, now)
	return modeSubscribe
}

// leave is keep for a subscription that no feed wants. It zeroes s once the lease has
// ended or the hub has been asked often enough.
func (s *subscription) leave(now time.Time) (mode string) {
	leaving := s.Asked == modeUnsubscribe
	switch {
	case leaving && now.Before(s.NextAt):
		return ""
	case !now.Before(s.LeaseUntil), leaving && s.Requests >= unsubscribes:
		*s = subscription{}
		return ""
	}
	s.ask(modeUnsubscribe, now)
	return modeUnsubscribe
}

func (s *subscription) ask(mode string, now time.Time) {
	if s.Asked != mode {
		s.Asked, s.Requests = mode, 0
	}
	s.NextAt = now.Add(min(firstRetry<<min(s.Requests, 10), maxRetry))
	s.Requests++
	s.Refused, s.Denied = false, false
}

// verify reports whether to agree to what a hub asks about. A hub may also confirm
// a lease that is in force, which changes nothing.
func (s *subscription) verify(mode string, lease time.Duration, now time.Time) (agree bool) {
	switch {
	case mode == modeSubscribe && s.Asked == "":
		return now.Before(s.LeaseUntil)
	case mode != s.Asked || mode == "":
		return false
	case mode == modeUnsubscribe:
		*s = subscription{}
		return true
	}
	if lease <= 0 {
		lease = assumedLease
	}
	lease = min(lease, maxLease)
	s.Asked, s.Requests, s.Error = "", 0, ""
	s.LeaseUntil, s.NextAt = now.Add(lease), now.Add(max(lease/5*4, minRenewal))
	return true
}

// deny notes that the hub has refused the subscription, or ended it.
func (s *subscription) deny(reason string, now time.Time) {
	if s.Denied {
		return
	}
	s.Asked, s.Requests, s.Denied = "", 0, true
	s.LeaseUntil, s.NextAt = time.Time{}, now.Add(afterDenial)
	s.Error = "the hub denied the subscription"
	if reason != "" {
		s.Error += ": " + reason
	}
}
