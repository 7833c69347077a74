package notifier

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func (r *rig) drain(want Summary) (took time.Duration) {
	r.t.Helper()
	began := time.Now()
	summary, err := r.Drain(r.t.Context())
	r.must(err)
	r.equal("summary", summary, want)
	return time.Since(began)
}

func TestDrainTriesEachDeliveryOnceAndSendsItsAlerts(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		good, pager := r.addWebhook(model.Webhook{Name: "good"}), r.addPager()
		bad := r.addWebhook(model.Webhook{Name: "bad", Retries: slices.Repeat([]time.Duration{time.Second}, 5)})
		r.receive(when(func(a arrival) bool { return a.id.Webhook == bad }, delayed(time.Second, answering(500))))
		events := r.publish(10)
		r.drain(Summary{Succeeded: 11, Failed: 10})
		r.equal("sent", [][]int64{r.sent(good), r.sent(bad)}, [][]int64{events, events})
		r.equal("alerts", len(r.sent(pager)), 1)
		r.contains("the log", r.logged(), "webhook=bad id="+model.DeliveryID{Webhook: bad, Event: events[9]}.String())
	})
}

func TestDrainLeavesAReceiverThatHangs(t *testing.T) {
	inBubble(t, hanging, func(_ *testing.T, r *rig) {
		id, events := r.addWebhook(model.Webhook{}), r.publish(100)
		r.equal("took", r.drain(Summary{Failed: downAfter}), downAfter*defaultTimeout)
		r.equal("took, once down", r.drain(Summary{Failed: 1}), defaultTimeout)
		r.receive(answering(200))
		r.drain(Summary{Succeeded: 100})
		r.equal("arrived", slices.Sorted(slices.Values(r.accepted(id))), events)
	})
}

func TestDrainHonoursAHoldWithoutWaitingForIt(t *testing.T) {
	inBubble(t, answering(http.StatusTooManyRequests, "Retry-After", "90"), func(_ *testing.T, r *rig) {
		id, events := r.addWebhook(model.Webhook{}), r.publish(3)
		r.equal("took", r.drain(Summary{Failed: 1}), time.Duration(0))
		r.receive(answering(200))
		r.pass(time.Minute)
		r.reopen()
		r.drain(Summary{})
		r.pass(time.Minute)
		r.drain(Summary{Succeeded: 3})
		r.equal("arrived", r.accepted(id), events)
	})
}

func TestDrainProbes(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		r.goDown(model.Webhook{})
		r.stop()
		r.drain(Summary{})
		r.pass(probeInterval)
		r.drain(Summary{Failed: 1})
		r.pass(probeInterval)
		r.receive(answering(200))
		r.drain(Summary{Succeeded: downAfter})
	})
}

func TestDrainPrunes(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{})
		r.publish(1)
		r.drain(Summary{Succeeded: 1})
		r.pass(model.DefaultRetention + time.Hour)
		r.drain(Summary{})
		r.equal("successes left", r.webhook(id).Health.Succeeded, int64(0))
	})
}

func TestDrainErrors(t *testing.T) {
	for want, prepare := range map[error]func(*rig){
		syscall.ENOSPC:           func(r *rig) { r.fillDisk() },
		errRunning:               func(r *rig) { r.start(); r.pass(0) },
		context.DeadlineExceeded: func(*rig) {},
	} {
		t.Run(want.Error(), func(t *testing.T) {
			inBubble(t, delayed(time.Second, answering(200)), func(t *testing.T, r *rig) {
				r.addWebhook(model.Webhook{})
				r.publish(100)
				prepare(r)
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				if _, err := r.Drain(ctx); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			})
		})
	}
}
