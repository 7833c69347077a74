package console

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const leapDay = "CRON_TZ=Asia/Kolkata 0 9 29 2 *"

// digestOf has posts wait for a digest, and returns their deliveries.
func (s *site) digestOf(titles ...string) []model.DeliveryID {
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "morning", Digest: leapDay}})
	ids := s.arrive(1, posts(titles...), 1)
	must(s.notifier.Drain(s.t.Context()))
	return ids
}

// join makes one digest of deliveries, as their lane does when it is time.
func (s *site) join(ids []model.DeliveryID) {
	g := model.Gathering{Webhook: ids[0].Webhook, Digests: make([][]int64, 1)}
	for _, id := range ids {
		job, _, err := s.store.Delivery(id)
		check(err)
		g.From, g.Digests[0] = append(g.From, job.Delivery), append(g.Digests[0], id.Event)
	}
	check(s.store.Gather(g))
}

func TestAWaitNamesItsSettingItsEndAndItsZone(t *testing.T) {
	closed := func(zone string) string {
		return time.Now().In(must(time.LoadLocation(zone))).Add(3*time.Hour).Format("15:00") + "-" +
			time.Now().In(must(time.LoadLocation(zone))).Add(5*time.Hour).Format("15:00 ") + zone
	}
	for want, w := range map[string]model.Webhook{
		`digest until \d+-02-29 09:00:00 IST \(Asia/Kolkata\)`:         {Digest: leapDay, Limit: "5/1h"},
		`digest until \d+-02-29 09:00:00 \S+ \(the daemon's zone\)`:    {Digest: "0 9 29 2 *"},
		`limit until \S+ \S+ UTC`:                                      {Limit: "1/1h", Hours: []string{"00:00-24:00"}},
		`hours until \S+ \d\d:00:00 JST \(Asia/Tokyo\)`:                {Hours: []string{closed("Asia/Tokyo")}},
		`digest and hours until \d+-02-29 18:00:00 JST \(Asia/Tokyo\)`: {Digest: leapDay, Hours: []string{"18:00-19:00 Asia/Tokyo"}},
	} {
		s, v := signedInAdmin(t)
		s.addFeed("harbour")
		w.Name = "quiet"
		s.addWebhook(wire.WebhookInput{Webhook: w})
		last := s.arrive(1, posts("Gale", "Fog"), 1)[1]
		must(s.notifier.Drain(t.Context()))
		for _, path := range []string{"/webhooks/1", "/webhooks", "/deliveries", "/deliveries/" + last.String()} {
			if page := html.UnescapeString(v.get(path).body); !regexp.MustCompile("for the webhook's " + want).MatchString(page) {
				t.Errorf("%s lacks %s:\n%s", path, want, page)
			}
		}
	}
}

func TestAPostThatJoinedADigestLeadsToIt(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *site, v *visitor) {
		ids := s.digestOf("Gale", "Fog", "Ice")
		s.join(ids)
		digest, joined := "/deliveries/"+ids[0].String(), "/deliveries/"+ids[1].String()
		for _, r := range []reply{v.get(joined), v.post(joined + "/retry"), v.post(joined + "/dismiss")} {
			if v.expect(r, http.StatusOK, "now part of this digest", "<h1><bdi>Digest of 3 entries", "Fog", "Ice"); r.path != digest {
				t.Errorf("it led to %s", r.path)
			}
		}
		v.expect(v.get("/why?search="+ids[2].String()), http.StatusOK, "Digest of 3 entries")
		for _, list := range []string{"/deliveries", "/webhooks/1"} {
			v.expect(v.get(list), http.StatusOK, "<bdi>Digest of 3 entries", "Gale</bdi> and 2 more")
		}
	})
}

func TestCancellingOnAStalePageAsksAboutTheDigest(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *site, v *visitor) {
		ids := s.digestOf("Gale", "Fog", "Ice")
		s.join(ids)
		var asked reply
		for _, id := range ids[:2] {
			asked = v.expect(v.post("/deliveries/"+id.String()+"/cancel", "entries", "1"), http.StatusOK, "Cancel 3 entries", "Gale", "Fog", "Ice")
			if s.queued() != 1 {
				t.Fatal("it was cancelled before the answer")
			}
		}
		v.expectNote(v.submit(asked, asked.path), idle, "Cancelled the digest of 3 entries")
		v.expect(v.post("/deliveries/"+ids[1].String()+"/cancel"), http.StatusOK, "Nothing was cancelled")
	})
}

func TestABatchIsShownAsOne(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "reader", Format: "miniflux"}})
	s.publish("Gale", "https://example.org/gale")
	s.announce(admin.Local(), "Fog", "https://example.org/fog")
	must(s.notifier.Drain(t.Context()))
	for _, path := range []string{"/deliveries", "/webhooks/1", "/deliveries/" + s.deliveries()[0].ID} {
		v.expect(v.get(path), http.StatusOK, "<bdi>Batch of 2 entries")
	}
}

var pageLink = regexp.MustCompile(`<a [^>]*href="([^":#]*)"`)

// expectNoDeadLink follows every link within the console.
func (v *visitor) expectNoDeadLink() {
	v.t.Helper()
	linkedFrom := map[string]string{"/": ""}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		page := v.get(queue[0])
		if page.status != http.StatusOK {
			v.t.Errorf("%s links to %s, which gives %d", linkedFrom[queue[0]], queue[0], page.status)
		}
		for _, found := range pageLink.FindAllStringSubmatch(page.body, -1) {
			to := "/" + strings.TrimPrefix(html.UnescapeString(found[1]), "./")
			if _, seen := linkedFrom[to]; !seen && !strings.HasPrefix(to, "/v1/") {
				linkedFrom[to] = queue[0]
				queue = append(queue, to)
			}
		}
	}
}

func TestARemovedFeedIsStillKnownByItsName(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, s *site, v *visitor) {
		s.addFeed("noisy")
		s.addFeed("quiet")
		s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "room"}, Feeds: []wire.Ref{"noisy", "quiet"}})
		s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "gone"}})
		s.arrive(2, posts("Calm"), 1, 2)
		s.finish(model.Result{Status: model.Failed, Reason: "refused"})
		s.arrive(1, posts("Spam", "Eggs"), 1, 2)
		s.join(s.arrive(1, posts("Ham", "Beans"), 1))
		s.arrive(2, posts("Still"), 1)
		v.expect(v.post("/feeds/1/remove", "warned", "true"), http.StatusOK, "Removed noisy")
		v.expect(v.post("/webhooks/2/remove", "warned", "true"), http.StatusOK, "Removed gone")
		v.expectNoDeadLink()

		v.refute(v.expect(v.get("/deliveries?feed=Noisy"), http.StatusOK, "Spam", "noisy (removed)"), "Still")
		v.expect(v.get("/entries?feed=noisy"), http.StatusOK, "Eggs")
		v.expect(v.post("/webhooks/1/cancel", "feed", "noisy"), http.StatusOK, "Cancelled 3 deliveries")
		v.expect(v.post("/webhooks/1/cancel", "feed", "noisy"), http.StatusOK, "Cancelled 0 deliveries")
		v.expect(v.post("/webhooks/1/cancel", "feed", "nosy"), http.StatusNotFound, "There is no feed")
		v.expect(v.post(v.get("/deliveries?feed=noisy").address("deliveries/retry"), "dismissed", "true"), http.StatusOK, "Queued 3 deliveries")

		s.addFeed("noisy")
		s.arrive(3, posts("More spam"), 1)
		v.expect(v.post("/webhooks/1/cancel", "feed", "noisy"), http.StatusOK, "Cancelled 4 deliveries")
	})
}

func TestAnotherUsersRemovedFeedHasNoName(t *testing.T) {
	s, _ := signedInAdmin(t)
	s.follow(admin.Local())
	s.arrive(1, posts("Gale"), 1)
	check(s.admin.RemoveFeed(admin.Local(), "harbour", ""))
	_, key := s.user("ada")
	v := s.signIn(key)
	v.expect(v.get("/deliveries?feed=harbour"), http.StatusNotFound, "There is no feed")
}

func TestCancellingByFeedNamesTheDigestThatItSpares(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, s *site, v *visitor) {
		ids := s.digestOf("Gale")
		s.addFeed("noisy")
		s.addFeed("quiet")
		ids = append(ids, s.arrive(2, posts("Fog"), 1)...)
		must(s.notifier.Drain(s.t.Context()))
		s.join(ids)
		digest := ids[0].String()
		v.expect(v.get("/deliveries?feed=2"), http.StatusOK, "pending in 1 digest", `href="deliveries/`+digest)
		for _, path := range []string{"/deliveries?feed=1", "/deliveries?feed=3", "/deliveries?feed=2&status=failed"} {
			v.refute(v.get(path), "pending in 1 digest")
		}
		v.refute(v.expectNote(v.post("/webhooks/1/cancel", "feed", "quiet"), idle, "Cancelled 0"), "still go")
		for _, feed := range []string{"harbour", "noisy"} {
			v.expectNote(v.post("/webhooks/1/cancel", "feed", feed), warn, "Cancelled 0", "still go", digest)
		}
		check(s.admin.RemoveFeed(admin.Local(), "noisy", ""))
		v.expectNote(v.post("/webhooks/1/cancel", "feed", "noisy"), warn, "still go", digest)
	})
}
