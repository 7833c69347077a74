package simulation

import (
	"fmt"
	"slices"
	"time"
)

// These are the limits that the manual promises.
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

// datePrecision is that of the dates in a feed.
const datePrecision = time.Second

// The model is what the daemon should hold. It learns from the operations and
// from what publishers and receivers see. Removed objects stay in it, marked as removed.
type model struct {
	hosts          []*host
	blogs          []*blog
	users          []*user
	feeds          []*feed
	webhooks       []*webhook
	keys           []*key
	links, signIns []*admission
	perHost        int
	retention      time.Duration

	arrivals    []*arrival
	deliveries  []*delivery
	credentials map[string][]string // the hosts that may see each
	ids         map[string]string   // what each delivery id has named

	checked    time.Time // when checkTimeliness last ran
	startedAt  time.Time // the daemon, last
	once       bool      // `feedlatch once` runs in place of the daemon
	diskBroken bool
	mendDiskAt time.Time
	excused    time.Time // nothing is late before this: the daemon was down, or could not write
}

func newModel() model {
	a, b, c := newSite("a.test"), newSite("b.test"), newSite("c.test")
	m := model{perHost: 2, retention: 30 * 24 * time.Hour, ids: map[string]string{}, credentials: map[string][]string{}}
	m.hosts = []*host{{name: "a.test", site: a}, {name: "blog.a.test", site: a}, {name: "b.test", site: b}, {name: "c.test", site: c}}
	m.blogs = []*blog{{name: "news", variable: "SECTION"}, {name: "notes", variable: "TOPIC"}, {name: "tide-tables-v4", variable: "REPO"}}
	for _, b := range m.blogs {
		b.publish(b.name+"-first", false)
		b.publish(b.name+"-second", false)
	}
	return m
}

type user struct {
	name              string
	disabled, removed bool
	timesDisabled     int
	minSchedule       time.Duration // zero for the default, which is below every schedule here
	pager             *webhook      // gets the alerts; no operation touches it

	entryIDs  map[string]string // the post that each id has named in the feed out
	feedOutAt time.Time         // when that was last read
}

func (u *user) String() string { return u.name }
func (u *user) exists() bool   { return !u.removed }

// standing is what feeds and webhooks have in common.
type standing struct {
	name  string // in the story
	given string // the name that its owner has given it, which the file may leave out
	id    int64
	owner *user

	inFile, retired bool
	paused, removed bool
	gone            bool // it got a 410
	credential      string
	excused         time.Time // nothing of it is late before this
	editedAt        time.Time // when a request to change it last ended, which may have caused a poll

	alerts alerts
}

func (o *standing) String() string { return o.name }
func (o *standing) exists() bool   { return !o.removed && !o.owner.removed }
func (o *standing) listed() bool   { return o.exists() && !o.retired }
func (o *standing) editable() bool { return o.exists() && !o.inFile }
func (o *standing) enabled() bool  { return o.listed() && !o.paused && !o.owner.disabled }
func (o *standing) active() bool   { return o.enabled() && !o.gone }

// ref is how requests name o.
func (o *standing) ref() string {
	if o.inFile {
		return fmt.Sprint(o.id)
	}
	return o.given
}

// An outcome is how the last poll or attempt went.
type outcome int

const (
	unknown outcome = iota
	succeeded
	failed
)

type feed struct {
	standing
	address       *address
	schedule      time.Duration // see interval
	hasNoSchedule bool          // of its own
	tagged        bool
	backfill      int
	added         addition
	usesVariable  bool // for its blog's name, in the file
	hasKey        bool // the token is in its URL, and the blog puts it in links

	replaces     []*feed // whose place it has taken in the file
	justReturned bool    // in the place of others, and it has read nothing since

	seen      map[*post]int  // the revision that was read last
	revisions map[entry]bool // all that were read
	trails    map[*post]*trail
	readFrom  *address
	readHost  *host // that answered, after any redirect
	readAt    time.Time
	gaps      alerts
	gapAt     time.Time // zero once it is dismissed
	mayGap    bool      // it has moved to a list that may not reach back to its last good poll

	asked        bool // an operation is polling it
	inFlight     int
	polledAt     time.Time // when the last poll that was saved began
	polledWith   string    // the credential when the last poll began
	polledTagged bool      // likewise; its entries carry the tags of then
	polls        int       // since the last check
	heldUntil    time.Time // by a reply to its own credentials
	madeUp       int       // polls since the last check that a redirect may have led into a hold, each of which is made again
	last         outcome
	failures     int
	failingSince time.Time
	heldSince    time.Time // when a hold may first have stopped it, since its last success
	recoveries   alerts

	expectEvery, failingAfter time.Duration // zero for never, and for failingToAlert
	lastNews                  time.Time     // its last new post, or its baseline
	silences                  alerts
}

func (f *feed) interval() time.Duration { return max(f.schedule, f.owner.minSchedule) }

func (f *feed) path() string { return "/v1/feeds/" + f.ref() }

type webhook struct {
	standing
	endpoint *endpoint
	secret   string
	selection
	shares      bool // its URL with another, or once did
	dedupe      bool
	concurrency int // unless it is in the file
	attempts    int // that a delivery gets; zero for the default

	timing        timing
	timedAt       time.Time   // when that was set
	mayGather     bool        // it has had one
	counted       []time.Time // the messages that count against the limit
	lastDigestAt  time.Time
	digestWasFull bool

	deliveries map[subject]*delivery
	tests      []string // the ids of those that were asked for

	inFlight     int
	heldUntil    time.Time
	last         outcome
	lastAt       time.Time   // when an attempt last ended
	unanswered   []*delivery // different ones in a row
	lastHangUp   *hangUp     // if the last request ended so
	pauses       int         // in a row
	pausedAt     time.Time
	mayWaitUntil time.Time // after a pause of no stated length, which a test does not end
	mayBeGone    bool      // it got a 410 that could not be saved at once
}

func (w *webhook) path() string  { return "/v1/webhooks/" + w.ref() }
func (w *webhook) isPager() bool { return w == w.owner.pager }

// A selection is which entries a webhook wants.
type selection struct {
	Feed    *feed // only this one
	Tagged  bool  // only feeds with the tag
	NoAds   bool
	NoAdsOf *feed // by a rule that names it
	Updates bool

	Critical bool // only titles with that word
	Fallback bool
}

// follows uses the feed's present tags, whereas its entries carry those of its last poll.
func (w *webhook) follows(f *feed) bool {
	return w.owner == f.owner && (w.Feed == nil || w.Feed == f) && (!w.Tagged || f.tagged)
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

	of      *arrival // with dedupe, the first that was routed
	tied    bool     // another feed found the post in the same instant, so either may announce it
	inDoubt bool     // it may never have been queued

	inFlight     bool
	firstTriedAt time.Time
	hungUpAt     time.Time
	acceptedAt   time.Time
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

// isSure reports whether the model knows that d was queued, and of which arrival.
func (d *delivery) isSure() bool { return !d.inDoubt && !d.tied }

// withID returns the entries that have gone under an id: one, or those of a digest.
func (w *webhook) withID(id string) (carried []*delivery) {
	for _, d := range w.deliveries {
		if d.id == id {
			carried = append(carried, d)
		}
	}
	return carried
}

// read notes a poll that found these entries, oldest first, and was saved.
func (m *model) read(f *feed, from *address, answered *host, entries []entry, at time.Time) {
	var namesake *feed
	var ofStrangers []*post // which close no gap
	if f.readFrom == nil {
		f.revisions, f.trails = map[entry]bool{}, map[*post]*trail{}
		namesake = f.inherit(from, entries)
	} else if f.justReturned {
		for _, old := range f.replaced(func(*feed) bool { return true }) {
			ofStrangers = append(ofStrangers, m.absorb(f, old, entries)...)
		}
	}
	f.justReturned = false
	known := slices.ContainsFunc(entries, func(e entry) bool { return f.seen[e.post] > 0 })
	joins := slices.ContainsFunc(entries, func(e entry) bool { return f.seen[e.post] > 0 && !slices.Contains(ofStrangers, e.post) })
	isFirst, isOther := f.readFrom == nil, f.readFrom != nil && f.readFrom != from && !known
	if isFirst || isOther {
		f.lastNews = at
	}
	hasNews := false
	for i, e := range entries {
		before, state := f.seen[e.post], untried
		switch {
		case before == e.revision:
			state = ended
			if f.readFrom != from || f.readHost != answered {
				m.reread(f, e, at)
			}
		case isFirst && i < len(entries)-f.backfill:
			state = f.stateAtFirstRead(e, entries, at)
			if namesake != nil {
				state = min(state, m.stateAtNewURL(namesake, e, mayBeFetchTime(entries, at)))
			}
		case isOther:
			state = m.stateAtNewURL(f, e, mayBeFetchTime(entries, at))
		case before == 0 && !isFirst && f.readFrom.blog != from.blog:
			// It is back at a blog that it had left. What is dated before its last poll may be archive.
			state = min(optional, m.stateAtNewURL(f, e, mayBeFetchTime(entries, at)))
		}
		if state != ended {
			m.announce(f, e, before > 0, state, at)
			hasNews = hasNews || before == 0
		}
	}
	oldest := ended
	if !isFirst && f.readFrom != from && !joins {
		oldest = m.stateAtNewURL(f, entries[0], mayBeFetchTime(entries, at))
	}
	filledWhileFailing := f.failures > 0 && oldest == untried && len(entries) == listedEntries
	if oldest != ended && !filledWhileFailing {
		f.mayGap = true
		f.gaps.allowed++
	}
	if filledWhileFailing { // A new baseline's gap has an alert of its own.
		f.gaps.endSpell()
	}
	if f.readFrom == from && !joins || filledWhileFailing {
		f.noteGap(at)
	} else if hasNews {
		f.gaps.endSpell()
	}
	for _, e := range entries {
		f.seen[e.post], f.revisions[e] = e.revision, true
	}
	if hasNews {
		f.lastNews = at
	}
	f.readFrom, f.readHost, f.readAt = from, answered, at
	f.noteSilence(at)
}

// stateAtNewURL is for a feed that has moved to where it knows no entry. Only
// what was posted since its last good poll is announced.
func (m *model) stateAtNewURL(f *feed, e entry, datedNow bool) deliveryState {
	// The time of a poll that found nothing is saved late, and so may be lost, or outlast a broken disk.
	inDoubt := !f.readAt.After(m.excused)
	switch {
	case e.date.After(f.readAt.Add(datePrecision)) && (!inDoubt || e.date.After(m.excused)) && !datedNow:
		return untried
	case e.date.Equal(f.readAt.Truncate(24 * time.Hour)): // A midnight may stand for its whole day.
		return optional
	case e.date.Before(f.readAt.Add(-datePrecision)) && (!inDoubt || e.date.Before(f.lastNews.Add(-datePrecision))):
		return ended
	}
	return optional
}

// stopped clears what the daemon may forget in a restart.
func (m *model) stopped() {
	m.diskBroken = false
	for _, h := range m.hosts {
		for _, hold := range h.site.holds {
			hold.closedUntil = hold.savedUntil
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
