package poller

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

const noteFormat = 1

// A note is what one request of a feed leaves for the next. It is stored as
// FeedStatus.Fetch.
type note struct {
	source hash // of the feed's URL
	access hash // see accessHash

	validators
	body    hash // of the last document that was recorded
	refresh bool // a fetch without validators is owed

	moving hash  // of where a permanent redirect has led
	moves  int64 // on so many polls running

	hold    time.Duration // what Retry-After asked for, from the last poll on
	alerted bool          // FeedFailing was raised, and FeedRecovered not yet
}

// validators are a reply's ETag and Last-Modified, byte for byte.
type validators struct {
	of                 hash // the URL that gave them, and the only one to get them back
	etag, lastModified string
}

// accessHash covers the settings that decide what a request is answered.
func accessHash(f *store.Feed) hash {
	parts := []string{f.URL, f.Username, f.Password, strconv.FormatBool(f.AllowPrivate)}
	for _, name := range slices.Sorted(maps.Keys(f.Headers)) {
		parts = append(parts, name, f.Headers[name])
	}
	return hashOf(strings.Join(parts, "\x00"))
}

const (
	noteRefresh = 1 << iota
	noteAlerted
)

func (n note) pack() []byte {
	b := append(make([]byte, 0, 48+len(n.etag)+len(n.lastModified)), noteFormat)
	for _, h := range [...]hash{n.source, n.access, n.of, n.body, n.moving} {
		b = appendHash(b, h)
	}
	var flags int64
	if n.refresh {
		flags |= noteRefresh
	}
	if n.alerted {
		flags |= noteAlerted
	}
	for _, v := range [...]int64{flags, n.moves, n.hold.Milliseconds()} {
		b = binary.AppendVarint(b, v)
	}
	return appendString(appendString(b, n.etag), n.lastModified)
}

// unpackNote returns an empty note for one that it cannot read, which costs
// one full fetch.
func unpackNote(data []byte) (n note) {
	u := unpack(data, noteFormat)
	n.source, n.access, n.of, n.body, n.moving = u.hash(), u.hash(), u.hash(), u.hash(), u.hash()
	flags := u.int()
	n.refresh, n.alerted = flags&noteRefresh != 0, flags&noteAlerted != 0
	n.moves, n.hold = u.int(), time.Duration(u.int())*time.Millisecond
	n.etag, n.lastModified = u.string(), u.string()
	if u.err != nil {
		return note{}
	}
	return n
}

// A state is all that a poll starts from, and leaves behind.
type state struct {
	status store.FeedStatus
	note   note
}

// stateOf returns a feed's state without what was learnt under other settings.
// fresh says that the feed has not been polled under these.
func stateOf(f *store.FeedInfo) (s state, fresh bool) {
	s = state{f.Status, unpackNote(f.Status.Fetch)}
	access := accessHash(&f.Feed)
	if s.note.access == access {
		return s, false
	}
	n := note{source: hashOf(f.URL), access: access, alerted: s.note.alerted}
	if n.source == s.note.source {
		n.hold = s.note.hold
	} else {
		s.status.MovedTo = ""
	}
	s.note = n
	return s, true
}
