package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// An inventory is what the tenant has stored.
type inventory struct {
	usage          int64
	kept, unowed   []*text
	added, dropped []*text // since the last
	alerts         int64   // all that the pager has got
}

func (s *sim) storageOf(u *user) int64 {
	return get[wire.User](s, nil, "/v1/users/"+u.name).Usage.Storage
}

// takeInventory also checks that no text is stored a second time.
func (s *sim) takeInventory() (now inventory) {
	t := &s.tenant
	s.settle()
	now.usage, now.alerts = s.storageOf(t.user), t.alertCount()
	var page wire.Items
	s.ask(request{as: t.user, route: "GET /v1/items?limit=1000", reply: &page})
	events := map[string]int64{}
	for _, item := range page.Data {
		title := item.Shown().Entry.Title
		if events[title] != 0 {
			s.failf("the tenant has %s twice", title)
		}
		events[title] = s.numberOf(item)
	}
	for _, j := range t.journals {
		read := get[wire.Feed](s, t.user, j.path()).Entries - 1
		now.added, j.read = append(now.added, j.texts[j.read:read]...), read
		for _, x := range j.texts[:read] {
			event := events[x.title]
			switch {
			case event != 0 && (x.dropped || x.event != 0 && x.event != event):
				s.failf("%s is announced again", x)
			case event != 0:
				x.event, now.kept = event, append(now.kept, x)
			case !x.dropped:
				x.dropped, now.dropped = true, append(now.dropped, x)
			}
		}
	}
	if len(now.kept) != len(events) {
		s.failf("the tenant has the entries %v, of which polls have read only %s", events, now.kept)
	}
	return now
}

func (s *sim) numberOf(item wire.Item) int64 {
	number, err := strconv.ParseInt(item.ID[strings.LastIndex(item.ID, "_")+1:], 10, 64)
	s.must(err)
	return number
}

// checkStorage checks that what has gone since the last time had to, was not owed, and was the oldest.
func (s *sim) checkStorage() inventory {
	t, now := &s.tenant, s.takeInventory()
	for _, x := range now.dropped {
		if t.isOwed(x) {
			s.failf("%s is dropped, though it is owed", x)
		}
		for _, kept := range now.kept {
			if kept.wasUnowed && kept.isOlder(x) {
				s.failf("%s is dropped before %s, which is older and owed to nobody", x, kept)
			}
		}
		isPassed := func(kept *text) bool { return t.isOwed(kept) && kept.isOlder(x) }
		s.count("entries dropped after an older one that is owed", slices.ContainsFunc(now.kept, isPassed))
	}
	if len(now.dropped) > 0 && now.usage+int64(len(now.dropped))*mostPerEntry <= t.leastQuota {
		s.failf("%s are dropped, and the tenant uses only %d bytes of %d", now.dropped, now.usage, t.leastQuota)
	}
	most := int64(len(now.kept))*mostPerEntry + now.alerts*mostPerAlert
	if now.usage < int64(len(now.kept))*textSize*3/4 || now.usage > most {
		s.failf("the tenant is shown to use %d bytes for %d entries", now.usage, len(now.kept))
	}

	// The result of a delivery is saved late if the disk was broken, or is lost, and it is sent again.
	isSettled := time.Now().After(s.excused) && s.pendingForTenant() == t.owedCount(now.kept)
	for _, x := range now.kept {
		x.wasUnowed = x.wasUnowed || !x.journal.followed || isSettled && !t.isOwed(x)
	}
	now.unowed = where(now.kept, func(x *text) bool { return x.wasUnowed })
	t.leastQuota = t.quota
	s.count("entries dropped for the quota", len(now.dropped) > 0)
	return now
}

func (t *tenant) alertCount() (n int64) {
	for _, j := range t.journals {
		n += int64(j.alerts + j.recoveries)
	}
	return n
}

func (t *tenant) owedCount(texts []*text) (deliveries int64) {
	for _, v := range t.vaults {
		deliveries += int64(len(where(texts, func(x *text) bool { return x.journal.followed && v.got[x.title] == "" })))
	}
	return deliveries
}

func (s *sim) pendingForTenant() int64 {
	return get[wire.User](s, nil, "/v1/users/"+s.tenant.user.name).Usage.PendingDeliveries
}

// checkPolledWithin checks that a poll which was made has passed the quota by no more than its own entries.
// An alert that is raised meanwhile is stored whatever the quota, and the next poll must make room for it.
func (s *sim) checkPolledWithin(j *journal, result wire.PollResult, before, after inventory) {
	t := &s.tenant
	if j.hasUnread() {
		s.failf("a poll of %s ends as %s, and has not read all: %s", j, result.Outcome, result.Error)
	}
	excess, alerts := after.usage-t.quota-int64(len(after.added))*mostPerEntry, after.alerts-before.alerts
	if excess > alerts*mostPerAlert {
		s.failf("the tenant uses %d bytes of %d, after a poll that added %d entries and %d alerts", after.usage, t.quota, len(after.added), alerts)
	}
	if excess > 0 {
		s.checkNextPollMakesRoom()
	}
}

// checkNextPollMakesRoom checks that the schedule alone brings the tenant within the quota, unless all is owed.
func (s *sim) checkNextPollMakesRoom() {
	limit := time.Until(latest(time.Now(), s.excused)) + journalSchedule + turnMargin(journalSchedule)
	s.waitUntil(limit, "the tenant stays above the quota", func() bool {
		now := s.checkStorage()
		return now.usage <= s.tenant.quota || len(now.kept) > 0 && !slices.ContainsFunc(now.kept, s.tenant.isUnowed)
	})
}

// checkWaiting checks that a poll was held only because all is owed, and that the tenant is told so.
func (s *sim) checkWaiting(j *journal, result wire.PollResult, before, after inventory) {
	t := &s.tenant
	usage := before.usage
	if len(after.added) > 0 { // A scheduled poll came first, and may have taken the room.
		usage = max(usage, after.usage)
	}
	if usage < t.quota {
		s.failf("a poll of %s is held, and the tenant uses only %d bytes of %d", j, usage, t.quota)
	}
	for _, x := range after.kept {
		if slices.Contains(before.unowed, x) {
			s.failf("a poll of %s is held, though %s is owed to nobody", j, x)
		}
	}
	shown := get[wire.Feed](s, t.user, j.path())
	if !shown.Health.Troubled() || !blamesStorage(shown.HealthDetail) || !blamesStorage(string(result.Error)) {
		s.failf("a poll of %s is held with %q, and it is shown as %s: %s", j, result.Error, shown.Health, shown.HealthDetail)
	}
	// One alert is enough, or a user would get one for each of their feeds.
	isAlerted := func(j *journal) bool { return j.alerts > j.recoveries && blamesStorage(j.alertReason) }
	if !slices.ContainsFunc(t.journals, isAlerted) {
		s.failf("a poll of %s is held, and no alert says why", j)
	}
	s.count("polls that wait for room", true)
}

func blamesStorage(sentence string) bool {
	return strings.Contains(strings.ToLower(sentence), "storage")
}

func (s *sim) checkTextArrived(v *vault, j *journal, id, title, body string) {
	if !slices.ContainsFunc(j.texts, func(x *text) bool { return x.title == title && x.body == body }) {
		s.failf("%s gets %q, which is not as %s has published it", v, title, j)
	}
	if v.got[title] != "" {
		s.failf("%s gets %q twice", v, title)
	}
	v.got[title] = id
}

// oldestOfOthers returns the id of each of the model's users' oldest entry.
func (s *sim) oldestOfOthers() map[*user]string {
	oldest := map[*user]string{}
	for _, u := range where(s.users, (*user).exists) {
		for _, item := range get[wire.Items](s, u, "/v1/items?limit=1").Data {
			oldest[u] = item.ID
		}
	}
	return oldest
}

// checkOthersKeep is a quick check of what the model's searches check in full.
func (s *sim) checkOthersKeep(before map[*user]string) {
	after := s.oldestOfOthers()
	for u, id := range before {
		if after[u] != id {
			s.failf("%s has lost the entry %s to the tenant's quota", u, id)
		}
	}
}
