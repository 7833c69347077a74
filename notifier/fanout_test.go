package notifier

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestFanOutFaultIsMadeUpFor(t *testing.T) {
	for name, fault := range map[string]func() error{
		"error": func() error { return errors.New("out of order") },
		"panic": func() error { panic("out of order") },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, answering(500), func(_ *testing.T, r *rig) {
				var broken atomic.Bool
				r.store.fanOut = func(userID, through int64, routing model.Routing) error {
					if broken.Load() {
						return fault()
					}
					return r.store.Store.SaveRouting(userID, through, routing)
				}
				id, events := r.addWebhook(model.Webhook{}), r.publish(1)
				r.start()
				r.pass(0)
				broken.Store(true)
				r.receive(answering(200))
				for range 5 {
					events = append(events, r.publish(2)...)
					r.pass(time.Minute)
				}
				r.equal("retried meanwhile", r.accepted(id), events[:1])
				r.equal("complaints", strings.Count(r.logged(), "out of order"), 1)
				r.equal("stalled", r.Stalled(), false)

				broken.Store(false)
				r.pass(longestSleep)
				r.equal("arrived", r.accepted(id), events)
			})
		})
	}
}

func TestWebhookGetsOnlyEventsAfterItsCreation(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		first, early := r.addWebhook(model.Webhook{Name: "first"}), r.publish(2)
		second, middle := r.addWebhook(model.Webhook{Name: "second"}), r.publish(2)
		r.start()
		r.pass(0)
		third, late := r.addWebhook(model.Webhook{Name: "third"}), r.publish(2)
		r.pass(0)
		r.equal("third", r.sent(third), late)
		r.equal("second", r.sent(second), append(middle, late...))
		r.equal("first", r.sent(first), append(early, r.sent(second)...))
	})
}

func TestFanOutKeepsItsTransactionsSmall(t *testing.T) {
	inBubble(t, nil, func(t *testing.T, r *rig) {
		for i := range 50 {
			r.addWebhook(model.Webhook{Name: fmt.Sprint("hook", i)})
		}
		r.publish(400)
		total := 0
		r.store.fanOut = func(userID, through int64, routing model.Routing) error {
			total += len(routing.Routes)
			if len(routing.Routes) > 2000 {
				t.Errorf("%d deliveries in one transaction", len(routing.Routes))
			}
			return r.store.Store.SaveRouting(userID, through, model.Routing{})
		}
		r.must(r.FanOut(t.Context()))
		r.equal("deliveries", total, 20*20*50)
	})
}

func TestStalledBehindADiskThatHangs(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		r.addWebhook(model.Webhook{})
		r.publish(1)
		r.equal("before Run", r.Stalled(), false)
		resume := r.hangDisk()
		r.start()
		r.pass(61 * time.Second)
		stalled := r.Stalled()
		resume()
		r.equal("while it hangs", stalled, true)
		r.pass(0)
		r.equal("afterwards", r.Stalled(), false)
		r.stop()
		r.pass(time.Hour)
		r.equal("after Run", r.Stalled(), false)
	})
}

func TestPruningFollowsTheRetention(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{})
		paused := r.addWebhook(model.Webhook{Name: "paused", Standing: model.Standing{Paused: true}})
		event := r.publish(1)[0]
		r.start()
		r.pass(time.Minute)
		r.configure(Options{Retention: 10 * time.Minute})
		r.pass(8 * time.Minute)
		r.equal("kept", []int64{r.webhook(id).Health.Succeeded, r.webhook(paused).Health.Pending}, []int64{1, 1})

		r.pass(3 * time.Minute)
		r.equal("successes left", r.webhook(id).Health.Succeeded, int64(0))
		expired, _ := r.delivery(paused, event)
		r.equal("what stayed pending", expired.Status, model.Failed)
	})
}

func TestWhichWebhooksKeepAnEntryFromAFallback(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*model.Webhook)
		keeps bool
	}{
		"disabled":     {func(w *model.Webhook) { w.Disabled = "410" }, true},
		"retired":      {func(w *model.Webhook) { w.RetiredAt = time.Now() }, false},
		"a fallback":   {func(w *model.Webhook) { w.Fallback = true }, false},
		"only updates": {func(w *model.Webhook) { w.Events = []model.EventType{model.ItemUpdated} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, answering(200), func(_ *testing.T, r *rig) {
				r.edit(r.addWebhook(model.Webhook{}), c.edit)
				rest := r.addWebhook(model.Webhook{Name: "rest", Fallback: true})
				r.publish(1)
				r.start()
				r.pass(time.Second)
				r.equal("kept from it", len(r.sent(rest)) == 0, c.keeps)
			})
		})
	}
}

func TestAFallbackGetsTheEntryOfAWebhookThatIsRemovedDuringFanOut(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		other, rest := r.addWebhook(model.Webhook{}), r.addWebhook(model.Webhook{Name: "rest", Fallback: true})
		r.store.fanOut = func(userID, through int64, routing model.Routing) error {
			_ = r.store.RemoveWebhook(other, nil) // Only the first call finds it.
			return r.store.Store.SaveRouting(userID, through, routing)
		}
		events := r.publish(1)
		r.start()
		r.pass(time.Minute)
		r.equal("sent", r.sent(rest), events)
	})
}

func TestAnEntryPastTheRetentionIsNoFirstMatchAgain(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		r.configure(Options{Retention: time.Hour})
		id := r.addWebhook(model.Webhook{})
		r.edit(r.addWebhook(model.Webhook{Name: "paused"}), func(w *model.Webhook) { w.Paused = true }) // Its delivery keeps the event.
		r.start()
		events := r.follow(r.feed, "Mild")
		r.pass(3 * time.Hour)
		r.edit(id, func(w *model.Webhook) { w.Include = []model.Rule{{Match: "severe"}} })
		r.follow(r.feed, "Severe")
		r.pass(time.Second)
		r.equal("sent", r.sent(id), events)
	})
}

func TestAnEntryThatIsPrunedBeforeItsEditIsFannedOutIsNoFirstMatchAgain(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{Include: []model.Rule{{Match: "severe"}}})
		sendAll := func() {
			_, err := r.Drain(t.Context())
			r.must(err)
		}
		events := r.follow(r.feed, "Severe")
		sendAll()
		time.Sleep(2 * time.Hour)
		r.follow(r.feed, "Mild")
		_, err := r.store.Prune(t.Context(), time.Hour)
		r.must(err)
		r.follow(r.feed, "Milder", "Severe again")
		sendAll()
		r.equal("sent", r.sent(id), events)
	})
}
