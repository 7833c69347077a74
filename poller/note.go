package poller

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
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
	refresh bool        // the next request is to go without validators

	moveTarget packed.Hash // of where a permanent redirect has led
	moves      int64       // how many polls in a row it has led there

	alerted bool // FeedFailing was raised, and FeedRecovered not yet

	reader int64 // the source.Version that read the last document

	hints      hints
	hubChecked bool // the last document was read while WebSub was on

	hold      hold
	postponed bool  // a hold or a crash has stopped a poll, which is still to be made
	keptPlace int64 // if not zero, what state.waitingSince returns, in Unix microseconds

	missedArticles string // see [Poller.MissedArticles]

	returned lastReturn

	// oldHold is how format 1 stored a hold: as its length from the last poll, for
	// the feed's own site. stateOf turns it into hold.
	oldHold time.Duration
}

// A lastReturn is the first document that a feed read after it was last restored in the place of others.
type lastReturn struct {
	count  int64 // the feed's Returns then
	readAt int64 // in Unix nanoseconds
}

// readInFull has the next document fetched and classified, even if it has not changed.
func (n *note) readInFull() { n.body, n.refresh = 0, true }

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

// accessHash covers the settings that decide what a request is answered with, and how
// that is read. It is stored, so a new setting may add to it only when it is set.
func accessHash(f *model.Feed) packed.Hash {
	b := append(make([]byte, 0, 256), f.URL...)
	b = appendParts(b, f.Username, f.Password, strconv.FormatBool(f.AllowPrivate))
	if len(f.Headers) > 0 { // Sorting none would allocate, twice in each poll.
		for _, name := range slices.Sorted(maps.Keys(f.Headers)) {
			b = appendParts(b, name, f.Headers[name])
		}
	}
	if t := f.TLS; t != nil {
		b = appendParts(b, t.CAFile, t.CertFile, strconv.FormatBool(t.Legacy))
	}
	b = append(b, selectorsKey(f.Select)...)
	return packed.Shorten(xxhash.Sum64(b))
}

// appendParts writes a zero byte before each part.
func appendParts(b []byte, parts ...string) []byte {
	for _, part := range parts {
		b = append(append(b, 0), part...)
	}
	return b
}

// flagBits is how many bits of a stored number are flags. Those above hold the reader.
const flagBits = 7

// flags lists the note's switches by their stored bit, lowest first.
func (n *note) flags(hasHints *bool) [flagBits]*bool {
	return [...]*bool{&n.refresh, &n.alerted, &n.postponed, &n.hold.own, &n.hold.Implied, hasHints, &n.hubChecked}
}

func (n note) pack() []byte {
	b := append(make([]byte, 0, 48+len(n.etag)+len(n.lastModified)), noteFormat)
	for _, h := range [...]packed.Hash{n.source, n.access, n.of, n.body, n.moveTarget} {
		b = packed.AppendHash(b, h)
	}
	hasHints := n.hints != hints{}
	flags := n.reader << flagBits
	for bit, set := range n.flags(&hasHints) {
		if *set {
			flags |= 1 << bit
		}
	}
	b = packed.AppendInts(b, flags, n.moves, n.oldHold.Milliseconds())
	b = packed.AppendString(b, n.etag)
	b = packed.AppendString(b, n.lastModified)
	if hasHints {
		b = n.hints.appendTo(b)
	}

	// Most notes end here. Each further part needs those before it.
	hasArticlesPart := n.missedArticles != "" || n.returned.count != 0
	hasHoldPart := n.hold.Site != "" || hasArticlesPart
	if n.keptPlace != 0 || hasHoldPart {
		b = packed.AppendInts(b, n.keptPlace)
	}
	if hasHoldPart {
		b = packed.AppendString(b, n.hold.Site)
		b = packed.AppendInts(b, n.hold.From.UnixNano(), n.hold.Until.UnixNano())
	}
	if hasArticlesPart {
		b = packed.AppendString(b, n.missedArticles)
	}
	if n.returned.count != 0 {
		b = packed.AppendInts(b, n.returned.count, n.returned.readAt)
	}
	return b
}

// unpackNote returns an empty note for one that it cannot read, which costs
// one full fetch.
func unpackNote(data []byte) (n note) {
	r := packed.NewReader(data, noteFormat)
	n.source, n.access, n.of, n.body, n.moveTarget = r.Hash(), r.Hash(), r.Hash(), r.Hash(), r.Hash()
	flags := r.Int()
	n.reader = flags >> flagBits
	var hasHints bool
	for bit, set := range n.flags(&hasHints) {
		*set = flags&(1<<bit) != 0
	}
	n.moves, n.oldHold = r.Int(), time.Duration(r.Int())*time.Millisecond
	n.etag, n.lastModified = r.Text(), r.Text()
	if hasHints {
		n.hints = readHints(&r)
	}
	if r.Len() > 0 {
		n.keptPlace = r.Int()
	}
	if r.Len() > 0 {
		if site, from, until := r.Text(), r.Int(), r.Int(); site != "" {
			n.hold.Site, n.hold.From, n.hold.Until = site, time.Unix(0, from), time.Unix(0, until)
		}
	}
	if r.Len() > 0 {
		n.missedArticles = r.Text()
	}
	if r.Len() > 0 {
		n.returned = lastReturn{r.Int(), r.Int()}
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
// dueNow says that it is to be polled at once: it has not been polled with these
// settings, or its last poll was postponed.
func stateOf(f *model.FeedInfo) (s state, dueNow bool) {
	s = state{f.Status, unpackNote(f.Status.Fetch)}
	if s.note.oldHold > 0 {
		from := s.status.LastPollAt
		s.note.hold.Hold = sites.Hold{Site: weburl.SiteOf(cmp.Or(f.Status.MovedTo, f.URL)), From: from, Until: from.Add(s.note.oldHold)}
		s.note.oldHold = 0
	}
	access := accessHash(&f.Feed)
	if s.note.access == access {
		return s, s.note.postponed
	}
	fresh := note{source: packed.HashOf(f.URL), access: access, alerted: s.note.alerted, returned: s.note.returned}
	if fresh.source == s.note.source {
		fresh.hold = s.note.hold
	} else {
		s.status.MovedTo = ""
	}
	s.note = fresh
	// The backoff starts over, but one more failure can still raise the alert.
	s.status.Failures = min(s.status.Failures, failuresToAlert-1)
	return s, true
}

// waitingSince orders the feeds of a site that are due together, earliest first. It
// is the time of the last poll, unless that failed and the feed kept its place.
func (s *state) waitingSince() time.Time {
	if s.note.keptPlace != 0 {
		return time.UnixMicro(s.note.keptPlace)
	}
	return s.status.LastPollAt
}
