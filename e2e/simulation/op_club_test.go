package simulation

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const (
	clubFeedPath = "/v1/feeds/club"
	clubMembers  = 3
)

var clubPages, clubAccounts = []string{"front", "side"}, []string{"gold", "silver"}

// needClub adds the members when an operation first needs them.
func (s *sim) needClub() *club {
	c := &s.club
	for len(c.members) < clubMembers {
		s.needDisk()
		s.addMember(fmt.Sprint("member", len(c.members)))
	}
	return c
}

func (s *sim) addMember(name string) {
	a := access{clubPages[0], anonymously, clubAccounts[0]}
	m := &member{user: user{name: name}, baseline: len(s.club.posts), periods: []period{{access: a, from: time.Now()}}}
	s.say("%s joins the club", m)
	s.club.members = append(s.club.members, m)
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: name}})
	s.call(request{as: &m.user, route: "POST /v1/webhooks", body: wire.WebhookInput{
		Webhook: storemodel.Webhook{URL: "https://members.test/" + name, Events: []storemodel.EventType{"item.created", "item.updated"}},
	}})
	var added wire.Feed
	in := wire.FeedInput{Feed: storemodel.Feed{Name: "club", URL: a.url(), Schedule: "30m"}}
	s.call(request{as: &m.user, route: "POST /v1/feeds", body: in, reply: &added})
	m.feedID = added.ID
}

func (s *sim) setAccess(m *member, a access) {
	s.say("%s now asks for %s", m, a)
	began := time.Now()
	patch := wire.FeedPatch{Given: []string{"url", "headers", "username", "password"}, Values: wire.FeedInput{Feed: a.settings()}}
	if s.call(request{as: &m.user, route: "PATCH " + clubFeedPath, body: patch}) {
		m.periods[len(m.periods)-1].until = time.Now()
		m.periods = append(m.periods, period{access: a, from: began})
	}
}

// changeClubBlog publishes a post, or edits one of the latest.
func (s *sim) changeClubBlog() {
	c := &s.club
	posts := slices.Clone(c.posts)
	if i := len(posts) - 1 - s.rand.IntN(3); i > 0 && s.chance(2) {
		posts[i].revision++
		s.say("the club edits %s", posts[i])
	} else {
		posts = append(posts, clubPost{fmt.Sprint(s.newName("club"), "-", len(posts)), 1})
		s.say("the club publishes %s", posts[len(posts)-1])
	}
	s.locked(func() { c.posts, c.version = posts, c.version+1 })
}

// meetAtClub gives the members one page and mostly one way to ask for it, so that their requests
// differ in little but the account. They are then polled in one call, or left to their common turn.
func (s *sim) meetAtClub() {
	c := s.needClub()
	page := oneOf(s, clubPages...)
	for range 2 {
		usual := oneOf(s, ways...)
		for _, m := range c.members {
			s.setAccess(m, access{page, oneOf(s, usual, usual, usual, oneOf(s, ways...)), oneOf(s, clubAccounts...)})
		}
		s.pass(time.Second) // for the polls of new URLs
		s.changeClubBlog()
		if s.chance(4) {
			return
		}
		s.pollElsewhere(c.members...)()
		s.checkMembers()
	}
}

// overtakePoll has a poll wait for a slow reply. Meanwhile the blog and the
// feed change, and other polls of the feed begin, here or on another node.
func (s *sim) overtakePoll() {
	m := pick(s, s.needClub().members, nil)
	s.changeClubBlog()
	s.settle()
	memory, accessBefore := s.memoryOf(m), m.access()
	s.locked(func() { s.club.nextDelay = slow })
	beginPoll := func() (wait func()) {
		if s.chance(2) {
			return s.pollElsewhere(m)
		}
		return s.pollHere(m)
	}

	waits := []func(){beginPoll()}
	for range 1 + s.rand.IntN(3) {
		s.passBriefly()
		s.changeClubBlog()
		if s.chance(3) {
			s.setAccess(m, access{oneOf(s, clubPages...), oneOf(s, ways...), oneOf(s, clubAccounts...)})
		} else {
			waits = append(waits, beginPoll())
		}
	}
	s.passBriefly()
	s.checkMembers()
	s.count("slow polls overtaken by another", s.memoryOf(m).Version != memory.Version)
	s.count("slow polls overtaken by a new URL", m.access().url() != accessBefore.url())

	for _, wait := range waits {
		wait()
	}
	s.locked(func() { s.club.nextDelay = 0 })
	s.checkMembers()
	s.checkOldMemoryIsRefused(m, memory)
}

// passBriefly lets a quick poll end. Unlike pass, it never waits for a broken disk.
func (s *sim) passBriefly() {
	time.Sleep(3 * latency)
	s.settle()
}

// pollHere begins a poll by the daemon.
func (s *sim) pollHere(m *member) (wait func()) {
	s.say("%s polls the club", m)
	r := request{as: &m.user, route: "POST " + clubFeedPath + "/poll"}
	return s.inBackground(func() error {
		_, _, err := s.exchange(r, "")
		return err
	})
}

// pollElsewhere begins one call of a second poller on the daemon's store, which stands for another node.
func (s *sim) pollElsewhere(members ...*member) (wait func()) {
	s.say("another node polls the club for %s", members)
	var r poller.Request
	for _, m := range members {
		r.FeedIDs = append(r.FeedIDs, m.feedID)
	}
	p, err := poller.New(s.daemon.store, poller.Options{Logger: slog.New(slog.NewTextHandler(logWriter{s}, nil))})
	s.must(err)
	return s.inBackground(func() error {
		defer p.Close()
		return p.Poll(netguard.WithNetwork(s.t.Context(), s.network), r, nil)
	})
}

// inBackground begins f, which must end before the daemon stops.
func (s *sim) inBackground(f func() error) (wait func()) {
	ended := make(chan error, 1)
	s.daemon.background.Go(func() { ended <- f() })
	return func() { s.must(<-ended) }
}

// finishClub checks that no poll that was refused has cost a post.
func (s *sim) finishClub() {
	s.waitUntil(time.Hour, "a member lacks a post or its last revision", func() bool { return !slices.ContainsFunc(s.club.members, s.club.lacks) })
	s.checkMembers()
}
