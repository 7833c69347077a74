package notifier

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A tenant is a user other than admin, with one feed.
type tenant struct {
	*rig
	user, feed int64
}

func (r *rig) addTenant() tenant {
	user, err := r.store.AddUser("ada")
	r.must(err)
	feed, err := r.store.AddFeed(model.Feed{UserID: user.ID, Name: "long", URL: "https://long.test/feed"}, 0)
	r.must(err)
	return tenant{r, user.ID, feed.ID}
}

// publishLong records a poll with an entry of about size bytes for each title.
func (u tenant) publishLong(size int, titles ...string) (numbers []int64) {
	poll := model.Poll{FeedID: u.feed}
	for _, title := range titles {
		entry := model.Entry{Title: title, ContentHTML: strings.Repeat("word ", size/5)}
		poll.Events = append(poll.Events, model.Event{Type: model.ItemCreated, Entry: entry})
	}
	u.must(u.store.RecordPoll(poll))
	events, err := u.store.Events(u.user, 0, 1000)
	u.must(err)
	for _, e := range events[len(events)-len(titles):] {
		numbers = append(numbers, e.Number)
	}
	return numbers
}

func costlyRules(count int) (rules []model.Rule) {
	for i := range count {
		rules = append(rules, model.Rule{Match: fmt.Sprintf(`/(\w+ ){20}sponsor%d/`, i)})
	}
	return rules
}

// This test runs on the real clock, since a fake one stands still while filters work.
func TestCostlyFiltersHoldUpNeitherOthersNorAShutdown(t *testing.T) {
	r := newRig(t, Options{})
	arrived := make(chan struct{}, 1)
	r.inMemory, r.receiver = true, func(a arrival) (*http.Response, error) {
		arrived <- struct{}{}
		return answering(200)(a)
	}
	r.configure(Options{})
	ada := r.addTenant()
	r.addWebhook(model.Webhook{Name: "costly", UserID: ada.user, Exclude: costlyRules(200)})
	id := r.addWebhook(model.Webhook{})
	waiting := ada.publishLong(900<<10, slices.Repeat([]string{"Long"}, 8)...)
	events := r.publish(1)
	r.start()
	<-arrived
	r.stop()
	r.equal("sent", r.sent(id), events)
	backlog, err := r.store.Backlog(ada.user, 100)
	r.must(err)
	r.equal("the first entry that still waits", backlog.Events[0].Number, waiting[0])
}

func TestCostlyEntriesAreFilteredInOrderOnceTheirOwnerIsEnabled(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		r.configure(Options{Retention: time.Hour})
		ada := r.addTenant()
		id := r.addWebhook(model.Webhook{UserID: ada.user, Exclude: append(costlyRules(1), model.Rule{Match: "advert"})})
		events := ada.publishLong(60<<10, "First", "An advert", "Third")
		events = append(events, ada.publishLong(10, "Short")...)
		r.must(r.store.SetUserDisabled(ada.user, true))
		r.start()
		r.pass(2 * time.Hour) // Pruning must leave them.
		r.equal("queued while disabled", r.webhook(id).Health.Pending, int64(0))
		last, err := r.store.Event(events[3])
		r.must(err)
		fate, err := r.store.Fate(id, last)
		r.must(err)
		r.equal("fate", fate, model.Fate{})

		r.reopen()
		r.must(r.store.SetUserDisabled(ada.user, false))
		r.drain(Summary{Succeeded: 3})
		r.equal("sent", r.sent(id), []int64{events[0], events[2], events[3]})
		behind, err := r.store.BacklogUsers()
		r.must(err)
		r.equal("users behind", behind, []int64(nil))
		if _, err := r.store.Event(events[1]); err == nil {
			r.t.Error("the entry that was filtered out is kept past the retention")
		}
	})
}

func TestACostlyEntryIsFollowedAcrossRestarts(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada, long := r.addTenant(), strings.Repeat("word ", 12<<10)
		id := r.addWebhook(model.Webhook{UserID: ada.user, Include: append(costlyRules(1), model.Rule{Match: "severe"})})
		rest := r.addWebhook(model.Webhook{Name: "rest", UserID: ada.user, Fallback: true})
		events := r.follow(ada.feed, long, long+"severe", long+"mild")
		r.drain(Summary{Succeeded: 2})
		r.reopen()
		r.follow(ada.feed, long+"milder", long+"severe again")
		r.drain(Summary{})
		r.equal("sent", r.sent(id), events[1:2])
		r.equal("sent to the fallback", r.sent(rest), events[:1])
	})
}

func TestEntryThatFiltersCannotFinishFailsOpenly(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada := r.addTenant()
		// The pattern is counted as costly, but is quick on this text.
		rules := slices.Repeat([]model.Rule{{Match: "/z{1000}y{900}/"}}, 3)
		id := r.addWebhook(model.Webhook{UserID: ada.user, Exclude: rules})
		plain := r.addWebhook(model.Webhook{Name: "plain", UserID: ada.user})
		pager := r.addWebhook(model.Webhook{Name: "pager", UserID: ada.user, Events: []model.EventType{model.WebhookFailing}})
		long := ada.publishLong(200<<10, "Long")
		r.start()
		r.pass(0)
		job, _ := r.delivery(id, long[0])
		r.equal("status", job.Status, model.Failed)
		r.contains("reason", job.Reason, "filters need too much work")
		reason, _ := WhyWithheld(t.Context(), r.webhook(id).Webhook, nil, job.Events[0], model.Version{}) // That context outlasts the call.
		r.equal("WhyWithheld", reason, job.Reason)
		r.equal("alerts", len(r.sent(pager)), 1)
		r.equal("sent to the owner's other webhook", r.sent(plain), long)

		_, err := r.store.Retry(job.ID)
		r.must(err)
		r.pass(0)
		r.equal("sent on request", r.sent(id), long)
	})
}

func TestBytesInFlightAreBoundedAndStarveNobody(t *testing.T) {
	inBubble(t, nil, func(t *testing.T, r *rig) {
		ada := r.addTenant()
		var slow []int64
		for i := range 8 {
			slow = append(slow, r.addWebhook(model.Webhook{Name: fmt.Sprint("slow", i), UserID: ada.user, Format: "miniflux"}))
		}
		healthy := r.addWebhook(model.Webhook{})
		r.receive(when(func(a arrival) bool { return a.id.Webhook != healthy }, delayed(5*time.Second, answering(200))))
		ada.publishLong(1000<<10, slices.Repeat([]string{"Long"}, 5)...)
		r.start()
		r.pass(0)
		var inFlight int64
		for _, a := range r.arrived(func(arrival) bool { return true }) {
			inFlight += a.ContentLength
		}
		if inFlight == 0 || inFlight > 16<<20 {
			t.Errorf("%d bytes are in flight", inFlight)
		}

		large := tenant{r, model.AdminID, r.feed}.publishLong(1000<<10, "Long")
		r.pass(0)
		r.equal("arrived for another user", r.accepted(healthy), large)
		r.pass(time.Minute)
		for _, id := range slow {
			r.equal("batches of at most 4 MB", len(r.accepted(id)), 2)
		}
	})
}

func TestOneUsersBacklogDelaysNobodyElse(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada := r.addTenant()
		for i := range 10 {
			r.addWebhook(model.Webhook{Name: fmt.Sprint("paused", i), UserID: ada.user, Standing: model.Standing{Paused: true}})
		}
		id := r.addWebhook(model.Webhook{})
		r.store.fanOut = func(userID, through int64, routing model.Routing) error {
			if userID == ada.user {
				time.Sleep(time.Second)
			}
			return r.store.Store.SaveRouting(userID, through, routing)
		}
		ada.publishLong(10, slices.Repeat([]string{"Old"}, 1000)...)
		events := r.publish(1)
		r.start()
		r.pass(0)
		r.equal("sent at once", r.sent(id), events)

		r.pass(10 * time.Second)
		stats, err := r.store.Stats()
		r.must(err)
		r.equal("queued in the end", stats.Pending, int64(10*1000))
		b := r.backlogs.Load()
		b.mu.Lock()
		defer b.mu.Unlock()
		r.equal("kept for idle users", len(b.slots[0].fanOuts)+len(b.slots[0].woken), 0)
	})
}

func TestOneUsersFaultDelaysNobodyElse(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada, id := r.addTenant(), r.addWebhook(model.Webhook{})
		r.store.fanOut = func(userID, through int64, routing model.Routing) error {
			if userID == ada.user {
				panic("out of order")
			}
			return r.store.Store.SaveRouting(userID, through, routing)
		}
		ada.publishLong(10, "First")
		r.start()
		r.pass(time.Minute)
		events := r.publish(1)
		r.pass(0)
		r.equal("sent", r.sent(id), events)
	})
}

func TestOnlyCostlyFiltersWaitWhileTheirUserIsDisabled(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada := r.addTenant()
		id := r.addWebhook(model.Webhook{UserID: ada.user, Exclude: costlyRules(1)})
		events := append(ada.publishLong(10, "Short"), ada.publishLong(200<<10, "Long")...)
		r.must(r.store.SetUserDisabled(ada.user, true))
		r.start()
		r.pass(time.Second)
		r.equal("queued while disabled", r.webhook(id).Health.Pending, int64(1))
		r.must(r.store.SetUserDisabled(ada.user, false))
		r.pass(0)
		r.equal("sent", r.sent(id), events)
	})
}

func TestLargeEditsAreRoutedInSeveralPagesAndOnce(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		ada := r.addTenant()
		created := ada.publishLong(600<<10, slices.Repeat([]string{"Long"}, 20)...)
		id := r.addWebhook(model.Webhook{UserID: ada.user, Events: []model.EventType{model.ItemUpdated}})
		r.must(r.FanOut(r.t.Context()))
		poll := model.Poll{FeedID: ada.feed}
		for _, number := range created {
			poll.Events = append(poll.Events, model.Event{Type: model.ItemUpdated, Previous: number})
		}
		r.must(r.store.RecordPoll(poll))
		var pages []int
		r.store.fanOut = func(userID, through int64, routing model.Routing) error {
			pages = append(pages, len(routing.Routes))
			return r.store.Store.SaveRouting(userID, through, routing)
		}
		r.must(r.FanOut(r.t.Context()))
		r.equal("edits in each commit", pages, []int{8, 8, 4})
		r.equal("queued", r.webhook(id).Health.Pending, int64(20))
	})
}
