package notifier

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// acceptedAt returns when the requests came that a receiver took, from a time on.
func (r *rig) acceptedAt(host string, since time.Time) (times []time.Duration) {
	for _, a := range r.arrived(func(a arrival) bool { return a.Host == host && a.code == http.StatusOK }) {
		times = append(times, a.at.Sub(since))
	}
	return times
}

func TestALimitCountsFromTheRequestThatWasNotPutOff(t *testing.T) {
	for name, c := range map[string]struct {
		webhook  model.Webhook
		restarts bool
		want     []time.Duration
	}{
		"one":            {model.Webhook{Limit: "1/1h"}, false, []time.Duration{40, 100}},
		"restarts":       {model.Webhook{Limit: "1/1h"}, true, []time.Duration{40, 100}},
		"a short window": {model.Webhook{Limit: "1/10m"}, true, []time.Duration{40, 50}},
		"side by side":   {model.Webhook{Limit: "2/1h", Concurrency: 4}, true, []time.Duration{40, 40, 100}},
		"counted once":   {model.Webhook{Limit: "3/1h"}, true, []time.Duration{40, 40, 40}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, delayed(time.Second, answering(http.StatusTooManyRequests, "Retry-After", "2399")), func(_ *testing.T, r *rig) {
				began := time.Now()
				r.addWebhook(c.webhook)
				r.start()
				r.publish(3)
				for range 4 {
					r.pass(30 * time.Minute)
					r.receive(answering(http.StatusOK))
					if c.restarts {
						r.reopen()
						r.start()
					}
				}
				for i := range c.want {
					c.want[i] *= time.Minute
				}
				r.equal("accepted", r.acceptedAt("hook.test", began), c.want)
			})
		})
	}
}

// The limit lets a message through, which then waits for a retry that is older.
func TestALimitHoldsBehindASlowRetry(t *testing.T) {
	inBubble(t, answering(http.StatusBadRequest), func(_ *testing.T, r *rig) {
		began := time.Now()
		hook := r.addWebhook(model.Webhook{Limit: "1/1m", Retries: []time.Duration{time.Second}})
		r.start()
		first := r.publish(1)[0]
		r.pass(0)
		r.publish(1)
		r.pass(0)
		r.stop()
		r.pass(time.Hour)
		r.receive(when(isEvent(first), delayed(8*time.Second, answering(http.StatusBadRequest))))
		r.start()
		r.pass(10 * time.Second)
		r.publish(1)
		r.pass(time.Hour)
		r.equal("requests", len(r.sent(hook)), 4)
		r.equal("accepted", r.acceptedAt("hook.test", began.Add(time.Hour)), []time.Duration{8 * time.Second, 68 * time.Second})
	})
}

func TestALimitHoldsBehindThePaceOfASharedURL(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		r.addWebhook(model.Webhook{Name: "busy", URL: "https://chat.test/", Format: "slack"})
		r.start()
		r.publish(20)
		r.pass(5 * time.Second)
		hook := r.addWebhook(model.Webhook{Name: "limited", URL: "https://chat.test/", Format: "slack", Limit: "1/1m"})
		events := r.publish(2)
		r.pass(time.Hour)
		_, first := r.delivery(hook, events[0])
		_, second := r.delivery(hook, events[1])
		r.equal("apart", second[0].At.Sub(first[0].At), time.Minute)
	})
}

func TestARetryDuringAnAttemptIsMadeAfterIt(t *testing.T) {
	for name, retries := range map[string][]time.Duration{"the last": {}, "not the last": {time.Hour}} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, delayed(5*time.Second, answering(http.StatusBadRequest)), func(_ *testing.T, r *rig) {
				hook, pager := r.addWebhook(model.Webhook{Retries: retries}), r.addPager()
				r.start()
				events := r.publish(1)
				r.pass(time.Second)
				r.receive(answering(http.StatusOK))
				_, err := r.store.Retry(model.DeliveryID{Webhook: hook, Event: events[0]})
				r.must(err)
				r.pass(5 * time.Second)
				r.equal("sent", r.sent(hook), slices.Repeat(events, 2))
				r.equal("alerts", len(r.sent(pager)), 0)
			})
		})
	}
}
