package poller

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestAHubsHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.atHub.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		})))
		r.start()
		contains(t, r.Push(r.info(r.id)).Error, "429")
		r.atHub.Store(nil)
		pass(59 * time.Minute)
		equal(t, "requests while held", r.hub.TakeRequests(), nil)
		r.follow(model.Feed{URL: blogURL})
		synctest.Wait()
		equal(t, "another user's", r.hub.TakeRequests(), []string{"subscribe"})
		pass(10 * time.Minute)
		equal(t, "subscribed afterwards", r.Push(r.info(r.id)).Active, true)
	})
}
