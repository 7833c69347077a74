package console

import (
	"fmt"
	"net/http"
	"strings"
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

// throttle adds n webhooks whose receivers have asked for a pause.
func (s *site) throttle(n int) {
	var ids []int64
	for i := range n {
		ids = append(ids, s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprint("room-", i)}}).ID)
	}
	for _, id := range s.arrive(1, posts("Gale"), ids...) {
		r := failure(id)
		r.Status, r.Lane = model.Pending, &model.Lane{HoldUntil: time.Now().Add(time.Hour)}
		check(<-s.store.SaveResult("", r))
	}
}

func TestTheOverviewCountsWhatItDoesNotList(t *testing.T) {
	for n, want := range map[int][]string{
		10: {"10 throttled", "And 5 more behind", "See all 10"},
		12: {"12 throttled", "And 7 more behind"},
		40: {"at least 25 throttled", "And at least 20 more behind", "See all 40"},
	} {
		s, v := signedInAdmin(t)
		s.addFeed("harbour")
		s.throttle(n)
		if page := v.expect(v.get("/"), http.StatusOK, want...); strings.Count(page.body, "none failing") != 1 {
			t.Errorf("with %d throttled, “none failing” is not said of the feeds alone", n)
		}
	}

	s, v := signedInAdmin(t)
	for i := range 7 {
		s.addFeed(fmt.Sprint("feed-", i))
		s.recordGap(int64(i + 1))
		s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprint("room-", i), Tags: []string{"unused"}}})
	}
	v.expect(v.get("/"), http.StatusOK, "And 2 more with a warning", "And 2 more with a gap")
}

func TestAllIsNotCalledWellIfSomeWereNotLookedAt(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	var ids []int64
	for i := range 30 {
		ids = append(ids, s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprint("room-", i)}}).ID)
	}
	s.arrive(1, posts("Gale"), ids...)
	v.refute(v.expect(v.get("/"), http.StatusOK, "too many to look at them all"), allIsWell)
}

func TestAFailedTestNeedsAttentionAmongManyWebhooks(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, s *site, v *visitor) {
		s.addFeed("harbour")
		for i := range 30 {
			s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprintf("room-%02d", i)}})
		}
		for _, mend := range []func(){
			func() { v.expectNote(v.post("/webhooks/room-29"), good, "The test was delivered") },
			func() { s.change("room-29", wire.WebhookPatch{Paused: wire.Set(true)}) },
		} {
			s.code.Store(http.StatusNotFound)
			v.expectNote(v.post("/webhooks/room-29"), bad, "The test failed")
			v.refute(v.expect(v.get("/"), http.StatusOK, "room-29", "Its last test failed"), allIsWell)
			s.code.Store(http.StatusOK)
			mend()
			v.expect(v.get("/"), http.StatusOK, allIsWell)
		}
	})
}

func TestAWebhookWithoutAFeedNeedsAttention(t *testing.T) {
	for _, others := range []int{0, 30} {
		s, v := signedInAdmin(t)
		s.addFeed("harbour")
		s.addFeed("town")
		w := s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "zebra"}, Feeds: []wire.Ref{"harbour"}})
		for i := range others {
			s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: fmt.Sprint("room-", i)}})
		}
		v.post("/feeds/1/remove", "warned", "true")
		v.refute(v.expect(v.get("/"), http.StatusOK, "1 with a warning"), allIsWell)
		v.post("/"+webhookPath(w.ID)+"/pause", "paused", "false")
		v.refute(v.expect(v.get("/"), http.StatusOK, "1 with a warning"), allIsWell)
		v.expect(v.post("/"+webhookPath(w.ID)+"/edit", "name", "zebra", "url", w.URL, "allowPrivate", "true", "allFeeds", "false", "events", "item.created"), http.StatusOK, "Saved")
		s.addFeed("later")
		v.refute(v.expect(v.get("/"), http.StatusOK, "1 with a warning"), allIsWell)
	}
}

func TestTheOverviewCountsAWebhookOnce(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.throttle(2)
	s.change("room-0", wire.WebhookPatch{Paused: wire.Set(true)})
	v.refute(v.expect(v.get("/"), http.StatusOK, ">1 throttled<", ">1 paused<"), "delayed")
}

func TestTheOverviewTellsOnlyAdminOfARefusedReload(t *testing.T) {
	s, v := signedInAdmin(t)
	ada, key := s.user("ada")
	s.follow(admin.Local())
	s.follow(ada)
	v.refute(v.expect(v.get("/"), http.StatusOK, "All is well"), "reload")
	s.refusedAt = time.Now()
	v.refute(v.expect(v.get("/"), http.StatusOK, "A reload was refused"), "All is well")
	v = s.signIn(key)
	v.refute(v.expect(v.get("/"), http.StatusOK, "All is well"), "reload")
}
