package poller

import (
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/parse"
)

// maxWish bounds how long a publisher can ask to be left alone.
const maxWish = time.Hour

// hints are what a publisher has said of how to follow its feed. They are part of the note.
type hints struct {
	maxAge, ttl time.Duration // whole seconds, at most maxWish
	hub, topic  string        // for WebSub; both or neither
	pushedAt    int64         // in Unix seconds, or zero
}

// wish returns how long the publisher wants to be left alone after a poll.
func (h hints) wish() time.Duration { return max(h.maxAge, h.ttl) }

func (h hints) appendTo(b []byte) []byte {
	b = binary.AppendVarint(b, int64(h.maxAge/time.Second))
	b = binary.AppendVarint(b, int64(h.ttl/time.Second))
	b = binary.AppendVarint(b, h.pushedAt)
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

// takeHints notes what a document says.
func (r *report) takeHints(response *fetch.Response, h parse.Hints) {
	r.takeHub(response, h)
	r.note.hints.ttl = min(h.TTL, maxWish)
}

// takeHeaders notes what a reply's headers say. A 304 need not repeat them.
func (r *report) takeHeaders(response *fetch.Response) {
	if !response.NotModified || len(response.Header["Cache-Control"]) > 0 {
		r.note.hints.maxAge = min(maxAgeOf(response.Header), maxWish)
	}
}

// maxAgeOf returns for how long a reply says that it is fresh, or zero. Its Age is
// not taken off, since a cache's would make the wish differ at every poll.
func maxAgeOf(header http.Header) (maxAge time.Duration) {
	for _, line := range header["Cache-Control"] {
		for directive := range strings.SplitSeq(line, ",") {
			name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
			switch {
			case strings.EqualFold(name, "no-store"), strings.EqualFold(name, "no-cache") && value == "":
				return 0
			case strings.EqualFold(name, "max-age"):
				seconds, _ := strconv.ParseUint(strings.Trim(value, `"`), 10, 31) // zero if it is no number, the most if too large
				maxAge = time.Duration(seconds) * time.Second
			}
		}
	}
	return maxAge
}
