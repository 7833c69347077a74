package notifier

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/store/model"
)

const weekend = 4 * 24 * time.Hour

func TestReceiverThatOnlyAsksForPausesIsDown(t *testing.T) {
	for code, within := range map[int]time.Duration{503: 5 * time.Minute, 429: 61 * time.Minute} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			inBubble(t, answering(code, "Retry-After", "60"), func(_ *testing.T, r *rig) {
				id, pager := r.addWebhook(model.Webhook{}), r.addPager()
				events := r.publish(2)
				r.start()
				r.pass(within - 2*time.Minute)
				r.equal("early alerts", len(r.sent(pager)), 0)
				r.pass(2 * time.Minute)
				r.equal("down", r.webhook(id).Health.Lane.DownSince.IsZero(), false)
				r.pass(time.Hour)
				r.equal("alerts", len(r.sent(pager)), 1)

				r.receive(answering(200))
				r.pass(time.Minute)
				r.equal("arrived", r.accepted(id), events)
				r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
			})
		})
	}
}

func TestDeliveriesOutlastAnOutage(t *testing.T) {
	for name, tc := range map[string]struct {
		receiver receiverFunc
		count    int
	}{
		"many":               {answering(500), 20},
		"two, with a 500":    {answering(500), 2},
		"one, with no reply": {unreachable, 1},
		"one, with a 502":    {answering(502), 1},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "two, with a 500" {
				long.Only(t)
			}
			inBubble(t, tc.receiver, func(_ *testing.T, r *rig) {
				id, pager := r.addWebhook(model.Webhook{}), r.addPager()
				events := r.publish(tc.count)
				r.start()
				r.pass(30 * time.Hour)
				r.equal("pending", r.webhook(id).Health.Pending, int64(tc.count))
				r.equal("alerts", len(r.sent(pager)), 1)
				r.stop()
				r.pass(weekend)
				r.start()
				r.pass(time.Hour)

				r.receive(answering(200))
				r.pass(probeInterval)
				r.equal("arrived", slices.Sorted(slices.Values(r.accepted(id))), events)
			})
		})
	}
}

func TestRetriesThatWereSetHoldDuringAnOutage(t *testing.T) {
	retries := []time.Duration{time.Minute, time.Minute}
	for _, own := range []bool{true, false} {
		t.Run(fmt.Sprint("own=", own), func(t *testing.T) {
			inBubble(t, unreachable, func(_ *testing.T, r *rig) {
				w := model.Webhook{Retries: retries}
				if !own {
					w.Retries = nil
					r.configure(Options{Retries: retries})
				}
				id := r.addWebhook(w)
				r.publish(10)
				r.start()
				r.pass(time.Hour)
				r.equal("failed", r.webhook(id).Health.Failed, int64(10))
			})
		})
	}
}

func TestDeliveryThatAWorkingReceiverCannotTakeIsGivenUp(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		id, poison := r.addWebhook(model.Webhook{}), r.publish(1)[0]
		r.receive(when(isEvent(poison), hanging))
		r.start()
		for range 5 {
			r.pass(5 * time.Hour)
			r.publish(1)
		}
		job, attempts := r.delivery(id, poison)
		r.equal("status and attempts", []any{job.Status, len(attempts)}, []any{model.Failed, 8})
	})
}

func TestExpiryRaisesAnAlertForEachWebhook(t *testing.T) {
	inBubble(t, answering(404), func(_ *testing.T, r *rig) {
		r.configure(Options{Retention: time.Hour})
		id, pager := r.addWebhook(model.Webhook{}), r.addPager()
		r.addWebhook(model.Webhook{Name: "paused", Standing: model.Standing{Paused: true}})
		r.publish(3)
		r.start()
		r.pass(70 * time.Minute)
		r.equal("failed", r.webhook(id).Health.Failed, int64(3))
		r.equal("alerts", len(r.sent(pager)), 2)
	})
}

func TestNewURLEndsAnOutageBeforeAnythingIsSent(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		pager := r.addPager()
		id, _ := r.goDown(model.Webhook{})
		r.stop()
		r.edit(id, func(w *model.Webhook) { w.URL = "https://other.test/" })
		r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
		r.edit(id, func(w *model.Webhook) { w.Retries = nil })
		r.start()
		r.pass(time.Minute)
		r.equal("alerts, one for each URL", len(r.sent(pager)), 2)
	})
}

func TestResultThatIsSavedAfterANewURLSaysNothingOfIt(t *testing.T) {
	inBubble(t, inTurn(answering(410)), func(_ *testing.T, r *rig) {
		id, events, full := r.addWebhook(model.Webhook{}), r.publish(1), r.fillDisk()
		r.start()
		r.pass(time.Minute)
		r.edit(id, func(w *model.Webhook) { w.URL = "https://mended.test/" })
		full.Store(false)
		r.pass(longestSleep)
		r.equal("disabled", r.webhook(id).Disabled, "")
		r.equal("arrived", r.accepted(id), events)
	})
}

func outOfFiles(arrival) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Err: os.NewSyscallError("socket", syscall.EMFILE)}
}

func TestOurShortageOfFilesIsNoFailureOfTheReceiver(t *testing.T) {
	inBubble(t, outOfFiles, func(t *testing.T, r *rig) {
		id, pager := r.addWebhook(model.Webhook{Retries: []time.Duration{}}), r.addPager()
		events := r.publish(10)
		if summary, err := r.Drain(t.Context()); err == nil || summary != (Summary{}) {
			t.Errorf("Drain: got %+v and %v", summary, err)
		}
		if _, _, err := r.Test(t.Context(), id, model.Event{Type: model.Ping}); err == nil {
			t.Error("Test blamed the receiver")
		}
		r.start()
		r.pass(time.Hour)
		r.equal("health", r.webhook(id).Health, model.Health{Pending: 10})
		r.equal("alerts", len(r.sent(pager)), 0)
		r.equal("complaints, of Drain and Run", strings.Count(r.logged(), "level=ERROR"), 2)

		r.receive(answering(200))
		r.pass(longestSleep)
		r.equal("arrived", r.accepted(id), events)
	})
}
