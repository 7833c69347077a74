package console

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A chatService answers as its documentation says, to a test and to a URL that it does not know.
type chatService struct {
	path            string
	accepts         int
	thanks          string
	refuses         int
	refusal, reason string
}

var chatServices = map[string]chatService{
	"slack":      {"/services/T0/B0/s3cret", 200, "ok", 404, "no_service", "no_service"},
	"discord":    {"/api/webhooks/1/s3cret", 200, `{"id":"1"}`, 404, `{"message":"Unknown Webhook","code":10015}`, "Unknown Webhook"},
	"teams":      {"/workflows/1?sig=s3cret", 202, "", 401, `{"error":{"code":"AuthorizationFailed","message":"The credentials are not valid"}}`, "credentials are not valid"},
	"googlechat": {"/v1/spaces/A/messages?key=k&token=s3cret", 200, "{}", 403, `{"error":{"code":403,"message":"Permission denied","status":"PERMISSION_DENIED"}}`, "Permission denied"},
	"mattermost": {"/hooks/s3cret", 200, "ok", 400, `{"id":"web.incoming_webhook.invalid.app_error","message":"Invalid webhook."}`, "webhook still exists"},
	"telegram":   {"/bot1:s3cret/sendMessage?chat_id=5", 200, `{"ok":true}`, 400, `{"ok":false,"error_code":400,"description":"Bad Request: chat not found"}`, "chat not found"},
	"ntfy":       {"/s3cret", 200, `{"id":"a"}`, 403, `{"code":40301,"http":403,"error":"forbidden"}`, "forbidden"},
	"gotify":     {"/message?token=s3cret", 200, `{"id":1}`, 401, `{"error":"Unauthorized","errorCode":401,"errorDescription":"you need to provide a valid access token"}`, "valid access token"},
}

func TestEachChatServicesTestAndRefusal(t *testing.T) {
	s, v := signedInAdmin(t)
	for format, service := range chatServices {
		messages := make(chan string, 2)
		address := s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			messages <- string(must(io.ReadAll(r.Body)))
			status, reply := service.accepts, service.thanks
			if len(messages) > 1 {
				status, reply = service.refuses, service.refusal
			}
			w.WriteHeader(status)
			fmt.Fprint(w, reply)
		}))
		added := v.post("/webhooks/new", "url", address+service.path, "format", format, "allowPrivate", "true", "events", "item.created")
		v.refute(v.expect(added, http.StatusOK, "Added, with the format "+format), `id="secret"`, "Copy it now", "Rotate secret", "s3cret")

		v.expect(v.post(added.path), http.StatusOK, "The test was delivered")
		refused := v.expect(v.post(added.path), http.StatusOK, "The test failed", fmt.Sprint(service.refuses))
		if headline := refused.find(`The test failed</span>(.*?)<`); !strings.Contains(headline, service.reason) {
			t.Errorf("%s: the refusal is worded %q", format, headline)
		}
		v.refute(refused, "s3cret")
		if message := <-messages; !strings.Contains(strings.ToLower(message), "test") {
			t.Errorf("%s: the message does not say that it is a test: %s", format, message)
		}
		v.expect(v.get(added.path+"/rotate"), http.StatusBadRequest, "not signed")
	}
}

// The pages' advice must follow from what the receiver is really sent.
func TestRotationSaysWhichSecretSigns(t *testing.T) {
	s, v := signedInAdmin(t)
	for _, format := range []string{"item", "slashfeed", "miniflux"} {
		signatures := make(chan int, 1)
		address := s.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			carried := r.Header.Get(signature.StandardHeader) + r.Header.Get(signature.SlashfeedHeader) + r.Header.Get(signature.MinifluxHeader)
			signatures <- len(strings.Fields(carried))
		}))
		path := "/" + webhookPath(s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: format, Format: format, URL: address}}).ID)
		asked, rotated := v.get(path+"/rotate"), v.post(path+"/rotate")
		v.post(path)
		single := <-signatures == 1
		if asked.has("only the old secret signs") != single || rotated.has("Do not change the receiver yet") != single || rotated.secret() == "" {
			t.Errorf("%s has a single signature: %t, and its page says:\n%s", format, single, rotated.body)
		}
	}
}

func TestRotatingTwiceWarns(t *testing.T) {
	s, v := signedInAdmin(t)
	oldest := s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "pipeline"}}).Secret
	v.refute(v.post("/webhooks/1/rotate"), "stops it at once")
	v.refute(v.expect(v.post("/webhooks/1/rotate"), http.StatusOK, "stops it at once", `name="warned"`), `id="secret"`)
	if must(s.store.Webhook(1)).OldSecret != oldest {
		t.Error("the oldest secret stopped before the warning was seen")
	}
	v.expect(v.post("/webhooks/1/rotate", "warned", "true"), http.StatusOK, `id="secret"`)
}

func TestLeavingAChatFormatTellsOfTheSecret(t *testing.T) {
	s := newSite(t)
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "room", Format: "slack"}})
	patch := wire.WebhookPatch{
		Given:  []string{"format", "url"},
		Values: wire.WebhookInput{Webhook: model.Webhook{Format: "item", URL: s.receiver}},
	}
	w := must(s.admin.UpdateWebhook(t.Context(), admin.Local(), "room", patch))
	if !slices.ContainsFunc(w.Warnings, func(text string) bool { return strings.Contains(text, "signed from now on") }) {
		t.Errorf("the warnings are %q", w.Warnings)
	}
}

func TestATestWithoutAFeedOffersSome(t *testing.T) {
	s, v := signedInAdmin(t)
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "everything"}})
	v.expect(v.post("/webhooks/1", "feed", ""), http.StatusBadRequest, "no feed to take an entry from")
	s.addFeed("tides")
	s.addFeed("ferries", "sea")
	s.addFeed("trains")
	s.addWebhook(wire.WebhookInput{Webhook: model.Webhook{Name: "some", Tags: []string{"sea"}}, Feeds: []wire.Ref{"tides"}})
	v.expect(v.post("/webhooks/1", "feed", " "), http.StatusBadRequest, `name="candidate" value="trains"`)
	v.refute(v.expect(v.post("/webhooks/2", "feed", ""), http.StatusBadRequest, `value="tides"`, `value="ferries"`), "trains")
	if len(s.attempts) > 0 {
		t.Error("something was sent")
	}
	v.expect(v.post("/webhooks/2", "candidate", "tides"), http.StatusOK, "The test was delivered", "Tide tables")
}

// finish records an attempt of the first webhook's oldest delivery that was never tried.
func (s *site) finish(r model.Result) model.DeliveryID {
	job, _, err := s.store.NextDue(1, time.Now(), nil)
	check(err)
	r.ID, r.Attempt = job.ID, model.Attempt{At: time.Now(), Status: model.Success, Code: http.StatusOK}
	if r.Status != model.Success {
		r.Attempt = model.Attempt{At: time.Now(), Status: model.Failed, Code: http.StatusBadGateway, Error: "the receiver answered 502"}
	}
	check(<-s.store.SaveResult("", r))
	return job.ID
}

func TestTheOverviewTellsOfDelays(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for word, delay := range map[string]func(*site){
		"Retrying": func(s *site) {
			s.finish(model.Result{Status: model.Pending, NextAttemptAt: later})
			s.finish(model.Result{Status: model.Success})
		},
		"Throttled": func(s *site) { s.finish(model.Result{Status: model.Pending, Lane: &model.Lane{HoldUntil: later}}) },
		"Paused": func(s *site) {
			must(s.admin.UpdateWebhook(t.Context(), admin.Local(), "1", wire.WebhookPatch{Paused: wire.Set(true)}))
		},
	} {
		s, v := signedInAdmin(t)
		s.follow(admin.Local())
		s.queue(1, 1, 3)
		s.finish(model.Result{Status: model.Success})
		v.expect(v.get("/"), http.StatusOK, "All is well")
		delay(s)
		v.refute(v.expect(v.get("/"), http.StatusOK, "Needs attention", word), "All is well")
	}
}
