package console

import (
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAQuestionIsAskedAgainOnceIfItsCountRises(t *testing.T) {
	for _, c := range []struct {
		path, owner string
		failed      bool
		again, done string
	}{
		{"/webhooks/1/remove", "admin", false, "discards 4 pending", "Removed pipeline, and discarded 5 pending"},
		{"/users/ada/remove", "ada", false, "discards 4 pending", "Removed ada, and discarded 5 pending"},
		{"/webhooks/1/cancel", "admin", false, "It has 4 pending", "Cancelled 5 deliveries"},
		{"/deliveries/dismiss", "admin", true, "the 4 failed", "Dismissed 5 deliveries"},
		{"/deliveries/retry?webhook=1", "admin", true, "the 4 failed", "Queued 5 deliveries"},
	} {
		s, v := signedInAdmin(t)
		owner, _ := s.user(c.owner)
		feed, webhook := s.follow(owner)
		grow := func(n int) {
			s.queue(feed.ID, webhook.ID, n)
			for i := 0; c.failed && i < n; i++ {
				s.finish(model.Result{Status: model.Failed, Reason: "refused"})
			}
		}
		grow(1)
		asked := v.get(c.path)
		grow(3)
		asked = v.expect(v.submit(asked, asked.path), http.StatusOK, "Nothing was changed", "any that come meanwhile", c.again)
		grow(1)
		v.expect(v.submit(asked, asked.path), http.StatusOK, c.done)
	}
}

func TestAQuestionIsAskedAgainIfADigestHidesWhatCame(t *testing.T) {
	for path, done := range map[string]string{"/webhooks/1/cancel": "Cancelled 1", "/webhooks/1/remove": "Removed morning"} {
		s, v := signedInAdmin(t)
		ids := s.digestOf("Gale", "Fog")
		asked := v.get(path)
		ids = append(ids, s.arrive(1, posts("Ice", "Hail", "Sleet"), 1)...)
		must(s.notifier.Drain(t.Context()))
		s.join(ids)
		asked = v.expect(v.submit(asked, asked.path), http.StatusOK, "Nothing was changed", "5 entries in 1 delivery")
		v.expect(v.submit(asked, asked.path), http.StatusOK, done)
	}
}

func TestAQuestionIsAskedAgainIfOneCameAndAnotherWent(t *testing.T) {
	for path, owner := range map[string]string{"/webhooks/1/cancel": "admin", "/webhooks/1/remove": "admin", "/users/ada/remove": "ada"} {
		s, v := signedInAdmin(t)
		c, _ := s.user(owner)
		feed, webhook := s.follow(c)
		s.queue(feed.ID, webhook.ID, 2)
		asked := v.get(path)
		s.finish(model.Result{Status: model.Success})
		s.queue(feed.ID, webhook.ID, 1)
		v.expect(v.submit(asked, asked.path), http.StatusOK, "Nothing was changed", "2 entries in 2 deliveries")
	}
}

func TestAQuestionIsAskedAgainIfOneFailedAndAnotherWasDismissed(t *testing.T) {
	for _, path := range []string{"/deliveries/dismiss", "/deliveries/retry?webhook=1"} {
		s, v := signedInAdmin(t)
		s.follow(admin.Local())
		s.queue(1, 1, 2)
		first := s.finish(model.Result{Status: model.Failed, Reason: "refused"})
		asked := v.get(path)
		must(s.admin.DismissDelivery(admin.Local(), "", first.String()))
		s.finish(model.Result{Status: model.Failed, Reason: "refused"})
		asked = v.expect(v.submit(asked, asked.path), http.StatusOK, "Nothing was changed", "1 entry in 1 delivery")
		v.refute(v.submit(v.get(path), asked.path), "Nothing was changed")
	}
}

func TestAQuestionIsAskedOnceIfItsCountFalls(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 3)
	asked := v.get("/webhooks/1/cancel")
	s.finish(model.Result{Status: model.Success})
	v.expect(v.submit(asked, asked.path), http.StatusOK, "Cancelled 2 deliveries")
}

func TestAButtonOfAFeedThatWasAddedAgain(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addFeed("harbour")
	pause := v.get("/feeds/harbour").address("/pause")
	check(s.admin.RemoveFeed(admin.Local(), "harbour", ""))
	s.addFeed("harbour")
	v.refute(v.expectNote(v.post(pause, "paused", "true"), warn, "Nothing was changed", "is a new one"), "There is no feed", "Resume")
}
