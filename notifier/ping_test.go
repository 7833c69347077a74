package notifier

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func (r *rig) ping(webhook int64) (model.DeliveryID, model.Attempt) {
	r.t.Helper()
	id, attempt, err := r.Test(r.t.Context(), webhook, model.Event{Type: model.Ping})
	r.must(err)
	return id, attempt
}

func TestPingIsLoggedAndReachesOnlyItsWebhook(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		paused, other := r.addWebhook(model.Webhook{Standing: model.Standing{Paused: true}}), r.addWebhook(model.Webhook{Name: "other"})
		id, attempt := r.ping(paused)
		r.start()
		r.pass(time.Minute)
		r.equal("sent", [][]int64{r.sent(paused), r.sent(other)}, [][]int64{{id.Event}, nil})
		job, attempts := r.delivery(paused, id.Event)
		r.equal("status", job.Status, model.Success)
		r.equal("rows", attempts, []model.Attempt{attempt})

		if _, _, err := r.Test(t.Context(), 999, model.Event{Type: model.Ping}); !errors.Is(err, model.ErrNotFound) {
			t.Errorf("an unknown webhook: got %v", err)
		}
	})
}

func TestFailedPingChangesNothing(t *testing.T) {
	for _, code := range []int{410, 429, 500} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			inBubble(t, answering(code), func(_ *testing.T, r *rig) {
				id, pager := r.addWebhook(model.Webhook{}), r.addPager()
				r.start()
				for range downAfter {
					_, attempt := r.ping(id)
					r.equal("outcome", []any{attempt.Status, attempt.Code}, []any{model.Failed, code})
				}
				r.pass(time.Hour)
				w := r.webhook(id)
				r.equal("requests and alerts", []int{len(r.sent(id)), len(r.sent(pager))}, []int{downAfter, 0})
				r.equal("state", []any{w.Active(), w.Health.Lane}, []any{true, model.Lane{}})
			})
		})
	}
}

func TestSuccessfulPingEndsAnOutage(t *testing.T) {
	for name, running := range map[string]bool{"with Run": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, unreachable, func(_ *testing.T, r *rig) {
				id, events := r.goDown(model.Webhook{})
				if !running {
					r.stop()
				}
				r.receive(answering(200))
				ping, _ := r.ping(id)
				if !running {
					r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
					r.start()
				}
				r.pass(0)
				r.equal("arrived", r.accepted(id), append([]int64{ping.Event}, events...))
				r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
			})
		})
	}
}

func TestLaneStopsProbingAfterASuccessfulPing(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		id, _ := r.goDown(model.Webhook{})
		r.edit(id, func(w *model.Webhook) { w.Retries = []time.Duration{time.Hour, time.Hour} })
		r.receive(when(func(a arrival) bool { return a.Header.Get("Feedlatch-Event") != "ping" }, delayed(time.Second, answering(404))))
		r.ping(id)
		r.pass(10 * time.Minute)
		r.equal("requests", len(r.sent(id)), 2*downAfter+1)
		r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
	})
}
