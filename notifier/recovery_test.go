package notifier

import (
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestASuccessDuringAStopEndsTheOutage(t *testing.T) {
	inBubble(t, unreachable, func(_ *testing.T, r *rig) {
		hook := r.addWebhook(model.Webhook{Retries: []time.Duration{}})
		r.start()
		r.publish(downAfter)
		r.pass(time.Second)
		r.equal("up", r.webhook(hook).Health.Lane.DownSince.IsZero(), false)
		r.receive(delayed(5*time.Second, answering(http.StatusOK)))
		r.publish(1)
		r.pass(time.Second)
		r.stop()
		r.equal("up after the success", r.webhook(hook).Health.Lane.DownSince.IsZero(), true)
	})
}
