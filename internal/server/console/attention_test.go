package console

import (
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const allIsWell = "All is well"

func (s *site) recordGap(feedID int64) {
	status := must(s.store.Feed(feedID)).Status
	status.GapAt = time.Now()
	check(s.store.RecordPoll(model.Poll{FeedID: feedID, FromRevision: status.Revision, Status: status}))
}

func TestTheOverviewShowsAGapUntilItIsDismissed(t *testing.T) {
	s, v := signedInAdmin(t)
	f, _ := s.follow(admin.Local())
	for _, dismiss := range []string{"/feeds/1/dismiss", "/feeds/dismiss"} {
		s.recordGap(f.ID)
		v.refute(v.expect(v.get("/"), http.StatusOK, "may have been missed", `action="feeds/1/dismiss?from="`), allIsWell)
		v.expect(v.get("/feeds/1"), http.StatusOK, "may have been missed", "Dismiss gap")
		v.expect(v.get("/feeds?gap=true"), http.StatusOK, "harbour", "Dismiss all gaps")
		v.refute(v.expect(v.post(dismiss), http.StatusOK, "Dismissed"), "may have been missed")
		v.expect(v.get("/"), http.StatusOK, allIsWell)
	}
}

func TestARetiredWebhookWithAQueueNeedsAttention(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	listed := []model.Webhook{{Name: "left", URL: s.receiver + "/left", AllFeeds: true}}
	must(s.store.ApplyFile(nil, listed))
	must(s.store.ApplyFile(nil, nil))
	s.announce(admin.Local(), "Spring tides", "https://example.org/spring")
	must(s.notifier.Drain(t.Context()))
	v.expect(v.get("/"), http.StatusOK, allIsWell) // It has only collected this since.
	must(s.store.ApplyFile(nil, listed))
	must(s.store.ApplyFile(nil, nil))
	v.refute(v.expect(v.get("/"), http.StatusOK, "It left the configuration file", "1 waiting"), allIsWell)
}

func TestChangingAFeedAsksFirstIfARuleWouldStop(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("tides", "sea")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "room"}, Exclude: []wire.Rule{{Match: "ad", Tag: "sea"}}})
	const warning = `No feed has the tag "sea"`
	v.expect(v.post("/feeds/1/remove"), http.StatusOK, "Remove tides?", "Webhook room", warning, `name="warned"`)

	form := []string{"name", "tides", "url", s.publisher + "/tides.json", "allowPrivate", "true", "tags", ""}
	v.expect(v.post("/feeds/1/edit", form...), http.StatusOK, "Nothing is saved yet", warning, `name="warnedTags" value=""`)
	v.expect(v.get("/"), http.StatusOK, allIsWell)
	v.expect(v.post("/feeds/1/edit", append(form, "warnedTags", "")...), http.StatusOK, "Saved")
	for _, path := range []string{"/", "/webhooks", "/webhooks/1"} {
		v.refute(v.expect(v.get(path), http.StatusOK, warning), allIsWell)
	}
}

func TestALatestEntryIsMarkedAsATest(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	sent := must(s.admin.TestWebhook(t.Context(), admin.Local(), "pipeline", wire.Test{Feed: "harbour"}))
	for _, path := range []string{"/webhooks/1", "/deliveries", "/deliveries/" + string(sent.ID)} {
		v.expect(v.get(path), http.StatusOK, "[Test] Tide tables for March")
	}
}
