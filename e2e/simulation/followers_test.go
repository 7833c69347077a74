package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/hubtest"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const (
	popularURL = "https://popular.test/feed"
	publicURL  = "http://feedlatch.test"

	longestPushWait = time.Minute // once pushes are limited
)

// A popular blog has a hub, and users who follow it at one URL. A request does not
// show whom it is for, so these users are apart from the model's, and are held to
// what they receive. They meet the same restarts, reloads and broken disks.
type popular struct {
	hub       *hubtest.Hub
	public    atomic.Pointer[memnet.Listener] // the daemon's
	followers []*follower
	asking    bool // an operation is adding a feed, which reads it twice
	lastFetch time.Time

	posts []string // oldest first, and all listed; mu guards them
}

type follower struct {
	user
	baseline int // how many posts there were when it joined
	paused   bool
	got      map[string]string // the delivery's id, by title
}

func (s *sim) servePopular() {
	p := &s.popular
	p.posts = []string{"popular-first"}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return p.public.Load().Dial(ctx) }
	p.hub = &hubtest.Hub{Lease: time.Hour, VerifiesFirst: s.chance(2), Client: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
	s.network.Handle("hub.test", p.hub)
	s.network.Handle("popular.test", http.HandlerFunc(s.servePopularFeed))
	s.network.Handle("followers.test", http.HandlerFunc(s.receiveForFollower))
}

func (s *sim) servePopularFeed(w http.ResponseWriter, r *http.Request) {
	p := &s.popular
	s.observe("GET "+popularURL, func(at time.Time) {
		if at.Equal(p.lastFetch) && !p.asking {
			s.failf("followers that are polled together make several requests")
		}
		p.lastFetch = at
	})
	var posts []string
	s.locked(func() { posts = p.posts })
	etag := fmt.Sprintf(`"%d"`, len(posts))
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Link", `<https://hub.test/>; rel=hub, <`+popularURL+`>; rel=self`)
	fmt.Fprint(w, `<rss version="2.0"><channel><title>Popular</title>`)
	for _, title := range slices.Backward(posts) {
		fmt.Fprintf(w, "<item><guid>%s</guid><title>%[1]s</title></item>", title)
	}
	fmt.Fprint(w, "</channel></rss>")
}

func (s *sim) receiveForFollower(_ http.ResponseWriter, r *http.Request) {
	var got payload
	err := json.NewDecoder(r.Body).Decode(&got)
	name, title := path.Base(r.URL.Path), got.Data.Item.Title
	s.observe(name+" gets "+title, func(time.Time) {
		p := &s.popular
		if err != nil { // The daemon stopped while it sent this.
			return
		}
		f := p.followers[slices.IndexFunc(p.followers, func(f *follower) bool { return f.name == name })]
		if !slices.Contains(p.posts[f.baseline:], title) {
			s.failf("%s gets %q, which was not published after it joined", f, title)
		}
		if id := f.got[title]; id != "" && id != got.ID {
			s.failf("%s gets %q twice", f, title)
		}
		f.got[title] = got.ID
	})
}

// needDisk ends a step whose outcome the model could not know if a write failed.
func (s *sim) needDisk() {
	if s.diskBroken {
		panic(&noObject{})
	}
}

func (s *sim) addFollower() {
	p := &s.popular
	s.needDisk()
	needRoom(p.followers, 4)
	f := &follower{user: user{name: s.newName("follower")}, baseline: len(p.posts), got: map[string]string{}}
	schedule := oneOf(s, "15m", "15m", "1h")
	s.say("%s follows the popular blog every %s", f, schedule)
	s.settle()
	p.followers, p.asking = append(p.followers, f), true
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: f.name}})
	s.call(request{as: &f.user, route: "POST /v1/webhooks", body: wire.WebhookInput{Webhook: storemodel.Webhook{URL: "https://followers.test/" + f.name}}})
	s.call(request{as: &f.user, route: "POST /v1/feeds", body: wire.FeedInput{Feed: storemodel.Feed{Name: "popular", URL: popularURL, Schedule: schedule}}})
	s.settle()
	p.asking = false
}

func (s *sim) pauseFollower() {
	s.needDisk()
	f := pick(s, s.popular.followers, (*follower).exists)
	s.setFollowerPaused(f, !f.paused)
}

func (s *sim) setFollowerPaused(f *follower, paused bool) {
	s.say("%s sets paused: %t", f, paused)
	if s.call(request{as: &f.user, route: "PATCH /v1/feeds/popular", body: wire.FeedPatch{Paused: wire.Set(paused)}}) {
		f.paused = paused
	}
}

func (s *sim) removeFollower() {
	s.needDisk()
	f := pick(s, s.popular.followers, (*follower).exists)
	s.say("%s leaves", f)
	f.removed = s.call(request{route: "DELETE /v1/users/" + f.name + "?force=true"})
}

// publishPopular mostly has the hub push the post, and sometimes forges that.
func (s *sim) publishPopular() {
	p := &s.popular
	title, how := s.newName("popular"), oneOf(s, "pushed", "pushed", "forged", "not pushed")
	s.say("the popular blog publishes %s, %s", title, how)
	s.settle()
	s.locked(func() { p.posts = append(p.posts, title) })
	switch how {
	case "forged":
		for _, subscription := range p.hub.Subscriptions(popularURL) {
			subscription.Secret = "a guess"
			p.hub.Push(subscription, title)
		}
		s.settle()
		if p.lastFetch.Equal(time.Now()) {
			s.failf("a forged push causes a poll")
		}
	case "pushed":
		taken := p.hub.Publish(popularURL, title)
		if taken > 0 && !s.diskBroken && time.Now().After(s.excused) {
			s.pass(longestPushWait + slack)
			s.checkFollowersHaveAll("after a push")
		}
	}
}

func (s *sim) checkFollowersHaveAll(when string) {
	for _, f := range s.popular.followers {
		for _, title := range s.popular.posts[f.baseline:] {
			if f.exists() && !f.paused && f.got[title] == "" {
				s.failf("%s lacks %q "+when, f, title)
			}
		}
	}
}

// finishFollowers checks that the schedule brings what no push did, and that push works.
func (s *sim) finishFollowers() {
	followers := slices.DeleteFunc(slices.Clone(s.popular.followers), func(f *follower) bool { return f.removed })
	for _, f := range followers {
		s.setFollowerPaused(f, false)
		s.pass(time.Second)
	}
	s.pass(time.Hour + time.Minute + slack)
	s.checkFollowersHaveAll("in the end")
	for _, f := range followers {
		shown := get[wire.Feed](s, &f.user, "/v1/feeds/popular")
		if shown.Push != wire.PushActive || len(s.popular.hub.Subscriptions(popularURL)) == 0 {
			s.failf("%s has no subscription at the hub: %s", f, shown.PushDetail)
		}
	}
}
