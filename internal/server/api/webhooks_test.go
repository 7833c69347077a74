package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// signedBy pings a webhook and reports which of the secrets verify the request.
func (r *rig) signedBy(webhook string, secrets ...string) []bool {
	ask[any](r.keyed, "POST /v1/webhooks/"+webhook+"/ping", "")
	requests := r.site.got("/hooks/")
	last := requests[len(requests)-1]
	return pluck(secrets, func(s string) bool {
		return must(standardwebhooks.NewWebhook(s)).Verify([]byte(last.body), last.Header) == nil
	})
}

func TestSecretsAreShownOnceAndRotate(t *testing.T) {
	r := setup(t)
	first := r.addWebhook(r.keyed, "ci", "").Secret
	equal(t, len(r.site.got("/")), 0)
	ask[any](r.keyed, "PATCH /v1/webhooks/ci", `{"label":"Builds"}`)
	equal(t, r.signedBy("ci", first), []bool{true})

	second := ask[wire.AddedWebhook](r.keyed, "POST /v1/webhooks/ci/rotate-secret", "")
	equal(t, time.Until(second.OldSecretUntil.Time).Round(time.Hour), 24*time.Hour)
	ask[any](r.keyed, "PATCH /v1/webhooks/ci", `{"label":"Tests"}`)
	equal(t, r.signedBy("ci", first, second.Secret), []bool{true, true})
	for _, path := range []string{"/v1/webhooks", "/v1/webhooks/ci", "/v1/deliveries", "/v1/status"} {
		if body := string(r.keyed.send("GET "+path, nil).body); strings.Contains(body, "whsec_") {
			t.Errorf("%s shows a secret: %s", path, body)
		}
	}
	third := ask[wire.AddedWebhook](r.keyed, "POST /v1/webhooks/ci/rotate-secret", `{"overlap":"0s"}`)
	equal(t, r.signedBy("ci", first, second.Secret, third.Secret), []bool{false, false, true})
}

func TestAPatchKeepsAWebhooksMaskedSecrets(t *testing.T) {
	r := setup(t)
	w := ask[wire.AddedWebhook](r.keyed, "POST /v1/webhooks", `{"url":"%s/hooks/hunter2","format":"slack","headers":{"X-Key":"hunter2"}}`, r.site.url)
	path := "/v1/webhooks/" + w.Name
	ask[any](r.keyed, "PATCH "+path, `{"url":%q,"headers":{"X-Key":%q},"format":"slack"}`, w.URL, w.Headers["X-Key"])
	ask[any](r.keyed, "POST "+path+"/ping", `{"dryRun":true}`)
	ask[any](r.keyed, "POST "+path+"/ping", "")
	equal(t, pluck(r.site.got("/hooks/hunter2"), func(r received) string { return r.Header.Get("X-Key") }), []string{secret})
	r.keyed.refused(wire.CodeConflict, "POST /v1/webhooks", `{"url":"%s/hooks/hunter2"}`, r.site.url)
}

func TestASubscriptionNeverWidensByItself(t *testing.T) {
	r := setup(t)
	a := r.addFeed(r.keyed, "a", "")
	r.addFeed(r.keyed, "b", "")
	equal(t, r.addWebhook(r.keyed, "ci", "").GetsAllFeeds(), true)
	patch := func(body string, args ...any) wire.Webhook {
		return ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", body, args...)
	}
	w := patch(`{"feeds":[%d],"exclude":[{"match":"post","feed":"A"}]}`, a.ID)
	equal(t, []any{w.GetsAllFeeds(), w.Feeds, w.Exclude}, []any{false, []wire.Ref{"a"}, []wire.Rule{{Match: "post", Feed: "a"}}})

	ask[any](r.keyed, "DELETE /v1/feeds/a", "")
	w = patch(`{"label":"still none"}`)
	equal(t, []any{w.GetsAllFeeds(), w.Feeds, len(w.Warnings)}, []any{false, []wire.Ref{}, 1})
	equal(t, patch(`{"feeds":null,"exclude":%s}`, must(json.Marshal(w.Exclude))).GetsAllFeeds(), false)
	r.announce(r.keyed, "b", "post-one")
	contains(t, strings.Join(patch(`{"tags":["rust"]}`).Warnings, ""), `"rust"`)

	equal(t, patch(`{"allFeeds":true}`).Tags, []string{})
	r.announce(r.keyed, "b", "post-two")
	equal(t, titles(r.keyed, "/v1/deliveries"), []string{"post-two"})
	r.keyed.refused(wire.CodeInvalid, "PATCH /v1/webhooks/ci", `{"allFeeds":true,"feeds":["b"]}`)
}

func TestTestWithAFeed(t *testing.T) {
	r := setup(t)
	r.site.publish("news", "tide", "wind")
	r.addFeed(r.keyed, "news", "")
	r.addFeed(r.keyed, "empty", "")
	r.addWebhook(r.keyed, "ci", `,"include":["tide"]`)

	dry := ask[wire.TestResult](r.keyed, "POST /v1/webhooks/ci/ping", `{"feed":"news","dryRun":true}`)
	contains(t, dry.Request.Body, `"title":"wind"`)
	equal(t, pluck(dry.Entries, func(e wire.FilterResult) bool { return e.Passes }), []bool{false, true})
	equal(t, len(r.site.got("/hooks"))+len(titles(r.keyed, "/v1/deliveries")), 0)

	sent := ask[wire.TestResult](r.keyed, "POST /v1/webhooks/ci/ping", `{"feed":"news"}`)
	equal(t, []any{sent.Status, int(sent.Attempt.Code)}, []any{wire.StatusSuccess, 200})
	contains(t, r.site.got("/hooks")[0].body, `"title":"wind"`)
	equal(t, len(list[wire.Item](r.keyed, "/v1/items")), 0)
	equal(t, r.keyed.refused(wire.CodeUnreadableFeed, "POST /v1/webhooks/ci/ping", `{"feed":"empty"}`).Field, "feed")
}

func TestADeliveryFailsAndIsRetried(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "ci", "")
	r.addWebhook(r.keyed, "other", `,"tags":[]`)
	r.site.answer("/hooks/ci", http.StatusInternalServerError)
	r.announce(r.keyed, "news", "one")

	d := list[wire.Delivery](r.keyed, "/v1/webhooks/ci/events")[0]
	equal(t, []any{d.Status, d.Attempts, int(d.LastStatus), d.NextAttemptAt.After(d.LastAttemptedAt.Time)}, []any{"pending", 1, 500, true})
	contains(t, d.LastError, "500")
	status := get[wire.Status](r.keyed, "/v1/status")
	equal(t, []any{status.Webhooks, status.FailingWebhooks[0].Name, status.Deliveries}, []any{wire.Counts{Total: 2, Failing: 1}, "ci", wire.DeliveryCounts{Pending: 1}})
	equal(t, r.keyed.refused(wire.CodePending, "DELETE /v1/webhooks/ci", "").Pending, 1)
	r.keyed.refused(wire.CodeNotFound, "POST /v1/webhooks/other/events/"+d.ID+"/retry", "")

	r.site.answer("/hooks/ci", 0)
	ask[any](r.keyed, "POST /v1/webhooks/ci/events/"+d.ID+"/retry", "")
	r.drain()
	detail := get[wire.DeliveryDetail](r.keyed, "/v1/deliveries/"+d.ID)
	equal(t, pluck(detail.AttemptLog, func(a wire.Attempt) string { return fmt.Sprintf("%d %s %d", a.Number, a.Status, a.Code) }), []string{"1 failed 500", "2 success 200"})
	contains(t, detail.AttemptLog[0].Reply, "not today")
	equal(t, string(detail.Payload), strings.TrimSpace(r.site.got("/hooks/ci")[1].body))
	w := get[wire.Webhook](r.keyed, "/v1/webhooks/ci")
	equal(t, []any{w.Health, w.LastSucceededAt.IsZero(), detail.NextAttemptAt.IsZero()}, []any{wire.HealthOK, false, true})

	var succeeded, retried int64
	for _, hour := range get[wire.Status](r.keyed, "/v1/status").Activity {
		succeeded, retried = succeeded+hour.Succeeded, retried+hour.Retried
	}
	equal(t, []int64{succeeded, retried}, []int64{1, 1})
	ask[any](r.keyed, "DELETE /v1/webhooks/ci", "")
}

func TestResumeClearsA410(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	r.addWebhook(r.keyed, "ci", "")
	r.site.answer("/hooks/ci", http.StatusGone)
	r.announce(r.keyed, "news", "one")
	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"label":"gone"}`).Health, wire.HealthDisabled)
	r.site.answer("/hooks/ci", 0)
	ask[any](r.keyed, "PATCH /v1/webhooks/ci", `{"paused":false}`)
	r.drain()
	equal(t, titles(r.keyed, "/v1/deliveries?status=success"), []string{"one"})
}

func TestDeliveriesInBulk(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "a", "")
	r.addFeed(r.keyed, "b", "")
	r.addWebhook(r.keyed, "ci", `,"paused":true`)
	r.announce(r.keyed, "a", "a1", "a2")
	r.announce(r.keyed, "b", "b1")

	page := get[wire.List[wire.Delivery]](r.keyed, "/v1/deliveries?limit=2")
	query := wire.DeliveryQuery{Webhook: "ci", Since: "1h", Page: wire.Page{After: string(page.Next)}}
	equal(t, titles(r.keyed, "/v1/deliveries?"+query.Values().Encode()), []string{"a1"})
	equal(t, titles(r.keyed, "/v1/deliveries?feed=a"), []string{"a2", "a1"})
	equal(t, titles(r.keyed, "/v1/deliveries?until=1h"), []string{})
	for _, field := range []string{"status", "since", "until", "after"} {
		equal(t, r.keyed.refused(wire.CodeInvalid, "GET /v1/deliveries?"+field+"=what", "").Field, field)
	}

	r.keyed.refused(wire.CodeNotFound, "POST /v1/webhooks/ci/cancel-pending", `{"feed":"typo"}`)
	equal(t, ask[wire.Count](r.keyed, "POST /v1/webhooks/ci/cancel-pending", `{"feed":"a"}`).Count, 2)
	equal(t, titles(r.keyed, "/v1/deliveries?status=Pending"), []string{"b1"})
	contains(t, ask[wire.Delivery](r.keyed, "POST /v1/deliveries/"+page.Data[0].ID+"/cancel", "").Reason, "cancelled")
	equal(t, len(get[wire.Status](r.keyed, "/v1/status").FailedDeliveries), 0)
	equal(t, ask[wire.Count](r.keyed, "POST /v1/webhooks/ci/retry-failed", "").Count, 0)
	equal(t, ask[wire.Count](r.keyed, "POST /v1/webhooks/ci/retry-failed", `{"since":"2999-01-01","dismissed":true}`).Count, 0)
	equal(t, ask[wire.Count](r.keyed, "POST /v1/webhooks/ci/retry-failed", `{"since":"2d","dismissed":true}`).Count, 3)
	ask[any](r.keyed, "PATCH /v1/webhooks/ci", `{"paused":false}`)
	r.drain()
	equal(t, len(r.site.got("/hooks/ci")), 3)
}

func TestPullingItems(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "news", "")
	type item struct {
		Data struct{ Item struct{ Title string } }
	}
	var after wire.NullString
	pull := func() []string {
		page := get[wire.List[item]](r.keyed, "/v1/items?limit=2&after="+string(after))
		if equal(t, page.Next == "", len(page.Data) == 0); page.Next != "" {
			after = page.Next
		}
		return pluck(page.Data, func(i item) string { return i.Data.Item.Title })
	}
	r.announce(r.keyed, "news", "one", "two", "three")
	equal(t, [][]string{pull(), pull(), pull()}, [][]string{{"one", "two"}, {"three"}, {}})
	r.announce(r.keyed, "news", "four")
	equal(t, pull(), []string{"four"})
	r.keyed.refused(wire.CodeInvalid, "GET /v1/items?after=x", "")
}

func TestTheFileOwnsItsObjects(t *testing.T) {
	r := setup(t)
	feeds, webhooks, problems := validate.File(r.Settings.Rules,
		[]wire.FeedInput{{Feed: model.Feed{Name: "news", URL: r.site.url + "/feeds/news"}}},
		[]wire.WebhookInput{
			{Webhook: model.Webhook{Name: "made", URL: r.site.url + "/hooks/made"}, Feeds: []wire.Ref{"news"}},
			{Webhook: model.Webhook{Name: "given", URL: r.site.url + "/hooks/given", Secret: secret}},
		})
	equal(t, problems, nil)
	must(r.Store.ApplyFile(feeds, webhooks))

	for _, path := range []string{"/v1/feeds/news", "/v1/webhooks/made"} {
		contains(t, r.keyed.refused(wire.CodeFromFile, "PATCH "+path, `{"name":"mine","paused":true}`).Message, r.Settings.ConfigFile)
		r.keyed.refused(wire.CodeFromFile, "DELETE "+path, "")
		equal(t, ask[struct{ Paused, FromFile bool }](r.keyed, "PATCH "+path, `{"paused":true}`), struct{ Paused, FromFile bool }{true, true})
	}
	r.keyed.refused(wire.CodeFromFile, "POST /v1/webhooks/given/rotate-secret", "")
	rotated := ask[wire.AddedWebhook](r.keyed, "POST /v1/webhooks/made/rotate-secret", "")
	equal(t, rotated.Feeds, []wire.Ref{"news"})
	equal(t, r.signedBy("made", rotated.Secret), []bool{true})

	must(r.Store.ApplyFile(nil, nil))
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/made").Health, wire.HealthRetired)
	successor := r.addWebhook(r.keyed, "made", "")
	equal(t, get[wire.Webhook](r.keyed, "/v1/webhooks/made").ID, successor.ID)
	ask[any](r.keyed, "DELETE /v1/webhooks/given", "")
}

func TestARuleIsSpeltAsInTheCLI(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "blog", "")
	r.addWebhook(r.keyed, "ci", "")
	w := ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"exclude":["Title:sponsored","feed=blog:ad",{"match":"author: unknown"}]}`)
	equal(t, w.Exclude, []wire.Rule{{Match: "sponsored", Field: "title"}, {Match: "ad", Feed: "blog"}, {Match: "author: unknown"}})
	equal(t, w.Warnings, []string{})

	r.announce(r.keyed, "blog", "Sponsored post", "News")
	equal(t, len(list[wire.Delivery](r.keyed, "/v1/deliveries")), 1)

	equal(t, r.keyed.refused(wire.CodeInvalid, "PATCH /v1/webhooks/ci", `{"exclude":["feed=:ad"]}`).Field, "exclude")

	// This is how a release stored the string.
	w = ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"exclude":[{"match":"title:sponsored"}]}`)
	equal(t, len(w.Warnings), 1)
}
