package simulation

import (
	"fmt"
	"slices"
	"time"
)

// What the manual promises.
const (
	pollTimeout      = 30 * time.Second
	deliveryTimeout  = 10 * time.Second
	longestBackoff   = 6 * time.Hour
	longestSaveRetry = 5 * time.Minute
	longestPause     = time.Hour
	defaultAttempts  = 8
	longestRetry     = 14 * time.Hour // twelve, with jitter

	failuresToAlert  = 3 // polls in a row; the backoff starts there too
	failingToAlert   = time.Hour
	alertSlack       = 45 * time.Second
	unansweredToDown = 5 // different deliveries, or pauses, in a row
	throttledToDown  = time.Hour
)

// slack is how late anything may be without a reason.
const slack = 10 * time.Second

// The model is what the daemon should hold. It learns from the operations and
// from what publishers and receivers see. Removed objects stay, so marked.
type model struct {
	hosts    []*host
	blogs    []*blog
	users    []*user
	feeds    []*feed
	webhooks []*webhook
	perHost  int

	deliveries  []*delivery
	credentials map[string][]string // the hosts that may see each
	ids         map[string]string   // what each delivery id has named

	checked    time.Time // when checkTimeliness last ran
	once       bool      // `feedlatch once` runs in place of the daemon
	diskBroken bool
	mendDiskAt time.Time
	excused    time.Time // nothing is late before this: the daemon was down, or could not write
}

func newModel() model {
	a, b, c := &site{name: "a.test"}, &site{name: "b.test"}, &site{name: "c.test"}
	m := model{perHost: 2, ids: map[string]string{}, credentials: map[string][]string{}}
	m.hosts = []*host{{name: "a.test", site: a}, {name: "blog.a.test", site: a}, {name: "b.test", site: b}, {name: "c.test", site: c}}
	for _, name := range []string{"news", "notes", "status"} {
		b := &blog{name: name}
		b.publish(name+"-first", false)
		b.publish(name+"-second", false)
		m.blogs = append(m.blogs, b)
	}
	return m
}

type user struct {
	name              string
	disabled, removed bool
	pager             *webhook // gets the alerts; no operation touches it
}

func (u *user) String() string { return u.name }
func (u *user) exists() bool   { return !u.removed }

// standing is what feeds and webhooks have in common.
type standing struct {
	name  string
	id    int64 // zero for one of the file
	owner *user

	inFile, retired bool
	paused, removed bool
	gone            bool // it got a 410
	credential      string
	excused         time.Time // nothing of it is late before this

	alerts alerts
}

func (o *standing) String() string { return o.name }
func (o *standing) exists() bool   { return !o.removed && !o.owner.removed }
func (o *standing) listed() bool   { return o.exists() && !o.retired }
func (o *standing) editable() bool { return o.exists() && !o.inFile }
func (o *standing) enabled() bool  { return o.listed() && !o.paused && !o.owner.disabled }
func (o *standing) active() bool   { return o.enabled() && !o.gone }

// An outcome is how the last poll or attempt went.
type outcome int

const (
	unknown outcome = iota
	succeeded
	failed
)

type feed struct {
	standing
	address  *address
	schedule time.Duration
	tagged   bool
	backfill int

	seen     map[*post]int // the revision that was read last
	readFrom *address

	asked        bool // an operation is polling it
	inFlight     int
	polledWith   string    // the credential when the last poll began
	polledTagged bool      // likewise; its entries carry the tags of then
	polls        int       // since the last check
	heldUntil    time.Time // by a reply to its own credentials
	madeUp       int       // polls since the last check that a redirect may have led into a hold, each of which is made again
	last         outcome
	failures     int
	failingSince time.Time
	recoveries   alerts

	expectEvery, failingAfter time.Duration // zero for never, and for failingToAlert
	lastNews                  time.Time     // its last new post, or its baseline
	silences                  alerts
}

func (f *feed) path() string { return "/v1/feeds/" + f.name }

type webhook struct {
	standing
	endpoint *endpoint
	secret   string
	selection
	shares   bool // its URL with another, or once did
	dedupe   bool
	attempts int // that a delivery gets; zero for the default

	timing       timing
	timedAt      time.Time   // when that was set
	mayGather    bool        // it has had one
	singles      []time.Time // the messages that count against the limit
	lastDigestAt time.Time

	deliveries map[subject]*delivery
	tests      []string // the ids of those that were asked for

	inFlight     int
	heldUntil    time.Time
	last         outcome
	lastAt       time.Time   // when an attempt last ended
	unanswered   []*delivery // different ones in a row
	pauses       int         // in a row
	pausedAt     time.Time
	mayWaitUntil time.Time // after a pause of no stated length, which a test does not end
	mayBeGone    bool      // it got a 410 that could not be saved at once
}

func (w *webhook) path() string  { return "/v1/webhooks/" + w.name }
func (w *webhook) isPager() bool { return w == w.owner.pager }

// A selection is which entries a webhook wants.
type selection struct {
	Feed    *feed // only this one
	Tagged  bool  // only feeds with the tag
	NoAds   bool
	Updates bool
}

func (w *webhook) wants(f *feed, p *post, update bool) bool {
	switch {
	case !w.exists() || w.isPager() || w.owner != f.owner:
		return false
	case w.Feed != nil && w.Feed != f, w.Tagged && !f.polledTagged:
		return false
	}
	return (w.Updates || !update) && (!w.NoAds || !p.ad)
}

// A subject is what a delivery is about.
type subject struct {
	feed   string // empty where dedupe leaves open which feed announces it
	title  string // which names the post and its revision
	update bool
}

func (w *webhook) subject(feed, title string, update bool) subject {
	if w.dedupe && !update {
		// Feeds may have read different revisions of one link.
		return subject{title: postName(title)}
	}
	return subject{feed, title, update}
}

type delivery struct {
	webhook *webhook
	subject
	id    string  // once a request has shown it
	feeds []*feed // that found it; several only with dedupe
	state deliveryState
	since time.Time

	inFlight     bool
	firstTriedAt time.Time
	hungUpAt     time.Time
	overtaken    bool // it was retried while in flight
	retried      bool // by its owner, so it need not keep to the timing
	cancelled    bool // or dismissed
	inOutage     bool // its last attempt failed while the whole webhook was down
	failures     int
}

type deliveryState int

const (
	untried  deliveryState = iota // it must be sent now
	tried                         // it must be sent again, or be shown as failed
	optional                      // it may be sent, or sent again
	ended                         // it was accepted or cancelled, and must not be sent again
)

func (d *delivery) String() string { return fmt.Sprintf("%q of %s for %s", d.title, d.feed, d.webhook) }
func (d *delivery) owed() bool     { return d.state <= tried && d.webhook.exists() }

// withID returns the entries that have gone under an id: one, or those of a digest.
func (w *webhook) withID(id string) (carried []*delivery) {
	for _, d := range w.deliveries {
		if d.id == id {
			carried = append(carried, d)
		}
	}
	return carried
}

// read is a poll that found these entries, oldest first, and was saved.
func (m *model) read(f *feed, from *address, entries []entry, at time.Time) {
	known := slices.ContainsFunc(entries, func(e entry) bool { return f.seen[e.post] > 0 })
	silent := 0
	switch {
	case f.readFrom == nil:
		silent, f.lastNews = len(entries)-f.backfill, at
	case f.readFrom != from && !known:
		silent, f.lastNews = len(entries), at
	}
	for i, e := range entries {
		if before := f.seen[e.post]; i >= silent && before != e.revision {
			m.announce(f, e, before > 0, at)
			if before == 0 {
				f.lastNews = at
			}
		}
		f.seen[e.post] = e.revision
	}
	f.readFrom = from
	f.noteSilence(at)
}

func (m *model) announce(f *feed, e entry, update bool, at time.Time) {
	for _, w := range m.webhooks {
		if !w.wants(f, e.post, update) {
			continue
		}
		about := w.subject(f.name, e.title(), update)
		if first := w.deliveries[about]; first != nil {
			first.feeds = append(first.feeds, f)
			continue
		}
		d := &delivery{webhook: w, subject: about, since: at, feeds: []*feed{f}}
		created := w.deliveries[w.subject(f.name, e.title(), false)]
		if update && created != nil && len(created.feeds) > 1 && slices.Contains(created.feeds, f) {
			d.state = optional // Dedupe holds it back if f was not the one to announce the post.
		}
		w.deliveries[about] = d
		m.deliveries = append(m.deliveries, d)
	}
}

// stopped forgets what the daemon need not remember across a restart.
func (m *model) stopped() {
	m.diskBroken = false
	for _, h := range m.hosts {
		h.site.closedUntil = time.Time{}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
