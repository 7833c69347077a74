package simulation

import (
	"fmt"
	"net/http"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// join adds a user with a pager.
func (s *sim) join(name string) {
	u := &user{name: name}
	if name != "admin" && !s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: name}}) {
		return
	}
	s.users = append(s.users, u)
	u.pager = s.newWebhook(u, name+"-pager", receiverHosts[0])
	s.register(u.pager, wire.WebhookInput{
		Webhook: storemodel.Webhook{
			Name: u.pager.name, URL: u.pager.endpoint.url(),
			Events: []storemodel.EventType{"feed.failing", "feed.silent", "feed.gap", "feed.recovered", "webhook.failing"},
		},
	})
}

func (s *sim) admin() *user { return s.users[0] }

func (s *sim) pickOtherUser() *user {
	return pick(s, s.users, func(u *user) bool { return u.exists() && u != s.admin() })
}

func (s *sim) addUser() {
	needRoom(s.users, 3)
	name := s.newName("user")
	s.say("admin adds %s", name)
	s.join(name)
}

func (s *sim) disableUser() {
	u := s.pickOtherUser()
	s.setDisabled(u, !u.disabled)
	s.checkKeysOf(u)
	s.checkSignIns()
}

// disableBriefly enables a user again before any of their browsers has made a request.
func (s *sim) disableBriefly() {
	s.needDisk()
	u := pick(s, latestOf(s.signIns, 5), func(a *admission) bool { return a.works() && a.user != s.admin() }).user
	for _, disabled := range []bool{true, false} {
		s.setDisabled(u, disabled)
		s.settle()
		s.checkKeysOf(u)
	}
	s.checkSignIns()
}

func (s *sim) setDisabled(u *user, disabled bool) {
	s.say("admin sets disabled: %t on %s", disabled, u)
	if s.call(request{route: "PATCH /v1/users/" + u.name, body: wire.UserPatch{Disabled: wire.Set(disabled)}}) {
		u.disabled = disabled
		if disabled {
			u.timesDisabled++
		}
		s.excuse(u)
	}
}

func (m *model) excuse(u *user) {
	for _, o := range m.objects() {
		if o.owner == u {
			o.excused = time.Now()
		}
	}
}

// changeMinSchedule sets it for a user who has a feed, or restores the default.
func (s *sim) changeMinSchedule() {
	feeds := where(s.feeds, func(f *feed) bool { return f.active() && f.owner != s.admin() })
	if blank := where(feeds, func(f *feed) bool { return f.hasNoSchedule }); len(blank) > 0 {
		feeds = blank // Nothing has checked their schedule.
	}
	u := pick(s, feeds, nil).owner
	least := oneOf(s, 0, 10*time.Minute, 20*time.Minute, 20*time.Minute)
	patch := wire.QuotaPatch{MinSchedule: wire.Set[*wire.Duration](nil)}
	if least > 0 {
		patch.MinSchedule = wire.Set(new(wire.Duration(least)))
	}
	s.say("admin gives %s the quota %s", u, asJSON(patch))
	if s.patchQuota(u, patch) {
		u.minSchedule = least
		s.excuse(u)
	}
}

func (m *model) objects() (all []*standing) {
	for _, f := range m.feeds {
		all = append(all, &f.standing)
	}
	for _, w := range m.webhooks {
		all = append(all, &w.standing)
	}
	return all
}

func (s *sim) removeUser() {
	u, force := s.pickOtherUser(), s.chance(2)
	s.say("admin removes %s, force: %t", u, force)
	u.removed = s.call(request{route: fmt.Sprintf("DELETE /v1/users/%s?force=%t", u, force), mayGet: refusalsWithout(force)})
	s.checkKeysOf(u)
	s.checkSignIns()
}

// lookAround reads what checkHealth does not. Reading must work, and change nothing.
func (s *sim) lookAround() {
	f := s.pickFeed((*standing).listed)
	s.say("%s looks around, and admin takes a backup", f.owner)
	for _, path := range []string{"/v1/items", "/v1/deliveries", "/v1/opml", f.path() + "/explain"} {
		s.call(request{as: f.owner, route: "GET " + path})
	}
	s.call(request{route: "GET /v1/backup"})
	s.checkStatus(f.owner)
}

// askAmbiguously makes a request that would change more than was meant, if a part of it were ignored.
func (s *sim) askAmbiguously() {
	u := s.pickOtherUser()
	r := oneOf(s,
		request{route: "POST /v1/keys?user=" + u.name},
		request{as: &user{}, route: "POST /v1/keys"},
		request{as: &user{}, route: "POST /v1/poll"},
		request{as: u, route: "POST /v1/poll?feed=b"},
		request{as: u, route: "GET /v1/items?feeds=b"},
		request{as: u, route: "DELETE " + u.pager.path() + "?force=true&dryRun=true"},
	)
	s.say("%s is asked for as %q", r.route, r.as)
	keys := len(get[wire.List[wire.Key]](s, nil, "/v1/keys").Data)
	status, reply, err := s.exchange(r, "")
	s.must(err)
	if status != http.StatusBadRequest {
		s.failf("%s as %q gets %d %s", r.route, r.as, status, reply)
	}
	if len(get[wire.List[wire.Key]](s, nil, "/v1/keys").Data) != keys {
		s.failf("%s is refused, but admin gains a key", r.route)
	}
}

// useAnotherUsersID makes a request with the id of another user's feed or webhook.
func (s *sim) useAnotherUsersID() {
	u := s.pickOtherUser()
	others := func(o *standing) bool { return o.exists() && o.owner != u }
	feed := fmt.Sprint("/v1/feeds/", s.pickFeed(others).id)
	webhook := fmt.Sprint("/v1/webhooks/", s.pickWebhook(others).id)
	route := oneOf(s, "DELETE "+feed, "POST "+feed+"/poll", "DELETE "+webhook+"?force=true",
		"POST "+webhook+"/ping", "POST "+webhook+"/cancel-pending", "POST "+webhook+"/rotate-secret")
	s.say("%s asks for %s, which is another's", u, route)
	if s.call(request{as: u, route: route, mayGet: []wire.Code{wire.CodeNotFound}}) {
		s.failf("%s may %s", u, route)
	}
}

func (s *sim) patchQuota(u *user, patch wire.QuotaPatch) bool {
	return s.call(request{route: "PATCH /v1/users/" + u.name, body: wire.UserPatch{Quota: wire.Set(&patch)}})
}
