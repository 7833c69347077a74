package notifier

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestDeliversInOrderAndThenRests(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{})
		events := r.publish(100)
		r.start()
		events = append(events, r.publish(100)...)
		r.pass(0)
		r.equal("sent", r.sent(id), events)
		r.equal("successes", r.webhook(id).Health.Succeeded, int64(200))

		logged := r.logged()
		r.pass(time.Hour)
		r.equal("the log after an idle hour", r.logged(), logged)
		r.equal("stalled", r.Stalled(), false)
	})
}

func TestConcurrency(t *testing.T) {
	inBubble(t, delayed(time.Second, answering(200)), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{Concurrency: 4})
		events := r.publish(10)
		r.start()
		for _, started := range []int{4, 8, 10} {
			r.pass(0)
			r.equal("started", slices.Sorted(slices.Values(r.sent(id))), events[:started])
			r.pass(time.Second)
		}
	})
}

func TestRetriesFollowTheScheduleAcrossRestarts(t *testing.T) {
	inBubble(t, answering(500), func(t *testing.T, r *rig) {
		id, pager := r.addWebhook(model.Webhook{}), r.addPager()
		event := r.publish(1)[0]
		for range 8 {
			r.start()
			r.pass(3*time.Hour + 7*time.Minute)
			r.equal("down after one delivery's failures", r.webhook(id).Health.Lane.DownSince, time.Time{})
			r.reopen()
		}

		requests := r.requests(id)
		r.equal("requests", len(requests), 8)
		for i, minutes := range []time.Duration{1, 5, 15, 60, 180, 360, 720} {
			least := minutes * time.Minute
			if gap := requests[i+1].at.Sub(requests[i].at); gap < least || gap > least+least/10 {
				t.Errorf("retry %d came after %v, want %v and up to a tenth", i+1, gap, least)
			}
		}
		job, attempts := r.delivery(id, event)
		r.equal("status", job.Status, model.Failed)
		r.equal("reason", job.Reason, "gave up after 8 attempts: the receiver answered 500 Internal Server Error")
		r.equal("rows", len(attempts), 8)
		r.equal("alerts", len(r.sent(pager)), 1)

		r.start()
		r.receive(answering(200))
		_, err := r.store.Retry(job.ID)
		r.must(err)
		r.pass(0)
		r.equal("replayed", r.accepted(id), []int64{event})
	})
}

func TestDeliveriesThatFailedInOrderAreRetriedInOrder(t *testing.T) {
	inBubble(t, delayed(time.Millisecond, answering(404)), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{})
		events := r.publish(30)
		r.start()
		r.pass(10 * time.Minute)
		r.equal("sent", r.sent(id), slices.Repeat(events, 3))
	})
}

func TestSixHoursDown(t *testing.T) {
	long.Only(t)
	inBubble(t, unreachable, func(t *testing.T, r *rig) {
		id, pager := r.addWebhook(model.Webhook{}), r.addPager()
		r.start()
		var events []int64
		for range 50 {
			events = append(events, r.publish(20)...)
			r.pass(6 * time.Hour / 50)
		}
		r.equal("pending", r.webhook(id).Health.Pending, int64(1000))
		r.equal("alerts", len(r.sent(pager)), 1)
		if lines := strings.Count(r.logged(), "\n"); lines > 50 {
			t.Errorf("the outage took %d lines of the log", lines)
		}

		r.receive(answering(200))
		r.pass(2 * time.Minute)
		accepted := r.accepted(id)
		r.equal("arrived", len(accepted), 1000)
		r.equal("after the probe", accepted[1:], slices.DeleteFunc(events, func(e int64) bool { return e == accepted[0] }))
		r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
	})
}

// goDown publishes enough to a receiver that fails to take its lane down.
func (r *rig) goDown(w model.Webhook) (id int64, events []int64) {
	w.Retries = []time.Duration{24 * time.Hour}
	id, events = r.addWebhook(w), r.publish(downAfter)
	r.start()
	r.pass(time.Second)
	r.equal("down", r.webhook(id).Health.Lane.DownSince.IsZero(), false)
	return id, events
}

func TestProbesTakeTurnsAndSpendNothing(t *testing.T) {
	inBubble(t, delayed(time.Millisecond, answering(502)), func(_ *testing.T, r *rig) {
		id, events := r.goDown(model.Webhook{})
		before, _ := r.delivery(id, events[0])
		r.pass(4*time.Minute + 30*time.Second)
		r.reopen()
		r.start()
		r.pass(6 * time.Minute)
		r.equal("sent", r.sent(id), slices.Repeat(events, 3))
		after, _ := r.delivery(id, events[0])
		r.equal("attempts and those spent", []int{after.Attempts, after.Spent}, []int{3, 1})
		r.equal("due", after.NextAttemptAt, before.NextAttemptAt)
	})
}

func TestRecoveryReleasesWhatWasStillHanging(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		id, _ := r.goDown(model.Webhook{Concurrency: 2})
		r.receive(hanging)
		r.publish(1)
		r.pass(time.Second)
		r.receive(answering(200))
		r.publish(1)
		r.pass(defaultTimeout)
		r.equal("arrived", len(r.accepted(id)), downAfter+2)
	})
}

func TestHangingReceiversAndAPoisonDeliveryHoldUpNothing(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		for i := range 50 {
			r.addWebhook(model.Webhook{Name: fmt.Sprint("hanging", i)})
		}
		id := r.addWebhook(model.Webhook{Name: "healthy"})
		events := r.publish(20)
		r.receive(func(a arrival) (*http.Response, error) {
			if a.id.Webhook != id {
				return hanging(a)
			}
			return when(isEvent(events[0]), answering(500))(a)
		})
		r.start()
		r.pass(0)
		r.equal("arrived with no time passing", r.accepted(id), events[1:])

		r.pass(90 * time.Second)
		later := r.publish(1)
		r.pass(0)
		r.equal("arrived", r.accepted(id), append(events[1:], later...))
		r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
		r.equal("stalled", r.Stalled(), false)
	})
}

func TestHoldKeepsOrderSpendsNothingAndSurvivesARestart(t *testing.T) {
	for _, code := range []int{429, 503} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			inBubble(t, answering(code, "Retry-After", "600"), func(_ *testing.T, r *rig) {
				id := r.addWebhook(model.Webhook{Retries: []time.Duration{}})
				events := r.publish(3)
				r.start()
				r.pass(15 * time.Minute)
				r.reopen()
				r.receive(answering(200))
				r.start()
				r.pass(5*time.Minute - time.Second)
				r.equal("sent during the holds", r.sent(id), []int64{events[0], events[0]})
				r.pass(time.Second)
				r.equal("arrived", r.accepted(id), events)
				r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
			})
		})
	}
}

func TestGoneDisablesAndKeepsTheQueue(t *testing.T) {
	inBubble(t, answering(410), func(_ *testing.T, r *rig) {
		id, pager := r.addWebhook(model.Webhook{}), r.addPager()
		r.start()
		events := r.publish(3)
		r.pass(time.Hour)
		events = append(events, r.publish(1)...)
		r.pass(time.Hour)
		r.equal("sent", r.sent(id), events[:1])
		r.contains("the reason", r.webhook(id).Disabled, "410")
		r.equal("pending", r.webhook(id).Health.Pending, int64(4))
		r.equal("alerts", len(r.sent(pager)), 1)

		r.receive(answering(200))
		r.edit(id, func(w *model.Webhook) { w.Disabled = "" })
		r.pass(0)
		r.equal("arrived", r.accepted(id), events)
	})
}

func TestMendingAWebhookMendsItsQueue(t *testing.T) {
	isOld := func(a arrival) bool { return a.Host == "hook.test" }
	for name, old := range map[string]receiverFunc{
		"waiting":           answering(404),
		"down":              unreachable,
		"held":              answering(429, "Retry-After", "3600"),
		"disabled":          answering(410),
		"a 410 on its way":  delayed(2*time.Second, answering(410)),
		"a hold on its way": delayed(2*time.Second, answering(429)),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, when(isOld, old), func(_ *testing.T, r *rig) {
				id, events := r.addWebhook(model.Webhook{}), r.publish(6)
				r.start()
				r.pass(time.Second)
				r.edit(id, func(w *model.Webhook) { w.URL = "https://mended.test/" })
				r.pass(time.Second)
				r.equal("arrived", r.accepted(id), events)
				r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
			})
		})
	}
}

func TestPausedWebhookCollectsAndResumes(t *testing.T) {
	inBubble(t, answering(404), func(_ *testing.T, r *rig) {
		id, events := r.addWebhook(model.Webhook{Retries: []time.Duration{time.Hour}}), r.publish(2)
		r.start()
		r.pass(time.Second)
		r.edit(id, func(w *model.Webhook) { w.Label = "an edit that mends nothing" })
		r.pass(time.Second)
		r.edit(id, func(w *model.Webhook) { w.Paused = true })
		events = append(events, r.publish(2)...)
		r.pass(time.Minute)
		r.equal("sent", r.sent(id), events[:2])

		r.receive(answering(200))
		r.edit(id, func(w *model.Webhook) { w.Paused, w.Headers = false, map[string]string{"X-Token": "new"} })
		r.pass(0)
		r.equal("arrived", r.accepted(id), events)
		r.equal("header", r.requests(id)[2].Header.Get("X-Token"), "new")
	})
}

func TestRemovalAndCancellationDuringARequest(t *testing.T) {
	inBubble(t, delayed(time.Second, answering(500)), func(t *testing.T, r *rig) {
		removed, cancelled := r.addWebhook(model.Webhook{Name: "removed"}), r.addWebhook(model.Webhook{Name: "cancelled"})
		events := r.publish(3)
		r.start()
		r.pass(0)
		r.must(r.store.RemoveWebhook(removed, nil))
		_, err := r.store.CancelPending(cancelled, 0)
		r.must(err)
		r.pass(time.Hour)
		r.equal("sent", [][]int64{r.sent(removed), r.sent(cancelled)}, [][]int64{events[:1], events[:1]})
		r.stop()
		if strings.Contains(r.logged(), "ERROR") {
			t.Error(r.logged())
		}
	})
}

func TestShutdownFinishesWhatIsInFlightAndStartsNothing(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		slow, stuck := r.addWebhook(model.Webhook{Name: "slow"}), r.addWebhook(model.Webhook{Name: "stuck"})
		r.receive(delayed(2*time.Second, when(func(a arrival) bool { return a.id.Webhook == stuck }, hanging)))
		events, began := r.publish(3), time.Now()
		r.start()
		r.pass(time.Second)
		r.stop()
		r.equal("stopped after", time.Since(began), defaultTimeout)
		r.equal("sent", [][]int64{r.sent(slow), r.sent(stuck)}, [][]int64{events[:1], events[:1]})
		r.equal("saved successes", r.webhook(slow).Health.Succeeded, int64(1))
		r.equal("saved error", r.webhook(stuck).Health.LastError, "no reply within 10s")
	})
}

func TestStateFromBeforeTheClockWentBackStallsNothing(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		id, events := r.addWebhook(model.Webhook{}), r.publish(2)
		r.must(r.FanOut(t.Context()))
		then := time.Now().AddDate(1, 0, 0)
		r.must(<-r.store.Store.SaveResult("", model.Result{
			ID: model.DeliveryID{Webhook: id, Event: events[0]}, Attempt: model.Attempt{At: then, Status: model.Failed},
			Status: model.Pending, Spent: true, NextAttemptAt: then.Add(time.Minute), Lane: &model.Lane{HoldUntil: then.Add(time.Minute)},
		}))
		r.start()
		r.pass(0)
		r.equal("arrived", r.accepted(id), events)
	})
}

func TestBatchIsDividedForAFormatWithoutBatches(t *testing.T) {
	inBubble(t, answering(http.StatusNotFound), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{Format: "slashfeed"})
		r.start()
		events := r.publish(3)
		r.pass(time.Second)
		r.equal("requests for the batch", r.sent(id), events[:1])

		r.receive(answering(http.StatusOK))
		r.edit(id, func(w *model.Webhook) { w.Format = "item" })
		r.pass(time.Minute)
		r.equal("accepted", r.accepted(id), events)
		r.equal("successes", r.webhook(id).Health.Succeeded, int64(3))
		r.stop()
		r.must(r.store.Close())
		r.must(store.Check(store.Path(r.dir)))
	})
}
