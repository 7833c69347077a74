package poller

import (
	"encoding/binary"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

const noteFormat = 1

// A note is what one request of a feed leaves for the next. It is stored as
// FeedStatus.Fetch.
type note struct {
	source packed.Hash // of the feed's URL
	access packed.Hash // see accessHash

	validators
	body    packed.Hash // of the last document that was recorded
	refresh bool        // a fetch without validators is owed

	moving packed.Hash // of where a permanent redirect has led
	moves  int64       // on so many polls running

	alerted bool // FeedFailing was raised, and FeedRecovered not yet

	hints     hints
	hubSought bool // the last document was read while WebSub was on
	hasHints  bool // only while the note is packed or unpacked

	hold      hold
	postponed bool  // a hold or a crash has stopped a poll, which is still owed
	keptPlace int64 // if not zero, the Unix microseconds for state.waitingSince

	// oldHold is how the first release stored a hold: of the feed's own site, for
	// so long from the last poll on. stateOf turns it into hold.
	oldHold time.Duration
}

// validators are a reply's ETag and Last-Modified, byte for byte.
type validators struct {
	of                 packed.Hash // the URL that gave them, and the only one to get them back
	etag, lastModified string
}

func (v validators) forURL(u *url.URL) fetch.Validators {
	if v.of == 0 || v.of != packed.HashOf(u.String()) {
		return fetch.Validators{}
	}
	return fetch.Validators{ETag: v.etag, LastModified: v.lastModified}
}

// accessHash covers the settings that decide what a request is answered, and how that is read.
func accessHash(f *model.Feed) packed.Hash {
	text := append(make([]byte, 0, 256), f.URL...)
	add := func(parts ...string) {
		for _, part := range parts {
			text = append(append(text, 0), part...)
		}
	}
	add(f.Username, f.Password, strconv.FormatBool(f.AllowPrivate))
	if len(f.Headers) > 0 {
		for _, name := range slices.Sorted(maps.Keys(f.Headers)) {
			add(name, f.Headers[name])
		}
	}
	if t := f.TLS; t != nil {
		add(t.CAFile, t.CertFile, strconv.FormatBool(t.Legacy))
	}
	return packed.Shorten(xxhash.Sum64(append(text, selectorsKey(f.Select)...)))
}

// flags lists the note's switches by their stored bit, lowest first.
func (n *note) flags() [7]*bool {
	return [...]*bool{&n.refresh, &n.alerted, &n.postponed, &n.hold.own, &n.hold.Implied, &n.hasHints, &n.hubSought}
}

func (n note) pack() []byte {
	b := append(make([]byte, 0, 48+len(n.etag)+len(n.lastModified)), noteFormat)
	for _, h := range [...]packed.Hash{n.source, n.access, n.of, n.body, n.moving} {
		b = packed.AppendHash(b, h)
	}
	n.hasHints = n.hints != hints{}
	var flags int64
	for bit, set := range n.flags() {
		if *set {
			flags |= 1 << bit
		}
	}
	for _, v := range [...]int64{flags, n.moves, n.oldHold.Milliseconds()} {
		b = binary.AppendVarint(b, v)
	}
	b = packed.AppendString(b, n.etag)
	b = packed.AppendString(b, n.lastModified)
	if n.hasHints {
		b = n.hints.appendTo(b)
	}

	// Most notes end here.
	if n.keptPlace != 0 || n.hold.Site != "" {
		b = binary.AppendVarint(b, n.keptPlace)
	}
	if n.hold.Site != "" {
		b = packed.AppendString(b, n.hold.Site)
		b = binary.AppendVarint(b, n.hold.From.UnixNano())
		b = binary.AppendVarint(b, n.hold.Until.UnixNano())
	}
	return b
}

// unpackNote returns an empty note for one that it cannot read, which costs
// one full fetch.
func unpackNote(data []byte) (n note) {
	r := packed.NewReader(data, noteFormat)
	n.source, n.access, n.of, n.body, n.moving = r.Hash(), r.Hash(), r.Hash(), r.Hash(), r.Hash()
	flags := r.Int()
	for bit, set := range n.flags() {
		*set = flags&(1<<bit) != 0
	}
	n.moves, n.oldHold = r.Int(), time.Duration(r.Int())*time.Millisecond
	n.etag, n.lastModified = r.Text(), r.Text()
	if n.hasHints {
		n.hints, n.hasHints = readHints(&r), false
	}
	if r.Len() > 0 {
		n.keptPlace = r.Int()
	}
	if r.Len() > 0 {
		n.hold.Site, n.hold.From, n.hold.Until = r.Text(), time.Unix(0, r.Int()), time.Unix(0, r.Int())
	}
	if r.Err() != nil {
		return note{}
	}
	return n
}

// A state is all that a poll starts from, and leaves behind.
type state struct {
	status model.FeedStatus
	note   note
}

// stateOf returns a feed's state without what was learnt under other settings.
// owed says that it is to be polled at once: it has not been under these
// settings, or a hold stopped its last poll.
func stateOf(f *model.FeedInfo) (s state, owed bool) {
	s = state{f.Status, unpackNote(f.Status.Fetch)}
	if s.note.oldHold > 0 {
		from := s.status.LastPollAt
		s.note.hold.Hold = sites.Hold{Site: siteOf(&f.Feed, &f.Status), From: from, Until: from.Add(s.note.oldHold)}
		s.note.oldHold = 0
	}
	access := accessHash(&f.Feed)
	if s.note.access == access {
		return s, s.note.postponed
	}
	fresh := note{source: packed.HashOf(f.URL), access: access, alerted: s.note.alerted}
	if fresh.source == s.note.source {
		fresh.hold = s.note.hold
	} else {
		s.status.MovedTo = ""
	}
	s.note = fresh
	s.status.Failures = min(s.status.Failures, failuresToAlert-1) // The backoff starts over, but not the wait for the alert.
	return s, true
}

// waitingSince returns when the feed last had a fair turn at its site.
func (s *state) waitingSince() time.Time {
	if s.note.keptPlace != 0 {
		return time.UnixMicro(s.note.keptPlace)
	}
	return s.status.LastPollAt
}
