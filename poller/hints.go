package poller

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// maxDelay bounds the wait between polls that a publisher can ask for.
const maxDelay = time.Hour

// hints are what a publisher has said of how to follow its feed. They are part of the note.
type hints struct {
	maxAge, ttl time.Duration // counted from the last poll; whole seconds, at most maxDelay
	hub, topic  string        // for WebSub; both or neither
	pushedAt    int64         // in Unix seconds, or zero
}

// delay returns how long the publisher asks us to wait after a poll.
func (h hints) delay() time.Duration { return max(h.maxAge, h.ttl) }

func (h hints) appendTo(b []byte) []byte {
	b = packed.AppendInts(b, int64(h.maxAge/time.Second), int64(h.ttl/time.Second), h.pushedAt)
	b = packed.AppendString(b, h.hub)
	return packed.AppendString(b, h.topic)
}

func readHints(r *packed.Reader) (h hints) {
	h.maxAge = time.Duration(r.Int()) * time.Second
	h.ttl = time.Duration(r.Int()) * time.Second
	h.pushedAt = r.Int()
	h.hub, h.topic = r.Text(), r.Text()
	return h
}

// keepHints puts what a document says into the note.
func (r *report) keepHints(response *fetch.Response, h source.Hints) {
	r.keepHub(response, h)
	r.note.hints.ttl = min(h.TTL, maxDelay)
}

// keepFreshness notes for how much longer a reply is fresh (RFC 9111, section 4.2).
// A 304 that lacks Cache-Control gets what the last reply had left, which is never too long.
func (r *report) keepFreshness(response *fetch.Response) {
	lifetime := r.note.hints.maxAge
	if !response.NotModified || len(response.Header["Cache-Control"]) > 0 {
		lifetime = maxAgeOf(response.Header)
	}
	if age, _, _ := strings.Cut(response.Header.Get("Age"), ","); age != "" {
		lifetime -= deltaSeconds(age)
	}
	r.note.hints.maxAge = min(max(lifetime, 0), maxDelay)
}

// deltaSeconds returns zero for what is not a number, and the maximum for one that is too large.
func deltaSeconds(value string) time.Duration {
	seconds, _ := strconv.ParseUint(strings.Trim(value, `" `), 10, 31)
	return time.Duration(seconds) * time.Second
}

// maxAgeOf returns up to what age a reply says that it is fresh, or zero.
func maxAgeOf(header http.Header) (maxAge time.Duration) {
	for _, line := range header["Cache-Control"] {
		for directive := range strings.SplitSeq(line, ",") {
			name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
			switch {
			case strings.EqualFold(name, "no-store"), strings.EqualFold(name, "no-cache") && value == "":
				return 0
			case strings.EqualFold(name, "max-age"):
				maxAge = deltaSeconds(value)
			}
		}
	}
	return maxAge
}
