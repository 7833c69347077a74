package simulation

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const (
	journalSchedule = 15 * time.Minute
	ampleQuota      = 1_000_000_000
)

// needTenant adds the tenant before the first text, so that all of them are news.
func (s *sim) needTenant() *tenant {
	s.needDisk()
	t := &s.tenant
	if t.user != nil {
		return t
	}
	t.user, t.quota, t.leastQuota = &user{name: "tenant"}, ampleQuota, ampleQuota
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: t.user.name}})
	for _, j := range t.journals {
		in := storemodel.Feed{Name: j.name, URL: "https://journals.test/" + j.name, Schedule: journalSchedule.String(), Tags: tagsIf(j.followed)}
		var added wire.Feed
		s.call(request{as: t.user, route: "POST /v1/feeds", body: wire.FeedInput{Feed: in}, reply: &added})
		j.feedID = added.ID
	}
	webhooks := []storemodel.Webhook{{Name: "pager", Events: []storemodel.EventType{"feed.failing", "feed.recovered"}}}
	for _, v := range t.vaults {
		webhooks = append(webhooks, storemodel.Webhook{Name: v.name, Tags: tagsIf(true)})
	}
	for _, w := range webhooks {
		w.URL = "https://tenant.test/" + w.Name
		s.call(request{as: t.user, route: "POST /v1/webhooks", body: wire.WebhookInput{Webhook: w}})
	}
	return t
}

// fillStorage has the tenant's journals publish, after a change of the quota or of what the vaults are owed.
func (s *sim) fillStorage() {
	t := s.needTenant()
	if t.quota == ampleQuota || s.chance(3) {
		s.setStorageQuota(oneOf[int64](s, 2, 3, 6) * mostPerEntry)
	}
	for _, v := range t.vaults {
		s.pauseVault(v, s.chance(3))
	}
	for range 4 {
		j, count := oneOf(s, t.journals[0], oneOf(s, t.journals...)), oneOf(s, 1, 2, 4)
		s.say("%s publishes %d texts", j, count)
		for range count {
			x := j.newText(s.rand)
			s.locked(func() { j.texts = append(j.texts, x) })
		}
		s.pollJournal(j)
	}
	if slices.ContainsFunc(t.journals, (*journal).hasUnread) && s.chance(2) {
		s.makeRoom()
	}
}

func (j *journal) hasUnread() bool { return j.read < len(j.texts) }

func (s *sim) setStorageQuota(quota int64) {
	t := &s.tenant
	s.say("admin gives the tenant %d bytes", quota)
	if s.patchQuota(t.user, wire.QuotaPatch{MaxStorage: wire.Set(new(wire.Size(quota)))}) {
		t.quota, t.leastQuota = quota, min(t.leastQuota, quota)
	}
}

func (s *sim) pauseVault(v *vault, paused bool) {
	s.say("the tenant sets paused: %t on %s", paused, v)
	if s.call(request{as: s.tenant.user, route: "PATCH /v1/webhooks/" + v.name, body: wire.WebhookPatch{Paused: wire.Set(paused)}}) {
		v.paused = paused
	}
}

func (s *sim) pollJournal(j *journal) {
	t := &s.tenant
	s.pass(time.Second) // for the results of deliveries
	before, others := s.checkStorage(), s.oldestOfOthers()
	s.say("the tenant polls %s", j)
	var result wire.PollResult
	if !s.call(request{as: t.user, route: "POST " + j.path() + "/poll", reply: &result}) {
		return
	}
	s.pass(time.Second)
	after := s.checkStorage()
	if result.Outcome == "held" {
		s.checkWaiting(j, result, before, after)
	} else {
		s.checkPolledWithin(j, result, before, after)
	}
	if len(after.dropped) > 0 {
		s.checkOthersKeep(others)
	}
}

// makeRoom raises the quota or lets the vaults catch up. The polls must then go on by themselves.
func (s *sim) makeRoom() {
	t := &s.tenant
	if s.chance(3) {
		s.setStorageQuota(ampleQuota)
	} else {
		s.resumeVaults()
	}
	s.count("polls that go on once there is room", slices.ContainsFunc(t.journals, (*journal).hasUnread))
	// One with nothing to read may wait too, and is shown as failing until its next try.
	isWaiting := func(j *journal) bool {
		return j.hasUnread() || j.recoveries < j.alerts || get[wire.Feed](s, t.user, j.path()).Health != wire.HealthOK
	}
	s.waitUntil(time.Until(latest(time.Now(), s.excused))+2*journalSchedule, "the tenant's polls do not go on", func() bool {
		s.checkStorage()
		return !slices.ContainsFunc(t.journals, isWaiting)
	})
}

func (s *sim) resumeVaults() {
	for _, v := range s.tenant.vaults {
		s.waitUntil(time.Hour, "the tenant cannot resume a webhook", func() bool {
			if v.paused {
				s.pauseVault(v, false)
			}
			return !v.paused
		})
	}
}

// finishTenant checks that the quota has cost the vaults no text, and that neither it nor a lower one needs a request to take effect.
func (s *sim) finishTenant() {
	t := &s.tenant
	if t.user == nil {
		return
	}
	s.resumeVaults()
	s.makeRoom()
	s.waitUntil(time.Minute, "a webhook of the tenant lacks a text", func() bool {
		return !slices.ContainsFunc(t.journals, func(j *journal) bool { return slices.ContainsFunc(j.texts, t.isOwed) })
	})
	s.checkNextPollMakesRoom()
	s.setStorageQuota(mostPerEntry)
	s.checkNextPollMakesRoom()
}
