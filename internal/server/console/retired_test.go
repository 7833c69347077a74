package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestARetiredFeedIsShownButNotPolled(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *site, v *visitor) {
		must(s.store.ApplyFile([]model.Feed{{Name: "harbour", URL: s.publisher + "/posts.json", AllowPrivate: true}}, nil))
		poll := v.get("/feeds/harbour").address("/poll")
		must(s.store.ApplyFile(nil, nil))
		for i := range 5 {
			s.addFeed(fmt.Sprint("harbour-", i))
		}
		v.refute(v.expect(v.get("/feeds/Harbour"), http.StatusOK, "Retired", "list it there again"), "Poll now")
		v.expect(v.get("/feeds/harbou"), http.StatusNotFound)
		v.expectNote(v.post(poll), bad, "has left the configuration file", "have the daemon reload it")
		if f := must(s.admin.Feed(admin.Local(), "1")); !f.LastPolledAt.IsZero() {
			t.Error("it was polled")
		}
		v.refute(v.expectNote(v.post("/feeds/1/pause", "paused", "false"), warn, "still stopped"), "Resumed")
		in := wire.WebhookInput{Webhook: model.Webhook{URL: s.receiver, AllowPrivate: true}, Feeds: []wire.Ref{"harbour"}}
		if _, err := s.admin.AddWebhook(t.Context(), admin.Local(), in); err == nil {
			t.Error("a new webhook follows it")
		}

		s.addFeed("harbour")
		v.refute(v.expect(v.get("/feeds/harbour"), http.StatusOK, "Poll now"), "Retired")
	})
}

func TestARetiredWebhooksQueueWaitsForTheFile(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	must(s.store.ApplyFile(nil, []model.Webhook{{Name: "left", URL: s.receiver, AllFeeds: true}}))
	s.arrive(1, posts("Gale"), 1)
	must(s.store.ApplyFile(nil, nil))
	for _, path := range []string{"/webhooks/left", "/deliveries"} {
		v.refute(v.expect(v.get(path), http.StatusOK, "Waits until the webhook is back in the configuration file"), "is resumed", "Send test")
	}
	v.refute(v.expectNote(v.post("/webhooks/1/pause", "paused", "false"), warn, "still stopped"), "Resumed")
	v.refute(v.expectNote(v.post("/webhooks/1/pause", "paused", "true"), idle, "list it there again"), "until you resume it")
}
