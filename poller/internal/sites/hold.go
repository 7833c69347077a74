package sites

import (
	"fmt"
	"time"
)

// clockSlack is how far the clock may be set back before a hold no longer counts.
const clockSlack = 5 * time.Second

// A Hold is a pause that a site has asked for. Its times are by the wall clock,
// so that it can be stored.
type Hold struct {
	Site        string
	From, Until time.Time
	Implied     bool // the site named no time, so Until is a guess
}

// Covers reports whether the hold is in force. One from the future is not, so
// that setting the clock back does not prolong it.
func (h Hold) Covers(now time.Time) bool {
	return now.Before(h.Until) && now.After(h.From.Add(-clockSlack))
}

// A HeldError says that no request was made because of a hold.
type HeldError struct{ Hold }

func (e *HeldError) Error() string {
	return fmt.Sprintf("%s asked for a pause; try again after %s", e.Site, e.Until.UTC().Format("2006-01-02 15:04:05 UTC"))
}

// Hold notes that a user's requests to a site are held, and nobody else's, unless a longer
// hold is in force. Call it before releasing the slot of the request that was answered
// so, and no other request starts in between.
func (l *Limiter) Hold(user int64, h Hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := userSite{user, h.Site}
	now, old := time.Now(), l.holds[key]
	if h.Covers(now) && (!old.Covers(now) || h.Until.After(old.Until)) {
		l.holds[key] = h
	}
}

// HoldOn returns the hold that is in force for a user at a site, if there is one.
// Ask after [Limiter.Acquire], since a hold may begin during the wait.
func (l *Limiter) HoldOn(user int64, site string) (Hold, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h, ok := l.holds[userSite{user, site}]
	return h, ok && h.Covers(time.Now())
}

// HoldsAny reports whether a hold is in force for any site.
func (l *Limiter) HoldsAny() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, h := range l.holds {
		if h.Covers(now) {
			return true
		}
	}
	return false
}
