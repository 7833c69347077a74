package poller

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestAHubLikeWordPressComs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPushRig(t)
		r.hub.VerifiesFirst, r.hub.Lease = true, 10*365*24*time.Hour
		r.start().publish("b")
		equal(t, "announced at once", r.announced(), []string{"b"})

		r.edit(r.id, func(f *model.Feed) { f.Paused = true })
		pass(time.Hour)
		equal(t, "requests", r.hub.TakeRequests(), []string{"subscribe", "unsubscribe"})
		equal(t, "subscriptions", len(r.hub.Subscriptions(topicURL)), 0)
	})
}
