package simulation

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const (
	tag       = "chosen"
	mostFeeds = 5 // besides those of the file

	defaultSchedule = 15 * time.Minute
)

func (s *sim) pickUser() *user { return pick(s, s.users, (*user).exists) }

func (s *sim) pickFeed(suits func(*standing) bool) *feed {
	return pick(s, s.feeds, func(f *feed) bool { return suits(&f.standing) })
}

func (s *sim) drawAddress(owner *user) *address {
	return s.newAddress(owner, pick(s, s.hosts, nil), pick(s, s.blogs, nil))
}

func (s *sim) drawSchedule(owner *user) time.Duration {
	return max(oneOf(s, 2*time.Minute, 5*time.Minute, 15*time.Minute, 15*time.Minute), owner.minSchedule)
}

func (s *sim) drawFeed(owner *user) *feed {
	f := &feed{address: s.drawAddress(owner), schedule: s.drawSchedule(owner), added: s.drawAddition(), seen: map[*post]int{}}
	f.name, f.owner, f.excused = s.newName("feed"), owner, time.Now()
	f.given = f.name
	return f
}

// follow makes f part of the model.
func (s *sim) follow(f *feed) {
	f.address.feed = f
	s.feeds = append(s.feeds, f)
	f.noteHold(f.excused)
}

func tagsIf(tagged bool) []string {
	if tagged {
		return []string{tag}
	}
	return nil
}

// previewing makes a request that reads an address once, apart from any poll.
func (s *sim) previewing(a *address, r request) {
	s.locked(func() { a.previewing = true })
	defer s.locked(func() { a.previewing = false })
	r.mayGet = append(r.mayGet, wire.CodeUnreadableFeed)
	s.call(r)
}

func (s *sim) addFeed() {
	needRoom(notInFile(s.feeds), mostFeeds)
	s.add(s.drawFeed(s.pickUser()))
}

// addFeedAgain removes a feed that a rule names, if it is still there, and adds one with its name.
func (s *sim) addFeedAgain() {
	old := pick(s, s.webhooks, func(w *webhook) bool { return w.exists() && w.NoAdsOf != nil }).NoAdsOf
	f := s.drawFeed(old.owner)
	f.given = old.given
	if old.exists() {
		s.remove(old)
		s.pass(time.Second)
	}
	needRoom(notInFile(s.feeds), mostFeeds)
	if old.removed {
		s.add(f)
	}
}

func (s *sim) add(f *feed) {
	f.tagged, f.backfill, f.credential = s.chance(2), oneOf(s, 0, 0, 1), s.drawCredential(f.address.host.name)
	// These are no multiple of a schedule, so no poll coincides with their end.
	f.expectEvery, f.failingAfter = oneOf(s, 0, 1013*time.Second), oneOf(s, 0, 613*time.Second)
	in := wire.AddFeed{Force: s.chance(2), FeedInput: wire.FeedInput{
		Feed: storemodel.Feed{
			Name: f.given, URL: f.address.url(), Schedule: f.schedule.String(), Tags: tagsIf(f.tagged), Backfill: f.backfill,
			ExpectEvery: f.expectEvery, FailingAfter: f.failingAfter, AnnounceSince: f.added.since,
		},
	}}
	if s.chance(4) {
		in.Schedule, f.schedule, f.hasNoSchedule = "", defaultSchedule, true
	}
	if s.chance(2) && f.credential != "" {
		in.Username, in.Password = f.owner.name, f.credential
	} else {
		in.Headers = headersWith(f.credential)
	}
	s.say("%s adds %s", f.owner, asJSON(in))
	s.previewing(f.address, request{as: f.owner, route: "POST /v1/feeds", body: in})
	f.added.until = time.Now()

	// The feed may be there although its first poll outlasted the request.
	var shown wire.Feed
	if s.call(request{as: f.owner, route: "GET " + f.path(), reply: &shown, mayGet: []wire.Code{wire.CodeNotFound}}) {
		f.id, f.excused, f.asked = shown.ID, time.Now(), true
		s.follow(f)
		for _, w := range s.webhooks {
			if w.NoAdsOf != nil && w.NoAdsOf.given == f.given {
				w.NoAdsOf = f
			}
		}
		s.settle()
		f.asked = false
	}
}

func (s *sim) importFeed() {
	needRoom(notInFile(s.feeds), mostFeeds)
	s.importAs(s.drawFeed(s.pickUser()))
}

func (s *sim) importAs(f *feed) {
	f.schedule, f.hasNoSchedule = defaultSchedule, true
	route := "POST /v1/opml"
	if !f.added.since.IsZero() {
		route += "?announceSince=" + wire.Moment(f.added.since).String()
	}
	s.say("%s imports %s as %s: %s", f.owner, f.address.url(), f, route)
	file := fmt.Appendf(nil, `<opml version="2.0"><body><outline text=%q xmlUrl=%q/></body></opml>`, f, f.address.url())
	if s.call(request{as: f.owner, route: route, body: file}) {
		f.id = get[wire.Feed](s, f.owner, f.path()).ID
		s.follow(f)
	}
}

func (s *sim) preview() {
	u := s.pickUser()
	a := s.drawAddress(u)
	in := wire.FeedInput{Feed: storemodel.Feed{URL: a.url(), Headers: headersWith(s.drawCredential(a.host.name))}}
	s.say("%s previews %s", u, asJSON(in))
	s.previewing(a, request{as: u, route: "POST /v1/preview", body: in})
}

func (s *sim) pollFeed() { s.poll(s.pickFeed((*standing).listed)) }

func (s *sim) poll(f *feed) {
	s.say("%s polls %s", f.owner, f)
	s.polling(func(other *feed) bool { return other == f }, func() {
		s.call(request{as: f.owner, route: "POST " + f.path() + "/poll"})
	})
}

func (s *sim) dismissGap() {
	f := pick(s, s.feeds, func(f *feed) bool { return f.listed() && !f.gapAt.IsZero() })
	s.say("%s dismisses the gap of %s", f.owner, f)
	if s.call(request{as: f.owner, route: "POST " + f.path() + "/dismiss"}) {
		f.gapAt, f.mayGap = time.Time{}, false
	}
}

func (s *sim) pollAll() {
	u := s.pickUser()
	s.say("%s polls all feeds", u)
	s.polling(func(f *feed) bool { return f.owner == u && f.active() }, func() {
		s.call(request{as: u, route: "POST /v1/poll"})
	})
}

// polling runs do, which asks for polls of the feeds that suit.
func (s *sim) polling(suits func(*feed) bool, do func()) {
	for _, f := range s.feeds {
		f.asked = suits(f)
	}
	do()
	s.settle()
	for _, f := range s.feeds {
		f.asked = false
	}
}

// pause resumes a feed or webhook that has stopped, and pauses any other.
func (s *sim) pause(o *standing, path string) (resumed bool) {
	paused := !o.paused && !o.gone
	return s.setPaused(o, path, paused) && !paused
}

func (s *sim) setPaused(o *standing, path string, paused bool) bool {
	s.say("%s sets paused: %t on %s", o.owner, paused, o)
	if !s.call(request{as: o.owner, route: "PATCH " + path, body: wire.FeedPatch{Paused: wire.Set(paused)}}) {
		return false
	}
	o.paused, o.gone, o.excused, o.editedAt = paused, o.gone && paused, time.Now(), time.Now()
	return true
}

// stoppedOrAny prefers what has stopped, so that most things run most of the time.
func (s *sim) stoppedOrAny() func(*standing) bool {
	if s.chance(2) {
		return (*standing).listed
	}
	return func(o *standing) bool { return o.listed() && (o.paused || o.gone) }
}

func (s *sim) pauseFeed() {
	f := s.pickFeed(s.stoppedOrAny())
	s.pause(&f.standing, f.path())
}

func (s *sim) patchFeed(f *feed, patch wire.FeedPatch, mayGet ...wire.Code) bool {
	s.say("%s changes %s: %s", f.owner, f, asJSON(patch))
	f.excused = time.Now()
	saved := s.call(request{as: f.owner, route: "PATCH " + f.path(), body: patch, mayGet: mayGet})
	f.editedAt = time.Now()
	return saved
}

func setCredential(patch *wire.FeedPatch, credential string) {
	patch.Given = append(patch.Given, "headers", "username", "password")
	patch.Values.Headers = headersWith(credential)
}

func (s *sim) editFeed() {
	f := s.pickFeed((*standing).editable)
	schedule, tagged, credential := s.drawSchedule(f.owner), s.chance(2), f.credential
	patch := wire.FeedPatch{
		Given:  []string{"schedule", "tags"},
		Values: wire.FeedInput{Feed: storemodel.Feed{Schedule: schedule.String(), Tags: tagsIf(tagged)}},
	}
	if s.chance(2) {
		credential = s.drawCredential(f.address.host.name)
		setCredential(&patch, credential)
	}
	if !tagged {
		s.checkToldBeforehand(f, "?tags=,", func(w *webhook) bool { return w.Tagged && s.isLastTagged(f) })
	}
	if s.patchFeed(f, patch) {
		f.schedule, f.hasNoSchedule, f.tagged, f.credential = schedule, false, tagged, credential
	}
}

// drawNextAddress mostly keeps to f's blog.
func (s *sim) drawNextAddress(f *feed) *address {
	h, b := pick(s, s.hosts, nil), pick(s, s.blogs, nil)
	if !s.chance(3) {
		b = f.address.blog
	}
	return s.newAddress(f.owner, h, b)
}

func (f *feed) moved(to *address, at time.Time) {
	to.feed, f.address.leftAt = f, at
	f.address, f.gone, f.last, f.excused = to, false, unknown, latest(f.excused, at)
	f.noteHold(at)
}

func (s *sim) moveFeed() {
	f := s.pickFeed((*standing).editable)
	to := s.drawNextAddress(f)
	m := s.drawMove(f.credential, f.address.host.name, to.host.name)
	patch := wire.FeedPatch{
		Given:           []string{"url"},
		Values:          wire.FeedInput{Feed: storemodel.Feed{URL: to.url()}},
		KeepCredentials: m.kept,
	}
	if m.given {
		setCredential(&patch, m.credential)
	}
	var saved bool
	ended := s.editingURL(f, to, func() { saved = s.patchFeed(f, patch, m.mayGet...) })
	if saved {
		f.moved(to, ended)
		f.credential = m.credential
	}
}

func (s *sim) removeFeed() { s.remove(s.pickFeed((*standing).editable)) }

func (s *sim) remove(f *feed) {
	s.say("%s removes %s", f.owner, f)
	s.checkToldBeforehand(f, "", func(w *webhook) bool { return w.Feed == f || w.NoAdsOf == f || w.Tagged && s.isLastTagged(f) })
	f.removed = s.call(request{as: f.owner, route: "DELETE " + f.path()})
}

// A urlEdit is a request that gives a feed another URL. It reads the new address
// first, and polls of the old one go on meanwhile. If one ends in the instant in
// which the edit is saved, either may come first, so the daemon is asked which did.
type urlEdit struct {
	feed *feed
	etag string // of the feed before the edit
}

// askAfterReply notes whether the edit has overtaken a poll that ends now.
// The simulated clock advances by a nanosecond only once the daemon is idle.
func (s *sim) askAfterReply(edit *urlEdit, r *fetch) {
	ended := wire.At(time.Now())
	time.AfterFunc(time.Nanosecond, func() {
		var shown wire.Feed
		_, data, err := s.exchange(request{as: edit.feed.owner, route: "GET " + edit.feed.path()}, "")
		if err == nil {
			err = json.Unmarshal(data, &shown)
		}
		s.observe("the daemon is asked whether it saved that poll", func(time.Time) { s.must(err) })
		s.locked(func() { r.overtaken = shown.ETag != edit.etag && !shown.LastPolledAt.Equal(ended.Time) })
	})
}

// editingURL runs do, which asks to move f to another address, and returns when that ended.
func (s *sim) editingURL(f *feed, to *address, do func()) (ended time.Time) {
	edit := &urlEdit{f, get[wire.Feed](s, f.owner, f.path()).ETag}
	s.locked(func() { f.address.edit, to.previewing = edit, true })
	do()
	ended = time.Now()
	time.Sleep(2 * time.Nanosecond) // for askAfterReply
	s.locked(func() { f.address.edit, to.previewing = nil, false })
	return ended
}

// isDropped reports whether a poll has ended too late to be saved, since its feed has another URL.
func (f *feed) isDropped(r *fetch) bool {
	if f.address == r.address {
		return false
	}
	// An edit is saved once it has read the new address, and may then wait for a poll of it.
	read := f.address.previewedAt
	return r.overtaken || r.end.After(r.address.leftAt) || !read.IsZero() && r.end.After(read)
}
