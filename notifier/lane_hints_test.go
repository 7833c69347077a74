package notifier

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// The tests in this file show that a lane acts on what a format tells it.

func (r *rig) addDiscord() int64 {
	return r.addWebhook(model.Webhook{Format: "discord", URL: "https://discord.test/api/webhooks/1/token"})
}

// inTurn gives the replies one after another, and then a 200 for ever.
func inTurn(replies ...receiverFunc) receiverFunc {
	turns := make(chan receiverFunc, len(replies))
	for _, reply := range replies {
		turns <- reply
	}
	close(turns)
	return func(a arrival) (*http.Response, error) {
		if reply, ok := <-turns; ok {
			return reply(a)
		}
		return answering(http.StatusOK)(a)
	}
}

func saying(code int, body string) receiverFunc {
	return func(arrival) (*http.Response, error) {
		return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

// gaps returns the times between all the requests so far.
func (r *rig) gaps() (gaps []time.Duration) {
	all := r.arrived(func(arrival) bool { return true })
	for i := 1; i < len(all); i++ {
		gaps = append(gaps, all[i].at.Sub(all[i-1].at))
	}
	return gaps
}

func TestLaneKeepsItsFormatsPaceThroughEdits(t *testing.T) {
	inBubble(t, answering(200), func(t *testing.T, r *rig) {
		id := r.addDiscord()
		pace := format.Of(r.webhook(id).Webhook).Limiter(model.Webhook{})
		interval := time.Duration(float64(time.Second) / float64(pace.Limit()))
		r.publish(100)
		r.start()
		r.pass(interval / 2)
		r.edit(id, func(w *model.Webhook) { w.Label = "edited" })
		r.pass(100 * interval)
		r.equal("successes", r.webhook(id).Health.Succeeded, int64(100))
		for i, gap := range r.gaps()[pace.Burst()-1:] {
			if gap.Round(time.Millisecond) != interval {
				t.Fatalf("gap %d is %v, want %v", i, gap, interval)
			}
		}
	})
}

func TestDrainWaitsForThePaceAndForAPauseThatASuccessAsksFor(t *testing.T) {
	spent := answering(200, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset-After", "7")
	inBubble(t, inTurn(spent), func(_ *testing.T, r *rig) {
		r.addDiscord()
		r.publish(20)
		r.drain(Summary{Succeeded: 20})
		r.equal("the first gap", r.gaps()[0], 7*time.Second)
	})
}

func TestPauseInTheBodyHoldsTheLane(t *testing.T) {
	inBubble(t, inTurn(saying(429, `{"retry_after": 12.5}`)), func(_ *testing.T, r *rig) {
		id, event := r.addDiscord(), r.publish(1)[0]
		r.start()
		r.pass(time.Minute)
		r.equal("gaps", r.gaps(), []time.Duration{12500 * time.Millisecond})
		job, _ := r.delivery(id, event)
		r.equal("status", job.Status, model.Success)
	})
}

func TestFinalReplies(t *testing.T) {
	replies := inTurn(saying(400, `{"message": "Invalid Form Body"}`), answering(200), saying(404, `{"message": "Unknown Webhook"}`))
	inBubble(t, replies, func(_ *testing.T, r *rig) {
		id, events := r.addDiscord(), r.publish(4)
		r.start()
		r.pass(time.Hour)
		job, _ := r.delivery(id, events[0])
		r.equal("reason", job.Reason, "the receiver answered 400 Bad Request: Invalid Form Body")
		w := r.webhook(id)
		r.contains("why it is disabled", w.Disabled, "Unknown Webhook")
		r.equal("failed, succeeded and pending", []int64{w.Health.Failed, w.Health.Succeeded, w.Health.Pending}, []int64{1, 1, 2})
	})
}

func TestRenderFaultFailsItsDeliveryAtOnce(t *testing.T) {
	inBubble(t, answering(200), func(_ *testing.T, r *rig) {
		id, events := r.addWebhook(model.Webhook{Format: "from-the-future"}), r.publish(downAfter)
		r.drain(Summary{Failed: downAfter})
		job, _ := r.delivery(id, events[0])
		r.contains("reason", job.Reason, "cannot make the request: unknown format")
		r.equal("lane", r.webhook(id).Health.Lane, model.Lane{})
	})
}
