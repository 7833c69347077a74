package notifier

import (
	"io"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestARetriedTestStaysMarkedAndJoinsNoDigest(t *testing.T) {
	inBubble(t, answering(500), func(t *testing.T, r *rig) {
		id := r.addWebhook(model.Webhook{Digest: "1h"})
		delivery, _, err := r.Test(t.Context(), id, formattest.Event())
		r.must(err)
		r.receive(answering(200))
		_, err = r.store.Retry(delivery)
		r.must(err)
		r.start()
		r.pass(2 * time.Hour)
		r.equal("sent", r.sent(id), []int64{delivery.Event, delivery.Event})
		for _, a := range r.requests(id) {
			body, err := io.ReadAll(a.Body)
			r.must(err)
			r.contains("the body", string(body), `"type":"item.created","test":true`)
			r.equal("the header", a.Header.Get("Feedlatch-Test"), "true")
		}
	})
}
