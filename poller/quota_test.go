package poller

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func (r *rig) setMinSchedule(feedID int64, least time.Duration) {
	check(r.t, r.store.UpdateQuota(r.info(feedID).UserID, func(q *model.Quota) { q.MinSchedule = least }))
}

// expectPace checks that the one feed of a farm is polled once in each interval, when NextPoll says.
func (f *farm) expectPace(what string, id int64, interval time.Duration) {
	f.t.Helper()
	idle, err := New(f.store, f.options) // as another node, or a command
	check(f.t, err)
	synctest.Wait()
	f.during(0)
	start := time.Now()
	var polls int
	for ; ; polls++ {
		info := f.info(id)
		next := f.NextPoll(info)
		if next.Sub(start) > 20*interval {
			break
		}
		equal(f.t, what+": the next poll as another node shows it", idle.NextPoll(info), next)
		if gap := next.Sub(info.Status.LastPollAt); gap < interval*9/10 {
			f.t.Fatalf("%s: a poll comes %v after the last", what, gap)
		}
		wait := time.Until(next)
		equal(f.t, what+": polls", f.during(wait), []time.Duration{wait})
	}
	if polls < 19 || polls > 21 {
		f.t.Fatalf("%s: %d polls in 20 intervals", what, polls)
	}
}

func TestScheduledPollsKeepToMinSchedule(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, byDefault string
		want           time.Duration
	}{
		"blank":             {"", "1m", 10 * time.Minute},
		"blank, with cron":  {"", "* * * * *", 10 * time.Minute},
		"from before":       {"2m", "1h", 10 * time.Minute},
		"cron from before":  {"*/4 * * * *", "1h", 12 * time.Minute},
		"a cron with pairs": {"0,1 * * * *", "1m", time.Hour},
		"slower":            {"", "30m", 30 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFarm(t, Options{Schedule: c.byDefault, UserQuota: model.Quota{MinSchedule: 10 * time.Minute}})
				id := f.follow(model.Feed{URL: "https://a.test/", Schedule: c.own})
				f.run()
				f.expectPace(name, id, c.want)
			})
		})
	}
}

func TestMinScheduleChangesWhileRunning(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "1m"})
		id := f.follow(model.Feed{URL: "https://a.test/"})
		f.run()
		f.expectPace("no limit", id, time.Minute)

		f.options.UserQuota = model.Quota{MinSchedule: 5 * time.Minute, MaxStorage: 7}
		s, err := newSettings(f.options)
		check(t, err)
		s.client.Network = unguarded{f.rig}
		f.apply(s)
		f.expectPace("a new default", id, 5*time.Minute)

		f.setMinSchedule(id, time.Hour)
		f.expectPace("the user's own", id, time.Hour)
		equal(t, "quota", f.quotaOf(f.info(id).UserID), model.Quota{MinSchedule: time.Hour, MaxStorage: 7})
		equal(t, "admin's quota", f.quotaOf(model.AdminID), model.Quota{})

		f.setMinSchedule(id, 2*time.Minute)
		f.expectPace("below the default", id, 2*time.Minute)
	})
}

func TestAPollOutOfTurnIsFollowedByNoneSooner(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "1m", UserQuota: model.Quota{MinSchedule: 10 * time.Minute}})
		id := f.follow(model.Feed{URL: "https://a.test/"})
		f.run()
		f.during(time.Minute)
		f.during(time.Until(f.NextPoll(f.info(id))) + 5*time.Minute)
		f.expect(id, Unchanged)
		equal(t, "polls", f.during(25*time.Minute), []time.Duration{0, 10 * time.Minute, 20 * time.Minute})
	})
}

func TestAdminHasNoMinSchedule(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{Schedule: "1m", UserQuota: model.Quota{MinSchedule: time.Hour}})
		id := f.add(model.Feed{URL: "https://a.test/"})
		f.run()
		f.during(time.Hour)
		f.expectPace("admin", id, time.Minute)
	})
}

func TestQuotasAreKeptOnlyWithFeeds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(t, Options{})
		ann, bob := f.follow(model.Feed{URL: "https://a.test/"}), f.follow(model.Feed{URL: "https://b.test/"})
		kept := func() int {
			synctest.Wait()
			f.owners.mu.Lock()
			defer f.owners.mu.Unlock()
			return len(f.owners.byID)
		}
		f.expect(ann, Changed)
		equal(t, "after a poll that was asked for", kept(), 0)
		f.run()
		equal(t, "while running", kept(), 2)
		check(t, f.store.RemoveFeed(bob, nil))
		equal(t, "after a removal", kept(), 1)
	})
}

func TestRepeatedPollKeepsToMinSchedule(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var requests []time.Time
		var r *rig
		r = newRig(t, Options{Schedule: "1h", UserQuota: model.Quota{MinSchedule: 10 * time.Minute}}, func(http.ResponseWriter, *http.Request) {
			requests = append(requests, time.Now())
			r.store.Close() // so that no poll can be saved
		})
		r.follow(model.Feed{URL: "https://a.test/"})
		stop := r.run()
		pass(15 * time.Minute)
		stop()
		equal(t, "requests", len(requests), 2)
		equal(t, "wait", requests[1].Sub(requests[0]), 10*time.Minute)
	})
}

func TestPushWaitsForMinSchedule(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		check(t, r.store.RemoveFeed(r.id, nil))
		r.id = r.follow(model.Feed{URL: blogURL})
		r.setMinSchedule(r.id, 10*time.Minute)
		r.start()
		pass(10 * time.Minute)
		r.publish("b")
		equal(t, "the first push", r.announced(), []string{"b"})
		r.publish("c")
		r.publish("d")
		equal(t, "next poll", time.Until(r.NextPoll(r.info(r.id))), 9*time.Minute)
		pass(9*time.Minute - time.Second)
		equal(t, "too soon", r.announced(), nil)
		pass(time.Second)
		equal(t, "the later pushes", r.announced(), []string{"c", "d"})
		pass(30 * time.Minute)
		equal(t, "polls", r.blog.take(), []string{"200", "200"})
	})
}
