package notifier

import (
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

const day = 24 * time.Hour

func TestDrainCountsWhatExpiresAndSendsItsAlert(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		r.addWebhook(model.Webhook{Standing: model.Standing{Paused: true}})
		pager := r.addPager()
		r.publish(3)
		r.drain(Summary{})
		r.pass(model.DefaultRetention + time.Hour)
		r.drain(Summary{Succeeded: 1, Lost: 3})
		r.equal("alerts", len(r.sent(pager)), 1)
		r.contains("the log", r.logged(), "expired unsent")
		r.drain(Summary{})
	})
}

func TestWhatWaitsExpiresAlikeFromBeforeAPauseAndDuringIt(t *testing.T) {
	for name, c := range map[string]struct {
		webhook model.Webhook
		due     time.Duration
	}{
		"monthly digest": {model.Webhook{Digest: "TZ=UTC 0 0 1 * *"}, 31 * day},
		"yearly digest":  {model.Webhook{Digest: "TZ=UTC 0 0 1 1 *"}, 366 * day},
		"limit":          {model.Webhook{Limit: "1/90d"}, 90 * day},
		"hours":          {model.Webhook{Hours: []string{"Fri 00:00-01:00 UTC"}}, 6 * day},
	} {
		for _, outcome := range []string{"arrives", "arrives without the setting", "expires"} {
			t.Run(name+" "+outcome, func(t *testing.T) {
				if c.due > 31*day {
					long.Only(t)
				}
				inBubble(t, answering(http.StatusOK), func(t *testing.T, r *rig) {
					drain := func() (lost int) {
						summary, err := r.Drain(t.Context())
						r.must(err)
						return summary.Lost
					}
					hook := r.addWebhook(c.webhook)
					r.publish(2)
					drain()
					r.edit(hook, func(w *model.Webhook) { w.Paused = true })
					r.publish(2)
					drain()
					waiting := int(r.webhook(hook).Health.Pending)
					r.pass(c.due + model.DefaultRetention - time.Minute)
					if outcome == "arrives without the setting" {
						r.edit(hook, func(w *model.Webhook) { w.Digest, w.Limit, w.Hours = "", "", nil })
					}
					r.equal("lost within the retention", drain(), 0)
					if outcome == "expires" {
						r.pass(2 * time.Minute)
						r.equal("lost after it", drain(), waiting)
						return
					}
					r.pass(5*day + 2*time.Minute) // a Friday, for the hours
					r.edit(hook, func(w *model.Webhook) { w.Paused = false })
					drain()
					health := r.webhook(hook).Health
					r.equal("pending and failed", []int64{health.Pending, health.Failed}, []int64{0, 0})
				})
			})
		}
	}
}

func TestEntriesThatOnceNeverMeetsWithinTheHoursAreReported(t *testing.T) {
	inBubble(t, answering(http.StatusOK), func(_ *testing.T, r *rig) {
		r.addWebhook(model.Webhook{Hours: []string{"08:00-09:00 UTC"}})
		r.publish(1)
		r.drain(Summary{})
		r.pass(model.DefaultRetention + day)
		r.drain(Summary{Lost: 1})
	})
}

func TestAShortRunLeavesItsRetentionToAPollerAlone(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		r.configure(Options{Retention: 90 * day})
		r.start()
		first := r.publish(1)[0]
		r.pass(time.Second)
		r.stop()
		r.must(r.store.Close())
		alone, err := store.Open(store.Options{Dir: r.dir})
		r.must(err)
		r.store.Store = alone
		for _, kept := range []bool{true, false} {
			r.pass(60 * day)
			r.publish(1)
			_, err = alone.Event(first)
			r.equal("kept", err == nil, kept)
		}
	})
}
