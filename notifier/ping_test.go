package notifier

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

func (r *rig) ping(webhook int64) (store.DeliveryID, store.Attempt) {
	r.t.Helper()
	id, attempt, err := r.Test(r.t.Context(), webhook, store.Event{Type: store.Ping})
	r.must(err)
	return id, attempt
}

func TestPingIsLoggedAndReachesOnlyItsWebhook(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		paused, other := r.addWebhook(store.Webhook{Standing: store.Standing{Paused: true}}), r.addWebhook(store.Webhook{Name: "other"})
		id, attempt := r.ping(paused)
		r.start()
		r.pass(time.Minute)
		r.equal("sent", [][]int64{r.sent(paused), r.sent(other)}, [][]int64{{id.Event}, nil})
		job, attempts := r.delivery(paused, id.Event)
		r.equal("status", job.Status, store.Success)
		r.equal("rows", attempts, []store.Attempt{attempt})

		if _, _, err := r.Test(t.Context(), 999, store.Event{Type: store.Ping}); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an unknown webhook: got %v", err)
		}
	})
}

func TestFailedPingChangesNothing(t *testing.T) {
	for _, code := range []int{410, 429, 500} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			inBubble(t, answering(code), func(_ *testing.T, r *rig) {
				id, pager := r.addWebhook(store.Webhook{}), r.addPager()
				r.start()
				for range downAfter {
					_, attempt := r.ping(id)
					r.equal("outcome", []any{attempt.Status, attempt.Code}, []any{store.Failed, code})
				}
				r.pass(time.Hour)
				w := r.webhook(id)
				r.equal("requests and alerts", []int{len(r.sent(id)), len(r.sent(pager))}, []int{downAfter, 0})
				r.equal("state", []any{w.Active(), w.Health.Lane}, []any{true, store.Lane{}})
			})
		})
	}
}

func TestSuccessfulPingEndsAnOutage(t *testing.T) {
	for name, running := range map[string]bool{"with Run": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, unreachable, func(_ *testing.T, r *rig) {
				id, events := r.goDown(store.Webhook{})
				if !running {
					r.stop()
				}
				r.receive(answering(200))
				ping, _ := r.ping(id)
				if !running {
					r.equal("lane", r.webhook(id).Health.Lane, store.Lane{})
					r.start()
				}
				r.pass(0)
				r.equal("arrived", r.accepted(id), append([]int64{ping.Event}, events...))
				r.equal("lane", r.webhook(id).Health.Lane, store.Lane{})
			})
		})
	}
}

func TestLaneStopsProbingAfterASuccessfulPing(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		id, _ := r.goDown(store.Webhook{})
		r.edit(id, func(w *store.Webhook) { w.Retries = []time.Duration{time.Hour, time.Hour} })
		r.receive(when(func(a arrival) bool { return a.Header.Get("Feedlatch-Event") != "ping" }, delayed(time.Second, answering(404))))
		r.ping(id)
		r.pass(10 * time.Minute)
		r.equal("requests", len(r.sent(id)), 2*downAfter+1)
		r.equal("lane", r.webhook(id).Health.Lane, store.Lane{})
	})
}
