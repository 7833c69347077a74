package api

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAnEditCannotEraseOneThatItNeverSaw(t *testing.T) {
	r := setup(t)
	added := map[string]string{
		"/v1/feeds/a":    r.addFeed(r.keyed, "a", `,"headers":{"X-Key":"one"}`).ETag,
		"/v1/webhooks/a": r.addWebhook(r.keyed, "a", `,"headers":{"X-Key":"one"}`).ETag,
	}
	r.announce(r.keyed, "a", "post")
	ask[any](r.keyed, "POST /v1/webhooks/a/rotate-secret", "")
	for path, seen := range added {
		equal(t, r.keyed.send("GET "+path, nil).header.Get("ETag"), seen)

		// A change that no reply shows counts like any other.
		changed := r.keyed.with("If-Match", seen).send("PATCH "+path, strings.NewReader(`{"headers":{"X-Key":"two"}}`))
		equal(t, changed.status, http.StatusOK)
		r.keyed.with("If-Match", seen).refused(wire.CodeChanged, "PATCH "+path, `{"tags":["lost"]}`)
		r.keyed.with("If-Match", seen).refused(wire.CodeChanged, "DELETE "+path, "")

		current := changed.header.Get("ETag")
		for _, ifMatch := range []string{"*", "W/" + current, seen + ", " + current, strings.Trim(current, `"`)} {
			ask[any](r.keyed.with("If-Match", ifMatch), "PATCH "+path, "")
		}
		var editors sync.WaitGroup
		var saved atomic.Int64
		for i := range 8 {
			editors.Go(func() {
				body := strings.NewReader(fmt.Sprintf(`{"tags":["t%d"]}`, i))
				if r.keyed.with("If-Match", current).send("PATCH "+path, body).status == http.StatusOK {
					saved.Add(1)
				}
			})
		}
		editors.Wait()
		equal(t, saved.Load(), 1)
		ask[any](r.keyed.with("If-Match", r.keyed.send("GET "+path, nil).header.Get("ETag")), "DELETE "+path, "")
	}
}

func TestARemovalCannotEraseAnEditThatItNeverSaw(t *testing.T) {
	r := setup(t)
	for range 20 {
		added := map[string]string{
			"/v1/feeds/a":    r.addFeed(r.keyed, "a", "").ETag,
			"/v1/webhooks/a": r.addWebhook(r.keyed, "a", "").ETag,
		}
		for path, seen := range added {
			var edit sync.WaitGroup
			var edited bool
			edit.Go(func() {
				edited = r.keyed.with("If-Match", seen).send("PATCH "+path, strings.NewReader(`{"paused":true}`)).status == http.StatusOK
			})
			removed := r.keyed.with("If-Match", seen).send("DELETE "+path, nil).status != http.StatusPreconditionFailed
			edit.Wait()
			if edited && removed {
				t.Fatalf("%s was both edited and removed under one ETag", path)
			}
			r.keyed.send("DELETE "+path, nil)
		}
	}
}

func TestCredentialsDoNotFollowAnAddress(t *testing.T) {
	r := setup(t)
	elsewhere := newSite(t)
	r.addFeed(r.keyed, "login", `,"username":"me","password":"hunter2"`)
	r.addFeed(r.keyed, "token", `,"username":"me"`)
	r.addFeed(r.keyed, "header", `,"headers":{"X-Key":"hunter2"}`)
	r.addWebhook(r.keyed, "header", `,"headers":{"X-Key":"hunter2"}`)
	for _, c := range []struct{ path, unchanged, answer string }{
		{"feeds/login", `"password":"***"`, `"password":"another"`},
		{"feeds/token", `"password":""`, `"username":null`},
		{"feeds/header", `"headers":{"x-key":"***","X-New":"1"}`, `"keepCredentials":true`},
		{"webhooks/header", `"headers":{"X-Key":"***"}`, `"headers":{}`},
	} {
		request, moved := "PATCH /v1/"+c.path, elsewhere.url+"/"+c.path
		ask[any](r.keyed, request, `{"url":"%s/moved/%s"}`, r.site.url, c.path)
		refusal := r.keyed.refused(wire.CodeInvalid, request, `{"url":%q}`, moved)
		equal(t, refusal.Field, "keepCredentials")
		contains(t, refusal.Message, "sent to "+elsewhere.url+", which")
		equal(t, r.keyed.refused(wire.CodeInvalid, request, `{"url":%q,%s}`, moved, c.unchanged).Field, "keepCredentials")
		ask[any](r.keyed, request, `{"url":%q,%s}`, moved, c.answer)
	}
	ask[any](r.keyed, "POST /v1/feeds/header/poll", "")
	equal(t, elsewhere.got("/feeds/header")[0].Header.Get("X-Key"), secret)
}

func TestEditsAndRetriesSpendTheRequestQuota(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	r.addFeed(ann, "a", "")
	r.addWebhook(ann, "failed", `,"retries":[]`)
	r.addWebhook(ann, "waiting", "")
	r.site.answer("/hooks/failed", http.StatusBadRequest)
	r.site.answer("/hooks/waiting", http.StatusBadRequest)
	r.announce(ann, "a", "post")
	id := list[wire.Delivery](ann, "/v1/deliveries?status=failed")[0].ID
	r.admin.Configure(admin.Settings{Rules: r.Settings.Rules, Quota: wire.Quota{RequestsPerMinute: 1}})
	ask[any](ann, "POST /v1/feeds/a/poll", "")

	ann.refused(wire.CodeRateLimited, "PATCH /v1/feeds/a", `{"headers":{"X-Try":"1"}}`)
	ann.refused(wire.CodeRateLimited, "PATCH /v1/webhooks/waiting", `{"url":"%s/hooks/other"}`, r.site.url)
	ann.refused(wire.CodeRateLimited, "POST /v1/deliveries/"+id+"/retry", "")
	ann.refused(wire.CodeRateLimited, "POST /v1/webhooks/failed/retry-failed", "")
	for _, path := range []string{"/v1/feeds/a", "/v1/webhooks/waiting"} {
		ask[any](ann, "PATCH "+path, `{"tags":["free"]}`)
		ask[any](ann, "PATCH "+path, `{"paused":true}`)
		ann.refused(wire.CodeRateLimited, "PATCH "+path, `{"paused":false}`)
	}
}

// The rig fails any reply that holds the secret.
func TestAnotherFormatDoesNotRevealAChatURL(t *testing.T) {
	r := setup(t)
	masked := ask[wire.Webhook](r.keyed, "POST /v1/webhooks", `{"name":"chat","format":"mattermost","url":"%s/hooks/hunter2"}`, r.site.url).URL
	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/chat", `{"format":"item"}`).URL, masked)
	equal(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/chat", `{"label":"again","url":%q}`, masked).URL, masked)
	equal(t, ask[wire.TestResult](r.keyed, "POST /v1/webhooks/chat/ping", `{"dryRun":true}`).Request.URL, masked)
	ask[any](r.keyed, "POST /v1/webhooks/chat/ping", "")
	equal(t, len(r.site.got("/hooks/hunter2")), 1)
	contains(t, ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/chat", `{"url":"%s/hooks/plain"}`, r.site.url).URL, "/hooks/plain")
}
